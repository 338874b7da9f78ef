//! An MCP server whose tools a test can change, and which it can make misbehave.

use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::{Mock, Seen};

pub(crate) fn tool(name: &str) -> Value {
    json!({"name": name, "description": format!("Does {name}."), "inputSchema": {"type": "object"}})
}

#[derive(Clone, Default)]
struct State {
    tools: Vec<Value>,
    /// Empty, or one of the faults that [`respond`] knows.
    fault: &'static str,
}

pub(crate) struct Remote {
    pub(crate) mock: Mock,
    state: Arc<Mutex<State>>,
}

impl Remote {
    pub(crate) async fn start(tools: &[Value]) -> Self {
        let state = Arc::new(Mutex::new(State { tools: tools.to_vec(), fault: "" }));
        let shared = Arc::clone(&state);
        let mock = Mock::start(move |seen: Seen| {
            let mut state = shared.lock().unwrap();
            if matches!(state.fault, "forgetful" | "restarted")
                && seen.body.contains("\"initialize\"")
            {
                state.fault = "";
            }
            respond(state.clone(), seen)
        });
        Self { mock: mock.await, state }
    }

    pub(crate) fn url(&self) -> &str {
        &self.mock.url
    }

    pub(crate) fn offer(&self, tools: &[Value]) {
        self.state.lock().unwrap().tools = tools.to_vec();
    }

    pub(crate) fn fail(&self, fault: &'static str) {
        self.state.lock().unwrap().fault = fault;
    }

    pub(crate) fn last_call(&self) -> Seen {
        self.mock.last_call()
    }

    /// How many requests of this JSON-RPC method it has had.
    pub(crate) fn count(&self, method: &str) -> usize {
        self.mock.seen().iter().filter(|seen| seen.body.contains(&format!("\"{method}\""))).count()
    }
}

async fn respond(state: State, seen: Seen) -> Response {
    if let Some(answer) = as_issuer(&seen) {
        return Json(answer).into_response();
    }
    let request: Value = serde_json::from_str(&seen.body).unwrap_or_default();
    let reply =
        |name: &str, value: Value| json!({"jsonrpc": "2.0", "id": request["id"], name: value});
    let (method, params) = (request["method"].as_str().unwrap_or_default(), &request["params"]);
    let huge = || reply("result", json!({"tools": [], "content": [], "x": "x".repeat(17 << 20)}));
    let credential = seen.header("authorization");
    let result = match (state.fault, method) {
        ("down", _) => return StatusCode::SERVICE_UNAVAILABLE.into_response(),
        ("slow", _) => std::future::pending().await,
        ("html", _) => return Html("<h1>Welcome</h1>").into_response(),
        ("locked", _) => return (StatusCode::UNAUTHORIZED, credential.to_owned()).into_response(),
        _ if credential == "Bearer stale-token" => return StatusCode::UNAUTHORIZED.into_response(),
        ("huge", "tools/list" | "tools/call") => return Json(huge()).into_response(),
        ("huge stream", "tools/list" | "tools/call") => {
            let event = format!("data: {}\n\n", huge());
            return ([("content-type", "text/event-stream")], event).into_response();
        }
        ("forgetful", "tools/call") => {
            let error = reply("error", json!({"code": -32000, "message": "No such session"}));
            return (StatusCode::BAD_REQUEST, Json(error)).into_response();
        }
        // As the reference server says it.
        ("restarted", "tools/call") => {
            let error =
                json!({"code": -32000, "message": "Bad Request: No valid session ID provided"});
            return (StatusCode::BAD_REQUEST, Json(json!({"jsonrpc": "2.0", "error": error})))
                .into_response();
        }
        ("crashing", "tools/call") => {
            let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32603, "message": "Crashed"}});
            return (StatusCode::INTERNAL_SERVER_ERROR, Json(error)).into_response();
        }
        ("erring", "tools/call") => {
            return Json(reply("error", json!({"code": -32000, "message": "Out of stock"})))
                .into_response();
        }
        ("busy", "tools/call") => return StatusCode::TOO_MANY_REQUESTS.into_response(),
        ("endless", "tools/list") => json!({"tools": [], "nextCursor": "again"}),
        (_, "") => return StatusCode::METHOD_NOT_ALLOWED.into_response(),
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        (_, "initialize") => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "mock", "version": "1"},
        }),
        // One tool a page.
        (_, "tools/list") => {
            let at: usize = params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
            let next = (at + 1 < state.tools.len()).then(|| (at + 1).to_string());
            json!({"tools": state.tools.get(at).into_iter().collect::<Vec<_>>(), "nextCursor": next})
        }
        // `result` among the arguments is the result, and `hang` is never answered.
        (_, "tools/call") if params["arguments"]["hang"] == true => std::future::pending().await,
        (_, "tools/call") if params["arguments"]["result"].is_object() => {
            params["arguments"]["result"].clone()
        }
        (_, "tools/call") if params["name"] != "broken" => {
            let text = format!("{} ran with {credential}", params["name"].as_str().unwrap());
            json!({"content": [{"type": "text", "text": text}]})
        }
        _ => {
            let error = json!({"code": -32601, "message": format!("Not for {credential}")});
            return Json(reply("error", error)).into_response();
        }
    };
    ([("mcp-session-id", "a-session")], Json(reply("result", result))).into_response()
}

/// It is its own authorization server, whose first token it refuses though it has not expired.
fn as_issuer(seen: &Seen) -> Option<Value> {
    let own = format!("http://{}", seen.header("host"));
    let token = if seen.body.contains("grant_type=refresh_token") { "fresh" } else { "stale" };
    match seen.line.as_str() {
        "GET /.well-known/oauth-authorization-server" => Some(json!({
            "issuer": own,
            "authorization_endpoint": format!("{own}/authorize"),
            "token_endpoint": format!("{own}/token"),
            "code_challenge_methods_supported": ["S256"],
        })),
        "POST /token" if seen.body.contains("code=brief") => Some(json!({"access_token": "brief"})),
        "POST /token" => {
            Some(json!({"access_token": format!("{token}-token"), "refresh_token": "again"}))
        }
        _ => None,
    }
}
