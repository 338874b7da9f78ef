//! A compiled JSON Schema: nodes of rules, which refer to each other by number.

use std::cmp::Ordering;
use std::collections::HashSet;

use fancy_regex::Regex;

use super::IndexMap;
use super::decimal::Decimal;

/// A node's position in its schema. The root is 0.
pub(super) type Id = usize;

#[derive(Debug, Default)]
pub(super) struct Node {
    /// The cheap ones first.
    pub rules: Vec<Rule>,
    /// The kinds of value that may fit, by all its rules and those that they lead to.
    pub kinds: u8,
    pub upload: Option<Upload>,
}

/// How a node takes a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Upload {
    /// As `{"filename", "text" or "content_base64"}`.
    Object,
    /// As a string of base64.
    Base64,
}

#[derive(Debug)]
pub(super) enum Rule {
    /// No value fits the schema `false`, whose set is empty.
    Kinds(u8),
    Enum(Choices),
    Required(Vec<String>),
    /// If the first member is there, so are the others.
    DependentRequired(String, Vec<String>),
    /// A number lies on this side of the bound, or on it if that is allowed.
    Bound {
        side: Ordering,
        is_inclusive: bool,
        limit: Threshold,
    },
    MultipleOf(Threshold),
    /// A string's characters, a list's items or an object's members, by `kind`.
    Size {
        kind: u8,
        side: Ordering,
        limit: usize,
    },
    Pattern(Pattern),
    Unique,
    Members {
        named: IndexMap<String, Id>,
        patterned: Vec<(Pattern, Id)>,
        others: Option<Id>,
    },
    Items {
        leading: Vec<Id>,
        rest: Option<Id>,
    },
    Names(Id),
    Contains {
        item: Id,
        least: usize,
        most: usize,
    },
    /// `$ref`, or one of `allOf`.
    Also(Id),
    DependentSchema(String, Id),
    Union {
        branches: Vec<Id>,
        is_exclusive: bool,
    },
    Not(Id),
    If {
        condition: Id,
        then: Option<Id>,
        otherwise: Option<Id>,
    },
    /// For the members or the items, by `kind`, that no other rule has looked at.
    Unevaluated {
        kind: u8,
        rest: Id,
    },
}

#[derive(Debug)]
pub(super) struct Choices {
    pub canonical: HashSet<String>,
    /// The first few as the schema has them, and how many there are.
    pub shown: Vec<String>,
    pub count: usize,
    pub kinds: u8,
}

#[derive(Debug)]
pub(super) struct Threshold {
    pub number: Decimal<'static>,
    pub written: String,
}

#[derive(Debug)]
pub(super) struct Pattern {
    pub regex: Box<Regex>,
    pub written: String,
}
