//! A file argument: `{"filename", "content_base64" or "text"}`. It never names a path to read: the
//! engine has attached such a file to the arguments.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use bytes::Bytes;

use toolsmith_engine::json::Raw;
use toolsmith_engine::{Arguments, Refusal};
use toolsmith_tables::{Parameter, media};

pub(super) struct File<'a> {
    pub name: Option<Cow<'a, str>>,
    pub bytes: Bytes,
}

/// Whether this value of a member is a file. A member that takes one may take other objects too.
pub(super) fn is_file(row: &Parameter, value: Raw<'_>) -> bool {
    let is_own = |key: Raw<'_>| matches!(&*key.name(), "filename" | "text" | "content_base64");
    // With no file's name, `text` is the other object's, if that has one.
    let is_other = || value.get("filename").is_none() && value.get("text").is_some();
    row.file
        && value.is_object()
        && value.entries().all(|(key, _)| is_own(key))
        && !(row.members.iter().any(|inner| &*inner.name == "text") && is_other())
}

/// Whether a member's value is a file, or has one at any depth.
pub(super) fn is_within(row: &Parameter, value: Raw<'_>) -> bool {
    let in_member = |(key, member): (Raw<'_>, Raw<'_>)| {
        row_of(row, &key.name()).is_some_and(|row| is_within(row, member))
    };
    (row.file || !row.members.is_empty())
        && (is_file(row, value)
            || value.items().any(|item| is_within(row, item))
            || value.entries().any(in_member))
}

/// Whether an object's members may be files, at any depth.
pub(super) fn may_nest(row: &Parameter) -> bool {
    row.members.iter().any(|inner| inner.file || may_nest(inner))
}

/// The row of an object's member: the one of its name, or else `*`.
pub(super) fn row_of<'r>(object: &'r Parameter, name: &str) -> Option<&'r Parameter> {
    let named = |name: &str| object.members.iter().find(|row| *row.name == *name);
    named(name).or_else(|| named("*"))
}

impl<'a> File<'a> {
    pub(super) fn read(
        argument: &str,
        value: Raw<'a>,
        arguments: &Arguments,
    ) -> Result<Self, Refusal> {
        let member = |name: &str| value.get(name).and_then(Raw::as_str);
        let bytes = match (member("text"), member("content_base64")) {
            (Some(text), None) => text.into_owned().into(),
            (None, Some(reference)) if let Some(bytes) = arguments.attached(&reference) => {
                bytes.clone()
            }
            (None, Some(encoded)) => {
                // Tools that write base64 wrap its lines.
                let unwrapped: String = encoded.split_ascii_whitespace().collect();
                STANDARD_PAD_INDIFFERENT.decode(unwrapped).map(Bytes::from).map_err(|error| {
                    Refusal::invalid(format!("`{argument}.content_base64` is not base64: {error}"))
                })?
            }
            _ => {
                let message = format!(
                    "`{argument}` is a file: give exactly one of `text` and `content_base64`."
                );
                return Err(Refusal::invalid(message));
            }
        };
        Ok(Self { name: member("filename"), bytes })
    }

    /// The type that the file's name suggests, if `declared` (a list of types and ranges) allows it.
    pub(super) fn media_type(&self, declared: &str) -> String {
        let guess = self.name.as_deref().and_then(|name| mime_guess::from_path(name).first_raw());
        let is_choice = declared.is_empty() || declared.contains([',', '*']);
        let allowed = guess.filter(|guess| is_choice && media::allows(declared, guess));
        allowed.or(media::first_concrete(declared)).unwrap_or("application/octet-stream").to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_chooses_only_among_the_declared_types() {
        let photo = File { name: Some("a.jpg".into()), bytes: Bytes::new() };
        assert_eq!(photo.media_type(""), "image/jpeg");
        assert_eq!(photo.media_type("image/*"), "image/jpeg");
        assert_eq!(photo.media_type("image/png, image/jpeg"), "image/jpeg");
        assert_eq!(photo.media_type("application/octet-stream"), "application/octet-stream");
        assert_eq!(photo.media_type("audio/*"), "application/octet-stream");
    }
}
