//! Sends a custom API's request, for an agent or as a test.

use serde_json::{Value, json};
use toolsmith_runtime::tables::{Body, BodyFormat, Location, Parameter, Tool};
use toolsmith_runtime::{Api, Caller, Code, Content, Output, Refusal};
use url::Position;

use super::CustomApi;
use super::render::{Rendered, render};
use super::template::percent;
use crate::connectors::{Arguments, Auth};
use crate::error::Result;
use crate::hub::Hub;
use crate::secrets::{HoldsSecrets, REDACTED};
use crate::store::AgentIdentity;
use crate::text::cut;

const LONGEST_TEST_RESPONSE: usize = 16_000;
/// No header has this name, since it holds a space.
const BODY_ARGUMENT: &str = "the body";

pub(crate) async fn call(
    hub: &Hub,
    api: &CustomApi,
    agent: &AgentIdentity,
    arguments: &Arguments,
) -> Result<Output, Refusal> {
    send(hub, api, render(api, agent, arguments)?).await
}

/// What `test_api_tool` answers.
pub(crate) async fn test(
    hub: &Hub,
    api: &CustomApi,
    agent: &AgentIdentity,
    arguments: &Arguments,
    is_dry_run: bool,
) -> Result<Value> {
    let rendered = render(api, agent, arguments)?;
    let request = shown(api, agent, arguments)?;
    if is_dry_run {
        return Ok(json!({"outcome": "dry_run", "httpStatus": null, "request": request}));
    }
    let output = send(hub, api, rendered).await?;
    let response = match output.content.first() {
        Some(Content::Bytes(media_type, bytes)) => format!("{} bytes of {media_type}", bytes.len()),
        _ => cut(output.as_text().unwrap_or_default(), LONGEST_TEST_RESPONSE),
    };
    let response = serde_json::from_str(&response).unwrap_or(Value::String(response));
    let is = |code: Code| response["code"] == code.as_str();
    let outcome = match output.status {
        Some(200..300) => "success",
        Some(_) => "http_error",
        None if is(Code::UpstreamUnreachable) => "unreachable",
        None if is(Code::UpstreamTimeout) => "timeout",
        None if is(Code::ResponseTooLarge) => "too_large",
        None => "failed",
    };
    let status = output.status;
    Ok(json!({"outcome": outcome, "httpStatus": status, "request": request, "response": response}))
}

/// Rendered from the redacted settings, so no secret is in it, however short.
fn shown(api: &CustomApi, agent: &AgentIdentity, arguments: &Arguments) -> Result<Value> {
    let Rendered { url, mut headers, body, auth } = render(&api.redacted(), agent, arguments)?;
    if matches!(auth, Auth::Basic { .. }) {
        headers.insert("authorization".into(), format!("Basic {REDACTED}"));
    }
    let url = url.as_str().replace(&percent(REDACTED), REDACTED);
    Ok(json!({"method": api.request.method, "url": url, "headers": headers, "body": body}))
}

/// Goes through the runtime as an API of one operation, so that redirects, limits and answers
/// are treated exactly as an app's are.
async fn send(hub: &Hub, api: &CustomApi, request: Rendered) -> Result<Output, Refusal> {
    let Rendered { url, headers, body, mut auth } = request;
    let header = |name: &String| Parameter {
        name: name.as_str().into(),
        location: Location::Header,
        ..Parameter::EMPTY
    };
    let target = &url[Position::BeforePath..];
    let tool = Tool {
        name: api.name.as_str().into(),
        idempotent: api.request.method.is_idempotent(),
        method: api.request.method.as_str().into(),
        route: target.replace('{', "%7B").replace('}', "%7D").into(),
        parameters: headers.keys().map(header).collect(),
        body: body.is_some().then(|| Body {
            media_type: api.request.content_type().into(),
            format: BodyFormat::Text,
            argument: BODY_ARGUMENT.into(),
            ..Body::EMPTY
        }),
        input_schema: (&json!({"type": "object", "additionalProperties": true})).into(),
        ..Tool::EMPTY
    };
    let table = Api { name: "toolsmith-hub".into(), tools: vec![tool].into(), ..Api::EMPTY };
    let server = hub.outbound.server(table, &api.request.origin()?)?;
    let arguments = headers.into_iter().chain(body.map(|body| (BODY_ARGUMENT.into(), body)));
    let output = server.call(&Caller::unrestricted(), &api.name, arguments.collect()).await;

    let mut scrubber = api.scrubber();
    scrubber.extend(auth.slots().into_iter().map(|(_, secret)| secret));
    Ok(scrubber.output(output))
}
