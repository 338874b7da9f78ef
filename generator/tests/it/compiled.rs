//! The fixtures' crates, compiled: they serve what `toolsmith serve` does, and their structs hold
//! every valid value.

#[path = "probe/tables.rs"]
mod tables;

use std::io::{Seek, Write};

use serde_json::{Value, json};
use toolsmith_runtime as runtime;
use toolsmith_runtime::tables::Column;

use crate::support::recorder::Recorder;
use crate::support::server::Server;
use crate::support::values::valid_for;
use crate::support::workspace::{FIRST, WORKSPACE};
use crate::support::{generate, listed, serve, succeed};

fn report(task: &str, fixture: &str, input: &Value) -> Value {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.to_string().as_bytes()).unwrap();
    file.rewind().unwrap();
    serde_json::from_slice(&succeed(WORKSPACE.probe(task, fixture).stdin(file)).stdout).unwrap()
}

/// `count` calls of each of a fixture's tools.
fn calls(fixture: &str, count: usize) -> Vec<(String, Value)> {
    let model = toolsmith::read(&listed("fixtures")[fixture], Some(fixture)).unwrap();
    let calls = model.api.tools.iter().flat_map(|tool| {
        let values = valid_for(&tool.definition.input_schema.parse().unwrap(), count);
        values.into_iter().map(|arguments| (tool.definition.name.to_string(), arguments))
    });
    calls.collect()
}

#[test]
#[ignore = "compiles generated crates"]
fn crates_compile_without_a_warning() {
    assert!(!WORKSPACE.build_log.contains("warning"), "{}", WORKSPACE.build_log);
}

#[test]
#[ignore = "compiles generated crates"]
fn a_built_crate_is_still_up_to_date() {
    let source = &listed("fixtures")[FIRST];
    succeed(generate(source, &WORKSPACE.folder(FIRST), FIRST).arg("--check"));
}

#[test]
#[ignore = "compiles generated crates"]
fn compiled_tables_equal_those_in_memory() {
    for (name, source) in listed("fixtures") {
        let model = toolsmith::read(&source, Some(&name)).unwrap();
        let compiled = report("tables", &name, &Value::Null);
        assert_eq!(compiled, tables::as_json(&model.api.cell()), "{name}");
    }
}

#[tokio::test]
#[ignore = "compiles generated crates"]
async fn both_servers_list_the_same_tools_and_send_the_same_requests() {
    let api = Recorder::start().await;
    for (name, source) in listed("fixtures") {
        // A server that checks callers needs an API that knows them; its tables are compared above.
        if toolsmith::read(&source, Some(&name)).unwrap().api.lookup.is_some() {
            continue;
        }
        let program = match name.as_str() {
            FIRST => WORKSPACE.program(&format!("{FIRST}-mcp")),
            _ => WORKSPACE.probe("serve", &name),
        };
        let compiled = Server::start(program, &api.url).await;
        let mut serve = serve(&source);
        serve.args(["--name", &name]);
        let in_memory = Server::start(serve, &api.url).await;
        assert_eq!(compiled.tools().await, in_memory.tools().await, "{name}");

        let mut sent = 0;
        for (tool, arguments) in calls(&name, 4) {
            let results =
                [compiled.call(&tool, &arguments).await, in_memory.call(&tool, &arguments).await];
            assert_eq!(results[0], results[1], "{tool} {arguments}");
            match api.take().as_slice() {
                [] => continue,
                [first, second]
                    if first.headers.get("content-type") == second.headers.get("content-type") =>
                {
                    assert_eq!(first, second, "{tool} {arguments}");
                }
                // Each multipart body has a boundary of its own.
                [first, second] => assert_eq!(first.parts().await, second.parts().await),
                other => panic!("{tool} {arguments} sent {other:?}"),
            }
            sent += 1;
        }
        assert!(sent > 0, "{name}: every call was refused");
    }
}

#[test]
#[ignore = "compiles generated crates"]
fn every_valid_value_survives_its_struct() {
    for name in listed("fixtures").keys() {
        let calls = calls(name, 150);
        let returned = report("trip", name, &json!(calls));
        assert_eq!(returned.as_array().unwrap().len(), calls.len());
        for (position, (tool, arguments)) in calls.iter().enumerate() {
            assert_eq!(returned[position], *arguments, "{name}: {tool}");
        }
    }
}

#[test]
#[ignore = "compiles generated crates"]
fn a_struct_refuses_what_it_cannot_hold() {
    let calls =
        json!([["pets_list", {"limt": 1}], ["pets_create", {"name": "Rex", "kind": "eel"}]]);
    let errors = report("trip", FIRST, &calls);
    assert!(errors[0].as_str().unwrap().contains("unknown field `limt`"), "{errors}");
    assert!(errors[1].as_str().unwrap().contains("unknown variant `eel`"), "{errors}");
}

#[test]
#[ignore = "compiles generated crates"]
fn relaxed_structs_hold_what_a_relaxed_server_accepts() {
    let arguments = json!({"limit": -1, "kind": "eel"});
    assert_eq!(
        report("trip", "configured", &json!([["pets_list", arguments]])),
        json!([arguments])
    );
}

#[test]
#[ignore = "compiles generated crates"]
fn structs_are_easy_to_write() {
    let expected = json!([
        {"limit": 10},
        {"name": "Rex", "kind": "guinea-pig", "weight": 4.5, "owner": {"email": "ada@example.com"}},
        {"petId": 7, "nickname": null},
        {"petId": 7, "photo": {"filename": "rex.png", "content_base64": "AP8="}},
        "guinea-pig",
    ]);
    assert_eq!(report("construct", FIRST, &Value::Null), expected);
}

#[test]
#[ignore = "needs clippy and rustfmt, and checks every dependency again"]
fn crates_pass_clippy_rustfmt_and_rustdoc() {
    let packages: Vec<_> = listed("fixtures").keys().map(|name| format!("-p{name}-mcp")).collect();
    succeed(WORKSPACE.cargo().args(["fmt", "--all", "--check"]));
    for features in [None, Some("--no-default-features")] {
        let mut clippy = WORKSPACE.cargo();
        succeed(
            clippy
                .args(["clippy", "--no-deps"])
                .args(&packages)
                .args(features)
                .args(["--", "-Dwarnings"]),
        );
    }
    let mut doc = WORKSPACE.cargo();
    succeed(doc.args(["doc", "--no-deps"]).args(&packages).env("RUSTDOCFLAGS", "-Dwarnings"));
    let doctests = succeed(WORKSPACE.cargo().args(["test", "--doc"]).args(&packages)).stdout;
    assert_eq!(
        str::from_utf8(&doctests).unwrap().matches("running 0 tests").count(),
        packages.len()
    );
}
