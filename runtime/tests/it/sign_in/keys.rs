//! People who paste their own key.

use std::time::Instant;

use tempfile::TempDir;

use super::*;
use crate::support::{LOOKUP, assert_has, eventually};

#[tokio::test]
async fn must_answer_401_with_a_challenge_and_neither_accept_nor_transit_another_token() {
    let shop = Shop::start().await;
    let server = shop.by_key("").start().await;
    let tokens = Tokens::by_key(&server, "key-of-alice", &["read"]).await;
    shop.mock.take();
    let metadata = format!("http://{}/.well-known/oauth-protected-resource/mcp", server.address());
    let challenge = format!("Bearer resource_metadata=\"{metadata}\", scope=\"read write delete\"");
    let in_query =
        Client::new(&format!("{}?access_token={}", server.url, tokens.get("access_token")));
    for client in [server.client(), in_query] {
        let reply = client.read("1").await;
        assert_eq!((reply.status, reply.header("www-authenticate")), (401, Some(&*challenge)));
    }
    let invalid = format!("{challenge}, error=\"invalid_token\"");
    for other in ["key-of-alice", "tsoa_made-up", tokens.get("refresh_token")] {
        let reply = server.client().key(other).read("1").await;
        assert_eq!((reply.status, reply.header("www-authenticate")), (401, Some(&*invalid)));
    }
    assert_eq!(shop.mock.take().len(), 0);
}

#[tokio::test]
async fn must_not_pass_the_clients_token_through_or_log_a_secret() {
    let shop = Shop::start().await;
    let server = shop.by_key(LOOKUP).args(&["--log", "debug"]).start().await;
    let tokens = Tokens::by_key(&server, " key-of-alice\n", &["read"]).await;
    assert_eq!(tokens.at(&server).read("1").await.answer()["name"], "someone");
    let mangled = format!("{}x", tokens.get("access_token"));
    assert_eq!(server.client().key(&mangled).admission().await, 401);
    let mut person = Person::new(&server).await;
    let state = person.consent(&server, &["read"]).await;
    assert_has(
        &person.give_key(&server, &state, tokens.get("access_token")).await.body,
        "a token of this server",
    );

    assert!(shop.mock.take().iter().all(|seen| !seen.bearer().starts_with("tso")));
    let log = server.stop().await;
    assert!(!log.contains("key-of-alice") && !log.contains("tso"), "{log}");
}

#[tokio::test]
async fn must_not_support_cors_at_the_authorization_endpoint() {
    let shop = Shop::start().await;
    let server = shop.by_key("").args(&["--allow-origin", "https://notes.example"]).start().await;
    let (client, person) =
        (server.client().header("origin", "https://notes.example"), Person::new(&server).await);
    for (path, allowed) in [
        (person.authorization_path(), None),
        ("/.well-known/oauth-authorization-server".into(), Some("https://notes.example")),
    ] {
        let reply = client.get(&path).await;
        assert_eq!((reply.status, reply.header("access-control-allow-origin")), (200, allowed));
    }
}

#[tokio::test]
async fn a_key_gets_the_page_again_with_the_reason_and_one_that_only_lacks_a_right_is_taken() {
    let shop = Shop::start().await;
    shop.mock.on("/profile", |seen| json_reply(seen.bearer().parse().unwrap_or(401), &json!({})));
    let server = shop.by_key("").start().await;
    let mut person = Person::new(&server).await;
    let state = person.consent(&server, &["read"]).await;
    for (key, status, reason) in [
        ("", 400, "Paste your key"),
        ("two\nlines", 400, "one line"),
        ("mistyped", 400, "does not accept this key"),
        ("404", 400, "refused a read"),
        ("503", 502, "not answering"),
    ] {
        let page = person.give_key(&server, &state, key).await;
        assert!(page.status == status && page.body.contains(reason), "{key}: {page:?}");
        assert!(!page.body.contains("mistyped"));
    }
    assert_eq!(person.give_key(&server, &state, "403").await.status, 303);
}

