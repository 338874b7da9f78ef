//! IBM's ContextForge, the hub's peer, with the same operation as one tool of a virtual server. Like
//! the hub it keeps SQLite, checks each request's credential, and records each call.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::client::{Management, Target, Work};
use crate::measure::{Contender, Document, Family, Floor};
use crate::peers::python_program;
use crate::process::{Running, free_port};

const VERSION: &str = "1.0.7.post20260921";
const ADMIN: &str = "admin@example.com";
const SECRET: &str = "Of-the-benchmark-0nly_k3J9xQ7vLm2Zp8Rw5Tn";
const SETTINGS: [(&str, &str); 8] = [
    ("DATABASE_URL", "sqlite:///forge.db"),
    ("JWT_SECRET_KEY", SECRET),
    ("AUTH_ENCRYPTION_SECRET", SECRET),
    ("PLATFORM_ADMIN_EMAIL", ADMIN),
    ("PLATFORM_ADMIN_PASSWORD", SECRET),
    ("DEFAULT_USER_PASSWORD", SECRET),
    ("SSRF_ALLOW_LOCALHOST", "true"),
    ("RATE_LIMITING_ENABLED", "false"),
];

pub(crate) async fn contender(work: &Path, document: &Document, api: &str) -> Result<Contender> {
    let program = python_program(work, "mcp-contextforge-gateway", VERSION, "mcpgateway")?;
    let (data, port) = (work.join("context-forge-data"), free_port()?);
    if data.exists() {
        fs::remove_dir_all(&data)?;
    }
    fs::create_dir(&data)?;
    let mut issue = Command::new(program.with_file_name("python"));
    issue.args(["-m", "mcpgateway.utils.create_jwt_token", "--admin", "--username", ADMIN]);
    let issued = issue.envs(SETTINGS).current_dir(&data).output()?;
    ensure!(issued.status.success(), "{}", String::from_utf8_lossy(&issued.stderr));
    let key = String::from_utf8(issued.stdout)?.trim().to_owned();
    let mut command = Command::new(program);
    command.args(["mcpgateway.main:app", "--host=127.0.0.1", "--no-access-log", "--port"]);
    command.arg(port.to_string()).envs(SETTINGS).current_dir(&data);
    let _filling = Running::start(&mut command, port).await?;

    let (admin, text) = (Management::new(port, &key)?, json!({"type": "string"}));
    let tool = json!({
        "name": "repos-get",
        "url": format!("{api}/repos/{{owner}}/{{repo}}"),
        "integration_type": "REST",
        "request_type": "GET",
        "input_schema": {"type": "object", "properties": {"owner": text, "repo": text}},
    });
    let tool = admin.send("POST", "/tools", json!({"tool": tool})).await?;
    let server = json!({"server": {"name": "bench", "associated_tools": [tool["id"]]}});
    let server = admin.send("POST", "/servers", server).await?;
    Ok(Contender {
        name: format!("ContextForge {VERSION}"),
        document: document.name,
        family: Family::Peer,
        floor: Floor::Plain,
        command,
        target: Target {
            path: format!("/servers/{}/mcp", server["id"].as_str().unwrap_or_default()),
            key,
            ..Target::new(port, Work::get_repository("repos-get"))
        },
    })
}
