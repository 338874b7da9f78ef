//! Asks a client to open the page at which its person connects an account: URL elicitation.

use serde_json::{Value, json};

use super::Meta;
use super::confirm::Retry;
use toolsmith_engine::json::Raw;
use toolsmith_engine::{Code, Output};

/// The name of the one input request, and of its answer.
const REQUEST: &str = "connect";

/// Whether the client can open a URL, and its person has not just said no to that.
pub(super) fn may_ask(meta: &Meta, retry: &Retry) -> bool {
    let modes = meta.capabilities.as_ref().and_then(|client| client.elicitation.as_ref());
    let is_yes = |answer: Raw<'_>| {
        answer.get("action").and_then(Raw::as_str).is_some_and(|action| action == "accept")
    };
    modes.is_some_and(|modes| modes.url.is_some())
        && meta.is_stateless()
        && retry.responses.as_deref().and_then(|all| Raw(all).get(REQUEST)).is_none_or(is_yes)
}

/// The `input_required` result for an output that says where to connect. It needs no state, since
/// the repeated call finds out for itself whether the person has connected.
pub(super) fn question(output: &Output) -> Option<Value> {
    let refusal = output.refusal().filter(|refusal| refusal.code == Code::NotConnected)?;
    let text = |name| refusal.data.get(name).and_then(Value::as_str);
    let message = format!(
        "Connect your own account{}. Go on here once you have.",
        text("connector").map(|name| format!(" to {name}")).unwrap_or_default()
    );
    let params = json!({"mode": "url", "url": text("url")?, "message": message});
    Some(json!({
        "resultType": "input_required",
        "inputRequests": {REQUEST: {"method": "elicitation/create", "params": params}},
    }))
}
