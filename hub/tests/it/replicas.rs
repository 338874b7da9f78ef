//! Two replicas on one PostgreSQL database.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::storage::{assert_stored, write_until_killed};
use crate::support::*;

/// They start at once on an empty database, so they race for its migrations and its key.
async fn pair(database: Database) -> ([Hub; 2], [Admin; 2]) {
    let start = || Hub::open(database.clone(), |serve| serve.arg("--allow-private"));
    let (one, other) = tokio::join!(start(), start());
    let first = one.admin("one").await;
    let second = Admin::new(&other.url, &first.key).await;
    ([one, other], [first, second])
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn what_is_revoked_ends_on_both_at_once() {
    let ((_hubs, [one, other]), api) = (pair(Database::postgres()).await, Mock::echo().await);
    let app = one.install(&api, &["GET /a a", "GET /b b"]).await;
    let (a, agent) = (one.tool_id("a").await, one.agent(&json!([])).await);
    let (path, there) = (format!("/agents/{}", agent.id), agent.clone().at(&other));
    let both = async || [there.names().await, agent.names().await];

    let toolset = one.toolset(&agent, json!({"rules": [{"connectorId": app}]})).await;
    other.ok(&format!("POST {path}/tools"), json!({"toolId": a})).await;
    assert_eq!(both().await, [json!(["a", "b"]), json!(["a", "b"])]);
    there.answer("a", json!({})).await;
    eventually(async || one.run("GET /activity?kind=call").await != json!([])).await;
    one.run(&format!("DELETE {path}/toolsets/{toolset}")).await;
    assert_eq!(both().await, [json!(["a"]), json!(["a"])]);
    one.reinstall(&app, &["DELETE /a a"]).await;
    assert_eq!(both().await, [json!([]), json!([])]);
    one.run(&format!("POST {path}/key")).await;
    assert_eq!((there.status().await, agent.status().await), (401, 401));

    let made = one.ok("POST /keys", json!({"name": "Brief", "role": "admin"})).await;
    let brief = Admin::new(&other.url, text(&made, "key")).await;
    brief.run("GET /agents").await;
    one.run(&format!("DELETE /keys/{}", text(&made, "id"))).await;
    brief.refused(401, "GET /agents", Value::Null).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn one_is_killed_under_writes_and_nothing_that_was_answered_is_lost() {
    let (([doomed, survivor], admins), closed) = (pair(Database::postgres()).await, Closed::new());
    let (answered, mut writers) = (Arc::<Mutex<Vec<Value>>>::default(), JoinSet::new());
    for admin in admins.iter().cycle().take(8) {
        writers.spawn(write_until_killed(admin.clone(), closed.url.clone(), answered.clone()));
    }
    eventually(async || answered.lock().unwrap().len() >= 40).await;
    assert!(writers.try_join_next().is_none(), "a write failed");
    doomed.kill();
    eventually(async || answered.lock().unwrap().len() >= 80).await;
    let (_hub, admin) = survivor.restart(&[]).await;
    writers.join_all().await;
    assert_stored(&admin, &answered).await;
}

/// An issuer and its MCP server. It rotates refresh tokens, takes its time over that, and ends the
/// sign-in if one is used twice. Its count is that of its refreshes.
async fn strict_issuer(release: watch::Receiver<bool>) -> (Mock, Arc<AtomicUsize>) {
    let (tools, count) = (Remote::start(&[tool("a")]).await, Arc::new(AtomicUsize::new(0)));
    let (refreshes, upstream) = (Arc::clone(&count), tools.url().to_owned());
    let answer = move |seen: Seen| {
        let (refreshes, upstream, mut release) =
            (Arc::clone(&refreshes), upstream.clone(), release.clone());
        async move {
            let json = [("content-type", "application/json")];
            let status = |code: u16| axum::http::StatusCode::from_u16(code).unwrap();
            let tokens = |n: &str| json!({"access_token": format!("access-{n}"), "refresh_token": format!("refresh-{n}")});
            if seen.body.contains("grant_type=refresh_token") {
                let n = refreshes.fetch_add(1, Ordering::SeqCst);
                release.wait_for(|&is_open| is_open).await.unwrap();
                let is_spent = !seen.body.contains(&format!("refresh-{n}"));
                let answer = if is_spent {
                    json!({"error": "invalid_grant"})
                } else {
                    tokens(&(n + 1).to_string())
                };
                return (status(if is_spent { 400 } else { 200 }), json, answer.to_string());
            }
            if seen.line == "POST /token" {
                return (
                    status(200),
                    json,
                    tokens(if seen.body.contains("code=again") { "again" } else { "0" })
                        .to_string(),
                );
            }
            if seen.header("authorization") == "Bearer access-0" && seen.body.contains("tools/call")
            {
                return (status(401), json, String::new());
            }
            let (method, path) = seen.line.split_once(' ').unwrap();
            toolsmith_runtime::outbound::install_crypto_provider();
            let client = reqwest::Client::builder().no_proxy().build().unwrap();
            let request = client
                .request(method.parse().unwrap(), upstream + path)
                .header("host", seen.header("host"));
            let response = request.body(seen.body.clone()).send().await.unwrap();
            (response.status(), json, response.text().await.unwrap())
        }
    };
    (Mock::start(answer).await, count)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn two_refreshes_of_one_token_race_and_the_sign_in_survives() {
    let (release, released) = watch::channel(false);
    let ((_hubs, admins), (issuer, refreshes)) =
        (pair(Database::postgres()).await, strict_issuer(released).await);
    let path =
        admins[0].connect("Remote", &issuer.url, json!({"type": "oauth", "clientId": "hub"})).await;
    admins[0].sign_in(&path, "first").await;
    let (agent, mut calls) = (admins[0].agent_with_all().await, JoinSet::new());
    for admin in admins.iter().cycle().take(6) {
        let agent = agent.clone().at(admin);
        calls.spawn(async move { agent.answer("a", json!({})).await });
    }
    let refused = || issuer.seen().iter().filter(|seen| seen.body.contains("tools/call")).count();
    eventually(async || refused() == 6 && refreshes.load(Ordering::SeqCst) > 0).await;
    tokio::time::sleep(Duration::from_millis(500)).await;
    release.send_replace(true);
    calls.join_all().await;
    assert_eq!(
        (refreshes.load(Ordering::SeqCst), admins[1].status(&path).await),
        (1, json!("connected"))
    );
    assert_eq!(issuer.last_call().header("authorization"), "Bearer access-1");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_refresh_does_not_overwrite_a_newer_sign_in() {
    let (release, released) = watch::channel(false);
    let ((_hub, admin), (issuer, refreshes)) = (Hub::start().await, strict_issuer(released).await);
    let path =
        admin.connect("Remote", &issuer.url, json!({"type": "oauth", "clientId": "hub"})).await;
    admin.sign_in(&path, "first").await;
    let agent = admin.agent_with_all().await;
    let caller = agent.clone();
    let call = tokio::spawn(async move { caller.answer("a", json!({})).await });
    eventually(async || refreshes.load(Ordering::SeqCst) == 1).await;
    admin.sign_in(&path, "again").await;
    release.send_replace(true);
    call.await.unwrap();
    agent.answer("a", json!({})).await;
    assert_eq!(issuer.last_call().header("authorization"), "Bearer access-again");
}

/// A way to the database that, while it is switched off, cuts every connection.
async fn switchable(database: &mut Database) -> watch::Sender<bool> {
    let (mut url, listener) = (
        url::Url::parse(&database.url().unwrap()).unwrap(),
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let server = url.socket_addrs(|| Some(5432)).unwrap()[0];
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    database.through = Some(url.into());
    let (switch, state) = watch::channel(true);
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut state = state.clone();
            tokio::spawn(async move {
                let mut server = TcpStream::connect(server).await.unwrap();
                tokio::select! {
                    biased;
                    _ = state.wait_for(|&is_on| !is_on) => {}
                    _ = tokio::io::copy_bidirectional(&mut client, &mut server) => {}
                }
            });
        }
    });
    switch
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn the_database_goes_away_and_returns_with_503_meanwhile() {
    let (mut database, (release, released)) = (Database::postgres(), watch::channel(false));
    let switch = switchable(&mut database).await;
    let api = Mock::start(move |_| {
        let mut released = released.clone();
        async move { released.wait_for(|&is_open| is_open).await.map(|_| "Done").unwrap() }
    });
    let ((_hubs, admins), api) = (pair(database).await, api.await);
    admins[0].install(&api, &["GET /a a"]).await;
    let agent = admins[0].agent_with_all().await;
    let caller = agent.clone();
    let call = tokio::spawn(async move { caller.answer("a", json!({})).await });
    eventually(async || !api.seen().is_empty()).await;
    let statuses = async |admin: &Admin| {
        let health = admin
            .http()
            .get(format!("{}/healthz", admin.url))
            .send()
            .await
            .unwrap()
            .status()
            .as_u16();
        let (agent, write) =
            (agent.clone().at(admin), admin.send("POST /agents", json!({"name": "New"})).await.0);
        [health, write, agent.status().await, admin.management().status().await]
    };

    switch.send_replace(false);
    release.send_replace(true);
    assert_eq!(call.await.unwrap(), "Done");
    for admin in &admins {
        assert_eq!(statuses(admin).await, [503; 4]);
    }
    switch.send_replace(true);
    for admin in &admins {
        eventually(async || statuses(admin).await == [200, 201, 200, 200]).await;
    }
    // The call that ended meanwhile is recorded, once.
    assert_eq!(column(&admins[0].run("GET /activity?kind=call").await, "toolName"), json!(["a"]));
}
