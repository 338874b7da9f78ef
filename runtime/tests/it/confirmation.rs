//! `confirm`: the person is asked before a call.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolsmith_runtime::{Arguments, Call, Caller, Code, Effect, NewTool, Server, ToolArguments};

use crate::support::{Client, Launch, Mock, Reply, assert_has};

const CONFIG: &str = "confirm = ['delete']\nscripts = true";
const KEY: &str = "a key of thirty-two or more bytes";

/// A call from a client of 2026-07-28 that can show a form. `more` joins its params.
async fn call(client: &Client, name: &str, arguments: &Value, more: Value) -> Reply {
    let mut params = json!({"name": name, "arguments": arguments, "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    }});
    params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let client = client.header("mcp-protocol-version", "2026-07-28");
    client
        .header("mcp-method", "tools/call")
        .header("mcp-name", name)
        .rpc("tools/call", params)
        .await
}

fn answering(asked: &Reply, action: &str) -> Value {
    json!({"requestState": asked.result()["requestState"], "inputResponses": {"confirm": {"action": action}}})
}

#[track_caller]
fn question(asked: &Reply) -> &str {
    assert_eq!(asked.result()["resultType"], "input_required", "{asked:?}");
    asked.result()["inputRequests"]["confirm"]["params"]["message"].as_str().unwrap()
}

#[tokio::test]
async fn a_call_a_runner_and_a_script_each_wait_for_one_yes() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, &format!("{CONFIG}\nsearch_above = 1")).start().await;
    let script = "for (const id of 'ab') await call('things_delete', {id})";
    for (name, arguments, shown, requests) in [
        ("things_delete", json!({"id": "a"}), "DELETE /things/{id}\n\nid: \"a\"", 1),
        (
            "run_delete_tool",
            json!({"name": "things_delete", "arguments": {"id": "a"}}),
            "Allow things_delete?",
            1,
        ),
        (
            "run_delete_script",
            json!({"script": script, "writes": {"things_delete": 2}}),
            "{\"things_delete\":2}\nscript:\nfor",
            2,
        ),
    ] {
        let asked = call(&server.client(), name, &arguments, json!({})).await;
        assert_has(question(&asked), shown);
        for action in ["decline", "cancel"] {
            let refused = call(&server.client(), name, &arguments, answering(&asked, action)).await;
            refused.assert_refused("NOT_CONFIRMED", false);
        }
        question(&call(&server.client(), name, &arguments, answering(&asked, "")).await);
        assert!(api.take().is_empty());

        call(&server.client(), name, &arguments, answering(&asked, "accept")).await.answer();
        assert_eq!(api.take().len(), requests);
    }
}

#[tokio::test]
async fn nobody_is_asked_about_another_effect_or_about_a_call_that_is_wrong() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, CONFIG).start().await;
    call(&server.client(), "things_change", &json!({"id": "a"}), json!({})).await.assert_ok();
    call(&server.client(), "things_delete", &json!({}), json!({}))
        .await
        .assert_refused("INVALID_INPUT", false);
}

#[tokio::test]
async fn a_yes_holds_only_for_its_caller_and_its_call() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").args(&["--confirm", "write,delete"]).start().await;
    let (ann, bob, a) =
        (server.client().key("ann"), server.client().key("bob"), json!({"id": "a"}));
    let yes = answering(&call(&ann, "things_change", &a, json!({})).await, "accept");
    let mut made_up = yes.clone();
    made_up["requestState"] = "yes".into();
    for refused in [
        call(&bob, "things_change", &a, yes.clone()).await,
        call(&ann, "things_change", &json!({"id": "b"}), yes.clone()).await,
        call(&ann, "things_delete", &a, yes.clone()).await,
        call(&ann, "things_change", &a, made_up).await,
    ] {
        refused.assert_refused("NOT_CONFIRMED", false);
    }
    question(
        &call(&ann, "things_change", &a, json!({"inputResponses": yes["inputResponses"]})).await,
    );
    assert!(api.take().is_empty());
}

#[tokio::test]
async fn a_yes_serves_one_call_in_a_race_too() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, CONFIG).start().await;
    let (client, a) = (server.client(), json!({"id": "a"}));
    for _ in 0..2 {
        let yes = answering(&call(&client, "things_delete", &a, json!({})).await, "accept");
        let calls = (0..8).map(|_| call(&client, "things_delete", &a, yes.clone()));
        let replies = futures_util::future::join_all(calls).await;
        let refused =
            replies.iter().filter(|reply| reply.text(0).contains("served a call already"));
        assert_eq!((refused.count(), api.take().len()), (7, 1));
    }
}

