use serde_json::{Map, Value, json};

use crate::support::{Folder, pets, pets_with};

#[test]
fn the_table_has_each_tools_effect_size_and_scopes() {
    let folder = Folder::with(&pets());
    let report = folder.run("inspect openapi.json --json", 0).json();
    let printed = folder.run("inspect openapi.json --deny-warnings --deny-advice", 0);
    let rows: Vec<Vec<_>> =
        printed.stdout.lines().map(|row| row.split_whitespace().collect()).collect();
    let tokens = report["tools"][0]["tokens"].to_string();
    assert_eq!(rows[0], ["TOOL", "EFFECT", "TOKENS", "SCOPES", "OPERATION"]);
    assert_eq!(rows[1], ["pets_create", "write", &tokens, "write", "POST", "/pets"]);
    printed.prints("2 tools (1 read, 1 write, 0 delete)");
    printed.prints("The credential goes in the Authorization header");
}

#[test]
fn json_has_definitions_and_what_was_skipped() {
    let folder = Folder::with(&pets_with(|pets| pets["post"]["x-mcp"] = json!(false)));
    let report = folder.run("inspect openapi.json --json --deny-warnings", 0).json();
    let (tool, skipped) = (&report["tools"][0], &report["skipped"][0]);
    assert_eq!(
        [&tool["method"], &tool["path"], &tool["definition"]["name"]],
        ["GET", "/pets", "pets_list"]
    );
    assert_eq!(tool["scopes"], json!([["read"]]));
    assert_eq!(tool["definition"]["annotations"]["readOnlyHint"], true);
    assert_eq!([&skipped["method"], &skipped["path"]], ["POST", "/pets"]);
    assert!(skipped["reason"].as_str().unwrap().contains("REST only"));
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn warnings_fail_only_when_denied() {
    let folder = Folder::with(&pets_with(|pets| pets["post"]["operationId"] = json!("pets.list")));
    folder.run("inspect openapi.json", 0).prints("warning: ");
    let printed = folder.run("inspect openapi.json --json --deny-warnings", 1);
    let report = printed.reports("denied by `--deny-warnings`").json();
    assert!(report["warnings"][0]["place"].as_str().unwrap().contains("openapi.json"));
}

#[test]
fn each_rule_of_advice_names_its_tools() {
    let arguments = |count: usize, description: &str| {
        let argument = |n| (format!("a{n}"), json!({"type": "string", "description": description}));
        let schema = json!({"type": "object", "properties": (0..count).map(argument).collect::<Map<_, _>>()});
        json!({"content": {"application/json": {"schema": schema}}})
    };
    let long_name = "n".repeat(47);
    let operations = [
        json!({"operationId": "bare"}),
        json!({"operationId": long_name, "summary": "Long"}),
        json!({"operationId": "twin1", "summary": "Twin"}),
        json!({"operationId": "twin2", "summary": "Twin"}),
        json!({"operationId": "searchPets", "summary": "Search"}),
        json!({"operationId": "mixed", "summary": "Mixed", "parameters": [{"name": "a", "in": "query", "schema": {"enum": ["", "b"]}}]}),
        json!({"operationId": "wide", "summary": "Wide", "requestBody": arguments(40, "Short")}),
        json!({"operationId": "huge", "summary": "Huge", "requestBody": arguments(39, &"word ".repeat(95))}),
    ];
    let mut document = pets();
    for (number, operation) in operations.into_iter().enumerate() {
        document["paths"][format!("/{number}")] = json!({"post": operation});
    }
    let folder = Folder::with(&document);
    let report = folder.run("inspect openapi.json --json", 0).json();
    let advice = report["advice"].as_array().unwrap().iter();
    let found: Value =
        advice.map(|one| (one["rule"].as_str().unwrap(), one["tools"].clone())).collect();
    let expected = json!({
        "no-description": ["bare"],
        "same-description": ["twin1", "twin2"],
        "long-name": [long_name],
        "huge-schema": ["huge"],
        "many-arguments": ["wide"],
        "needs-strict-schemas": ["mixed"],
        "post-that-reads": ["searchPets"],
    });
    assert_eq!(found, expected);
    folder.run("inspect openapi.json --deny-advice", 1).prints("  --> twin1, twin2\n");
}

#[test]
fn a_documents_text_cannot_steer_the_terminal() {
    let steering = json!([{"token": ["\u{1b}[2J\nread"]}]);
    let folder = Folder::with(&pets_with(|pets| pets["get"]["security"] = steering));
    folder.run("inspect openapi.json", 0).prints(r"\u{1b}[2J\nread");
}

#[test]
fn the_printed_lines_mend_reads_that_are_posts_and_no_write() {
    let mut document = pets();
    for (path, id) in [
        ("/flows/filter", "read_flows"),
        ("/runs/filter", "read_runs"),
        ("/logs/latest", "read_logs"),
        ("/flows/count", "count_flows"),
        ("/runs/count", "count_runs"),
        ("/stock/adjust", "count_and_update"),
        ("/seen", "markAsRead"),
    ] {
        document["paths"][path] = json!({"post": {"operationId": id, "summary": id}});
    }
    let folder = Folder::with(&document);
    let printed = folder.run("inspect openapi.json", 0);
    let lines = printed.stdout.lines().filter_map(|line| line.strip_prefix("      "));
    let lines = lines.collect::<Vec<_>>().join("\n");
    let read = "effect = \"read\"";
    assert_eq!(lines, format!("[tools.\"read_*\"]\n{read}\n[tools.\"POST */count\"]\n{read}"));
    folder.write("toolsmith.toml", format!("spec = 'openapi.json'\n{lines}"));
    folder.run("inspect --deny-advice", 0).prints("(6 read, 3 write, 0 delete)");
}

#[test]
fn a_post_that_may_change_something_is_not_advised_to_be_a_read() {
    let mut document = pets();
    for (id, description, status) in [
        ("searchPets", "Search pets by name or kind.", "200"),
        ("fetchCoverFromURL", "", "200"),
        ("fetchPhoto", "Fetch a photo and upload it as an asset.", "200"),
        ("getTicket", "Gets a ticket, and charges the card.", "200"),
        ("getToken", "", "201"),
    ] {
        document["paths"][format!("/{id}")] = json!({"post": {
            "operationId": id, "description": description, "responses": {status: {"description": ""}},
        }});
    }
    let report = Folder::with(&document).run("inspect openapi.json --json", 0).json();
    let mut advice = report["advice"].as_array().unwrap().iter();
    let reads = advice.find(|one| one["rule"] == "post-that-reads").unwrap();
    assert_eq!(reads["tools"], json!(["searchPets"]));
}
