//! What all commands share, and the two that read no document.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Folder, finish, pets, pets_with};

#[test]
fn a_bad_document_is_status_2_and_is_named() {
    let folder = Folder::with(&pets());
    for (file, text) in [("empty.yaml", ""), ("broken.yaml", "paths: ["), ("other.json", "{}")] {
        folder.write(file, text);
    }
    for file in ["missing.yaml", "empty.yaml", "broken.yaml", "other.json"] {
        for command in ["inspect", "generate --out out", "diff openapi.json", "init"] {
            let printed = folder.run(&format!("{command} {file}"), 2);
            assert_eq!(printed.reports("error: ").reports(file).stdout, "");
        }
    }
    assert!(!folder.path("out").exists() && !folder.path("toolsmith.toml").exists());
}

#[test]
fn a_bad_command_line_is_status_2() {
    let folder = Folder::with(&pets());
    folder.run("inspekt", 2).reports("inspect");
    folder.run("generate openapi.json", 2).reports("--out");
    folder.run("completions dos", 2).reports("bash");
    folder.run("inspect", 2).reports("toolsmith init");
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let folder = Folder::with(&pets());
    folder.write("fewer.json", pets_with(|pets| pets["get"]["x-mcp"] = json!(false)));
    let cases = [
        ("inspect openapi.json", 0),
        ("completions bash", 0),
        ("schema", 0),
        ("diff openapi.json fewer.json", 1),
        ("inspect missing.json", 2),
    ];
    for (arguments, status) in cases {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        finish(folder.command(arguments).stdout(closed()).stderr(closed()), status);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    finish(Folder::with(&pets()).command("schema").stdout(full), 2).reports("cannot write");
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let printed = Folder::with(&pets()).run(&format!("completions {shell}"), 0);
        printed.prints("generate").prints("deny-warnings");
    }
}

/// `EXPECTORATE=overwrite` refreshes the copy.
#[test]
fn the_committed_schema_is_fresh_and_catches_a_typo() {
    let printed = Folder::with(&pets()).run("schema", 0);
    expectorate::assert_contents("toolsmith.schema.json", &printed.stdout);
    let validator = jsonschema::validator_for(&printed.json()).unwrap();
    assert!(validator.is_valid(&json!({"spec": "a.yaml", "search_above": 3})));
    assert!(!validator.is_valid(&json!({"spec": "a.yaml", "serach_above": 3})));
}
