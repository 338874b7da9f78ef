use super::*;
use crate::Code;

fn search(arguments: Value) -> Result<Value, Refusal> {
    let api = Seen::all_of(tools());
    api.ask(&arguments).map(|text| serde_json::from_str(&text).unwrap())
}

fn names(arguments: Value) -> Vec<String> {
    let found = search(arguments).unwrap();
    found["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_best_match_comes_first() {
    for (query, best) in [
        ("list orders", "orders_list"),
        ("notes of an order, listed", "orders_list_notes"),
        ("remove order", "orders_delete"),
        ("edit order", "orders_update"),
        ("close order", "orders_update"),
        ("cancel order", "orders_update"),
        ("create web hook", "hooks_create"),
        ("list shipmnets", "shipping_list"),
        ("weath", "remote_forecast"),
        ("orders_add_note", "orders_add_note"),
    ] {
        assert_eq!(names(json!({"query": query}))[0], best, "{query}");
    }
}

#[test]
fn a_delete_is_never_first_for_a_query_that_asks_to_read() {
    let mut tools = tools();
    tools[3] = tools[3].clone().keywords(&["all archives", "export", "dump"]);
    let api = Seen::all_of(tools);
    let found = |query: &str, limit: usize| {
        let found = api.ask(&json!({"query": query, "limit": limit})).unwrap();
        let found: Value = serde_json::from_str(&found).unwrap();
        Vec::from_iter(found["tools"].as_array().unwrap().iter().map(|tool| tool["effect"].clone()))
    };
    for query in
        ["export all order archives", "please dump order archives", "order archives export"]
    {
        assert_ne!(found(query, 1), ["delete"], "{query}");
        assert_eq!(found(query, 2)[1], "delete", "{query}");
    }
    assert!(found("dump", 5).is_empty());
    for query in
        ["cancel export", "export delete", "get rid of archives", "find and delete archives"]
    {
        assert_eq!(found(query, 1), ["delete"], "{query}");
    }
}

#[test]
fn later_matches_are_brief_and_keep_every_member() {
    let text = json!({"type": "string"});
    let input = json!({"required": ["id"], "properties": {
        "id": text, "colour": text, "pattern": text, "material": text,
    }});
    let tool = |name| Definition {
        input_schema: (&input).into(),
        ..Definition::EMPTY.name(name).description("Get a hat")
    };
    let api = Seen::all_of(["a", "b", "c", "d"].map(tool).into());
    let found: Value = serde_json::from_str(&api.ask(&json!({"query": "hat"})).unwrap()).unwrap();
    let card = |name, signature| json!({"name": name, "effect": "read", "runner": "run_read_tool", "description": "Get a hat", "signature": signature});
    let typed = "(id: string, colour?: string, pattern?: string,";
    assert_eq!(found["tools"][2], card("c", format!("{typed} material?: string)")));
    assert_eq!(found["tools"][3], card("d", format!("{typed} … 1 more: material?)")));
}

#[test]
fn keywords_find_a_tool() {
    let mut tools = tools();
    tools[3] = tools[3].clone().keywords(&["void purchase"]);
    let api = Seen::all_of(tools);
    let found = api.ask(&json!({"query": "voiding purchases"})).unwrap();
    assert!(found.starts_with(r#"{"tools":[{"name":"orders_delete","#), "{found}");
}

#[test]
fn a_service_narrows_a_search_or_lists_its_tools() {
    assert_eq!(names(json!({"query": "list", "service": "Payroll"})), ["payroll_list"]);
    assert_eq!(
        names(json!({"query": "", "service": "payroll", "names": []})),
        ["payroll_list", "payroll_pay"]
    );
    let page = search(json!({"service": "orders", "limit": 2})).unwrap();
    assert!(page["hint"].as_str().unwrap().contains("2 of the service's 7 tools"), "{page}");
}

#[test]
fn a_dead_end_says_what_to_try() {
    let services = "Services: hooks, orders, payroll, remote, shipping.";
    let nothing = search(json!({"query": "zebra"})).unwrap();
    assert_eq!(nothing["tools"], json!([]));
    assert!(nothing["hint"].as_str().unwrap().ends_with(services));
    assert!(search(json!({"query": " "})).unwrap_err().message.ends_with(services));
    assert_eq!(search(json!({"service": "order"})).unwrap_err().data["similar"], json!(["orders"]));

    let named = search(json!({"names": ["orders_get", "deleteOrder"]})).unwrap();
    assert_eq!(named["tools"][0]["inputSchema"], json!({"type": "object"}));
    assert_eq!(named["notFound"][0]["similar"][0], "orders_delete");
}

#[test]
fn a_runner_runs_only_its_own_effect() {
    let api = Seen::all_of(tools());
    let run = |effect, name| api.run(effect, name);
    assert_eq!(run(Effect::Delete, "orders_delete").unwrap(), "orders_delete");
    let wrong = run(Effect::Read, "orders_delete").unwrap_err();
    assert_eq!(
        (wrong.code, &wrong.data["runner"]),
        (Code::InvalidInput, &json!("run_delete_tool"))
    );
    let misspelt = run(Effect::Read, "order_list").unwrap_err();
    assert_eq!(
        (misspelt.code, &misspelt.data["similar"][0]),
        (Code::NotFound, &json!("orders_list"))
    );
}

#[test]
fn an_index_of_other_tools_shows_none_of_them() {
    let api = Seen::indexed(index::build(&tools()), tools().split_off(9));
    let found = api.ask(&json!({"query": "order"})).unwrap();
    assert!(found.starts_with(r#"{"tools":[],"#), "{found}");
}

#[test]
fn named_tools_keep_to_the_budget_and_say_how() {
    let tool = |name, notes| {
        let member = json!({"type": "string", "description": "n".repeat(notes)});
        let pet = json!({"description": "A pet", "properties": {"description": member}});
        Definition {
            input_schema: (&json!({"properties": {"pet": pet}})).into(),
            ..Definition::EMPTY.name(name)
        }
    };
    let api = Seen::all_of(vec![tool("a", 9000), tool("b", 2000), tool("c", 2000)]);
    let told = api.ask(&json!({"names": ["a", "b", "c"]})).unwrap();
    let told: Value = serde_json::from_str(&told).unwrap();
    let pet = json!({"description": "A pet", "properties": {"description": {"type": "string"}}});
    assert_eq!(told["tools"][0]["inputSchema"]["properties"]["pet"], pet);
    assert_eq!(told["tools"][1]["inputSchema"], api.0.tools()[1].to_json()["inputSchema"]);
    let hint = told["hint"].as_str().unwrap();
    assert!(hint.starts_with("a is too large") && hint.contains("no room for c"), "{hint}");
}
