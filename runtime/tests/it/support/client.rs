//! An MCP client that shows the HTTP under it.

use std::sync::LazyLock;

use reqwest::header::{HeaderMap, HeaderName};
use reqwest::{Method, RequestBuilder, Url};
use serde_json::{Value, json};

use super::LONGEST_WAIT;

thread_local! {
    // One for each test: a pooled connection belongs to the runtime that opened it.
    static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
        toolsmith_runtime::outbound::install_crypto_provider();
let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(LONGEST_WAIT);
        builder.redirect(reqwest::redirect::Policy::none()).build().unwrap()
    });
}

#[derive(Clone)]
pub(crate) struct Client {
    url: Url,
    headers: HeaderMap,
}

impl Client {
    pub(crate) fn new(url: &str) -> Self {
        Self { url: url.parse().unwrap(), headers: HeaderMap::new() }
    }

    pub(crate) fn header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(HeaderName::try_from(name).unwrap(), value.parse().unwrap());
        client
    }

    pub(crate) fn key(&self, key: &str) -> Self {
        self.header("authorization", &format!("Bearer {key}"))
    }

    /// A request for a path of the server's, or with `""` for its MCP endpoint.
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = HTTP.with(|http| http.request(method, self.url.join(path).unwrap()));
        request.headers(self.headers.clone())
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub(crate) fn message(&self, method: &str, params: Value) -> RequestBuilder {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.request(Method::POST, "").json(&message)
    }

    pub(crate) async fn rpc(&self, method: &str, params: Value) -> Reply {
        Reply::to(self.message(method, params)).await
    }

    pub(crate) async fn call(&self, name: &str, arguments: Value) -> Reply {
        self.rpc("tools/call", json!({"name": name, "arguments": arguments})).await
    }

    /// Calls `GET /things/{id}`.
    pub(crate) async fn read(&self, id: &str) -> Reply {
        self.call("things_get", json!({"id": id})).await
    }

    /// Calls `POST /things/{id}`.
    pub(crate) async fn write(&self, id: &str) -> Reply {
        self.call("things_change", json!({"id": id, "note": "n"})).await
    }

    /// The HTTP status of a `tools/list`.
    pub(crate) async fn admission(&self) -> u16 {
        self.rpc("tools/list", json!({})).await.status
    }

    pub(crate) async fn tools(&self) -> Vec<String> {
        self.rpc("tools/list", json!({})).await.each("tools", "name")
    }
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Reply {
    pub(crate) async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = response.text().await.unwrap();
        Self { status, headers, json: serde_json::from_str(&body).unwrap_or_default(), body }
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub(crate) fn result(&self) -> &Value {
        self.json.get("result").unwrap_or_else(|| panic!("no result: {self:?}"))
    }

    /// One member of each item of a list in the result.
    #[track_caller]
    pub(crate) fn each(&self, list: &str, member: &str) -> Vec<String> {
        let items = self.result()[list].as_array().unwrap().iter();
        items.map(|item| item[member].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub(crate) fn is_error(&self) -> bool {
        self.result()["isError"] == true
    }

    #[track_caller]
    pub(crate) fn block(&self, position: usize) -> &Value {
        &self.result()["content"][position]
    }

    #[track_caller]
    pub(crate) fn text(&self, position: usize) -> &str {
        self.block(position)["text"].as_str().unwrap_or_else(|| panic!("no text: {self:?}"))
    }

    /// The JSON in the first block of a success.
    #[track_caller]
    pub(crate) fn answer(&self) -> Value {
        assert!(!self.is_error(), "{self:?}");
        serde_json::from_str(self.text(0)).unwrap()
    }

    /// The server's note, which follows the answer.
    #[track_caller]
    pub(crate) fn note(&self) -> Value {
        serde_json::from_str(self.text(1)).unwrap()
    }

    /// The JSON in the first block of a failure.
    #[track_caller]
    pub(crate) fn refusal(&self) -> Value {
        assert!(self.is_error(), "{self:?}");
        serde_json::from_str(self.text(0)).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, code: &str, retryable: bool) {
        let refusal = self.refusal();
        assert!(refusal["code"] == code && refusal["retryable"] == retryable, "{refusal}");
    }

    #[track_caller]
    pub(crate) fn assert_ok(&self) {
        assert_eq!(self.answer(), json!({"ok": true}));
    }
}
