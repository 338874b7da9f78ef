//! Starts the records API and the hub.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, bail, ensure};

/// A server, which ends when this is dropped.
pub(crate) struct Running {
    pub(crate) url: String,
    pub(crate) key: String,
    child: Child,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub(crate) fn records(programs: &Path, folder: &Path) -> anyhow::Result<Running> {
    let mut command = program(programs, "records");
    command.args(["demo", "--port", "0", "--data"]).arg(folder.join("records"));
    let (mut running, output) = start(command, &folder.join("records.log"), "Ctrl-C")?;
    let key = output.split_once("Bearer ").and_then(|(_, rest)| rest.split('\'').next());
    running.key = key.context("the records API printed no key")?.to_owned();
    Ok(running)
}

pub(crate) fn hub(
    programs: &Path,
    folder: &Path,
    port: u16,
    records_url: &str,
) -> anyhow::Result<Running> {
    let (data, apps) = (folder.join("hub"), folder.join("apps"));
    let config = format!(
        "base_url = \"{records_url}\"\n{}",
        include_str!("../../../specs/records/toolsmith.toml")
    );
    fs::create_dir_all(apps.join("records"))?;
    for (name, text) in [
        ("toolsmith.toml", config.as_str()),
        ("openapi.yaml", include_str!("../../../specs/records/openapi.yaml")),
        ("query-records.md", include_str!("../../../specs/records/query-records.md")),
        ("trash_matching.js", include_str!("../../../specs/records/trash_matching.js")),
    ] {
        fs::write(apps.join("records").join(name), text)?;
    }

    let mut command = program(programs, "toolsmith-hub");
    let made = command
        .args(["key", "--workspace", "Demo", "--name", "Demo admin", "--data"])
        .arg(&data)
        .output()?;
    ensure!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));

    let mut command = program(programs, "toolsmith-hub");
    command.args([
        "serve",
        "--allow-private-host",
        "127.0.0.1",
        "--listen",
        &format!("127.0.0.1:{port}"),
    ]);
    command.arg("--data").arg(data).arg("--apps").arg(apps);
    let (mut running, _) = start(command, &folder.join("hub.log"), "listening on")?;
    running.key = String::from_utf8(made.stdout)?.trim().to_owned();
    Ok(running)
}

/// Without the variables of a real deployment, which might name its database.
fn program(programs: &Path, name: &str) -> Command {
    let mut command = Command::new(programs.join(name));
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TOOLSMITH_"))
    {
        command.env_remove(name);
    }
    command
}

/// Waits for a line that has `marker`, and answers all that the program has printed.
fn start(mut command: Command, log: &Path, marker: &str) -> anyhow::Result<(Running, String)> {
    let file = File::options().create(true).append(true).open(log)?;
    let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
    let child = child.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let mut running = Running { url: String::new(), key: String::new(), child };
    loop {
        let has_ended = running.child.try_wait()?.is_some();
        let output = fs::read_to_string(log)?;
        if has_ended {
            bail!("{}", output.trim());
        }
        if output.split_once(marker).is_some_and(|(_, rest)| rest.contains('\n')) {
            let (_, rest) =
                output.split_once("http://127.0.0.1:").context("it printed no address")?;
            let port: String = rest.chars().take_while(char::is_ascii_digit).collect();
            running.url = format!("http://127.0.0.1:{port}");
            return Ok((running, output));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
