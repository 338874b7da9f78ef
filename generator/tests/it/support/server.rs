//! An MCP server in a child process, spoken to as curl would.

use std::fmt::Display;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

pub(crate) struct Server {
    pub(crate) url: String,
    client: reqwest::Client,
    _process: Child,
}

impl Server {
    /// Starts `command` on a free port, in front of the API at `base_url`.
    pub(crate) async fn start(command: Command, base_url: &str) -> Self {
        let mut command = tokio::process::Command::from(command);
        command.args(["--listen", "127.0.0.1:0", "--base-url", base_url]);
        let mut process = command.stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let address = regex::Regex::new(r"listening.*(http://127\.0\.0\.1:\d+[\w/]*)").unwrap();
        let mut printed = String::new();
        let url = loop {
            let line = lines.next_line().await.unwrap();
            let line = line.unwrap_or_else(|| panic!("the server did not start:\n{printed}"));
            if let Some(found) = address.captures(&line) {
                break found[1].to_owned();
            }
            printed.extend([&line, "\n"]);
        };
        // A full pipe would stop the server at its next log line.
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        toolsmith_runtime::outbound::install_crypto_provider();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { url, client, _process: process }
    }

    /// The result of a request that must have one.
    pub(crate) async fn result(&self, method: &str, params: impl Display) -> Value {
        let message =
            format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#);
        let request = self.client.post(&self.url).header("content-type", "application/json");
        let request = request.body(message.clone());
        let response = request.header("accept", "application/json, text/event-stream").send();
        let mut reply: Value = response.await.unwrap().json().await.unwrap();
        assert!(reply["result"].is_object(), "{message} got {reply}");
        reply["result"].take()
    }

    pub(crate) async fn tools(&self) -> Vec<Value> {
        self.result("tools/list", json!({})).await["tools"].as_array().unwrap().clone()
    }

    /// `arguments` is a JSON value, or its text.
    pub(crate) async fn call(&self, name: &str, arguments: impl Display) -> Value {
        self.result("tools/call", format!(r#"{{"name":"{name}","arguments":{arguments}}}"#)).await
    }
}
