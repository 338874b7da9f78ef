//! Walks over every literal value in settings, whatever format it stands in.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use toolsmith_runtime::{names_credential, template};

use super::guess::looks_random;
use super::keys;
use crate::text::cut;

/// Is given each value with its place, and may replace it.
pub(crate) type Visitor<'a> = dyn FnMut(&Place, &mut Value) + 'a;

/// What a place says of the values in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrecy {
    /// It was saved as a secret.
    Secret,
    /// It was saved among secret headers, where ordinary settings stand too.
    SecretHeader,
    /// It is named like a credential.
    Named,
    /// It stands within something that is named like a credential.
    WithinNamed,
    /// Only a viewer may not read it.
    Plain,
    /// A segment of a URL's path.
    Segment,
}

/// Where a value stands.
#[derive(Clone)]
pub(crate) struct Place {
    /// As an error names it.
    pub(crate) field: String,
    /// The header's, the parameter's or the member's own.
    pub(super) name: String,
    /// Equal for two places only if a secret may be carried from one to the other.
    pub(super) key: String,
    pub(super) secrecy: Secrecy,
}

impl Place {
    pub(crate) fn plain(field: &str) -> Self {
        let (field, key) = (field.to_owned(), field.to_owned());
        Self { field, name: String::new(), key, secrecy: Secrecy::Plain }
    }

    pub(crate) fn secret(self) -> Self {
        Self { secrecy: Secrecy::Secret, ..self }
    }

    pub(crate) fn secret_header(&self, name: &str) -> Self {
        Self { secrecy: Secrecy::SecretHeader, ..self.member(name) }
    }

    pub(crate) fn member(&self, name: &str) -> Self {
        let secrecy = match self.is_for_secrets() {
            _ if names_credential(name) => Secrecy::Named,
            true => Secrecy::WithinNamed,
            false => Secrecy::Plain,
        };
        let field = cut(&format!("{}.{}", self.field, cut(name, 100)), 300);
        Self { field, name: name.to_owned(), secrecy, ..self.bound_to(name) }
    }

    /// The same place, whose secret is kept only while `condition` stays the same.
    pub(crate) fn bound_to(&self, condition: &str) -> Self {
        Self { key: keys::digest(&format!("{}\0{condition}", self.key)), ..self.clone() }
    }

    pub(crate) fn is_for_secrets(&self) -> bool {
        !matches!(self.secrecy, Secrecy::Plain | Secrecy::Segment)
    }

    /// Whether nobody may read this value. One with a placeholder only says where a secret goes.
    pub(crate) fn hides(&self, value: &Value) -> bool {
        match (self.secrecy, value) {
            (Secrecy::Named | Secrecy::WithinNamed, Value::String(text)) => {
                !text.trim().is_empty() && template::names(text).next().is_none()
            }
            (_, Value::String(_) | Value::Number(_)) => self.is_for_secrets(),
            _ => false,
        }
    }
}

pub(crate) fn visit_text(place: &Place, text: &mut String, visitor: &mut Visitor<'_>) {
    let mut value = Value::from(std::mem::take(text));
    visitor(place, &mut value);
    *text = template::text_of(&value).into_owned();
}

fn visited(place: &Place, text: &str, visitor: &mut Visitor<'_>) -> String {
    let mut text = text.to_owned();
    visit_text(place, &mut text, visitor);
    text
}

pub(crate) fn visit_members(
    field: &str,
    members: &mut Map<String, Value>,
    visitor: &mut Visitor<'_>,
) {
    let place = Place::plain(field);
    members.iter_mut().for_each(|(name, member)| visit_json(&place.member(name), member, visitor));
}

/// The JSON parser bounds its depth.
pub(crate) fn visit_json(place: &Place, value: &mut Value, visitor: &mut Visitor<'_>) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                visit_json(&place.member(name), member, visitor);
            }
        }
        // An item's secret belongs with its other members, wherever in the list the item moves.
        Value::Array(items) => {
            for item in items {
                let members = item.as_object().into_iter().flatten();
                let is_shown = |(name, member): &(&String, &Value)| {
                    !member.is_object() && !member.is_array() && !place.member(name).hides(member)
                };
                let mut shown: Vec<_> = members
                    .filter(is_shown)
                    .map(|(name, member)| format!("{name}={member}"))
                    .collect();
                shown.sort();
                visit_json(&place.bound_to(&shown.join("\0")), item, visitor);
            }
        }
        Value::Null => {}
        _ => visitor(place, value),
    }
}

