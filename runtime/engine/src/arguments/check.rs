//! Checks a call's arguments against its tool's schema, before anything is sent.
//!
//! The check is our own because a general validator needs the arguments as a tree, which rounds long
//! numbers and takes a hundred times their size, and explains a union by trying every branch at
//! every depth. A property test holds its verdicts equal to the `jsonschema` crate's.

use super::document::{Document, Value, kind};
use super::schema::{Id, Node, Rule};
use super::uploads::Uploads;
use super::validate::{NodeRef, Validator};
use super::{Arguments, DEEPEST, compile, convert, explain};
use crate::Refusal;
use crate::files::Folder;
use crate::json::{self, Raw, string_end};
use toolsmith_tables::{Definition, Texts};

/// Conversion repeats, because JSON text may hold values to convert, and those may hold a file.
const MOST_ROUNDS: usize = 3;

/// How much of its schema a tool's arguments must fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// The whole schema is enforced.
    Strict,
    /// Enums, bounds and patterns are shown but not enforced.
    Relaxed,
    /// The schema is another server's, which checks again. If it does not compile, nothing is
    /// checked.
    Foreign,
}

/// A compiled input schema.
#[derive(Debug)]
pub(crate) struct Checker {
    nodes: Vec<Node>,
    fault: Option<String>,
    /// The arguments for which null means omitted.
    null_omits: Texts,
}

impl Checker {
    pub(crate) fn new(tool: &Definition, strictness: Strictness) -> Self {
        let schema = json::compact(&tool.enforced_schema().0).unwrap_or("{}".into());
        let (mut nodes, fault) = compile::compile(&schema, strictness == Strictness::Relaxed);
        if fault.is_some() && strictness == Strictness::Foreign {
            nodes = compile::compile("{}", false).0;
        }
        Self { nodes, fault, null_omits: tool.null_omits.clone() }
    }

    /// What is wrong with the schema, if anything is. That keyword is not enforced.
    pub(crate) fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    /// Whether an argument may be a file, which a check would then read.
    pub(crate) fn takes_files(&self) -> bool {
        self.nodes.iter().any(|node| node.upload.is_some())
    }

    /// Whether some string is a value of this argument's type.
    pub(crate) fn takes_text(&self, argument: &str) -> bool {
        self.node_of(argument).is_none_or(|id| self.nodes[id].kinds & kind::STRING != 0)
    }

    /// Whether this argument may be a list, and may not be a string.
    pub(crate) fn needs_list(&self, argument: &str) -> bool {
        let kinds = self.node_of(argument).map_or(kind::ANY, |id| self.nodes[id].kinds);
        kinds & (kind::ARRAY | kind::STRING) == kind::ARRAY
    }

    /// Whether every string is a value of this argument, so that its text needs no check.
    pub(crate) fn takes_any_text(&self, argument: &str) -> bool {
        const DEEPEST_REFERENCE: usize = 4;
        self.node_of(argument).is_some_and(|id| self.fits_any_text(id, DEEPEST_REFERENCE))
    }

    fn fits_any_text(&self, id: Id, depth: usize) -> bool {
        let fits = |id: &Id| depth > 0 && self.fits_any_text(*id, depth - 1);
        self.nodes[id].rules.iter().all(|rule| match rule {
            Rule::Kinds(kinds) => kinds & kind::STRING != 0,
            Rule::Also(id) => fits(id),
            Rule::Union { branches, is_exclusive: false } => branches.iter().any(fits),
            Rule::Members { .. } | Rule::Items { .. } | Rule::Required(_) => true,
            _ => false,
        })
    }

    fn node_of(&self, argument: &str) -> Option<Id> {
        self.nodes[0].rules.iter().find_map(|rule| match rule {
            Rule::Members { named, .. } => named.get(argument).copied(),
            _ => None,
        })
    }

    /// The arguments as they are to be sent, or what a model should change.
    pub(crate) fn check(
        &self,
        given: Arguments,
        folder: Option<&Folder>,
    ) -> Result<Arguments, Refusal> {
        if self.fits_as_scalars(&given) { Ok(given) } else { self.check_as_object(given, folder) }
    }

    /// Whether the arguments are scalars that fit as they are, where the schema takes each by itself.
    /// Not writing these as one object saves 3% of a plain call's instructions.
    fn fits_as_scalars(&self, given: &Arguments) -> bool {
        // A null may mean omitted, and an escape may be half of a surrogate pair.
        let is_plain = |text: &str| !text.starts_with(['[', '{', 'n']) && !text.contains('\\');
        let validator = Validator::new(&self.nodes, given.size(), false);
        let holds = |rule: &Rule| match rule {
            Rule::Kinds(kinds) => kinds & kind::OBJECT != 0,
            Rule::Required(names) => names.iter().all(|name| given.contains(name)),
            Rule::Members { named, patterned, others } if patterned.is_empty() => {
                given.iter().all(|(name, text)| {
                    let id = named.get(name).or(others.as_ref());
                    id.is_none_or(|id| validator.fits(NodeRef::new(*id), Value::scalar(text)))
                })
            }
            _ => false,
        };
        given.1.is_empty()
            && given.iter().all(|(_, text)| is_plain(text))
            && self.nodes[0].rules.iter().all(holds)
            && !validator.is_exhausted()
    }

    fn check_as_object(
        &self,
        mut given: Arguments,
        folder: Option<&Folder>,
    ) -> Result<Arguments, Refusal> {
        let mut uploads = Uploads::new(folder, std::mem::take(&mut given.1));
        given.0.retain(|name, value| !(Raw(value).is_null() && self.null_omits.contains(name)));
        let mut text = given.text();
        let mut unchanged = Some(given);
        for round in 0.. {
            let document = Document::new(&text).ok_or_else(too_costly)?;
            if let Some(offset) = lone_surrogate(&text) {
                let why = "holds half of a surrogate pair, which is no text";
                return Err(explain::refusal_at(&explain::path_to(&document, offset), why));
            }
            let validator = Validator::new(&self.nodes, text.len(), false);
            if validator.fits(NodeRef::new(0), document.root()) && !validator.is_exhausted() {
                break;
            }
            unchanged = None;
            let converted = match round < MOST_ROUNDS {
                true => convert::apply(&document, &validator, &mut uploads)?,
                false => None,
            };
            let Some(converted) = converted.filter(|text| Raw(text).depth() <= DEEPEST) else {
                let refusal = explain::refusal(&validator, document.root());
                return Err(if validator.is_exhausted() { too_costly() } else { refusal });
            };
            drop(document);
            text = converted;
        }
        let checked = unchanged.map_or_else(|| Arguments::of(Raw(&text)), Ok)?;
        Ok(Arguments(checked.0, uploads.attached))
    }
}

fn too_costly() -> Refusal {
    Refusal::invalid(
        "The arguments take too long to check against the tool's schema: send less at once.",
    )
}

/// The offset of the first string with half of a surrogate pair, which JSON allows and UTF-8 does
/// not.
fn lone_surrogate(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    memchr::memchr(b'\\', bytes)?;
    let mut at = 0;
    loop {
        let start = at + memchr::memchr(b'"', bytes.get(at..)?)?;
        at = string_end(bytes, start);
        let string = &text[start..at];
        let has_surrogate = string.contains("\\ud") || string.contains("\\uD");
        if has_surrogate && serde_json::from_str::<String>(string).is_err() {
            return Some(start);
        }
    }
}
