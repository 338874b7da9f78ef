//! Clients for a workspace's REST API and for MCP endpoints.

use std::sync::{Arc, LazyLock};

use reqwest::{Client, Method};
use serde_json::{Value, json};

use super::{Mock, SECRET, column, contract, document_of, text};

/// With no pool, since each test has a runtime of its own.
static HTTP: LazyLock<Client> = LazyLock::new(|| {
    toolsmith_runtime::outbound::install_crypto_provider();
    Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap()
});

#[derive(Clone)]
pub(crate) struct Admin {
    pub(crate) url: String,
    pub(crate) key: String,
    pub(crate) document: Arc<Value>,
}

impl Admin {
    pub(crate) async fn new(url: &str, key: &str) -> Self {
        let document = HTTP.get(format!("{url}/openapi.json")).send().await.unwrap();
        Self {
            url: url.into(),
            key: key.into(),
            document: Arc::new(document.json().await.unwrap()),
        }
    }

    pub(crate) fn http(&self) -> &'static Client {
        &HTTP
    }

    /// Sends `METHOD /path`. No answer may break the document or hold the tests' secret.
    pub(crate) async fn send(&self, line: &str, body: Value) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap();
        let request =
            HTTP.request(method.parse::<Method>().unwrap(), format!("{}{path}", self.url));
        let request = if body.is_null() { request } else { request.json(&body) };
        let response = request.bearer_auth(&self.key).send().await.unwrap();
        let (status, answer) =
            (response.status().as_u16(), response.json::<Value>().await.unwrap());
        contract::assert_documented(&self.document, (method, path), status, &answer);
        assert!(!answer.to_string().contains(SECRET), "{line}: {answer}");
        (status, answer)
    }

    /// The `data` of a success.
    pub(crate) async fn ok(&self, line: &str, body: Value) -> Value {
        let (status, mut answer) = self.send(line, body).await;
        assert!(status < 300, "{line}: {answer}");
        answer["data"].take()
    }

    pub(crate) async fn run(&self, line: &str) -> Value {
        self.ok(line, Value::Null).await
    }

    /// The message of a failure with this status.
    pub(crate) async fn refused(&self, wanted: u16, line: &str, body: Value) -> String {
        let (status, answer) = self.send(line, body).await;
        assert_eq!((status, &answer["status"]), (wanted, &json!(wanted)), "{line}: {answer}");
        text(&answer, "message").to_owned()
    }

    pub(crate) async fn catalog(&self) -> Value {
        column(&self.run("GET /tools").await, "name")
    }

    /// The hub's own MCP server.
    pub(crate) fn management(&self) -> Agent {
        Agent { id: String::new(), url: format!("{}/mcp", self.url), key: self.key.clone() }
    }

    /// A new agent that is connected to these entries.
    pub(crate) async fn agent(&self, tool_ids: &Value) -> Agent {
        let made = self.ok("POST /agents", json!({"name": "Support"})).await;
        let [id, url, key] = ["id", "mcpUrl", "key"].map(|name| text(&made, name).to_owned());
        for tool_id in tool_ids.as_array().unwrap() {
            self.ok(&format!("POST /agents/{id}/tools"), json!({"toolId": tool_id})).await;
        }
        Agent { id, url, key }
    }

    /// A new agent that is connected to the whole catalog.
    pub(crate) async fn agent_with_all(&self) -> Agent {
        self.agent(&column(&self.run("GET /tools").await, "id")).await
    }

    /// Connects an MCP server with all its tools, and answers its path.
    pub(crate) async fn connect(&self, name: &str, url: &str, auth: Value) -> String {
        let server = self.ok("POST /mcp-servers", json!({"name": name, "url": url, "auth": auth}));
        format!("/mcp-servers/{}", text(&server.await, "id"))
    }

    /// Creates and enables a custom API named `fetch`, and answers its path.
    pub(crate) async fn enable(&self, request: Value, variables: Value) -> String {
        let api = json!({
            "name": "fetch", "description": "Fetches.", "request": request, "variables": variables,
        });
        let path = format!("/api-tools/{}", text(&self.ok("POST /api-tools", api).await, "id"));
        self.run(&format!("POST {path}/enable")).await;
        path
    }

    /// Installs an app of these [operations](document_of), and answers its id.
    pub(crate) async fn install(&self, api: &Mock, operations: &[&str]) -> String {
        let app = json!({"name": "Shop", "document": document_of(operations), "baseUrl": api.url});
        text(&self.ok("POST /apps", app).await, "id").to_owned()
    }

    /// Gives the app a newer document, and answers what that changed.
    pub(crate) async fn reinstall(&self, app: &str, operations: &[&str]) -> Value {
        let changes = json!({"document": document_of(operations)});
        self.ok(&format!("PATCH /apps/{app}"), changes).await["changes"].take()
    }

    pub(crate) async fn tool_id(&self, name: &str) -> String {
        let tools = self.run("GET /tools").await;
        text(tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap(), "id")
            .to_owned()
    }

    /// Creates a toolset, grants it, and answers its id.
    pub(crate) async fn toolset(&self, agent: &Agent, mut toolset: Value) -> String {
        toolset["name"] = "Set".into();
        let id = text(&self.ok("POST /toolsets", toolset).await, "id").to_owned();
        self.ok(&format!("POST /agents/{}/toolsets", agent.id), json!({"toolsetId": id})).await;
        id
    }

    /// Signs in to a server whose issuer takes any code. Answers the authorize URL and the last page.
    pub(crate) async fn sign_in(&self, path: &str, code: &str) -> (String, String) {
        let started = self.run(&format!("POST {path}/oauth")).await;
        let url = url::Url::parse(text(&started, "authorizeUrl")).unwrap();
        let state = url.query_pairs().find(|(name, _)| name == "state").unwrap().1;
        let page = HTTP.get(format!("{}/oauth/callback?code={code}&state={state}", self.url));
        (
            url.to_string(),
            page.send().await.unwrap().error_for_status().unwrap().text().await.unwrap(),
        )
    }

    pub(crate) async fn status(&self, path: &str) -> Value {
        self.run(&format!("GET {path}")).await["status"].take()
    }
}

