//! Declared writes, the ledger, and idempotency keys.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use super::{message, note, read, serve, write};
use crate::support::{Launch, Mock, assert_has, json_reply, typed};

fn change(ids: &str) -> String {
    format!("for (const id of {ids}) await call('things_change', {{id, note: 'n'}})")
}

#[tokio::test]
async fn a_script_is_held_to_its_effect_and_to_what_it_declared() {
    let (api, server) = serve("").await;
    let client = server.client();
    assert_has(&message(&read(&client, &change("['a']")).await), "only run_write_script");
    assert_has(
        &message(&write(&client, 1, "await call('things_delete', {id: 'a'})").await),
        "only run_delete_script",
    );
    assert_has(
        &message(&write(&client, 1, "await call('mail_send')").await),
        "`writes` must name it",
    );
    for (name, code) in [("things_delete", "INVALID_INPUT"), ("things_chnage", "NOT_FOUND")] {
        let writes = json!({"things_change": 1, name: 1});
        let arguments = json!({"script": change("['a']"), "writes": writes});
        client.call("run_write_script", arguments).await.assert_refused(code, false);
    }
    assert!(api.take().is_empty());

    let at_once = "await Promise.allSettled([...'abcde'].map(id => call('things_change', {id})))";
    let ledger = note(&write(&client, 3, at_once).await)["writes"].take();
    assert_eq!((api.take().len(), &ledger["done"]), (3, &json!(3)));
    assert_eq!(ledger["failed"][1], json!({"tool": "things_change", "arguments": {"id": "e"}}));
}

#[tokio::test]
async fn all_of_a_write_that_gives_no_list_says_that_the_write_was_made() {
    let (_api, server) = serve("").await;
    let reply = write(&server.client(), 2, "await all('things_change', {id: 'a'})").await;
    assert_has(&message(&reply), "do not send it again");
    assert_eq!(note(&reply)["writes"], json!({"done": 1, "failed": [], "unknown": []}));
}

