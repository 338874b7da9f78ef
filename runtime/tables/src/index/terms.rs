//! The terms that one tool is found by, and how much each says about it.
//!
//! Nothing here looks at another tool: lengths are measured against fixed typical ones, not
//! against averages that a hidden tool would move.

use std::collections::BTreeMap;
use std::iter;

use serde_json::Value;

use super::{card, signature};
use crate::words::{first_sentence, stem, stems};
use crate::{Definition, Effect};

/// BM25's `k1`: how soon more mentions stop counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much a long field dilutes its words.
const DILUTION: f32 = 0.4;

/// A part of a tool's text: what a mention there weighs, and its typical length in words.
struct Field(f32, f32);

const TITLE: Field = Field(3.0, 4.0);
const KEYWORDS: Field = Field(3.0, 4.0);
const PATH: Field = Field(2.0, 3.0);
const NAME: Field = Field(1.0, 4.0);
const SERVICE: Field = Field(1.0, 1.0);
const VERB: Field = Field(1.5, 1.0);
const DESCRIPTION: Field = Field(1.0, 20.0);
const ARGUMENTS: Field = Field(0.5, 10.0);
const CHOICES: Field = Field(0.4, 10.0);
const ARGUMENT_NOTES: Field = Field(0.15, 40.0);

/// What the earlier segments of a path are worth beside the last.
const PATH_CONTEXT: f32 = 0.5;
/// How far the name stands in for the title when coverage is measured.
const NAME_SHARE: f32 = 0.3;
/// What a deprecated tool's mentions are worth, so that its successor comes first.
const DEPRECATED: f32 = 0.85;

/// What one term says about one tool. Each number is from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mention {
    /// BM25F's saturated term frequency.
    pub strength: f32,
    /// How much of the title the term is.
    pub title: f32,
    /// How much of the path the term is.
    pub path: f32,
}

pub(super) fn mentions(tool: &Definition, input: &Value) -> BTreeMap<String, Mention> {
    let heading = first_sentence(tool.title.get().unwrap_or(&tool.description));
    let title = shares(stems(heading).zip(iter::repeat(1.0)));
    let path = path_shares(tool.method_and_path().1);
    let description = tool.description.strip_prefix(heading).unwrap_or(&tool.description);
    let arguments = || signature::arguments(tool, input);
    let notes = arguments().filter_map(|(_, schema)| schema["description"].as_str());
    let choices = arguments().flat_map(|(_, schema)| signature::choices(schema));

    let fields: [(Field, Vec<String>); _] = [
        (TITLE, title.keys().cloned().collect()),
        (PATH, path.keys().cloned().collect()),
        (KEYWORDS, tool.keywords.iter().flat_map(stems).collect()),
        (NAME, stems(&tool.name).collect()),
        (SERVICE, stems(&tool.service).collect()),
        (VERB, implied_verb(tool).map(stem).into_iter().collect()),
        (DESCRIPTION, stems(description).collect()),
        (ARGUMENTS, arguments().flat_map(|(name, _)| stems(name)).collect()),
        (CHOICES, choices.filter_map(Value::as_str).flat_map(stems).collect()),
        (ARGUMENT_NOTES, notes.map(first_sentence).flat_map(stems).collect()),
    ];
    let mut frequencies = BTreeMap::<String, f32>::new();
    for (Field(weight, typical), terms) in fields {
        let each = weight / (1.0 - DILUTION + DILUTION * terms.len() as f32 / typical);
        terms.into_iter().for_each(|term| *frequencies.entry(term).or_default() += each);
    }
    let standing = if card::is_deprecated(tool) { DEPRECATED } else { 1.0 };
    // Where summaries are prose, the name is the better title.
    let name = shares(stems(&tool.name).zip(iter::repeat(1.0)));
    let mention = |(term, frequency): (String, f32)| {
        let [title, name, path] =
            [&title, &name, &path].map(|shares| shares.get(&term).copied().unwrap_or(0.0));
        let title = title + NAME_SHARE * (name - title);
        (term, Mention { strength: standing * frequency / (frequency + SATURATION), title, path })
    };
    frequencies.into_iter().map(mention).collect()
}

/// In `/repos/{repo}/issues`, the last segment is the thing, and those before only say where.
fn path_shares(path: &str) -> BTreeMap<String, f32> {
    let segments = path.rsplit('/').filter(|segment| names_resource(segment));
    let weights = iter::once(1.0).chain(iter::repeat(PATH_CONTEXT));
    let weighted = segments.zip(weights);
    shares(weighted.flat_map(|(segment, weight)| stems(segment).zip(iter::repeat(weight))))
}

/// Each term's part of the whole weight. A term counts once.
fn shares(terms: impl Iterator<Item = (String, f32)>) -> BTreeMap<String, f32> {
    let mut shares = BTreeMap::new();
    for (term, weight) in terms {
        shares.entry(term).or_insert(weight);
    }
    let whole: f32 = shares.values().sum();
    shares.values_mut().for_each(|weight| *weight /= whole);
    shares
}

/// Whether a path's segment names a thing, as a parameter or a version does not.
fn names_resource(segment: &str) -> bool {
    let version = segment.strip_prefix('v').unwrap_or(segment).starts_with(char::is_numeric);
    !segment.is_empty() && !segment.starts_with('{') && !version && segment != "api"
}

/// What the request does by REST's conventions, whatever the document calls it.
fn implied_verb(tool: &Definition) -> Option<&'static str> {
    let (method, path) = tool.method_and_path();
    let on_one =
        path.rsplit('/').find(|part| !part.is_empty()).is_some_and(|last| last.starts_with('{'));
    let lists = tool.read_shaping().is_some_and(|shaping| shaping.list);
    match (tool.effect, method) {
        (Effect::Read, _) if lists => Some("list"),
        (Effect::Read, _) => Some("get"),
        (Effect::Delete, _) => Some("delete"),
        (Effect::Write, "PUT" | "PATCH") => Some("update"),
        (Effect::Write, "POST") => Some(if on_one { "update" } else { "create" }),
        (Effect::Write, _) => None,
    }
}