#[tokio::test]
async fn must_bound_the_guessing_of_keys_and_passwords() {
    let shop = Shop::start().await;
    let server = shop.by_key("[credential]\nscheme = 'basic'").start().await;
    let mut person = Person::new(&server).await;
    let (state, started) = (person.consent(&server, &["read"]).await, Instant::now());
    let mut guess = async |address: &str, user: &str| {
        let form = [("state", &*state), ("username", user), ("password", "guess")];
        person
            .visit(post(&server, "/oauth/key", &form).header("x-forwarded-for", address))
            .await
            .status
    };
    let (mut from_one, mut for_one) = (0, 0);
    for number in 0..40 {
        from_one += u64::from(guess("192.0.2.200", &format!("user-{number}")).await != 429);
        for_one += u64::from(guess(&format!("192.0.2.{number}"), "alice").await != 429);
    }
    let seconds = started.elapsed().as_secs() + 1;
    assert!(from_one <= 20 + seconds && for_one <= 20 + seconds / 30, "{from_one} and {for_one}");
    assert_eq!(shop.mock.count("/profile") as u64, 2 + from_one + for_one);
}

#[tokio::test]
async fn an_outage_is_no_guess_and_a_password_in_the_keys_field_is_one() {
    let shop = Shop::start().await;
    shop.mock.on("/profile", |seen| {
        json_reply(if seen.bearer() == "alice:down" { 503 } else { 401 }, &json!({}))
    });
    let server = shop.by_key("").start().await;
    let mut person = Person::new(&server).await;
    let state = person.consent(&server, &["read"]).await;
    let keys = [("alice:down", 502); 5].into_iter().chain([("alice:guess", 400); 20]);
    for (number, (key, status)) in keys.chain([("Alice:other", 429)]).enumerate() {
        let request = post(&server, "/oauth/key", &[("state", &state), ("key", key)]);
        let page =
            person.visit(request.header("x-forwarded-for", format!("192.0.2.{number}"))).await;
        assert_eq!(page.status, status, "{number}");
    }
}

#[tokio::test]
async fn with_no_proxy_a_peers_wrong_keys_leave_another_its_allowance() {
    let shop = Shop::start().await;
    let server = shop.by_key("").start().await;
    let mut person = Person::new(&server).await;
    let state = person.consent(&server, &["read"]).await;
    eventually("the limit", async || person.give_key(&server, &state, "wrong").await.status == 429)
        .await;
    // The same address, were it given by a proxy, has the same allowance. Another has its own.
    let mut from = async |address| {
        let request = post(&server, "/oauth/key", &[("state", &state), ("key", "wrong")]);
        let mut statuses = Vec::new();
        for _ in 0..10 {
            let request = request.try_clone().unwrap().header("x-forwarded-for", address);
            statuses.push(person.visit(request).await.status);
        }
        statuses
    };
    assert!(from("127.0.0.1:4711").await.contains(&429));
    assert!([from("192.0.2.1").await, from("192.0.2.2").await].contains(&vec![400; 10]));
}

#[tokio::test]
async fn sign_ins_that_succeed_are_bounded_in_rate_and_for_one_key_in_number() {
    let shop = Shop::start().await;
    let server = shop.by_key("").start().await;
    let (started, mut granted) = (Instant::now(), 2);
    let first = Tokens::by_key(&server, "key-of-alice", &["read"]).await;
    let of_bob = Tokens::by_key(&server, "key-of-bob", &["read"]).await;
    let mut person = Person::new(&server).await;
    let page = person.ask(&server).await;
    let sign_in = async || {
        let mut browser = person.copy();
        let state = sent(&browser.allow(&server, &page, &["read"]).await, "state");
        browser.give_key(&server, &state, "key-of-alice").await.status
    };
    while granted < 300 && sign_in().await == 303 {
        granted += 1;
    }
    assert!((100..=201 + started.elapsed().as_secs() / 30).contains(&granted), "{granted}");
    assert_eq!(
        (first.at(&server).admission().await, of_bob.at(&server).admission().await),
        (401, 200)
    );
}