/// The values in `a=1&b=2`. A part with no `=`, or with a random name, is all value.
pub(crate) fn visit_query(place: &Place, query: &mut String, visitor: &mut Visitor<'_>) {
    let pairs = query.split('&').map(|pair| match pair.split_once('=') {
        Some((name, value)) if !looks_random(name) || names_credential(name) => {
            let place = place.member(&percent_decode_str(name).decode_utf8_lossy());
            format!("{name}={}", visited(&place, value, visitor))
        }
        _ => visited(place, pair, visitor),
    });
    *query = pairs.collect::<Vec<_>>().join("&");
}

/// The segments of its path, and the values of its query and its fragment.
pub(crate) fn visit_url(place: &Place, url: &mut String, visitor: &mut Visitor<'_>) {
    let mut tail = url.split_off(url.find(['?', '#']).unwrap_or(url.len()));
    // The first three parts are the scheme, nothing, and the host.
    let parts = url.split('/').enumerate().map(|(at, part)| match at.checked_sub(2) {
        None | Some(0) => part.to_owned(),
        Some(number) => {
            let segment = place.member(&format!("segment {number}"));
            visited(&Place { secrecy: Secrecy::Segment, ..segment }, part, visitor)
        }
    });
    *url = parts.collect::<Vec<_>>().join("/");
    if !tail.is_empty() {
        url.push(tail.remove(0));
        visit_query(place, &mut tail, visitor);
        url.push_str(&tail);
    }
}

/// All but the names of elements and attributes. What is not a well-formed tag counts as text.
pub(crate) fn visit_xml(root: &Place, xml: &mut String, visitor: &mut Visitor<'_>) {
    const SECTIONS: [(&str, &str); 3] = [("<![CDATA[", "]]>"), ("<!--", "-->"), ("<?", "?>")];
    let (mut done, mut rest, mut open) = (String::new(), xml.as_str(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let place = open.last().unwrap_or(root);
        let section = SECTIONS.iter().find(|(start, _)| rest.starts_with(start));
        if let Some((start, end)) = section {
            let inner = &rest[start.len()..];
            let (content, after) = inner.split_at(inner.find(end).unwrap_or(inner.len()));
            let (end, after) = after.split_at(end.len().min(after.len()));
            done.extend([start, visited(place, content, visitor).as_str(), end]);
            rest = after;
        } else if let Some(tag) = Tag::at_start_of(rest) {
            let element = place.member(local_name(tag.name));
            let mut copied = 0;
            for (name, value) in tag.attributes {
                let place = match name.starts_with("xmlns") {
                    true => root.member("xmlns"),
                    false => element.member(local_name(name)),
                };
                done.push_str(&rest[copied..value.start]);
                copied = value.end;
                done.push_str(&visited(&place, &rest[value], visitor));
            }
            let (whole, after) = rest.split_at(tag.length);
            done.push_str(&whole[copied..]);
            if whole.starts_with("</") {
                open.pop();
            } else if !whole.ends_with("/>") {
                open.push(element);
            }
            rest = after;
        } else {
            let next_tag = rest[first.len_utf8()..].find('<').map(|at| at + first.len_utf8());
            let (text, after) = rest.split_at(next_tag.unwrap_or(rest.len()));
            let (space, text) = text.split_at(text.len() - text.trim_start().len());
            let (value, trailing) = text.split_at(text.trim_end().len());
            done.push_str(space);
            if !value.is_empty() {
                done.extend([visited(place, value, visitor).as_str(), trailing]);
            }
            rest = after;
        }
    }
    *xml = done;
}

fn local_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

struct Tag<'a> {
    name: &'a str,
    /// Each name, with where its value stands in the tag.
    attributes: Vec<(&'a str, std::ops::Range<usize>)>,
    length: usize,
}

impl<'a> Tag<'a> {
    fn at_start_of(xml: &'a str) -> Option<Self> {
        let take_name = |text: &'a str| {
            let end = text.find(|one: char| !one.is_alphanumeric() && !"_-.:".contains(one))?;
            (end > 0).then(|| text.split_at(end))
        };
        let (name, mut rest) = take_name(xml.strip_prefix("</").or(xml.strip_prefix('<'))?)?;
        let mut attributes = Vec::new();
        loop {
            rest = rest.trim_start();
            if let Some(after) = rest.strip_prefix('>').or(rest.strip_prefix("/>")) {
                return Some(Self { name, attributes, length: xml.len() - after.len() });
            }
            let (attribute, after) = take_name(rest)?;
            let quoted = after.trim_start().strip_prefix('=')?.trim_start();
            let quote = quoted.chars().next().filter(|first| matches!(first, '"' | '\''))?;
            let (value, after) = quoted[1..].split_once(quote)?;
            let start = xml.len() - quoted.len() + 1;
            attributes.push((attribute, start..start + value.len()));
            rest = after;
        }
    }
}
