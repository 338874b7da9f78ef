//! Saved jobs.

use std::sync::Arc;

use serde_json::{Value, json};
use toolsmith_runtime::{
    Answering, Arguments, Backend, Caller, Catalog, Client, Context, Engine, FillPins, RestApi,
    Scrubber, Settings, Tool,
};

use super::message;
use crate::support::{LOOKUP, Launch, Mock, Served, assert_has, json_reply};

const JOBS: &str = r#"
[[jobs]]
name = "annotate"
description = "Put a remark on several things"
script = """
for (const id of input.ids) await call('things_change', {id, note: input.note});
return input"""
writes = { things_change = 2 }
input.required = ["ids"]
input.properties.ids = { type = "array" }
input.properties.note = { type = "string", default = "seen" }

[[jobs]]
name = "relay"
description = "Pass a call on"
script = "return await call(input.tool, {id: input.id})"
reads = ["things_get"]
"#;

async fn serve(config: &str) -> (Mock, Served) {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, &format!("{config}\n{JOBS}")).start().await;
    (api, server)
}

#[tokio::test]
async fn a_job_gets_checked_input_and_the_model_gets_no_scripts() {
    let (api, server) = serve("").await;
    let client = server.client();
    assert!(!client.tools().await.iter().any(|name| name.contains("script")));
    let done =
        client.call("annotate", json!({"ids": "[18446744073709551617]", "note": null})).await;
    assert_eq!(done.text(0), r#"{"ids":[18446744073709551617],"note":"seen"}"#);
    assert_eq!(done.note(), json!({"writes": {"done": 1, "failed": [], "unknown": []}}));
    let seen = api.last();
    assert_eq!(
        (&*seen.path, &*seen.body),
        ("/things/18446744073709551617", &br#"{"note":"seen"}"#[..])
    );
    let misspelt = client.call("annotate", json!({"ids": [], "not": "x"})).await;
    assert_has(&message(&misspelt), "`not` is not an argument");
}

#[tokio::test]
async fn a_job_calls_only_what_it_declares_and_no_more_often() {
    let (api, server) = serve("").await;
    let client = server.client();
    for tool in ["things_delete", "status_get", "annotate", "none"] {
        let refused = client.call("relay", json!({"tool": tool, "id": "a"})).await;
        assert_has(&message(&refused), &format!("The job has no {tool} among"));
    }
    assert!(api.take().is_empty());
    let stopped = client.call("annotate", json!({"ids": ["a", "b", "c"]})).await;
    assert_has(&message(&stopped), "allows 2 calls of things_change");
    assert_eq!((stopped.note()["writes"]["done"].take(), api.take().len()), (json!(2), 2));
}

#[tokio::test]
async fn no_value_leads_a_job_to_another_tool_that_its_caller_has() {
    let api = Mock::start().await;
    let document = format!(
        "{}  /things/all:\n    post: {{operationId: all}}\n",
        include_str!("../support/shop.yaml")
    );
    let server = Launch::new(&api.url, JOBS).file("shop.yaml", document).start().await;
    server.client().write("all").await.assert_ok();
    let refused = server.client().call("annotate", json!({"ids": ["all"]})).await;
    assert_has(&message(&refused), "is reserved");
    assert_eq!(api.take().len(), 1);
}

#[tokio::test]
async fn a_caller_has_a_job_only_with_every_tool_that_it_names() {
    let (api, server) = serve(&format!("search_above = 0\n{LOOKUP}")).await;
    api.on("/whoami", |seen| {
        let rights = match seen.bearer() {
            "restricted" => {
                json!({"name": "r", "scopes": ["read", "write"], "operations": ["things.change"]})
            }
            scope => json!({"name": scope, "scopes": [scope]}),
        };
        json_reply(200, &rights)
    });
    for (key, jobs) in [
        ("read", &["relay"][..]),
        ("write", &["annotate"]),
        ("restricted", &["annotate"]),
        ("none", &[]),
    ] {
        let client = server.client().key(key);
        let mut listed = client.tools().await;
        listed.retain(|name| !name.contains("_tool"));
        assert_eq!(listed, jobs);
        let found =
            client.call("search_tools", json!({"query": "remark on several"})).await.answer();
        assert_eq!(found["tools"][0]["name"] == "annotate", jobs == ["annotate"], "{found}");
    }
}

#[tokio::test]
async fn a_script_does_not_take_a_half_done_job_for_one_that_did_nothing() {
    let (_api, server) = serve("scripts = true").await;
    let script =
        json!({"script": "await call('annotate', {ids: [...'abc']})", "writes": {"annotate": 1}});
    let note = server.client().call("run_write_script", script).await.note();
    assert_eq!(note["writes"]["unknown"][0]["tool"], "annotate");
    assert_has(note["calls"].as_str().unwrap(), r#"annotate: The job's own writes: {"done":2,"#);
}

/// In place of a script, which needs a program's `main`: calls the job's first tool with `with`.
struct FirstTool;

impl Backend for FirstTool {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        _: &'a Tool,
        given: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let tool = &context.job_tools().unwrap()[0].tool;
            let arguments = Arguments::of(given.get("with").unwrap())?;
            Ok(context.clone().call_tool_later(tool, arguments).await.into())
        })
    }
}