#[tokio::test]
async fn the_ledger_tells_what_failed_from_what_may_have_happened() {
    let (api, server) = serve("").await;
    api.on("/things/no", |_| json_reply(409, &json!({"why": "locked"})));
    api.on("/things/maybe", |_| typed(504, "text/plain", ""));
    let script = format!("{}.catch(() => {{}})", change("['a', 'no', 'maybe', 'b']"));
    let entry = |id: &str, status: u16, error: &str| json!([{"tool": "things_change", "arguments": {"id": id, "note": "n"}, "status": status, "error": error}]);
    let wanted = json!({"writes": {
        "done": 2,
        "failed": entry("no", 409, r#"The API answered 409: {"why":"locked"}"#),
        "unknown": entry("maybe", 504, "The API answered 504 Gateway Timeout."),
    }});
    assert_eq!(note(&write(&server.client(), 4, &script).await), wanted);
}

#[tokio::test]
async fn only_a_status_that_refuses_a_write_is_a_failure() {
    let (api, server) = serve("").await;
    let statuses = [400, 500, 501, 502, 503, 507, 524];
    for status in statuses {
        api.on(&format!("/things/{status}"), move |_| json_reply(status, &json!({})));
    }
    let script = format!("{}.catch(() => {{}})", change(&format!("{statuses:?}.map(String)")));
    let writes = note(&write(&server.client(), 7, &script).await)["writes"].take();
    let listed = |list: &str| -> Vec<_> {
        writes[list].as_array().unwrap().iter().map(|entry| entry["status"].clone()).collect()
    };
    assert_eq!(listed("failed"), [400, 501, 503]);
    assert_eq!(listed("unknown"), [500, 502, 507, 524]);
}

#[tokio::test]
async fn undefined_is_refused_in_a_write_and_left_out_of_a_read() {
    let (api, server) = serve("").await;
    for (arguments, wanted) in [
        ("{id: 'a', note: undefined}", "`note` is undefined"),
        ("{id: 'a', more: [{deep: undefined}]}", "`deep` is undefined"),
        ("new Map([['id', 'a'], ['note', undefined]])", "`note` is undefined"),
        ("undefined", "The arguments are undefined"),
    ] {
        let script = format!("await call('things_change', {arguments})");
        assert_has(&message(&write(&server.client(), 1, &script).await), wanted);
    }
    assert!(api.take().is_empty());
    read(&server.client(), "return call('things_get', {id: 'a', size: undefined})")
        .await
        .assert_ok();
    assert_eq!(api.last().query, "");
}

#[tokio::test]
async fn a_signal_stops_a_script_which_answers_with_its_ledger() {
    let (api, mut server) = serve("limits.script_seconds = 600").await;
    api.hold("/things/slow");
    let (client, script) = (server.client(), change("['a', 'slow', 'never']"));
    let (reply, ()) = tokio::join!(write(&client, 3, &script), async {
        api.until_holding(1).await;
        server.terminate();
    });
    reply.assert_refused("SCRIPT_STOPPED", false);
    let writes = &note(&reply)["writes"];
    assert_eq!(
        (&writes["done"], &writes["unknown"][0]["arguments"]["id"]),
        (&json!(1), &json!("slow"))
    );
    assert!(server.exit().await.success());
    assert_eq!(api.count("/things/never"), 0);
}

#[tokio::test]
async fn ctrl_c_on_the_call_command_still_prints_the_ledger() {
    let api = Mock::start().await;
    api.hold("/things/slow");
    let arguments =
        json!({"script": change("['a', 'slow', 'never']"), "writes": {"things_change": 3}});
    let mut launch = Launch::command("call", "")
        .args(&["toolsmith.toml", "run_write_script", &arguments.to_string()])
        .env("TOOLSMITH_BASE_URL", &api.url);
    let child = launch.spawn_unread();
    api.until_holding(1).await;
    kill(Pid::from_raw(child.id().unwrap().cast_signed()), Signal::SIGINT).unwrap();

    let output = child.wait_with_output().await.unwrap();
    assert_eq!(output.status.code(), Some(1));
    let said = String::from_utf8(output.stderr).unwrap();
    assert_has(&said, r#""done":1,"failed":[],"unknown":[{"tool":"things_change""#);
    assert_eq!(api.count("/things/never"), 0);
}

#[tokio::test]
async fn a_write_that_is_on_its_way_at_the_time_limit_is_unknown() {
    let (api, server) = serve("limits.script_seconds = 5").await;
    api.hold("/things/slow");
    let reply = write(&server.client(), 3, &change("['a', 'slow', 'never']")).await;
    reply.assert_refused("SCRIPT_STOPPED", false);
    let note = note(&reply);
    assert_eq!(
        (&note["writes"]["done"], &note["last_done"]["arguments"]["id"]),
        (&json!(1), &json!("a"))
    );
    assert_eq!(note["writes"]["unknown"][0]["arguments"]["id"], "slow");
    assert_eq!(api.count("/things/never"), 0);
}

#[tokio::test]
async fn calls_that_are_not_awaited_are_made_and_counted() {
    let (api, server) = serve("limits.script_calls_at_once = 2").await;
    let script = "[...'abcde'].forEach(async id => { await call('status_get'); await call('things_change', {id}) })";
    assert_eq!(note(&write(&server.client(), 5, script).await)["writes"]["done"], 5);
    assert_eq!(api.take().len(), 10);

    // After an error, those on their way are waited for, and no other is sent.
    let script = "[...'abcde'].forEach(id => call('things_change', {id})); throw new Error('stop')";
    let reply = write(&server.client(), 5, script).await;
    assert_eq!(note(&reply)["writes"], json!({"done": 2, "failed": [], "unknown": []}));
    assert_eq!((api.take().len(), &reply.refusal()["data"]["calls_not_sent"]), (2, &json!(3)));
}

#[tokio::test]
async fn a_write_has_the_same_key_in_whatever_turn_it_comes() {
    let (api, server) = serve("").await;
    let keys = async |key: &str, ids: &str| -> Vec<_> {
        let script = format!("await call('status_get'); {}", change(ids));
        write(&server.client().header("idempotency-key", key), 9, &script).await;
        api.take().iter().map(|seen| seen.header("idempotency-key").map(str::to_owned)).collect()
    };
    let first = keys("one", "['a', 'b', 'b']").await;
    assert!(first[0].is_none() && first[1] != first[2] && first[2] != first[3], "{first:?}");
    assert_eq!(keys("one", "['b', 'b']").await[1..], first[2..]);
    assert_ne!(keys("two", "['a']").await[1], first[1]);
}

#[tokio::test]
async fn a_write_whose_303_leads_to_a_failure_is_unknown_and_is_not_sent_again() {
    let (api, server) = serve("").await;
    api.on("/busy", |_| (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response());
    api.on("/gone", |_| json_reply(404, &json!({})));
    for id in ["busy", "gone"] {
        let path = format!("/things/{id}");
        api.redirect(&path, 303, &format!("/{id}"));
        let script = format!("await call('things_change', {{id: '{id}'}}).catch(() => {{}})");
        let writes = &note(&write(&server.client(), 1, &script).await)["writes"];
        assert_eq!(writes["unknown"][0]["arguments"], json!({"id": id}), "{writes}");
        assert_eq!((&writes["failed"], api.count(&path)), (&json!([]), 1));
    }
}
