//! What an agent's model sees, and a call that a person makes in its place.

use std::sync::Arc;
use std::time::Instant;

use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use toolsmith_runtime::{Arguments, Caller, Content, Effect, Tool};

use super::Admin;
use crate::catalogs::Served;
use crate::endpoint;
use crate::error::{Error, Result};
use crate::store::AgentStatus;

/// An agent's answer to `tools/list`.
#[derive(Serialize)]
pub(crate) struct ToolList {
    pub(crate) tools: Vec<Value>,
    /// As JSON.
    pub(crate) bytes: usize,
}

/// All that an agent can call, whether it is listed or found by a search.
pub(crate) struct Callable {
    served: Arc<Served>,
    /// The hub's own: a search, runners and scripts.
    own: Vec<Value>,
}

impl Callable {
    pub(crate) fn names(&self) -> impl Iterator<Item = (&str, Effect)> {
        let own = self
            .own
            .iter()
            .filter_map(|tool| Some((tool["name"].as_str()?, Tool::effect_of(tool))));
        own.chain(self.served.catalog.tools().iter().map(|tool| (tool.name(), tool.effect())))
    }

    /// As the agent is shown it, with its effect.
    pub(crate) fn definition(&self, name: &str) -> Option<(Value, Effect)> {
        if let Some(tool) = self.served.catalog.tool(name) {
            return Some((tool.to_json(), tool.effect()));
        }
        let own = self.own.iter().find(|tool| tool["name"] == name)?;
        Some((own.clone(), Tool::effect_of(own)))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewCall {
    /// As the agent knows the tool.
    pub(crate) name: String,
    /// JSON text, so that numbers keep their digits.
    pub(crate) arguments: Option<Box<RawValue>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CallResult {
    pub(crate) is_error: bool,
    /// MCP's content blocks. Bytes are `{"type": "blob", "mimeType", "data"}`, in base64.
    pub(crate) content: Vec<Value>,
    pub(crate) structured_content: Option<Box<RawValue>>,
    /// What the server says about the answer, which the agent gets as a last block.
    pub(crate) note: Option<Value>,
    pub(crate) http_status: Option<u16>,
    pub(crate) duration_ms: u128,
    /// Set if the call waits for an approval. The REST API has it in the refusal.
    #[serde(skip)]
    pub(crate) approval_id: Option<String>,
}

impl Admin {
    pub(crate) async fn agent_tool_list(&self, agent_id: &str) -> Result<ToolList> {
        let tools = self.listed(&*self.served(agent_id).await?);
        Ok(ToolList { bytes: json!(tools).to_string().len(), tools })
    }

    pub(crate) async fn callable_tools(&self, agent_id: &str) -> Result<Callable> {
        let served = self.served(agent_id).await?;
        let mut own = self.listed(&served);
        own.retain(|tool| {
            tool["name"].as_str().is_some_and(|name| served.catalog.tool(name).is_none())
        });
        Ok(Callable { served, own })
    }

    fn listed(&self, served: &Served) -> Vec<Value> {
        self.hub.runtimes.engine().context(&served.catalog, Caller::new("preview")).list_tools()
    }

    /// Runs as the agent's own call would, and is recorded as this key's.
    pub(crate) async fn call_as_agent(&self, agent_id: &str, call: NewCall) -> Result<CallResult> {
        self.authorize("call_agent_tool")?;
        let arguments = Arguments::parse(call.arguments.as_deref().map_or("{}", RawValue::get))
            .map_err(|refusal| Error::invalid_field("arguments", refusal.message))?;
        let agent = self.read().agent(agent_id).await?;
        if agent.status == AgentStatus::Paused {
            let message = "The agent is paused, so nothing was sent. Resume it to call as it";
            let refusal = Error::new(StatusCode::FORBIDDEN, "PAUSED", message);
            return Err(self.refuse("call_tool", agent.subject(), refusal));
        }
        let served = self.hub.served(&agent, &self.workspace).await?;
        let permit = self.hub.calls.take(&self.workspace.id)?;
        let caller =
            endpoint::caller(&self.hub, &served, endpoint::Who::Trial(self.actor()), Some(permit));
        let (context, started) =
            (self.hub.runtimes.engine().context(&served.catalog, caller), Instant::now());
        let output = context.call(&call.name, arguments).await;
        let structured_content =
            output.exact_structured().map(|json| to_raw_value(&json)).transpose()?;
        Ok(CallResult {
            is_error: output.is_error,
            approval_id: (output.refusal())
                .and_then(|refusal| Some(refusal.data.get("approvalId")?.as_str()?.to_owned())),
            note: (!output.note.is_empty()).then(|| output.note.to_string().parse().ok()).flatten(),
            http_status: output.status,
            duration_ms: started.elapsed().as_millis(),
            structured_content,
            content: output.content.into_iter().map(block).collect(),
        })
    }

    async fn served(&self, agent_id: &str) -> Result<Arc<Served>> {
        self.hub.served(&self.read().agent(agent_id).await?, &self.workspace).await
    }
}

fn block(content: Content) -> Value {
    match content {
        Content::Json(text) | Content::Text(text) => json!({"type": "text", "text": text}),
        Content::Bytes(media_type, bytes) => {
            json!({"type": "blob", "mimeType": media_type, "data": BASE64_STANDARD.encode(bytes)})
        }
        Content::Block(block) => block,
    }
}
