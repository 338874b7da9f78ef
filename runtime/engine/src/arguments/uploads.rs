//! A file argument, put in the form that its schema has.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::attached::Attachment;
use super::schema::Upload;
use crate::files::Folder;
use crate::json::Raw;

/// Reads the files of one call.
pub(super) struct Uploads<'a> {
    folder: Option<&'a Folder>,
    /// How many more bytes may be read from it.
    room: usize,
    pub attached: Vec<Attachment>,
}

impl<'a> Uploads<'a> {
    /// `attached` are the files that the arguments have already.
    pub(super) fn new(folder: Option<&'a Folder>, attached: Vec<Attachment>) -> Self {
        Self { folder, room: folder.map_or(0, |folder| folder.bytes_a_call), attached }
    }

    /// Appends the JSON that stands for `file` in this form, or says what is wrong with it.
    pub(super) fn read(
        &mut self,
        file: Raw<'_>,
        form: Upload,
        json: &mut String,
    ) -> Result<(), String> {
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
        if form == Upload::Base64 {
            return self.push_base64(source, text, json);
        }
        let last_step = text.rsplit(['/', '\\']).next().unwrap_or_default();
        let filename = Value::from(filename.as_deref().unwrap_or(last_step));
        let content = match source.as_str() {
            "path" => {
                let file = Attachment::new(text, self.read_path(text)?);
                let member = file.member();
                self.attached.push(file);
                member
            }
            given => format!(r#""{given}":{}"#, Value::from(&**text)),
        };
        json.push_str(&format!(r#"{{"filename":{filename},{content}}}"#));
        Ok(())
    }

    fn push_base64(&mut self, source: &str, text: &str, json: &mut String) -> Result<(), String> {
        let bytes = match source {
            "path" => self.read_path(text)?,
            "text" => text.as_bytes().to_vec(),
            _ => {
                json.push_str(&Value::from(text).to_string());
                return Ok(());
            }
        };
        json.reserve(bytes.len().div_ceil(3) * 4 + 2);
        json.push('"');
        BASE64_STANDARD.encode_string(bytes, json);
        json.push('"');
        Ok(())
    }

    fn read_path(&mut self, path: &str) -> Result<Vec<u8>, String> {
        let folder = self.folder.ok_or(
            "cannot have a `path`, since this server shares no folder (--files): give `text` or `content_base64`",
        )?;
        folder.read(path, &mut self.room)
    }

    fn usage(&self, form: Upload) -> String {
        let path = if self.folder.is_some() { "`path`, " } else { "" };
        let or_string = if form == Upload::Base64 { "a string of base64, or " } else { "" };
        format!("must be {or_string}a file with exactly one of {path}`text` and `content_base64`")
    }
}
