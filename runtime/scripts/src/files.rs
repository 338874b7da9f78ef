//! A script's `readFile` and `writeFile`. The sandbox can open no file, so the server does it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::pipe::FileForm;
use toolsmith_engine::files::{Folder, json_of, text_of};
use toolsmith_engine::{Content, Note, Refusal, abridged, blocking};

/// The note names this many of the files that a failed script wrote.
const MOST_NAMED: usize = 50;

pub(super) struct FileRequest {
    pub id: u64,
    pub path: String,
    pub action: FileAction,
}

pub(super) enum FileAction {
    Read(FileForm),
    /// It has no text if that is past the script's limit.
    Write {
        text: Option<Vec<u8>>,
        is_base64: bool,
    },
}

/// The files of one script.
pub(super) struct Files(Option<Arc<Mutex<Shared>>>);

struct Shared {
    folder: Folder,
    /// How many more bytes the script may read.
    room: usize,
}

impl Files {
    pub(super) fn new(folder: Option<&Folder>) -> Self {
        let shared =
            folder.map(|folder| Shared { folder: folder.clone(), room: folder.bytes_a_call });
        Self(shared.map(|shared| Arc::new(Mutex::new(shared))))
    }

    /// What the script's function gives.
    pub(super) async fn serve(&self, path: String, action: FileAction) -> Result<Content, Refusal> {
        let no_folder = || Refusal::invalid("This server shares no folder (--files).");
        let shared = self.0.clone().ok_or_else(no_folder)?;
        let serve = move || {
            let served = lock(&shared).serve(&path, action);
            served.map_err(|why| {
                Refusal::invalid(format!("{} {why}.", Value::from(abridged(&path, 200))))
            })
        };
        blocking::run(serve).await
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn serve(&mut self, path: &str, action: FileAction) -> Result<Content, String> {
        match action {
            FileAction::Read(form) => {
                let bytes = self.folder.read(path, &mut self.room)?;
                Ok(match form {
                    FileForm::Text => Content::Text(text_of(bytes)?),
                    FileForm::Json => Content::Json(json_of(bytes)?),
                    FileForm::Base64 => Content::Text(BASE64_STANDARD.encode(bytes)),
                })
            }
            FileAction::Write { text, is_base64 } => {
                let mut bytes =
                    text.ok_or("is past the limit on the size of a script's files (`file_bytes`)")?;
                if is_base64 {
                    bytes = BASE64_STANDARD.decode(bytes).map_err(|_| "was given no base64")?;
                }
                let file = self.folder.reserve(path)?;
                file.write(&bytes)?;
                Ok(Content::Json(
                    serde_json::json!({"path": file.path(), "bytes": bytes.len()}).to_string(),
                ))
            }
        }
    }
}

/// Names the files that a script wrote before it failed, since a second run cannot replace them.
pub(super) fn note_written(note: &mut Note, mut paths: Vec<String>) {
    if paths.len() > MOST_NAMED {
        let more = paths.split_off(MOST_NAMED).len();
        paths.push(format!("… {more} more"));
    }
    note.set("files_written", paths);
}
