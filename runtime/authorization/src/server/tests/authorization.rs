//! Discovery, registration and consent.

use super::*;

#[tokio::test]
async fn must_serve_resource_metadata_that_names_an_authorization_server() {
    let site = Site::new();
    let path = "/.well-known/oauth-protected-resource/team/sales/mcp";
    assert_eq!(
        site.server.challenge(SALES),
        format!("resource_metadata=\"https://tools.example{path}\", scope=\"read write delete\"")
    );
    let metadata = json_of(&site.get(path).await);
    assert_eq!(
        [&metadata["resource"], &metadata["authorization_servers"]],
        [&json!(SALES), &json!([ISSUER])]
    );
    for unknown in [RESOURCE_METADATA_PATH, &path.replace("sales", "other")] {
        assert_eq!(site.get(unknown).await.status(), 404);
    }
}

#[tokio::test]
async fn must_serve_server_metadata_that_advertises_pkce_and_iss() {
    let metadata = json_of(&Site::new().get("/.well-known/oauth-authorization-server/team").await);
    assert_eq!(metadata["issuer"], ISSUER);
    assert_eq!(metadata["token_endpoint"], "https://tools.example/team/oauth/token");
    assert_eq!(metadata["code_challenge_methods_supported"], json!(["S256"]));
    assert_eq!(metadata["authorization_response_iss_parameter_supported"], true);
}

#[test]
fn must_serve_every_endpoint_over_https() {
    let (public_url, store) = ("http://tools.example".into(), Arc::new(Memory::default()));
    let config = Config { public_url, store, signing_key: key(1), storage_key: key(1) };
    let error = AuthorizationServer::new(config).unwrap_err().to_string();
    assert_eq!(error, "public_url must use https, unless it is on loopback");
}

#[tokio::test]
async fn a_registration_is_bounded_and_says_what_was_taken() {
    let site = Site::new();
    let many: Vec<_> = (0..20).map(|n| format!("{BACK}{n:0200}")).collect();
    for (metadata, error) in [
        (json!([]), "invalid_client_metadata"),
        (json!({"redirect_uris": many}), "invalid_client_metadata"),
        (
            json!({"redirect_uris": [BACK], "logo_uri": "x".repeat(20_000)}),
            "invalid_client_metadata",
        ),
        (json!({"redirect_uris": ["http://app.example/back"]}), "invalid_redirect_uri"),
        (json!({"client_name": "Notes"}), "invalid_redirect_uri"),
    ] {
        assert_eq!(site.register(metadata).await["error"], error);
    }
    let taken = site.register(json!({"redirect_uris": ["cursor://a/b", BACK]})).await;
    assert_eq!(
        [&taken["redirect_uris"], &taken["token_endpoint_auth_method"]],
        [&json!([BACK]), &json!("none")]
    );
}

#[tokio::test]
async fn a_stranger_who_registers_and_consents_stores_nothing() {
    let site = Site::new();
    assert_eq!(site.allow(&site.client().await).await.status(), 303);
    assert_eq!(site.records(), 0);
}

#[tokio::test]
async fn must_not_redirect_for_an_unknown_client_or_an_unregistered_redirect() {
    let site = Site::new();
    let client = site.client().await;
    let forged = key(3).sign("client", &key(1).verify("client", &client).unwrap());
    for changes in [
        &[("client_id", "")][..],
        &[("client_id", &forged)],
        &[("client_id", &client), ("client_id", &client)],
        &[("client_id", "https://127.0.0.1/refused-by-the-guard.json")],
        &[("redirect_uri", "https://app.example/back")],
        &[("redirect_uri", BACK), ("redirect_uri", "https://other.example/")],
    ] {
        let page = site.ask(&client, changes).await;
        assert_eq!((page.status().as_u16(), line(&page, "location")), (400, ""), "{changes:?}");
        assert!(!text(&page).contains("<a "), "{changes:?}");
    }
}

#[tokio::test]
async fn must_refuse_a_request_without_pkce_or_for_another_resource_and_not_be_an_open_redirector()
{
    let site = Site::new();
    let (client, long) = (site.client().await, "s".repeat(1501));
    for (changes, error) in [
        (&[("code_challenge", "")][..], "invalid_request"),
        (&[("code_challenge", "short")], "invalid_request"),
        (&[("code_challenge_method", "")], "invalid_request"),
        (&[("code_challenge_method", "plain")], "invalid_request"),
        (&[("response_type", "")], "invalid_request"),
        (&[("response_type", "token")], "unsupported_response_type"),
        (&[("resource", "")], "invalid_target"),
        (&[("resource", "https://other.example/team/sales/mcp")], "invalid_target"),
        (&[("resource", "https://tools.example/team/sales/mcp#a")], "invalid_target"),
        (&[("resource", SALES), ("resource", PAYROLL)], "invalid_request"),
        (&[("state", &long)], "invalid_request"),
    ] {
        let page = site.ask(&client, changes).await;
        assert_eq!((page.status().as_u16(), line(&page, "location")), (400, ""), "{changes:?}");
        assert!(
            text(&page).contains(&format!("href=\"{BACK}&amp;error={error}&amp;")),
            "{changes:?}"
        );
    }
    let lenient = [
        ("resource", "HTTPS://Tools.Example:443/team/sales/mcp/"),
        ("unknown", "1"),
        ("unknown", "2"),
    ];
    assert_eq!(site.ask(&client, &lenient).await.status(), 200);
}

