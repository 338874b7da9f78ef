//! The hub, with one app and one agent that is connected to its tool.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::client::{Management, Target, Work};
use crate::measure::{CROWD, Contender, Document, Family, Floor};
use crate::process::{Running, free_port};

pub(crate) async fn contender(
    program: &Path,
    work: &Path,
    document: &Document,
    api: &str,
) -> Result<Contender> {
    let (data, port) = (work.join("hub-data"), free_port()?);
    if data.exists() {
        fs::remove_dir_all(&data)?;
    }
    let made =
        Command::new(program).args(["key", "--workspace=bench", "--data"]).arg(&data).output();
    let key = String::from_utf8(made?.stdout)?;
    let mut command = Command::new(program);
    command.args(["serve", "--allow-private", &format!("--listen=127.0.0.1:{port}")]);
    command.arg(format!("--workspace-calls={}", 2 * CROWD)).arg("--data");
    let _filling = Running::start(command.arg(&data), port).await?;

    let admin = Management::new(port, key.trim())?;
    let send = async |method, path: &str, body| {
        anyhow::Ok(admin.send(method, path, body).await?["data"].take())
    };
    let text =
        |value: &Value| value.as_str().map(str::to_owned).context("the hub's answer changed");
    let content: Value = serde_json::from_slice(&fs::read(&document.file)?)?;
    send("POST", "/apps", json!({"name": "a", "baseUrl": api, "document": content})).await?;
    let agent = send("POST", "/agents", json!({"name": "Agent"})).await?;
    let tools = send("GET", "/tools", Value::Null).await?;
    let is_measured = |tool: &&Value| text(&tool["name"]).is_ok_and(|name| name.contains("repos"));
    let tool = tools.as_array().into_iter().flatten().find(is_measured).context("no such tool")?;
    let path = format!("/agents/{}", text(&agent["id"])?);
    let connection = format!("{path}/tools/{}", text(&tool["id"])?);
    send("PUT", &connection, json!({"status": "active"})).await?;
    Ok(Contender {
        name: "toolsmith-hub".into(),
        document: document.name,
        family: Family::OursWithMore,
        floor: Floor::Plain,
        command,
        target: Target {
            path: path + "/mcp",
            key: text(&agent["key"])?,
            ..Target::new(port, Work::get_repository(&text(&tool["name"])?))
        },
    })
}
