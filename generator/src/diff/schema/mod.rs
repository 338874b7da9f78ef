//! What changed between two JSON Schemas, by the values that they accept and not by their text.
//!
//! [`compare`] finds what a value can lose in going from one schema to the other. Run backwards, it
//! finds what was gained. Where it cannot prove that nothing is lost, it reports a loss.

mod compare;
mod containers;
mod disjoint;
mod finding;
mod kinds;
mod limits;
mod node;
mod shape;
#[cfg(test)]
mod tests;

use serde_json::Value;

use compare::Comparer;
use finding::{Direction, Finding, Loss};
use node::Node;

/// Who makes the values that a schema describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The agent does, so a narrower schema breaks it.
    Arguments,
    /// The API does, so a wider schema breaks the agent, and so does a lost property.
    Answer,
}

/// One difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Difference {
    pub(super) breaking: bool,
    /// Such as `owner.tags[]`. Empty at the root.
    pub(super) path: String,
    /// What is now true of the value there: `is gone`.
    pub(super) message: String,
}

pub(super) fn differences(old: &Value, new: &Value, role: Role) -> Vec<Difference> {
    let (old, new) = (Node::root(old), Node::root(new));
    let mut comparer = Comparer::default();
    let (lost, gained) = (comparer.compare(&old, &new), comparer.compare(&new, &old));

    let mut differences: Vec<Difference> = Vec::new();
    let forward = lost.iter().map(|finding| (finding, Direction::Lost));
    for (finding, direction) in forward.chain(gained.iter().map(|f| (f, Direction::Gained))) {
        let Some(message) = message(finding, direction, role, &lost, &gained) else { continue };
        let breaking = finding.is_loss()
            && match (role, &finding.loss) {
                (Role::Arguments, _) | (Role::Answer, Loss::Gone) => direction == Direction::Lost,
                (Role::Answer, _) => direction == Direction::Gained,
            };
        let path = finding.path.strip_prefix('.').unwrap_or(&finding.path);
        match differences.iter_mut().find(|known| known.path == path && known.message == message) {
            Some(known) => known.breaking |= breaking,
            None => differences.push(Difference { breaking, path: path.to_owned(), message }),
        }
    }
    differences
}

/// Nothing if another finding says it all.
fn message(
    finding: &Finding,
    direction: Direction,
    role: Role,
    lost: &[Finding],
    gained: &[Finding],
) -> Option<String> {
    let has = |findings: &[Finding], loss: Loss| {
        findings.iter().any(|other| other.loss == loss && other.path == finding.path)
    };
    match (direction, &finding.loss) {
        (Direction::Gained, _) if has(lost, Loss::Gone) => None,
        (Direction::Gained, Loss::Gone) if has(lost, Loss::Required) => None,
        (Direction::Lost, Loss::Required) if has(gained, Loss::Gone) => {
            Some(if role == Role::Arguments { "is new and required" } else { "is new" }.to_owned())
        }
        (_, loss) => Some(loss.message(direction)),
    }
}
