//! What `verify` needs to try paging rules that the document does not show.

use serde_json::Value;
use toolsmith_runtime::tables::{Location, Paging, Slot, Tool};

use super::{apply, arguments};
use crate::config::PagingSettings;
use crate::diagnostic::Diagnostic;

/// An argument, or a member within one, that takes a number or any string.
#[derive(Clone, Debug)]
pub(crate) struct Scalar {
    pub slot: Slot,
    /// It takes a number that is no time.
    pub counts: bool,
    pub minimum: Option<u64>,
    pub maximum: Option<u64>,
}

/// Those that could page. A header or a cookie that the rule does not know is left alone.
pub(crate) fn scalars(tool: &Tool) -> Vec<Scalar> {
    let input = tool.definition.enforced_schema().parse().unwrap_or_default();
    let rule = tool.definition.paging.as_ref().unwrap_or(&Paging::EMPTY).clone();
    let is_aside = |slot: &Slot| {
        let mut parameters = tool.operation.parameters.iter();
        parameters.any(|one| one.location != Location::Query && one.key() == slot.name())
            && !rule.positions().chain(rule.sizes.iter()).any(|known| known == slot)
    };
    let all = arguments::all(&tool.operation, &input).into_iter();
    let usable = all.filter(|one| one.may_page && one.is_scalar() && !is_aside(&one.slot));
    let scalar = |one: arguments::Argument<'_>| Scalar {
        counts: one.counts() || !one.schema.is_described(),
        minimum: one.schema.keyword("minimum").and_then(Value::as_u64),
        maximum: one.schema.keyword("maximum").and_then(Value::as_u64),
        slot: one.slot,
    };
    usable.filter(|one| one.schema.keyword("enum").is_none()).map(scalar).collect()
}

/// The rule that the tool would have if the config stated this one.
pub(crate) fn restated(tool: &Tool, stated: &PagingSettings) -> Option<Paging> {
    let input = tool.definition.enforced_schema().parse().unwrap_or_default();
    let mut rule = tool.definition.paging.clone().unwrap_or(Paging::EMPTY);
    let arguments = arguments::all(&tool.operation, &input);
    apply(&mut rule, stated, &arguments, &|message| Diagnostic::new("", message)).ok()?;
    Some(rule)
}
