//! The ways in which one schema can refuse what another accepts, and the words for them.

use serde_json::Value;

use super::kinds::{Kind, describe};
use crate::wording::some_of;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Finding {
    /// From the compared schemas down: `.owner.tags[]`.
    pub(super) path: String,
    pub(super) loss: Loss,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Loss {
    /// The property is no longer declared.
    Gone,
    Required,
    /// The property is required whenever one of these is given.
    RequiredWith(Vec<String>),
    /// The object takes no properties but those that it names.
    Closed,
    /// Some of the kinds in `from` are not in `to`.
    Kinds {
        from: Vec<Kind>,
        to: Vec<Kind>,
    },
    /// These values are refused.
    Values(Vec<Value>),
    /// Endless values became these few.
    Only(Vec<Value>),
    /// A union lost the branch that this describes.
    Branch(String),
    /// A keyword with its value, such as `maxLength 10`, is new or may be stricter.
    Limit {
        from: Option<String>,
        to: String,
    },
    /// The like for a keyword that refuses nothing, such as `default`.
    Note {
        from: Option<String>,
        to: String,
    },
    /// `not`, `if` or another branch of a `oneOf` may match.
    Excluded,
    TooComplex,
}

/// Whether a loss was found from the old schema to the new, or backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Lost,
    Gained,
}

impl Finding {
    pub(super) fn is_loss(&self) -> bool {
        !matches!(self.loss, Loss::Note { .. })
    }

    /// The same finding, seen from one step further out.
    pub(super) fn under(&self, step: &str) -> Self {
        Self { path: format!("{step}{}", self.path), loss: self.loss.clone() }
    }
}

impl From<Loss> for Finding {
    fn from(loss: Loss) -> Self {
        Self { path: String::new(), loss }
    }
}

impl Loss {
    pub(super) fn message(&self, direction: Direction) -> String {
        let lost = direction == Direction::Lost;
        // Whether the new schema is the one that refuses, and whether it is the one that accepts.
        let (stricter, looser) = if lost { ("now", "no longer") } else { ("no longer", "now") };
        let replaced = |verb: &str, from: &str, to: &str| {
            let (old, new) = if lost { (from, to) } else { (to, from) };
            format!("{verb} {new} instead of {old}")
        };
        let list = |values: &[Value]| some_of(values.iter().map(Value::to_string));
        match self {
            Self::Gone => if lost { "is gone" } else { "is new" }.to_owned(),
            Self::Required => format!("is {stricter} required"),
            Self::RequiredWith(others) => {
                format!("is {stricter} required with {}", some_of(others))
            }
            Self::Closed => format!("{looser} allows properties that it does not name"),
            Self::Kinds { from, to } => {
                let missing: Vec<_> = from.iter().copied().filter(|k| !to.contains(k)).collect();
                if from.len() == Kind::ALL.len() && missing.len() > 1
                    || to.iter().any(|kind| !from.contains(kind))
                {
                    replaced("is now", &describe(from), &describe(to))
                } else {
                    format!("{looser} allows {}", describe(&missing))
                }
            }
            Self::Values(values) => format!("{looser} allows {}", list(values)),
            Self::Only(values) => format!("is {stricter} limited to {}", list(values)),
            Self::Branch(branch) => format!("{looser} allows {branch}"),
            Self::Limit { from, to } | Self::Note { from, to } => match from {
                Some(from) => replaced("now has", from, to),
                None => format!("{stricter} has {to}"),
            },
            Self::Excluded => format!(
                "may refuse {} values through `not`, `if` or `oneOf` branches that overlap",
                if lost { "more" } else { "fewer" }
            ),
            Self::TooComplex => "changed, and is too complex to compare".to_owned(),
        }
    }
}
