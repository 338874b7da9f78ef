//! Installs and starts the three peers that serve a document, each pinned and in its cheapest mode.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::api::LAST_FIELD;
use crate::client::{Target, Work};
use crate::measure::{Contender, Document, Family, Floor};
use crate::process::{cargo, free_port, run};

const RMCP_OPENAPI: &str = "0.32.1";
const IVOTOBY: &str = "1.16.1";
const FASTMCP: &str = "4.2.10";

pub(crate) fn contenders(work: &Path, document: &Document, api: &str) -> Result<Vec<Contender>> {
    let peer = |name: String, load, command: &dyn Fn(&str) -> Result<Command>| {
        let port = free_port()?;
        let command = command(&port.to_string())?;
        Ok(Contender {
            name,
            document: document.name,
            family: Family::Peer,
            command,
            floor: Floor::Plain,
            target: Target::new(port, load),
        })
    };
    let file = &document.file;
    // rmcp-openapi drops the path parameters of GitHub's `repos/get`, which are references.
    let callable = if document.is_large {
        Work::call("meta/get", json!({}), LAST_FIELD)
    } else {
        Work::get_repository("repos/get")
    };
    [
        peer(format!("rmcp-openapi {RMCP_OPENAPI}"), callable, &|port| {
            rmcp_openapi(work, document, api, port)
        }),
        peer(
            format!("@ivotoby/openapi-mcp-server {IVOTOBY}"),
            Work::get_repository("repos-get"),
            &|port| ivotoby(work, file, api, port),
        ),
        peer(format!("FastMCP {FASTMCP}"), Work::get_repository("reposget"), &|port| {
            fastmcp(work, file, api, port)
        }),
    ]
    .into_iter()
    .collect()
}

/// The path of `program` in the peer's folder, after `install` has run there if it was missing.
fn installed(
    folder: PathBuf,
    program: &str,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let path = folder.join(program);
    if !path.exists() {
        eprintln!("installing into {}", folder.display());
        fs::create_dir_all(&folder)?;
        install(&folder)?;
    }
    Ok(path)
}

/// A program of a package from PyPI, in an environment of its own.
pub(crate) fn python_program(
    work: &Path,
    package: &str,
    version: &str,
    name: &str,
) -> Result<PathBuf> {
    installed(work.join(format!("{package}-{version}")), &format!("bin/{name}"), |folder| {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        // The extra gives uvicorn its compiled event loop and parser.
        let install = ["install", &format!("{package}=={version}"), "uvicorn[standard]"];
        run(Command::new(folder.join("bin/pip")).args(install)).map(drop)
    })
}

fn rmcp_openapi(work: &Path, document: &Document, api: &str, port: &str) -> Result<Command> {
    let program = installed(
        work.join(format!("rmcp-openapi-{RMCP_OPENAPI}")),
        "bin/rmcp-openapi-server",
        |folder| {
            let package = format!("rmcp-openapi-server@{RMCP_OPENAPI}");
            run(cargo().args(["install", "--locked", &package, "--root"]).arg(folder)).map(drop)
        },
    )?;
    let mut command = Command::new(program);
    command
        .arg(&document.file)
        .args(["--base-url", api, "--port", port])
        .env("RMCP_OPENAPI_LOG", "error");
    // Without sessions it copies all its tools for every call, which is cheaper only if they are few.
    command.args(document.is_large.then_some("--stateful"));
    Ok(command)
}

fn ivotoby(work: &Path, document: &Path, api: &str, port: &str) -> Result<Command> {
    let script = installed(
        work.join(format!("ivotoby-{IVOTOBY}")),
        "node_modules/.bin/openapi-mcp-server",
        |folder| {
            let package = format!("@ivotoby/openapi-mcp-server@{IVOTOBY}");
            run(Command::new("npm").args(["install", &package, "--prefix"]).arg(folder)).map(drop)
        },
    )?;
    let mut command = Command::new("node");
    command.arg(script).arg("--openapi-spec").arg(document).env("NODE_ENV", "production");
    command.args([
        "--api-base-url",
        api,
        "--transport",
        "http",
        "--host",
        "127.0.0.1",
        "--port",
        port,
    ]);
    command.args(["--disable-abbreviation", "--verbose", "false"]);
    Ok(command)
}

fn fastmcp(work: &Path, document: &Path, api: &str, port: &str) -> Result<Command> {
    let program = python_program(work, "fastmcp", FASTMCP, "fastmcp")?;
    let mut command = Command::new(program.with_file_name("python"));
    command
        .args(["-c", include_str!("../assets/fastmcp_server.py")])
        .arg(document)
        .args([api, port]);
    command.env("FASTMCP_CHECK_FOR_UPDATES", "off");
    Ok(command)
}
