//! A tool's arguments, and the members within them, that could page.

use serde_json::Value;
use toolsmith_runtime::tables::paging::Name;
use toolsmith_runtime::tables::records::Structure;
use toolsmith_runtime::tables::{Location, Operation, Slot};

use crate::lower::answers::Schema;

/// Bounds the walk of a body, whose objects may refer to each other.
const MOST_MEMBERS: usize = 300;
const DEEPEST: usize = 6;

#[derive(Clone)]
pub(super) struct Argument<'a> {
    pub slot: Slot,
    /// Within a `page` object, `number` is `page number`.
    pub name: Name,
    /// Its name in the request, where that is not the argument's.
    wire_name: Option<&'a str>,
    pub schema: Schema<'a>,
    /// It is not in the path, where a page is a thing of its own.
    pub may_page: bool,
}

/// The outer ones come first.
pub(super) fn all<'a>(operation: &'a Operation, input_schema: &'a Value) -> Vec<Argument<'a>> {
    let members = operation.body.iter().flat_map(|body| body.members.iter());
    let inputs: Vec<_> = operation.parameters.iter().chain(members).collect();
    let mut found = Vec::new();
    for (name, schema) in Schema::new([input_schema], input_schema).members() {
        let input = inputs.iter().find(|input| input.key() == name);
        found.push(Argument {
            wire_name: input.map(|input| input.name.as_str()),
            may_page: input.is_none_or(|input| input.location != Location::Path),
            ..Argument::new(&[&name], schema)
        });
    }
    let (most, mut opened) = (found.len() + MOST_MEMBERS, 0);
    while let Some(outer) = found.get(opened).filter(|_| found.len() < most) {
        let inner = outer.members().filter(|inner| inner.slot.path.iter().count() <= DEEPEST);
        found.extend(inner.collect::<Vec<_>>());
        opened += 1;
    }
    found
}

/// The argument that a stated rule means: by its dotted name at any depth, or by its own name if
/// only one has that.
pub(super) fn called<'a>(arguments: &[Argument<'a>], name: &str) -> Option<Argument<'a>> {
    let within = |name: &str| {
        let mut steps = name.split('.');
        let first = steps.next()?;
        let outer =
            arguments.iter().find(|it| it.slot.name() == first || it.wire_name == Some(first));
        steps.try_fold(outer?.clone(), |outer, step| outer.members().find(|it| it.is_last(step)))
    };
    let mut alike = arguments.iter().filter(|argument| argument.is_last(name));
    let exact = arguments.iter().find(|it| it.slot.name() == name || it.wire_name == Some(name));
    (exact.cloned())
        .or_else(|| within(name))
        .or_else(|| within(&format!("body.{name}")))
        .or_else(|| alike.next().filter(|_| alike.next().is_none()).cloned())
}

impl<'a> Argument<'a> {
    fn new(path: &[&str], schema: Schema<'a>) -> Self {
        let mut names = path.iter().rev().map(|name| Name::new(name));
        let (own, outer) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let is_of_page = own.is(&["number", "token", "key", "index", "after", "before"])
            && outer.has(&["page", "pageable", "pagination", "paging", "pager"]);
        let text = schema.allows("string") && !schema.allows("integer");
        Self {
            slot: Slot { path: path.iter().copied().collect(), text },
            name: if is_of_page { Name::new("page").and(&own) } else { own },
            wire_name: None,
            schema,
            may_page: true,
        }
    }

    fn members(&self) -> impl Iterator<Item = Self> {
        self.schema.members().into_iter().map(|(name, schema)| {
            Self::new(&self.slot.path.iter().chain([&*name]).collect::<Vec<_>>(), schema)
        })
    }

    fn is_last(&self, name: &str) -> bool {
        self.slot.path.iter().last() == Some(name)
    }

    pub(super) fn is_number(&self) -> bool {
        self.schema.allows("integer") || self.schema.allows("number")
    }

    /// A number, a string, or a value of no stated type, and none of a few choices.
    pub(super) fn is_scalar(&self) -> bool {
        let is_text = self.schema.allows("string") && self.schema.keyword("enum").is_none();
        self.is_number() || is_text || !self.schema.is_described()
    }

    /// A number, though its type may be a string.
    pub(super) fn counts(&self) -> bool {
        !self.is_time() && (self.is_number() || self.default().is_some())
    }

    pub(super) fn default(&self) -> Option<u64> {
        let default = self.schema.keyword("default")?;
        default.as_u64().or_else(|| default.as_str()?.parse().ok())
    }

    /// SCIM's `startIndex` counts from 1.
    pub(super) fn first_offset(&self) -> u64 {
        let least = self.schema.keyword("minimum").and_then(Value::as_u64);
        u64::from(self.default().or(least) == Some(1) || self.says(&["1-based", "one-based"]))
    }

    /// Whether its description has one of these, in any case.
    pub(super) fn says(&self, phrases: &[&str]) -> bool {
        let description = self.schema.keyword("description").and_then(Value::as_str);
        let description = description.unwrap_or_default().to_lowercase();
        phrases.iter().any(|phrase| description.contains(phrase))
    }

    /// `since`, `after` and `start` are more often filters by time.
    pub(super) fn is_time(&self) -> bool {
        let format = self.schema.keyword("format").and_then(Value::as_str).unwrap_or_default();
        format.contains("date")
            || format.contains("time")
            || self.says(&["timestamp", " time", " date", "iso 8601", "rfc 3339", "epoch"])
                && !self.says(&["cursor", "pagina"])
    }
}