#[derive(Clone)]
pub(crate) struct Agent {
    pub(crate) id: String,
    pub(crate) url: String,
    pub(crate) key: String,
}

impl Agent {
    /// The same agent, at a hub that has restarted.
    pub(crate) fn at(self, admin: &Admin) -> Self {
        Self { url: format!("{}/agents/{}/mcp", admin.url, self.id), ..self }
    }

    pub(crate) async fn post(&self, method: &str, params: Value) -> (u16, Value) {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let request = HTTP.post(&self.url).header("accept", "application/json, text/event-stream");
        let response = request.bearer_auth(&self.key).json(&message).send().await.unwrap();
        let (status, reply) = (response.status().as_u16(), response.json::<Value>().await.unwrap());
        assert!(!reply.to_string().contains(SECRET), "{reply}");
        (status, reply)
    }

    /// The HTTP status that its `tools/list` gets.
    pub(crate) async fn status(&self) -> u16 {
        self.post("tools/list", json!({})).await.0
    }

    pub(crate) async fn tools(&self) -> Value {
        self.post("tools/list", json!({})).await.1["result"]["tools"].take()
    }

    pub(crate) async fn names(&self) -> Value {
        column(&self.tools().await, "name")
    }

    /// The result, whether or not it is an error.
    pub(crate) async fn call(&self, name: &str, arguments: Value) -> Value {
        let (_, mut reply) =
            self.post("tools/call", json!({"name": name, "arguments": arguments})).await;
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    /// The text of a success.
    pub(crate) async fn answer(&self, name: &str, arguments: Value) -> String {
        let result = self.call(name, arguments).await;
        assert_ne!(result["isError"], true, "{result}");
        text_of(&result).to_owned()
    }

    /// The JSON of a failure.
    pub(crate) async fn refusal(&self, name: &str, arguments: Value) -> Value {
        let result = self.call(name, arguments).await;
        assert_eq!(result["isError"], true, "{result}");
        serde_json::from_str(text_of(&result)).unwrap()
    }
}

pub(crate) fn text_of(result: &Value) -> &str {
    text(&result["content"][0], "text")
}