#[tokio::test]
async fn must_not_take_a_state_handle_for_authentication_or_take_it_again_after_a_denial() {
    let shop = Shop::start().await;
    let server = shop.by_key("").start().await;
    let mut person = Person::new(&server).await;
    let state = person.consent(&server, &["read"]).await;
    assert_eq!(server.client().key(&state).admission().await, 401);
    assert_eq!(
        Person::of(&person.client_id).give_key(&server, &state, "key-of-bob").await.status,
        400
    );
    let denial = post(&server, "/oauth/key", &[("state", &state), ("decision", "deny")]);
    assert_eq!(sent(&person.copy().visit(denial).await, "error"), "access_denied");
    assert_has(&person.give_key(&server, &state, "key-of-bob").await.body, "cannot go on");
    assert_eq!(shop.mock.take().len(), 0);

    let client = Tokens::by_key(&server, "key-of-alice", &["read"]).await.at(&server);
    let opened = client.rpc("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}})).await;
    let session = opened.header("mcp-session-id").unwrap_or(&state);
    assert_eq!(server.client().header("mcp-session-id", session).admission().await, 401);
}

#[tokio::test]
async fn a_script_makes_no_more_calls_once_its_sign_in_is_revoked() {
    let shop = Shop::start().await;
    let server = shop.by_key("").args(&["--scripts", "unconfined"]).start().await;
    let tokens = Tokens::by_key(&server, "key-of-alice", &["read"]).await;
    let client = tokens.at(&server);
    shop.mock.hold("/things/1");
    let script = "await call('things_get', {id: '1'}); return await call('things_get', {id: '2'})";
    let revoke = async {
        shop.mock.until_holding(1).await;
        tokens.revoke(&server).await;
        eventually("the revocation", async || client.admission().await == 401).await;
        shop.mock.release();
    };
    let (reply, ()) =
        tokio::join!(client.call("run_read_script", json!({"script": script})), revoke);
    assert_has(reply.text(0), "The sign-in has ended");
    assert_eq!(shop.mock.count("/things/2"), 0);
}

#[tokio::test]
async fn a_check_that_began_before_a_revocation_does_not_outlast_it() {
    let shop = Shop::start().await;
    let server = shop.by_key(LOOKUP).start().await;
    let tokens = Tokens::by_key(&server, "key-of-alice", &["read"]).await;
    let client = tokens.at(&server);
    shop.mock.hold("/whoami");
    let revoke = async {
        shop.mock.until_holding(1).await;
        tokens.revoke(&server).await;
        tokio::time::sleep(std::time::Duration::from_millis(1100)).await;
        shop.mock.release();
    };
    assert_eq!(tokio::join!(client.admission(), revoke).0, 401);
}

#[tokio::test]
async fn a_key_never_goes_to_a_server_that_an_operation_gets_later() {
    let (shop, data) = (Shop::start().await, TempDir::new().unwrap());
    let (files, other) = (Mock::start().await, Mock::start().await);
    let serve = async |origin: &str| {
        let document = format!(
            "{}  /zips/{{id}}:\n    get: {{operationId: zips.get, servers: [{{url: '{origin}'}}], \
             parameters: [{{name: id, in: path, required: true, schema: {{type: string}}}}]}}\n\
             servers: [{{url: '{}'}}]",
            include_str!("../support/shop.yaml"),
            shop.mock.url
        );
        let flags =
            ["--data", data.path().to_str().unwrap(), "--public-url", "https://mcp.example"];
        let launch = Launch::bare(BY_KEY).file("shop.yaml", document).args(&flags);
        launch.args(&["--listen", "127.0.0.1:0"]).start().await
    };
    let server = serve(&files.url).await;
    let tokens = Tokens::by_key(&server, "key-of-alice", &["read"]).await;
    server.stop().await;
    for (origin, status) in [(&files.url, 200), (&shop.mock.url, 200), (&other.url, 401)] {
        let server = serve(origin).await;
        assert_eq!(tokens.at(&server).call("zips_get", json!({"id": "1"})).await.status, status);
        server.stop().await;
    }
    assert_eq!((files.last().bearer(), other.take().len()), ("key-of-alice", 0));
}

#[tokio::test]
async fn an_effect_that_was_not_allowed_is_closed_to_runners_and_scripts_too() {
    let shop = Shop::start().await;
    let flags = ["--search-above", "1", "--scripts", "unconfined"];
    let server = shop.by_key("").args(&flags).start().await;
    let client = Tokens::by_key(&server, "key-of-alice", &["read"]).await.at(&server);
    assert_eq!(client.tools().await, ["search_tools", "run_read_tool", "run_read_script"]);
    shop.mock.take();
    assert_eq!(client.write("1").await.json["error"]["message"], "Tool things_change not found");
    let script = json!({"script": "return await call('things_delete', {id: '1'})"});
    assert_has(client.call("run_read_script", script).await.text(0), "things_delete not found");
    assert_eq!(shop.mock.take().len(), 0);
}

#[tokio::test]
async fn only_a_401_that_the_trial_confirms_ends_a_sign_in() {
    let shop = Shop::start().await;
    let server = shop.by_key("").start().await;
    let tokens = Tokens::by_key(&server, "key-of-alice", &["read"]).await;
    shop.answer("/things/2", 401, json!({"error": "this one needs more"}));
    assert_eq!(tokens.at(&server).read("2").await.refusal()["error"], "this one needs more");
    for status in [403, 503] {
        shop.answer("/profile", status, json!({}));
        tokens.at(&server).read("2").await.refusal();
        assert_eq!(tokens.at(&server).admission().await, 200);
    }
    shop.answer("/profile", 401, json!({}));
    tokens.at(&server).read("2").await.refusal();
    tokens.assert_ended(&server).await;
}

#[tokio::test]
async fn only_a_lookups_401_ends_the_sign_in() {
    let shop = Shop::start().await;
    let server = shop.by_key(LOOKUP).start().await;
    let tokens = Tokens::by_key(&server, "key-of-alice", &["read"]).await;
    let outage = json!({"ok": false, "error": "service_unavailable"});
    for (status, body) in [(403, json!({})), (200, outage), (200, json!({}))] {
        shop.answer("/whoami", status, body);
        assert_eq!(tokens.at(&server).admission().await, 503);
    }
    shop.answer("/whoami", 401, json!({}));
    tokens.assert_ended(&server).await;
}

#[tokio::test]
async fn a_key_never_goes_to_another_api_than_it_was_given_for() {
    let (first, second, data) = (Shop::start().await, Shop::start().await, TempDir::new().unwrap());
    let flags = ["--data", data.path().to_str().unwrap(), "--public-url", "https://mcp.example"];
    let server = Launch::new(&first.mock.url, BY_KEY).args(&flags).start().await;
    let tokens = Tokens::by_key(&server, "key-of-alice", &["read"]).await;
    server.stop().await;
    let server = Launch::new(&second.mock.url, BY_KEY).args(&flags).start().await;
    tokens.assert_ended(&server).await;
    assert_eq!(second.mock.take().len(), 0);
}

#[tokio::test]
async fn sign_ins_outlive_a_reload() {
    let (shop, folder) = (Shop::start().await, TempDir::new().unwrap());
    let (path, document) = (folder.path().join("shop.yaml"), include_str!("../support/shop.yaml"));
    std::fs::write(&path, document).unwrap();
    let flags = [path.to_str().unwrap(), "--watch", "--sign-in", "key", "--data", "data"];
    let server = Launch::new(&shop.mock.url, "").args(&flags).start().await;
    let client = Tokens::by_key(&server, "key-of-alice", &["read"]).await.at(&server);
    std::fs::write(&path, document.replace("status.get", "health.get")).unwrap();
    eventually("the new tool", async || client.tools().await.contains(&"health_get".into())).await;
}

/// A release's fixture is never made again. This one was made with the clock in 2099, so that its
/// sign-in has not expired, and through a proxy, so that its API has a lasting origin.
#[tokio::test]
async fn a_store_of_the_first_format_opens_with_its_client_and_its_sign_in() {
    let (shop, data) = (Shop::start().await, TempDir::new().unwrap());
    let kept: Value = serde_json::from_str(include_str!("format-1/client.json")).unwrap();
    let mut packed = flate2::read::GzDecoder::new(&include_bytes!("format-1/sign-ins.redb.gz")[..]);
    std::io::copy(
        &mut packed,
        &mut std::fs::File::create(data.path().join("sign-ins.redb")).unwrap(),
    )
    .unwrap();
    let server = Launch::new("http://shop.test", BY_KEY)
        .args(&["--data", data.path().to_str().unwrap(), "--public-url", "https://mcp.example"])
        .env("TOOLSMITH_CONFIRM_KEY", "the key of the first format's fixture")
        .env("HTTP_PROXY", &shop.mock.url);
    let server = server.start().await;
    let tokens = Tokens(kept["tokens"].clone());
    for tokens in [&tokens, &tokens.refresh(&server).await] {
        assert_eq!(
            tokens.at(&server).tools().await,
            ["notes_list", "profile_get", "status_get", "things_get"]
        );
        tokens.at(&server).read("1").await.answer();
        assert_eq!(shop.mock.last().bearer(), "key-of-alice");
    }
    assert_eq!(Person::of(kept["client_id"].as_str().unwrap()).ask(&server).await.status, 200);
}
