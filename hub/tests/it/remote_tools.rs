//! What an agent gets of a remote tool's definition and of its results.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::*;

const LONG: &str = "123456789012345678901234567890.25";

/// A server of the revision that has no sessions. `call` gives the `result` or the `error` member
/// for a call's parameters, in which `"LONG"` stands for a long number.
async fn server(tools: Value, is_streamed: bool, call: fn(&Value) -> Value) -> Mock {
    Mock::start(move |seen: Seen| {
        let request: Value = serde_json::from_str(&seen.body).unwrap_or_default();
        let cached = |name: &str, value: Value| {
            json!({"result": {name: value, "capabilities": {"tools": {}},
                "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}})
        };
        let mut reply = match request["method"].as_str() {
            Some("server/discover") => cached("supportedVersions", json!(["2026-07-28"])),
            Some("tools/list") => cached("tools", tools.clone()),
            Some("tools/call") => call(&request["params"]),
            _ => return std::future::ready(StatusCode::ACCEPTED.into_response()),
        };
        (reply["jsonrpc"], reply["id"]) = ("2.0".into(), request["id"].clone());
        let text = reply.to_string().replace("\"LONG\"", LONG);
        let response = match is_streamed {
            true => ([("content-type", "text/event-stream")], format!("data: {text}\n\n")),
            false => ([("content-type", "application/json")], text),
        };
        std::future::ready(response.into_response())
    })
    .await
}

fn saying(text: impl ToString) -> Value {
    json!({"result": {"resultType": "complete", "content": [{"type": "text", "text": text.to_string()}]}})
}

async fn agent_of(admin: &Admin, remote: &Mock, pins: Value) -> Agent {
    admin.connect("Remote", &remote.url, bearer()).await;
    let agent = admin.agent(&json!([])).await;
    let grant = json!({"toolId": admin.tool_id("a").await, "pins": pins});
    admin.ok(&format!("POST /agents/{}/tools", agent.id), grant).await;
    agent
}

#[tokio::test]
async fn a_faulty_definition_is_mended_and_costs_no_other_tool() {
    let tools = json!([
        {"name": "a", "inputSchema": null, "annotations": {"readOnlyHint": "yes"}},
        {"name": "b", "inputSchema": {"required": null}, "description": 7,
         "outputSchema": {"type": "object", "properties": {"n": {"type": "int"}, "m": {"$ref": "#/m"}}}},
        {"description": "It has no name"},
    ]);
    let ((_hub, admin), remote) = (Hub::start().await, server(tools, false, |_| saying("")).await);
    admin.connect("Remote", &remote.url, bearer()).await;
    let tools = admin.agent_with_all().await.tools().await;
    let plain = json!({"type": "object", "properties": {}});
    assert_eq!(column(&tools, "inputSchema"), json!([plain, plain]));
    assert_eq!(
        tools[1]["outputSchema"],
        json!({"type": "object", "properties": {"n": {"type": ["integer", "null"]}, "m": {}}})
    );
}

#[tokio::test]
async fn a_renamed_argument_is_sent_checked_and_pinned_under_its_own_name() {
    let properties = json!({"$top": {"type": "integer"}, "filter[owner]": {"type": "string"}});
    let tools =
        json!([{"name": "a", "inputSchema": {"properties": properties, "required": ["$top"]}}]);
    let remote = server(tools, false, |params| saying(&params["arguments"])).await;
    let (_hub, admin) = Hub::start().await;
    let agent = agent_of(&admin, &remote, json!({"filter[owner]": "acme"})).await;

    let top = json!({"type": "integer", "description": "The argument `$top`."});
    assert_eq!(
        agent.tools().await[0]["inputSchema"],
        json!({"type": "object", "properties": {"top": top}, "required": ["top"]})
    );
    assert_eq!(agent.answer("a", json!({"top": 3})).await, r#"{"$top":3,"filter[owner]":"acme"}"#);
    for wrong in [json!({"top": []}), json!({"top": 3, "filter[owner]": "other"})] {
        assert_says(agent.refusal("a", wrong).await, "INVALID_INPUT");
    }
}

#[tokio::test]
async fn a_result_keeps_its_digits_and_its_meta_but_no_secret() {
    let tools = json!([{"name": "a", "inputSchema": {},
        "outputSchema": {"type": "array", "items": {"type": "number"}}}]);
    let result = |_: &Value| {
        let meta =
            json!({"a/n": "LONG", "a/key": SECRET, "io.modelcontextprotocol/serverInfo": {}});
        json!({"result": {"content": [], "structuredContent": [1, "LONG"], "_meta": meta}})
    };
    for is_streamed in [false, true] {
        let (_hub, admin) = Hub::start().await;
        let remote = server(tools.clone(), is_streamed, result).await;
        let agent = agent_of(&admin, &remote, json!({})).await;
        let data = json!({"type": ["array", "null"], "items": {"type": ["number", "null"]}});
        assert_eq!(
            agent.tools().await[0]["outputSchema"],
            json!({"type": "object", "properties": {"data": data}})
        );
        let call =
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "a"}});
        let request = admin.http().post(&agent.url).bearer_auth(&agent.key).json(&call);
        let request = request.header("accept", "application/json, text/event-stream");
        let text = request.send().await.unwrap().text().await.unwrap();
        assert_says(&text, &format!(r#""structuredContent":{{"data":[1,{LONG}],"#));
        assert_says(&text, &format!(r#""_meta":{{"a/key":"[REDACTED]","a/n":{LONG}}}"#));
    }
}

#[tokio::test]
async fn a_remote_next_names_no_pin_and_is_withheld_if_it_would_change_one() {
    let tools = json!([{"name": "a", "inputSchema": {"properties": {"owner": {}, "page": {}}}}]);
    let paged = |_: &Value| {
        let note = json!({"next": {"owner": "acme", "page": 2}});
        let content =
            ["[1]".to_owned(), note.to_string()].map(|text| json!({"type": "text", "text": text}));
        json!({"result": {"content": content, "structuredContent": {"_note": note}}})
    };
    for (pins, note) in [
        (json!({"owner": "acme"}), json!({"next": {"page": 2}})),
        (
            json!({"page": 1}),
            json!({"incomplete": "There is more, which this tool has no way to reach."}),
        ),
    ] {
        let ((_hub, admin), remote) =
            (Hub::start().await, server(tools.clone(), false, paged).await);
        let result = agent_of(&admin, &remote, pins).await.call("a", json!({})).await;
        assert_eq!(result["content"][1]["text"], note.to_string());
        assert_eq!(result["structuredContent"]["_note"], note);
    }
}

#[tokio::test]
async fn a_call_goes_on_with_the_servers_state_and_no_question_is_answered_for_a_person() {
    let call = |params: &Value| {
        let mut result = json!({"resultType": "input_required", "requestState": "half"});
        if params["requestState"] == "half" {
            return saying("done");
        } else if params["arguments"]["asks"] == true {
            let schema = json!({"type": "object", "properties": {}});
            result["inputRequests"] = json!({"q": {"method": "elicitation/create",
                "params": {"mode": "form", "message": "Really?", "requestedSchema": schema}}});
        }
        json!({"result": result})
    };
    let ((_hub, admin), remote) =
        (Hub::start().await, server(json!([tool("a")]), false, call).await);
    let agent = agent_of(&admin, &remote, json!({})).await;
    assert_eq!(agent.answer("a", json!({})).await, "done");
    let before = remote.seen().len();
    assert_says(
        agent.refusal("a", json!({"asks": true})).await,
        "cannot pass on. It asks: Really?",
    );
    assert_eq!(remote.seen().len() - before, 1);
}

#[tokio::test]
async fn a_header_mismatch_has_the_list_read_again_and_the_call_repeated_once() {
    let mismatch = |_: &Value| json!({"error": {"code": -32020, "message": "Mismatch"}});
    let ((_hub, admin), remote) =
        (Hub::start().await, server(json!([tool("a")]), false, mismatch).await);
    let agent = agent_of(&admin, &remote, json!({})).await;
    assert_says(agent.refusal("a", json!({})).await, "Mismatch");
    let methods: Vec<_> =
        remote.seen().iter().map(|seen| seen.header("mcp-method").to_owned()).collect();
    assert_eq!(methods[methods.len() - 3..], ["tools/call", "tools/list", "tools/call"]);
}
