//! What `cargo xtask` runs first.
//!
//! The generated crates are members of the workspace. While the manifest of one is missing or holds
//! a merge conflict, cargo runs nothing there, not even the `regen` that would mend it. So xtask is
//! then built in a workspace of its own, with the same lock file.

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, io};

const RESCUE_MANIFEST: &str = r#"
[package]
name = "xtask-rescue"
edition = "2024"

[[bin]]
name = "xtask-rescue"
path = "main.rs"

[dependencies]
xtask = { path = "../../xtask" }

[profile.dev]
debug = false

[workspace]
"#;
const RESCUE_MAIN: &str = "fn main() -> std::process::ExitCode { xtask::main() }\n";

fn main() -> ExitCode {
    launch().unwrap_or_else(|error| {
        eprintln!("error: cannot start xtask: {error}");
        ExitCode::from(2)
    })
}

/// The current folder is the workspace's root, since the alias finds this package from there.
fn launch() -> io::Result<ExitCode> {
    let probe = ["metadata", "--no-deps", "--format-version", "1"];
    let loads = cargo().args(probe).stdout(Stdio::null()).stderr(Stdio::null()).status()?.success();

    let mut run = cargo();
    run.args(["run", "--quiet"]);
    if loads {
        run.args(["--package", "xtask"]);
    } else {
        eprintln!("note: cargo cannot load the workspace, so xtask is built apart from it");
        let folder = Path::new("target/xtask-rescue");
        fs::create_dir_all(folder)?;
        fs::write(folder.join("Cargo.toml"), RESCUE_MANIFEST)?;
        fs::write(folder.join("main.rs"), RESCUE_MAIN)?;
        fs::copy("Cargo.lock", folder.join("Cargo.lock"))?;
        run.arg("--manifest-path").arg(folder.join("Cargo.toml"));
        run.arg("--target-dir").arg(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    }
    hand_over(run.arg("--").args(env::args_os().skip(1)))
}

fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    // Build scripts watch the variables that `cargo run` sets, and would run again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Becomes the command, so that a signal reaches it.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    let code = command.status()?.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}
