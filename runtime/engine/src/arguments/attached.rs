//! The files that travel beside a call's arguments. As JSON text, a large file would be copied and
//! encoded at every step, so its argument holds only a reference to it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use serde_json::Value;

use super::Arguments;
use crate::Refusal;
use crate::files::text_of;

/// Starts a reference, and the file's path follows. No base64 has a colon.
const PREFIX: &str = "file:";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Attachment {
    path: String,
    bytes: Bytes,
}

impl Attachment {
    pub(super) fn new(path: &str, bytes: Vec<u8>) -> Self {
        Self { path: path.to_owned(), bytes: bytes.into() }
    }

    /// The JSON string that stands for its content.
    pub(super) fn reference(&self) -> String {
        Value::from(format!("{PREFIX}{}", self.path)).to_string()
    }

    /// The member of a file argument that refers to it.
    pub(super) fn member(&self) -> String {
        format!(r#""content_base64":{}"#, self.reference())
    }
}

impl Arguments {
    /// The bytes of the file that this string refers to, if it is an argument's text or a file's
    /// `content_base64` and stands for a file in the shared folder.
    pub fn attached(&self, reference: &str) -> Option<&Bytes> {
        let path = reference.strip_prefix(PREFIX)?;
        self.1.iter().find(|file| file.path == path).map(|file| &file.bytes)
    }

    /// Sets an argument that takes any text to a file's bytes, as they are.
    pub(crate) fn attach(&mut self, name: &str, path: &str, bytes: Vec<u8>) {
        let file = Attachment::new(path, bytes);
        self.0.insert(name.into(), file.reference().into());
        self.1.push(file);
    }

    /// The path and the bytes of each attached file.
    pub(crate) fn attachments(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.1.iter().map(|file| (file.path.as_str(), &*file.bytes))
    }

    /// Gives each file argument its `path` back, as a caller would write it.
    pub(crate) fn detach(&mut self) {
        for file in std::mem::take(&mut self.1) {
            self.replace(&file.member(), &format!(r#""path":{}"#, Value::from(&*file.path)));
        }
    }

    /// The same arguments with the content of each attached file in their text.
    pub fn inlined(&self) -> Result<Self, Refusal> {
        let mut inlined = Self(self.0.clone(), Vec::new());
        for file in &self.1 {
            let reference = file.reference();
            if let Some(value) = inlined.0.values_mut().find(|value| ***value == *reference) {
                let text = text_of(file.bytes.to_vec());
                let text =
                    text.map_err(|why| Refusal::invalid(format!("`{}` {why}.", file.path)))?;
                *value = Value::from(text).to_string().into();
            } else {
                let encoded = BASE64_STANDARD.encode(&file.bytes);
                inlined.replace(&file.member(), &format!(r#""content_base64":"{encoded}""#));
            }
        }
        Ok(inlined)
    }

    fn replace(&mut self, member: &str, new: &str) {
        for value in self.0.values_mut().filter(|value| value.contains(member)) {
            *value = value.replace(member, new).into();
        }
    }
}
