//! A script obeys what changes while it runs, and takes only its own workspace's room.

use std::sync::Arc;

use axum::Json;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use crate::support::people::Company;
use crate::support::*;

/// An API that holds each request for `/slow` open until it is released.
struct Api {
    mock: Mock,
    gate: Arc<Semaphore>,
}

impl Api {
    async fn start() -> Self {
        let gate = Arc::new(Semaphore::new(0));
        let waited = Arc::clone(&gate);
        let mock = Mock::start(move |seen: Seen| {
            let gate = Arc::clone(&waited);
            async move {
                if seen.line.contains("/slow") {
                    drop(gate.acquire().await);
                }
                Json(json!({}))
            }
        });
        Self { mock: mock.await, gate }
    }

    async fn agent(&self, admin: &Admin) -> Agent {
        admin.install(&self.mock, &["GET /slow wait", "POST /orders order owner"]).await;
        let agent = admin.agent_with_all().await;
        admin.ok(&format!("PATCH /agents/{}", agent.id), json!({"scripts": true})).await;
        agent
    }

    /// Starts a script that waits for the API and then orders, and returns once it waits.
    async fn waiting_script(&self, agent: &Agent) -> JoinHandle<Value> {
        let (agent, before) = (agent.clone(), self.mock.seen().len());
        let script = "await call('wait'); await call('order', {owner: 'mine'})";
        let arguments = json!({"script": script, "writes": {"order": 1}});
        let run = tokio::spawn(async move { agent.call("run_write_script", arguments).await });
        eventually(async || self.mock.seen().len() > before).await;
        run
    }

    fn release(&self) {
        self.gate.add_permits(1);
    }
}

/// Makes a change while the agent's script waits. Answers the writes that were sent, and the result.
async fn changed_meanwhile(line: &str, body: Value) -> (Vec<String>, Value) {
    let ((_hub, admin), api) = (Hub::start().await, Api::start().await);
    let agent = api.agent(&admin).await;
    let run = api.waiting_script(&agent).await;
    let line = line.replace("AGENT", &format!("/agents/{}", agent.id));
    admin.ok(&line.replace("TOOL", &admin.tool_id("order").await), body).await;
    api.release();
    let result = run.await.unwrap();
    (api.mock.seen().into_iter().skip(1).map(|seen| seen.line).collect(), result)
}

#[tokio::test]
async fn a_script_sends_nothing_once_its_agent_may_not() {
    for (line, body, words) in [
        ("PATCH AGENT", json!({"status": "paused"}), "The agent is paused"),
        ("PATCH AGENT", json!({"scripts": false}), "Scripts were turned off"),
        ("POST AGENT/key", json!({}), "key no longer works"),
        ("DELETE AGENT", Value::Null, "key no longer works"),
        ("DELETE AGENT/tools/TOOL", Value::Null, "Tool order not found"),
        ("PUT AGENT/tools/TOOL", json!({"status": "inactive"}), "Tool order not found"),
    ] {
        let (sent, result) = changed_meanwhile(line, body).await;
        assert_eq!((sent, &result["isError"]), (Vec::new(), &json!(true)), "{line}");
        assert_says(text_of(&result), words);
        let note = result["content"].as_array().unwrap().last().unwrap();
        let ledger = &serde_json::from_str::<Value>(text(note, "text")).unwrap()["writes"];
        assert_eq!((&ledger["done"], &ledger["unknown"]), (&json!(0), &json!([])), "{line}");
    }
}

#[tokio::test]
async fn a_script_sends_nothing_once_its_person_may_not() {
    let flags = ["--allow-private", "--timeout-seconds=600", "--workspace-scripts=3"];
    let (_hub, admin) = Hub::with(&flags).await;
    let company = Company::of(&admin).await;
    let api = Api::start().await;
    let agent = api.agent(&admin).await;
    company
        .give(&agent, json!({"emails": ["ada@example.com", "bob@example.com", "cy@example.com"]}))
        .await;
    let mut runs = Vec::new();
    for who in ["ada", "bob", "cy"] {
        runs.push(api.waiting_script(&company.sign_in(&agent, who).await.agent).await);
    }
    company.give(&agent, json!({"emails": ["bob@example.com", "cy@example.com"]})).await;
    admin.run(&format!("DELETE /people/{}", text(&company.person("bob").await, "id"))).await;
    api.release();
    for (run, words) in
        runs.into_iter().zip(["no longer among the people", "The sign-in has ended", ""])
    {
        let result = run.await.unwrap();
        assert_eq!(result["isError"] == true, !words.is_empty(), "{result}");
        assert_says(text_of(&result), words);
    }
    assert_eq!(api.mock.seen().iter().filter(|seen| seen.line.contains("/orders")).count(), 1);
}

#[tokio::test]
async fn a_script_goes_on_under_a_new_name_and_obeys_a_new_pin() {
    let (sent, _) = changed_meanwhile("PATCH AGENT", json!({"name": "Renamed"})).await;
    assert_eq!(sent, ["POST /orders?owner=mine"]);
    let pin = json!({"status": "active", "pins": {"owner": "acme"}});
    let (sent, result) = changed_meanwhile("PUT AGENT/tools/TOOL", pin).await;
    assert_eq!(sent, [""; 0]);
    assert_says(text_of(&result), "owner");
}

#[tokio::test]
async fn a_workspace_whose_script_slots_are_taken_holds_up_no_other() {
    let flags = ["--allow-private", "--timeout-seconds=600", "--workspace-scripts=1"];
    let ((hub, busy), api) = (Hub::with(&flags).await, Api::start().await);
    let (agent, other) = (api.agent(&busy).await, api.agent(&hub.admin("two").await).await);
    let _running = api.waiting_script(&agent).await;
    let script = json!({"script": "return 1"});
    assert_eq!(other.answer("run_read_script", script.clone()).await, "1");
    assert_eq!(agent.refusal("run_read_script", script).await["code"], "RATE_LIMITED");
}

#[tokio::test]
async fn a_script_has_its_memory_whatever_the_hubs_allocator_has_mapped() {
    let ((_hub, admin), api) = (Hub::start().await, Api::start().await);
    let agent = api.agent(&admin).await;
    let of_size = |bytes: &str| json!({"script": format!("return 'x'.repeat({bytes}).length")});
    assert_eq!(agent.answer("run_read_script", of_size("30e6")).await, "30000000");
    assert_eq!(agent.refusal("run_read_script", of_size("900e6")).await["code"], "SCRIPT_STOPPED");
}
