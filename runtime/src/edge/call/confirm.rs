//! Asks the person to confirm a call. A stateless client gets an input request, and repeats the
//! call with the answer and a signed state. A client with a session gets `elicitation/create`, and
//! the call waits for its answer.

use futures_util::future::BoxFuture;
use rmcp::model::ClientCapabilities;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::Meta;
use super::seal::{LIFETIME, Seal};
use toolsmith_engine::consent::Consent;
use toolsmith_engine::json::Raw;
use toolsmith_engine::{Arguments, Code, Context, Output, Refusal, Tool};

/// The name of the one input request, and of its answer.
const REQUEST: &str = "confirm";

/// Sends the client an `elicitation/create` with these parameters, and gives its answer's `action`.
pub(in crate::edge) type Elicitor =
    Box<dyn FnOnce(Value) -> BoxFuture<'static, Option<String>> + Send + Sync>;

/// What a client sends back with a call that it repeats.
pub(in crate::edge) struct Retry {
    /// The answers to the input requests, as a JSON object.
    pub responses: Option<Box<str>>,
    pub state: Option<String>,
}

pub(super) enum Round {
    Complete(Output),
    /// The `input_required` result, which carries the question.
    InputRequired(Value),
}

/// Makes the call, unless the person has yet to confirm it.
pub(super) async fn call(
    mut context: Context,
    tool: &Tool,
    arguments: Arguments,
    meta: &Meta,
    retry: Retry,
    elicitor: Option<Elicitor>,
) -> Round {
    let refuse = |context: &Context, why: &str| {
        let message = format!("{} was not called: {why}", tool.name());
        Round::Complete(context.refuse(Refusal::new(Code::NotConfirmed, message)))
    };
    let seal = Seal::of(&context, tool, &arguments);
    let is_confirmed = match is_confirmed_by(&retry, &seal) {
        Ok(is_confirmed) => is_confirmed,
        Err(why) => return refuse(&context, why),
    };
    let consent = Consent::new(is_confirmed.then(|| tool.effect()));
    context = context.with_consent(consent.clone());
    let elicitor = elicitor.filter(|_| !meta.is_stateless()).map(|ask| (ask, arguments.clone()));
    let output = context.clone().call_tool(tool, arguments).await;
    let Some(message) = consent.question() else { return Round::Complete(output) };
    let mut params =
        json!({"message": message, "requestedSchema": {"type": "object", "properties": {}}});
    if let Some((ask, arguments)) = elicitor {
        let action = timeout(LIFETIME, ask(params)).await.ok().flatten();
        return match is_yes(action.as_deref()) {
            Ok(true) => {
                let deadline = Instant::now() + context.limits().timeout();
                context = context
                    .with_consent(Consent::new(Some(tool.effect())))
                    .until(deadline.into_std());
                Round::Complete(context.call_tool(tool, arguments).await)
            }
            Ok(false) => refuse(&context, "a person must confirm it, and no answer came."),
            Err(why) => refuse(&context, why),
        };
    }
    if !meta.is_stateless() || !meta.capabilities.as_deref().is_some_and(supports_form_elicitation)
    {
        let why = "a person must confirm it, and this client cannot ask. That takes the capability \
                   `elicitation` for forms, and over HTTP also MCP 2026-07-28 or later.";
        return refuse(&context, why);
    }
    params["mode"] = "form".into();
    Round::InputRequired(json!({
        "resultType": "input_required",
        "inputRequests": {REQUEST: {"method": "elicitation/create", "params": params}},
        "requestState": seal.state(),
    }))
}

/// Whether a repeated call carries the person's yes. `false` means that they have yet to be asked,
/// and an error says why the call is refused.
fn is_confirmed_by(retry: &Retry, seal: &Seal) -> Result<bool, &'static str> {
    let Some(state) = &retry.state else { return Ok(false) };
    let ticket = seal.check(state)?;
    let response = retry.responses.as_deref().and_then(|responses| Raw(responses).get(REQUEST));
    let is_yes = is_yes(response.and_then(|response| response.get("action")?.as_str()).as_deref())?;
    if is_yes {
        ticket.spend()?;
    }
    Ok(is_yes)
}

fn is_yes(action: Option<&str>) -> Result<bool, &'static str> {
    match action {
        Some("accept") => Ok(true),
        Some("decline") => Err("the person declined. Do not try it another way."),
        Some("cancel") => Err("the person dismissed the question. Ask them how to go on."),
        _ => Ok(false),
    }
}

/// A capability that names no mode means forms.
pub(in crate::edge) fn supports_form_elicitation(client: &ClientCapabilities) -> bool {
    client.elicitation.as_ref().is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}
