//! The settings of a sign-in: what stops the start, `doctor` and `--print-config`.

use toolsmith_runtime::{Call, CallerKind, Effect, NewTool, Refusal, Server, Settings};

use super::*;
use crate::support::{LOOKUP, assert_has};

const API: &str = "http://127.0.0.1:1";

#[tokio::test]
async fn an_unsafe_or_incomplete_setting_stops_the_start() {
    let oauth = "[auth.sign_in]\nwith = 'oauth'\nclient_id = 'shop'\n";
    let urls =
        "--sign-in-authorization-url https://id.example/a --sign-in-token-url https://id.example/t";
    let whole = format!("--data d {urls} --sign-in-client-secret s");
    let only_things = format!("{BY_KEY}[include]\noperations = ['things.get']");
    let cases = [
        (BY_KEY, "", "give --data DIR"),
        ("", "--data d", "--data needs --sign-in"),
        ("", "--sign-in-token-url https://id.example/t", "--sign-in-token-url needs --sign-in"),
        ("", "--sign-in-scope read", "--sign-in-scope needs --sign-in"),
        ("", "--sign-in-client-secret s", "--sign-in-client-secret needs --sign-in"),
        (BY_KEY, "--data d --listen 0.0.0.0:0", "needs `public_url`"),
        (BY_KEY, "--data d --public-url http://mcp.example", "must use https"),
        (BY_KEY, "--data d --api-key k", "remove --api-key"),
        (BY_KEY, "--data d --header Authorization:k", "a credential of the server's own"),
        (BY_KEY, "--data d --files .", "callers could read its key"),
        (BY_KEY, "--data d --redis-url redis://127.0.0.1:1", "only one of --data and --redis-url"),
        (BY_KEY, "--redis-url redis://127.0.0.1:1", "set TOOLSMITH_CONFIRM_KEY"),
        (BY_KEY, "--data shop.yaml", "--data shop.yaml: "),
        (BY_KEY, "--data d --sign-in-client-id c", "takes no client"),
        (BY_KEY, "--data d --path /oauth/token", "differ from the server's other paths"),
        (&only_things, "--data d", "every read needs an argument"),
        (
            "[auth.oauth]\nissuer = 'https://id.example'\nupstream = 'same-resource'",
            "--data d --sign-in key",
            "remove one",
        ),
        ("", &format!("{whole} --sign-in oauth"), "needs `client_id`"),
        (oauth, &format!("--data d {urls}"), "needs TOOLSMITH_SIGN_IN_CLIENT_SECRET"),
        (oauth, "--data d --sign-in-client-secret s", "needs `authorization_url`"),
        (
            oauth,
            &whole.replace("https://id.example/t", "http://id.example/t"),
            "the token URL must use https",
        ),
        (
            &format!("{oauth}authorize_params = {{ state = 'fixed' }}"),
            &whole,
            "sets `state` itself",
        ),
    ];
    for (config, flags, reason) in cases {
        let launch = Launch::new(API, config).args(&flags.split_whitespace().collect::<Vec<_>>());
        assert_has(&launch.refusal().await, reason);
    }
}

async fn printed(launch: Launch) -> (Option<i32>, String) {
    let output = launch.output().await;
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[tokio::test]
async fn the_printed_config_is_the_url_alone_and_stdio_has_no_sign_in() {
    let flags = ["--sign-in", "key", "--data", "d", "--listen", "localhost:7000", "--print-config"];
    let print = async |client| printed(Launch::bare("").args(&flags).args(&[client])).await.1;
    let config: Value = serde_json::from_str(&print("sign-in").await).unwrap();
    assert_eq!(
        config["mcpServers"]["shop"],
        json!({"type": "http", "url": "http://localhost:7000/mcp"})
    );
    assert_eq!(
        print("claude-code").await,
        "claude mcp add --transport http shop 'http://localhost:7000/mcp'\n"
    );
    let stdio = print("stdio").await;
    assert!(
        stdio.contains("YOUR_API_KEY") && !stdio.contains("--sign-in") && !stdio.contains("--data"),
        "{stdio}"
    );
}

#[tokio::test]
async fn doctor_prints_the_redirect_and_finds_a_refused_client_and_an_open_api() {
    let shop = Shop::start().await;
    let doctor = async |flags: &[&str]| {
        let common = [
            "--base-url",
            &shop.mock.url,
            "--public-url",
            "https://mcp.example/shop",
            "--data",
            "d",
        ];
        printed(Launch::command("doctor", "").args(&common).args(flags)).await
    };
    let token_url = format!("{}/token", shop.mock.url);
    let oauth = [
        "--sign-in=oauth",
        "--sign-in-client-id=shop",
        "--sign-in-client-secret=client-secret",
        "--sign-in-authorization-url=https://id.example/a",
        &format!("--sign-in-token-url={token_url}"),
    ];
    let expect = async |flags: &[&str], status, part: &str| {
        let (code, text) = doctor(flags).await;
        assert!(code == Some(status) && text.contains(part), "{code:?}: {text}");
    };
    expect(
        &oauth,
        0,
        "Register this redirect with the API: https://mcp.example/shop/oauth/callback\n",
    )
    .await;
    expect(&oauth[..2], 1, "needs TOOLSMITH_SIGN_IN_CLIENT_SECRET").await;
    expect(&["--sign-in=key"], 0, "A person's key is tried at GET /profile\n").await;
    shop.answer("/token", 401, json!({"error": "invalid_client"}));
    shop.answer("/profile", 200, json!({}));
    expect(&oauth, 1, "finding: the token URL answered `invalid_client`").await;
    shop.answer("/token", 404, json!({"error": "Not Found"}));
    expect(&oauth, 1, "finding: the token URL answered 404").await;
    shop.answer("/token", 200, json!({"error": "incorrect_client_credentials"}));
    expect(&oauth, 1, "as it does a made-up one").await;
    expect(&["--sign-in=key"], 1, "a wrong key cannot be told from a good one").await;
}

#[tokio::test]
async fn an_added_tool_for_some_callers_needs_more_than_a_sign_in() {
    let build = |tool: &NewTool, more: &str| {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("toolsmith.toml");
        std::fs::write(folder.path().join("shop.yaml"), include_str!("../support/shop.yaml"))
            .unwrap();
        std::fs::write(&source, format!("spec = 'shop.yaml'\n{BY_KEY}{more}")).unwrap();
        let mut settings = Settings::default();
        settings.public_url = Some("https://mcp.example".into());
        settings.sign_in.data = Some(folder.path().join("data"));
        let builder = Server::builder(&toolsmith::read(&source, Some("shop")).unwrap().api);
        let builder = builder.settings(settings).base_url(API);
        builder
            .add(tool.clone(), async |_: Value, _: Call| Err(Refusal::no_such_tool("audit")))
            .build()
            .map(drop)
    };
    let open = NewTool::new("audit", "Audits.", Effect::Read, json!({"type": "object"}));
    build(&open, "").unwrap();
    for closed in [open.clone().scopes(["admin"]), open.callers(CallerKind::Person)] {
        assert_has(&build(&closed, "").unwrap_err().to_string(), "a sign-in needs `[auth.lookup]`");
        build(&closed, LOOKUP).unwrap();
    }
}
