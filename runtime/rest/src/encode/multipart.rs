//! A multipart body, as bytes: the same body goes to a socket or to an embedding app.

use super::body::{Encoded, Member, members_of};
use super::file::{self, File};
use super::style::Pairs;
use super::{Escape, Inputs, empty, scalar, xml};
use toolsmith_engine::json::Raw;
use toolsmith_engine::{Refusal, buffer};
use toolsmith_tables::{Header, Parameter, Style, media};

static PLAIN: Parameter = Parameter::EMPTY;

/// A part for each member, or for each of its items.
pub(super) fn named(
    media_type: &str,
    members: &[Member<'_>],
    inputs: Inputs<'_>,
) -> Result<Encoded, Refusal> {
    let mut parts = Parts::new();
    for (member, value) in members {
        let (name, value) = (Some(member.name.as_str()), Raw(value));
        let is_one_part = media::is_json(&member.media_type) && !member.file && !member.explode;
        let is_none = value.is_null() || value.is_list() && value.items().all(Raw::is_null);
        if is_none && (value.is_null() || !is_one_part) {
            // With no files there is nothing to upload, which is what leaving them out says.
            if !member.file || member.required {
                empty::guard(member, value, inputs)?;
            }
        } else if file::may_nest(member) && !media::is_kind(&member.media_type, "multipart") {
            empty::guard(member, value, inputs)?;
            parts.add_nested(&member.name, member, value, inputs)?;
        } else if member.style != Style::Plain && !file::is_within(member, value) {
            empty::guard(member, value, inputs)?;
            let mut add = |name: &str, text: &str| {
                parts.add(Head { name: Some(name), ..Head::default() }, text.as_bytes());
            };
            Pairs::new(Escape::Nothing, &mut add).write(member, value)?;
        } else if !value.is_list() || is_one_part {
            parts.add_value(name, member, value, inputs)?;
        } else {
            value.items().try_for_each(|item| parts.add_value(name, member, item, inputs))?;
        }
    }
    Ok(parts.finish(media_type))
}

/// A part with no name for each item. Its row is the one named as its position, or else `*`.
pub(super) fn ordered(
    media_type: &str,
    rows: &[Parameter],
    list: Raw<'_>,
    inputs: Inputs<'_>,
) -> Result<Encoded, Refusal> {
    let mut parts = Parts::new();
    let row = |name: &str| rows.iter().find(|row| *row.name == *name);
    for (position, item) in list.items().enumerate() {
        let row = row(&position.to_string()).or_else(|| row("*")).unwrap_or(&PLAIN);
        parts.add_value(None, row, item, inputs)?;
    }
    Ok(parts.finish(media_type))
}

struct Parts {
    boundary: String,
    bytes: Vec<u8>,
}

#[derive(Default)]
struct Head<'a> {
    name: Option<&'a str>,
    filename: Option<&'a str>,
    media_type: Option<&'a str>,
    others: &'a [Header],
}

impl Parts {
    fn new() -> Self {
        // Random, so that no content can hold it.
        Self { boundary: uuid::Uuid::new_v4().simple().to_string(), bytes: Vec::new() }
    }

    /// JSON cannot carry a file, so each value within gets a part. They are named as Rack and PHP read
    /// them: `shop[logo]`, `shop[photos][]`, `shop[staff][0][name]`.
    fn add_nested(
        &mut self,
        name: &str,
        row: &Parameter,
        value: Raw<'_>,
        inputs: Inputs<'_>,
    ) -> Result<(), Refusal> {
        let is_leaf = |one: Raw<'_>| file::is_file(row, one) || !one.is_list() && !one.is_object();
        if is_leaf(value) {
            return self.add_value(Some(name), row, value, inputs);
        }
        for (position, item) in value.items().enumerate() {
            let index = if is_leaf(item) { String::new() } else { position.to_string() };
            self.add_nested(&format!("{name}[{index}]"), row, item, inputs)?;
        }
        value.entries().try_for_each(|(key, member)| {
            let key = key.name();
            let inner = file::row_of(row, &key).unwrap_or(&PLAIN);
            self.add_nested(&format!("{name}[{key}]"), inner, member, inputs)
        })
    }

    fn add_value(
        &mut self,
        name: Option<&str>,
        row: &Parameter,
        value: Raw<'_>,
        inputs: Inputs<'_>,
    ) -> Result<(), Refusal> {
        let head = Head { name, others: &row.headers, ..Head::default() };
        let is_nested = value.is_object() || value.is_list();
        let declared = media::first_concrete(&row.media_type).filter(|_| !row.file);
        if file::is_file(row, value) {
            let file = File::read(row.key(), value, inputs.arguments)?;
            let (filename, media_type) = (file.name.as_deref(), file.media_type(&row.media_type));
            let head = Head { filename: filename.or(name), media_type: Some(&media_type), ..head };
            self.add(head, &file.bytes);
        } else if let Some(kind) =
            declared.filter(|one| is_nested && media::is_kind(one, "multipart"))
        {
            let inner = match value.is_list() {
                true => ordered(kind, &row.members, value, inputs)?,
                false => named(kind, &members_of(value, &row.members), inputs)?,
            };
            self.add(Head { media_type: Some(&inner.media_type), ..head }, &inner.bytes);
        } else if is_nested && !row.xml.is_empty() {
            let text = xml::encode(&row.xml, row.key(), value)?;
            self.add(Head { media_type: declared, ..head }, text.as_bytes());
        } else if !value.is_null() {
            let media_type = declared.or(is_nested.then_some("application/json"));
            let text = scalar::in_media_type(media_type.unwrap_or_default(), value);
            self.add(Head { media_type, ..head }, text.as_bytes());
        }
        Ok(())
    }

    fn add(&mut self, head: Head<'_>, content: &[u8]) {
        let disposition = head.name.map(|name| match head.filename {
            Some(filename) => {
                format!("form-data; name={}; filename={}", quoted(name), quoted(filename))
            }
            None => format!("form-data; name={}", quoted(name)),
        });
        let own =
            [("Content-Disposition", disposition.as_deref()), ("Content-Type", head.media_type)];
        let own = own.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let others = head.others.iter().map(|header| (header.name.as_str(), header.value.as_str()));
        let others =
            others.filter(|(name, _)| own.clone().all(|(one, _)| !one.eq_ignore_ascii_case(name)));
        let mut text = format!("--{}\r\n", self.boundary);
        for (name, value) in own.clone().chain(others) {
            text.extend([name, ": ", &value.replace(['\r', '\n'], ""), "\r\n"]);
        }
        // With room for the closing boundary, a large file is not moved again.
        self.bytes.reserve(buffer::capacity(2 * text.len() + content.len() + 8));
        for piece in [text.as_bytes(), b"\r\n", content, b"\r\n"] {
            self.bytes.extend_from_slice(piece);
        }
    }

    fn finish(self, media_type: &str) -> Encoded {
        let Self { boundary, mut bytes } = self;
        bytes.extend(format!("--{boundary}--\r\n").bytes());
        // `multipart/related` has parameters of its own.
        let kept = media_type.split(';').map(str::trim).filter(|one| !one.starts_with("boundary"));
        let kept: String = kept.flat_map(|one| [one, "; "]).collect();
        Encoded { media_type: format!("{kept}boundary={boundary}"), bytes: bytes.into() }
    }
}

/// As browsers quote it; and a backslash is doubled, so that it cannot swallow the closing quote.
fn quoted(name: &str) -> String {
    let escaped =
        name.replace('\\', "\\\\").replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    format!("\"{escaped}\"")
}