#[tokio::test]
async fn must_show_the_client_the_redirect_and_the_apis_scopes_on_a_page_that_cannot_be_framed() {
    let site = Site::new();
    let page = site.ask(&site.client().await, &[]).await;
    for shown in ["<bdi>Notes &lt;b&gt;</bdi>", "<strong>app.example</strong>", BACK, "orders:all"]
    {
        assert!(text(&page).contains(shown), "{shown}");
    }
    assert_eq!(line(&page, "x-frame-options"), "DENY");
    assert!(line(&page, "content-security-policy").ends_with("frame-ancestors 'none'"));
}

#[tokio::test]
async fn must_get_consent_for_each_client_before_forwarding_and_set_the_state_only_then() {
    let site = Site::new();
    let first = site.allow(&site.client().await).await;
    let attributes = "; Path=/; HttpOnly; SameSite=Lax; Secure";
    let state = sent(&first, "state").unwrap();
    assert!(cookie(&first).starts_with(&format!("__Host-toolsmith-flow-{state}=")));
    assert!(line(&first, "set-cookie").ends_with(&format!("; Max-Age=900{attributes}")));

    let page = site.ask(&site.client().await, &[]).await;
    assert_eq!(
        (page.status().as_u16(), page.headers().get_all("set-cookie").iter().count()),
        (200, 1)
    );
    assert!(cookie(&page).starts_with("__Host-toolsmith-browser="));
    assert!(line(&page, "set-cookie").ends_with(attributes));
    assert_ne!(sent(&site.allow(&site.client().await).await, "state").unwrap(), state);
}

#[tokio::test]
async fn must_protect_the_consent_form_against_csrf() {
    let site = Site::new();
    let client = site.client().await;
    let (page, other) = (site.ask(&client, &[]).await, site.ask(&client, &[]).await);
    let own = ("cookie", cookie(&page));
    for (headers, status) in [
        (&[][..], 400),
        (&[("cookie", cookie(&other))], 400),
        (&[own, ("sec-fetch-site", "same-site")], 403),
        (&[own, ("origin", "https://other.example")], 403),
        (&[own, ("origin", "null")], 403),
        (&[own, ("origin", "https://tools.example")], 303),
    ] {
        assert_eq!(site.decide(&page, headers, &[]).await.status(), status, "{headers:?}");
    }
}

#[tokio::test]
async fn must_take_a_state_once_and_only_from_the_browser_that_consented() {
    let site = Site::new();
    let client = site.client().await;
    let (own, other) = (site.allow(&client).await, site.allow(&client).await);
    let state = sent(&own, "state").unwrap();
    let renamed = cookie(&other).replace(&sent(&other, "state").unwrap(), &state);
    for (state, cookie) in
        [("", cookie(&own)), (&state, ""), (&state, cookie(&other)), (&state, &renamed)]
    {
        assert_eq!(site.callback(state, cookie).await.unwrap_err().status, 400);
    }
    let (first, second) =
        tokio::join!(site.callback(&state, cookie(&own)), site.callback(&state, cookie(&own)));
    assert!(first.is_ok() != second.is_ok());
    assert!(site.callback(&state, cookie(&own)).await.is_err());
}

#[tokio::test]
async fn must_answer_with_303_and_keep_the_redirects_query_the_state_and_the_issuer() {
    let site = Site::new();
    let page = site.ask(&site.client().await, &[]).await;
    let denial = site.decide(&page, &[("cookie", cookie(&page))], &[("decision", "deny")]).await;
    let rest = "error=access_denied&state=s%20%2B%26%3D1&iss=https%3A%2F%2Ftools.example%2Fteam";
    assert_eq!(
        (denial.status().as_u16(), line(&denial, "location")),
        (303, &*format!("{BACK}&{rest}"))
    );
}

#[tokio::test]
async fn an_effect_that_was_not_offered_cannot_be_allowed_and_none_gets_the_page_again() {
    let site = Site::new();
    let page = site.ask(&site.client().await, &[("scope", "delete openid")]).await;
    let again = site.decide(&page, &[("cookie", cookie(&page))], &[]).await;
    assert!(again.status() == 400 && text(&again).contains("Tick at least one box"));
}

#[tokio::test]
async fn unfinished_flows_do_not_pile_up_in_a_browser() {
    let site = Site::new();
    let page = site.ask(&site.client().await, &[]).await;
    let flows =
        ["a", "b", "c"].map(|name| format!("__Host-toolsmith-flow-{name}={}", "x".repeat(2000)));
    let cookies = format!("{}; {}", flows.join("; "), cookie(&page));
    let onward = site.decide(&page, &[("cookie", &cookies)], &[]).await;
    assert_eq!(onward.headers().get_all("set-cookie").iter().count(), 2);
    assert!(line(&onward, "set-cookie").starts_with("__Host-toolsmith-flow-a=; Max-Age=0;"));
}