#[tokio::test]
async fn a_yes_holds_only_for_the_route_that_was_shown() {
    let api = Mock::start().await;
    let shop = include_str!("support/shop.yaml");
    let replica = |document: String| {
        let launch = Launch::new(&api.url, &format!("{CONFIG}\nsearch_above = 1"));
        launch.file("shop.yaml", document).env("TOOLSMITH_CONFIRM_KEY", KEY).start()
    };
    let first = replica(shop.into()).await;
    let moved = replica(shop.replace("/things/{id}", "/accounts/{id}")).await;
    let otherwise_changed = replica(shop.replace("/mail:", "/post:")).await;
    let script = "await call('things_delete', {id: 'a'})";
    for (name, arguments) in [
        ("things_delete", json!({"id": "a"})),
        ("run_delete_tool", json!({"name": "things_delete", "arguments": {"id": "a"}})),
        ("run_delete_script", json!({"script": script, "writes": {"things_delete": 1}})),
    ] {
        let yes = answering(&call(&first.client(), name, &arguments, json!({})).await, "accept");
        let refused = call(&moved.client(), name, &arguments, yes.clone()).await;
        refused.assert_refused("NOT_CONFIRMED", false);
        call(&otherwise_changed.client(), name, &arguments, yes).await.answer();
        assert_eq!(api.take().len(), 1);
    }
}

#[tokio::test]
async fn replicas_that_share_a_key_take_each_others_state() {
    let api = Mock::start().await;
    let replica = || Launch::new(&api.url, CONFIG);
    let first = replica().env("TOOLSMITH_CONFIRM_KEY", KEY).start().await;
    let second = replica()
        .file("key", format!("{KEY}\n"))
        .args(&["--confirm-key-file", "key"])
        .start()
        .await;
    let (stranger, a) = (replica().start().await, json!({"id": "a"}));
    let yes = answering(&call(&first.client(), "things_delete", &a, json!({})).await, "accept");
    assert_has(
        call(&stranger.client(), "things_delete", &a, yes.clone()).await.text(0),
        "--confirm-key",
    );
    call(&second.client(), "things_delete", &a, yes).await.assert_ok();
    assert_has(&replica().env("TOOLSMITH_CONFIRM_KEY", "short").refusal().await, "32 bytes");
}

#[tokio::test]
async fn a_client_that_cannot_ask_is_told_why() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, CONFIG).start().await;
    let a = json!({"id": "a"});
    let links_only = json!({"_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"url": {}}},
    }});
    let client = server.client();
    for refused in [
        client.call("things_delete", a.clone()).await,
        call(&client, "things_delete", &a, links_only).await,
    ] {
        refused.assert_refused("NOT_CONFIRMED", false);
        assert_has(refused.text(0), "this client cannot ask");
    }
    assert!(api.take().is_empty());
}

#[tokio::test]
async fn a_handler_cannot_get_round_it() {
    #[derive(Deserialize, Serialize)]
    struct Delete {
        id: String,
    }
    impl ToolArguments for Delete {
        const NAME: &str = "things_delete";
    }

    let (api, folder) = (Mock::start().await, tempfile::tempdir().unwrap());
    let config = folder.path().join("toolsmith.toml");
    std::fs::write(folder.path().join("shop.yaml"), include_str!("support/shop.yaml")).unwrap();
    std::fs::write(&config, "spec = 'shop.yaml'\nname = 'shop'\nconfirm = ['delete']").unwrap();
    let mut builder =
        Server::builder(&toolsmith::read(&config, None).unwrap().api).base_url(&api.url);
    for (name, effect) in [("tidy", Effect::Write), ("purge", Effect::Delete)] {
        let tool = NewTool::new(name, "", effect, json!({"type": "object"}));
        builder = builder.add(tool, async |delete: Delete, call: Call| call.send(&delete).await);
    }
    let server = builder.build().unwrap();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = Client::new(&format!("http://{}/mcp", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, server.router()).into_future());

    let a = json!({"id": "a"});
    assert_has(call(&client, "tidy", &a, json!({})).await.text(0), "in the middle of another");
    let unasked = server.call(&Caller::unrestricted(), "things_delete", a.clone()).await;
    assert_eq!(unasked.refusal().unwrap().code, Code::NotConfirmed);
    assert!(api.take().is_empty());

    let yes = answering(&call(&client, "purge", &a, json!({})).await, "accept");
    call(&client, "purge", &a, yes).await.assert_ok();
    let context = server.context(&Caller::unrestricted()).confirmed();
    assert!(!context.call("things_delete", Arguments::from_serialize(&a).unwrap()).await.is_error);
    assert_eq!(api.take().len(), 2);
}

#[tokio::test]
async fn a_job_waits_for_one_yes_if_it_declares_a_call_that_needs_one() {
    let job = |name: &str, tool: &str| {
        let script = format!("for (const id of 'ab') await call('{tool}', {{id}})");
        format!(
            "[[jobs]]\nname = '{name}'\ndescription = 'd'\nscript = \"{script}\"\nwrites.{tool} = 2\n"
        )
    };
    let config = format!(
        "confirm = ['write']\n{}{}",
        job("change", "things_change"),
        job("remove", "things_delete")
    );
    let api = Mock::start().await;
    let server = Launch::new(&api.url, &config).start().await;
    let (client, none) = (server.client(), json!({}));
    let asked = call(&client, "change", &none, json!({})).await;
    assert_eq!(
        question(&asked),
        "Allow change? It can change things.\nCalls of things_change: at most 2\n"
    );
    assert!(api.take().is_empty());
    call(&client, "change", &none, answering(&asked, "accept")).await.answer();
    call(&client, "remove", &none, json!({})).await.answer();
    assert_eq!(api.take().len(), 4);
}
