//! The one rule for what a caller sees. Listing, calling, search, runners and resources all ask it.

use super::Caller;
use crate::tables::{Api, Tool};

pub(crate) fn may_use(api: &Api, caller: &Caller, tool: &Tool) -> bool {
    let Some(rights) = &caller.rights else { return true };
    let holds = |scope: &str| {
        rights.scopes.contains(scope)
            || api
                .implied_scopes
                .iter()
                .any(|rule| rights.scopes.contains(&*rule.scope) && rule.implies.contains(scope))
    };
    tool.callers.is_none_or(|kind| kind == rights.kind)
        && (tool.security.is_empty()
            || tool.security.iter().any(|alternative| alternative.all.iter().all(holds)))
        && tool
            .integration
            .get()
            .is_none_or(|integration| rights.integrations.contains(integration))
        && rights
            .operations
            .as_ref()
            .is_none_or(|allowed| allowed.contains(tool.operation_id.get().unwrap_or(&tool.name)))
}
