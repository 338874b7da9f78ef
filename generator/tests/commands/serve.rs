use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, pets, pets_with};

#[test]
fn on_stdio_a_warning_stays_out_of_the_protocol() {
    let folder = Folder::with(&pets_with(|pets| pets["post"]["operationId"] = json!("pets.list")));
    let mut command = folder.command("serve openapi.json --name zoo --stdio");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    writeln!(server.stdin.as_mut().unwrap(), "{request}").unwrap();

    let first_line = BufReader::new(server.stdout.as_mut().unwrap()).lines().next();
    let reply: Value = serde_json::from_str(&first_line.unwrap().unwrap()).unwrap();
    assert_eq!(reply["result"]["serverInfo"]["name"], "zoo-mcp");
    let output = server.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("warning: "));
}

#[test]
fn a_bad_document_or_setting_is_status_2() {
    let folder = Folder::with(&pets());
    folder.run("serve missing.yaml --stdio", 2).reports("missing.yaml");
    folder.run("serve openapi.json --stdio --base-url nowhere", 2).reports("not a URL");
}
