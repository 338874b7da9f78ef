//! The tools that run JavaScript.

mod files;
mod jobs;
mod language;
mod limits;
mod pages;
mod writes;

use serde_json::{Value, json};

use crate::support::{Client, Launch, Mock, Reply, Served};

/// An API, and a server with scripts in front of it.
async fn serve(config: &str) -> (Mock, Served) {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, &format!("scripts = true\n{config}")).start().await;
    (api, server)
}

async fn read(client: &Client, script: &str) -> Reply {
    client.call("run_read_script", json!({"script": script})).await
}

/// A script that may change this many things.
async fn write(client: &Client, most: u64, script: &str) -> Reply {
    let writes = json!({"things_change": most});
    client.call("run_write_script", json!({"script": script, "writes": writes})).await
}

fn note(reply: &Reply) -> Value {
    serde_json::from_str(reply.text(1)).unwrap()
}

fn message(reply: &Reply) -> String {
    reply.refusal()["message"].as_str().unwrap().to_owned()
}
