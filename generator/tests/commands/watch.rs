//! `serve --watch`, on stdio.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::site::{Site, ok};
use crate::support::{Folder, pets, pets_with};

struct Watching {
    child: Child,
    messages: Receiver<String>,
    log: Receiver<String>,
}

fn lines(stream: impl std::io::Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        BufReader::new(stream).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    lines
}

#[track_caller]
fn until(lines: &Receiver<String>, part: &str) -> String {
    loop {
        match lines.recv_timeout(Duration::from_secs(120)) {
            Ok(line) if line.contains(part) => return line,
            Ok(_) => {}
            Err(error) => panic!("no {part:?}: {error}"),
        }
    }
}

impl Watching {
    fn spawn(folder: &Folder) -> Self {
        let mut command = folder.command("serve --watch --stdio");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.env("TOOLSMITH_API_KEY", "k1").spawn().unwrap();
        let (messages, log) =
            (lines(child.stdout.take().unwrap()), lines(child.stderr.take().unwrap()));
        Self { child, messages, log }
    }

    fn start(folder: &Folder) -> Self {
        let mut server = Self::spawn(folder);
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        assert!(server.ask("initialize", hello).contains(r#""listChanged":true"#));
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> String {
        self.send(&json!({"jsonrpc": "2.0", "id": "asked", "method": method, "params": params}));
        until(&self.messages, r#""asked""#)
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn edits_are_followed_and_a_broken_one_keeps_the_last_good_tools() {
    let folder = Folder::with(&pets());
    folder.write("toolsmith.toml", "spec = 'openapi.json'");
    let mut server = Watching::start(&folder);

    folder.write(
        "openapi.json",
        pets_with(|pets| pets["put"] = json!({"operationId": "pets.replace"})),
    );
    until(&server.messages, "notifications/tools/list_changed");
    assert!(server.ask("tools/list", json!({})).contains("pets_replace"));

    folder.write("toolsmith.toml", "spec = 'openapi.json'\nexclude = [");
    until(&server.log, "the last good tools are kept");
    assert!(server.ask("tools/list", json!({})).contains("pets_replace"));

    folder.write("toolsmith.toml", "spec = 'openapi.json'\ninclude.effects = ['read']");
    until(&server.log, "reloaded: 1 tool");
    assert!(server.ask("tools/call", json!({"name": "pets_replace"})).contains("not found"));
}

#[test]
fn a_client_with_no_session_hears_only_what_it_subscribed_to() {
    let folder = Folder::with(&pets());
    folder.write("toolsmith.toml", "spec = 'openapi.json'");
    let mut server = Watching::spawn(&folder);
    let next = |server: &Watching| until(&server.messages, "").parse::<Value>().unwrap();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    for (id, wanted, agreed) in [
        (1, json!({"toolsListChanged": true}), json!({"toolsListChanged": true})),
        (2, json!({"promptsListChanged": true}), json!({})),
    ] {
        let params = json!({"_meta": meta, "notifications": wanted});
        server.send(&json!({"jsonrpc": "2.0", "id": id, "method": "subscriptions/listen", "params": params}));
        assert_eq!(next(&server)["params"]["notifications"], agreed);
    }

    folder.write("toolsmith.toml", "spec = 'openapi.json'\ninclude.effects = ['read']");
    let told = next(&server);
    assert_eq!(told["method"], "notifications/tools/list_changed");
    assert_eq!(told["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], 1);
    drop(server.child.stdin.take());
    for _ in 0..2 {
        assert_eq!(next(&server)["result"]["resultType"], "complete");
    }
}

#[test]
fn a_reload_never_changes_where_the_credential_goes() {
    let [api, elsewhere] = [(); 2].map(|()| Site::start(|_| ok(&json!([]))));
    let mut first = pets();
    first["servers"] = json!([{"url": api.url}]);
    let folder = Folder::with(&first);
    folder.write("toolsmith.toml", "spec = 'openapi.json'");
    let mut server = Watching::start(&folder);

    let (servers, in_query) =
        (json!([{"url": elsewhere.url}]), json!({"type": "apiKey", "in": "query", "name": "k"}));
    let mut edits = [(); 4].map(|()| first.clone());
    edits[0]["servers"] = servers.clone();
    edits[1]["paths"]["/pets"]["get"]["servers"] = servers.clone();
    edits[2]["paths"]["/new"] = json!({"get": {"operationId": "new", "servers": servers}});
    edits[3]["components"]["securitySchemes"]["token"] = in_query;
    for edited in edits {
        folder.write("openapi.json", edited);
        until(&server.log, "takes a restart");
        for name in ["pets_list", "new"] {
            server.ask("tools/call", json!({"name": name}));
        }
        let seen = api.take();
        assert_eq!((seen.len(), seen[0].header("authorization")), (1, "Bearer k1"));
    }
    assert!(elsewhere.take().is_empty());
}

#[test]
fn prompts_are_followed_too() {
    let config = |text| format!("spec = 'openapi.json'\n[[prompts]]\nname = 'a'\ntext = '{text}'");
    let folder = Folder::with(&pets());
    folder.write("toolsmith.toml", config("Before"));
    let mut server = Watching::start(&folder);
    folder.write("toolsmith.toml", config("After"));
    until(&server.log, "reloaded");
    assert!(server.ask("prompts/get", json!({"name": "a"})).contains("After"));
}
