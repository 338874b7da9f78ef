//! The shop's MCP server, in front of an API that gives one answer to everything.

use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::{Json, Router};
use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::service::{RoleClient, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use toolsmith_runtime::Server;

/// A key is its scopes, joined by `+`.
const LOOKUP: &str = "[auth.lookup]\npath = '/whoami'\nscopes = '/scopes'\n";

pub(crate) struct Shop {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Shop {
    pub(crate) async fn start(config: &str, answer: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("toolsmith.toml");
        std::fs::write(folder.path().join("shop.yaml"), include_str!("large_shop.yaml")).unwrap();
        std::fs::write(&source, format!("spec = 'shop.yaml'\n{config}\n{LOOKUP}")).unwrap();
        let model = toolsmith::read(&source, Some("shop")).unwrap();

        let requests = Arc::<Mutex<Vec<String>>>::default();
        let seen = requests.clone();
        let api = Router::new().fallback(async move |request: Request| {
            if request.uri() == "/whoami" {
                let key = request.headers()["authorization"].to_str().unwrap();
                let scopes: Vec<_> = key.trim_start_matches("Bearer ").split('+').collect();
                return Json(json!({"scopes": scopes}));
            }
            seen.lock().unwrap().push(format!("{} {}", request.method(), request.uri()));
            Json(answer)
        });
        let server = Server::builder(&model.api).base_url(listen(api).await).build().unwrap();
        Self { url: listen(server.router()).await + "/mcp", requests }
    }

    pub(crate) async fn client(&self, key: &str) -> Client {
        let config = StreamableHttpClientTransportConfig::with_uri(&*self.url).auth_header(key);
        toolsmith_runtime::outbound::install_crypto_provider();
        Client(().serve(StreamableHttpClientTransport::from_config(config)).await.unwrap())
    }

    /// The method and target of each request that tool calls made.
    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

async fn listen(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

pub(crate) struct Client(RunningService<RoleClient, ()>);

impl Client {
    /// The definitions, by name.
    pub(crate) async fn tools(&self) -> serde_json::Map<String, Value> {
        let tools = self.0.list_all_tools().await.unwrap();
        tools.iter().map(|tool| (tool.name.to_string(), json!(tool))).collect()
    }

    /// The whole result.
    pub(crate) async fn call(&self, name: &'static str, arguments: Value) -> Value {
        let arguments = serde_json::from_value(arguments).unwrap();
        let call = CallToolRequestParams::new(name).with_arguments(arguments);
        json!(self.0.call_tool(call).await.unwrap())
    }

    /// The JSON of a call that must succeed.
    pub(crate) async fn answer(&self, name: &'static str, arguments: Value) -> Value {
        let result = self.call(name, arguments).await;
        assert_ne!(result["isError"], true, "{result}");
        first_block(&result)
    }

    /// The JSON of a call that must fail.
    pub(crate) async fn refusal(&self, name: &'static str, arguments: Value) -> Value {
        let result = self.call(name, arguments).await;
        assert_eq!(result["isError"], true, "{result}");
        first_block(&result)
    }
}

pub(crate) fn first_block(result: &Value) -> Value {
    serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
}
