//! Hosts send `"5"` or `5.0` for 5, `"true"` for true, 5 for `"5"`, and JSON text for an object. Such
//! a value is converted where its schema does not allow its type, and nowhere else. A file is put in
//! the form that its schema has.

use super::decimal::Decimal;
use super::document::{Document, Value, kind};
use super::explain;
use super::schema::{Id, Node, Rule, Upload};
use super::uploads::Uploads;
use super::validate::{NodeRef, Validator};
use crate::Refusal;
use crate::json::{self, Raw};

/// What `value` becomes, if it is none of `kinds` and plainly stands for one of them.
pub(super) fn converted(kinds: u8, value: Value<'_>) -> Option<String> {
    if value.is(kinds) {
        return None;
    }
    match value.kind() {
        kind::DECIMAL if kinds & kind::INTEGER != 0 => {
            Decimal::parse(value.text).as_integer(value.text.len())
        }
        // Only a whole number: 1.1 may have been the version "1.10".
        kind::INTEGER if kinds & kind::STRING != 0 => Some(format!("\"{}\"", value.text)),
        kind::STRING => {
            let text = value.as_str()?;
            let inner = json::compact(&text).ok()?;
            let meant = Value::scalar(&inner);
            let is_exact = inner.len() == text.len() || meant.is(kind::ARRAY | kind::OBJECT);
            match meant.kind() {
                kind::NULL | kind::STRING => None,
                _ if !is_exact => None,
                _ if meant.is(kinds) => Some(inner.into_owned()),
                _ => converted(kinds, meant),
            }
        }
        _ => None,
    }
}

/// How a node takes `value`, if that is a file which is not yet in the node's form.
pub(super) fn upload(nodes: &[Node], id: Id, value: Value<'_>) -> Option<Upload> {
    const DEEPEST: usize = 3;
    if !value.is(kind::OBJECT) {
        return None;
    }
    // A file may be one of several forms, such as a file or a URL.
    let mut candidates = vec![id];
    for _ in 0..=DEEPEST {
        match candidates.iter().find_map(|&id| nodes[id].upload) {
            Some(Upload::Object) if value.get("path").is_some() => return Some(Upload::Object),
            Some(Upload::Base64) if nodes[id].kinds & kind::OBJECT == 0 => {
                return Some(Upload::Base64);
            }
            Some(_) => return None,
            None => {}
        }
        let rules = candidates.iter().flat_map(|&id| &nodes[id].rules);
        let parts = rules.flat_map(|rule| match rule {
            Rule::Also(id) => std::slice::from_ref(id),
            Rule::Union { branches, .. } => branches,
            _ => &[],
        });
        candidates = parts.copied().collect();
        candidates.sort_unstable();
        candidates.dedup();
    }
    None
}

/// One value to replace. What it becomes is worked out when it is written, so that millions of these
/// stay small.
struct Edit {
    start: u32,
    length: u32,
    change: Conversion,
}

enum Conversion {
    ToKinds(u8),
    File(Upload),
}

struct Converter<'a> {
    document: &'a Document<'a>,
    strict: &'a Validator<'a>,
    lenient: Validator<'a>,
    edits: Vec<Edit>,
}

/// The document with its values converted, unless there is none to convert.
#[cold]
pub(super) fn apply(
    document: &Document<'_>,
    strict: &Validator<'_>,
    uploads: &mut Uploads<'_>,
) -> Result<Option<String>, Refusal> {
    let text = document.root().text;
    let lenient = Validator::new(strict.nodes, text.len(), true);
    let mut converter = Converter { document, strict, lenient, edits: Vec::new() };
    converter.within(NodeRef::new(0), document.root());
    let mut edits = converter.edits;
    if edits.is_empty() {
        return Ok(None);
    }
    edits.sort_by_key(|edit| edit.start);
    let (mut changed, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        let range = edit.start as usize..(edit.start + edit.length) as usize;
        // Two nodes may have asked for the same value.
        let Some(before) = text.get(copied..range.start) else { continue };
        let old = &text[range.clone()];
        let refuse =
            |why: String| explain::refusal_at(&explain::path_to(document, range.start), &why);
        changed.push_str(before);
        match edit.change {
            Conversion::ToKinds(kinds) => {
                changed.push_str(converted(kinds, Value::scalar(old)).as_deref().unwrap_or(old));
            }
            Conversion::File(form) => uploads.read(Raw(old), form, &mut changed).map_err(refuse)?,
        }
        copied = range.end;
    }
    Ok(Some(changed + &text[copied..]))
}

impl Converter<'_> {
    /// Finds what to convert within a value that does not fit.
    fn within(&mut self, at: NodeRef, value: Value<'_>) {
        let strict = self.strict;
        if value.container_number().is_none() || strict.fits(at, value) {
            return;
        }
        strict.enter(at, |rules| {
            for rule in rules {
                let part = match rule {
                    Rule::Union { branches, .. } => self.branch(at, branches, value),
                    _ => strict.also(at, rule, value),
                };
                if let Some(id) = part {
                    self.within(at.then(id), value);
                }
                strict.each_inside(at, rule, value, &mut |_, id, inner| {
                    self.inside(id, inner);
                    true
                });
            }
        });
    }

    fn inside(&mut self, id: Id, value: Value<'_>) {
        let nodes = self.strict.nodes;
        let change = match upload(nodes, id, value) {
            Some(form) if !self.strict.fits(NodeRef::new(id), value) => Conversion::File(form),
            _ if converted(nodes[id].kinds, value).is_some() => {
                Conversion::ToKinds(nodes[id].kinds)
            }
            _ => return self.within(NodeRef::new(id), value),
        };
        let (start, length) = (self.document.offset(value) as u32, value.text.len() as u32);
        self.edits.push(Edit { start, length, change });
    }

    /// The branch that the value fits, or would fit, or most likely was meant for.
    fn branch(&self, at: NodeRef, branches: &[Id], value: Value<'_>) -> Option<Id> {
        let first = |validator: &Validator<'_>| {
            branches.iter().copied().find(|&id| validator.fits(at.then(id), value))
        };
        first(self.strict).or_else(|| first(&self.lenient)).or_else(|| {
            match explain::closest(&self.lenient, at, branches, value)[..] {
                [only] => Some(only),
                _ => None,
            }
        })
    }
}
