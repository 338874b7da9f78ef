//! A file argument, put in the form that its schema has.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::schema::Upload;
use crate::files::Folder;
use crate::json::Raw;

/// Reads the files of one call.
pub(super) struct Uploads<'a> {
    folder: Option<&'a Folder>,
    /// How many more bytes may be read from it.
    room: usize,
}

impl<'a> From<Option<&'a Folder>> for Uploads<'a> {
    fn from(folder: Option<&'a Folder>) -> Self {
        Self { folder, room: folder.map_or(0, |folder| folder.bytes_a_call) }
    }
}

impl Uploads<'_> {
    /// The JSON that stands for `file` in this form, or what is wrong with it.
    pub(super) fn read(&mut self, file: Raw<'_>, form: Upload) -> Result<String, String> {
        let (mut filename, mut sources) = (None, Vec::new());
        for (key, value) in file.entries().filter(|(_, value)| !value.is_null()) {
            match (&*key.name(), value.as_str()) {
                ("filename", Some(name)) => filename = Some(name),
                (source @ ("path" | "text" | "content_base64"), Some(text)) => {
                    sources.push((source.to_owned(), text));
                }
                _ => return Err(self.usage(form)),
            }
        }
        let [(source, text)] = &sources[..] else { return Err(self.usage(form)) };
        let encoded = match source.as_str() {
            "path" => BASE64_STANDARD.encode(self.read_path(text)?),
            "text" => BASE64_STANDARD.encode(text.as_bytes()),
            _ => text.to_string(),
        };
        let encoded = Value::from(encoded);
        if form == Upload::Base64 {
            return Ok(encoded.to_string());
        }
        let last_step = text.rsplit(['/', '\\']).next().unwrap_or_default();
        let filename = Value::from(filename.as_deref().unwrap_or(last_step));
        Ok(format!(r#"{{"filename":{filename},"content_base64":{encoded}}}"#))
    }

    fn read_path(&mut self, path: &str) -> Result<Vec<u8>, String> {
        let folder = self.folder.ok_or(
            "cannot have a `path`, since this server shares no folder (--files): give `text` or `content_base64`",
        )?;
        let bytes = folder.read(path, self.room)?;
        self.room -= bytes.len();
        Ok(bytes)
    }

    fn usage(&self, form: Upload) -> String {
        let path = if self.folder.is_some() { "`path`, " } else { "" };
        let or_string = if form == Upload::Base64 { "a string of base64, or " } else { "" };
        format!("must be {or_string}a file with exactly one of {path}`text` and `content_base64`")
    }
}