#[tokio::test]
async fn a_job_needs_no_tool_in_its_catalog_and_its_holders_pins_bind_its_calls() {
    let api = Mock::start().await;
    let config = json!({"jobs": [{"name": "job", "description": "d", "script": "", "reads": ["things_get"]}]});
    let document = include_str!("../support/shop.yaml");
    let tables = toolsmith::read_configured(document, &config, "shop").unwrap().api;
    let mut settings = Settings::default();
    settings.base_url = Some(api.url.clone());
    let tools = RestApi::new(&tables, &settings, &Client::new(&settings).unwrap()).unwrap().tools();
    let find = |name: &str| tools.iter().find(|tool| tool.name() == name).cloned();
    let job = Tool::job(&tables.jobs[0], find, Arc::new(FirstTool)).unwrap().open_to_all();

    let pins = |pins: Value| pins.as_object().unwrap().clone();
    assert_eq!(job.check_pins(&pins(json!({"id": "a"}))), Ok(()));
    assert!(job.check_pins(&pins(json!({"size": 11}))).is_err());
    assert!(job.check_pins(&pins(json!({"none": 1}))).is_err());

    let as_they_are: FillPins = |pins, _| Ok(pins.clone());
    let call = async |on_tool: Value, on_job: Value, with: Value| {
        let job = job.clone().with_job_tools(|it| {
            it.tool.clone().pinned_within_job(
                &pins(on_tool.clone()),
                as_they_are,
                &Scrubber::default(),
            )
        });
        let job = job.pinned(pins(on_job), as_they_are, &Scrubber::default());
        let catalog = Catalog::builder("hub").tools([job]).build().unwrap();
        let context = Engine::new(&settings).unwrap().context(&catalog, Caller::new("agent"));
        assert!(context.call("things_get", Arguments::new()).await.is_error);
        context.call("job", Arguments::from_serialize(&json!({"with": with})).unwrap()).await;
        api.take().pop().map(|seen| format!("{}?{}", seen.path, seen.query))
    };
    let (size, id) = (json!({"size": 3}), json!({"id": "a"}));
    for with in [json!({}), json!({"id": "a", "size": 3})] {
        assert_eq!(call(size.clone(), id.clone(), with).await.unwrap(), "/things/a?size=3");
    }
    assert_eq!(call(size.clone(), id.clone(), json!({"id": "b"})).await, None);
    assert_eq!(call(size, id.clone(), json!({"size": 4})).await, None);
    assert_eq!(call(json!({"id": "b"}), id, json!({})).await, None);
}
