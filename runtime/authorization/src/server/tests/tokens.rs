//! Codes, tokens and the sign-ins behind them.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;
use crate::token::{Kind, Token};

/// The same token, as it would be once its time is up.
fn expired(text: &str, kind: Kind) -> String {
    let Token { handle, effects, .. } = Token::decode(text, kind, &key(1)).unwrap();
    Token::expiring(handle, now(), effects).encode(kind, &key(1))
}

#[tokio::test]
async fn must_bind_a_short_lived_code_to_its_client_redirect_challenge_and_resource() {
    let site = Site::new();
    let (client, other) = (site.client().await, site.client().await);
    let code = site.code(&client).await;
    assert!(u64::from(Token::decode(&code, Kind::Code, &key(1)).unwrap().number) <= now() + 120);
    for (changes, error) in [
        (&[("client_id", &*other)][..], "invalid_grant"),
        (&[("client_id", "")], "invalid_request"),
        (&[("client_id", "nobody")], "invalid_client"),
        (&[("redirect_uri", "https://app.example/back")], "invalid_grant"),
        (&[("code_verifier", "")], "invalid_request"),
        (&[("code_verifier", &hash(VERIFIER))], "invalid_grant"),
        (&[("resource", PAYROLL)], "invalid_target"),
        (&[("resource", SALES), ("resource", PAYROLL)], "invalid_request"),
        (&[("code", &expired(&code, Kind::Code))], "invalid_grant"),
        (&[("grant_type", "password")], "unsupported_grant_type"),
    ] {
        assert_eq!(site.redeem(&client, &code, changes).await["error"], error, "{changes:?}");
    }
    // A wrong attempt, which anyone who saw the code could make, has not spoilt it.
    assert_eq!(site.redeem(&client, &code, &[("resource", SALES)]).await["scope"], "read write");
}

#[tokio::test]
async fn must_redeem_a_code_once_and_its_replay_ends_the_sign_in() {
    let site = Site::new();
    let client = site.client().await;
    let code = site.code(&client).await;
    let (first, second) =
        tokio::join!(site.redeem(&client, &code, &[]), site.redeem(&client, &code, &[]));
    let (won, lost) = if first["error"].is_null() { (first, second) } else { (second, first) };
    assert_eq!(lost["error"], "invalid_grant");
    assert!(matches!(site.verify(&won).await, Err(Denied::Unauthorized(_))));
}

#[tokio::test]
async fn must_accept_only_its_own_unexpired_access_tokens_and_only_at_their_audience() {
    let site = Site::new();
    let client = site.client().await;
    let code = site.code(&client).await;
    let tokens = site.redeem(&client, &code, &[]).await;
    let [access, refresh] =
        ["access_token", "refresh_token"].map(|name| tokens[name].as_str().unwrap());
    let verify = async |token: &str, resource| site.server.sign_ins().verify(token, resource).await;
    assert_eq!(verify(access, SALES).await.unwrap().effects, [Effect::Read, Effect::Write]);
    assert_eq!((access.len(), &tokens["expires_in"]), (55, &json!(3600)));

    let another_servers =
        Token::decode(access, Kind::Access, &key(1)).unwrap().encode(Kind::Access, &key(3));
    let mut wrong = vec![
        expired(access, Kind::Access),
        another_servers,
        refresh.into(),
        code.replace("tsoc_", "tsoa_"),
    ];
    for (at, one) in access.char_indices() {
        wrong.push(format!(
            "{}{}{}",
            &access[..at],
            if one == 'A' { 'B' } else { 'A' },
            &access[at + 1..]
        ));
    }
    for token in wrong {
        assert!(matches!(verify(&token, SALES).await, Err(Denied::Unauthorized(_))), "{token}");
    }
    let elsewhere = verify(access, PAYROLL).await.unwrap_err();
    assert_eq!(elsewhere, Denied::Unauthorized("The access token is for another MCP URL.".into()));
}

#[tokio::test]
async fn must_rotate_refresh_tokens_and_end_a_sign_in_whose_old_one_returns() {
    let site = Site::new();
    let first = site.sign_in(&site.client().await).await;
    let (second, raced) = tokio::join!(site.refresh(&first, &[]), site.refresh(&first, &[]));
    assert_ne!(second["refresh_token"], first["refresh_token"]);
    assert_eq!(second["refresh_token"], raced["refresh_token"]);
    let third = site.refresh(&second, &[]).await;
    site.verify(&third).await.unwrap();
    assert_eq!(site.refresh(&first, &[]).await["error"], "invalid_grant");
    assert_eq!(site.refresh(&third, &[]).await["error"], "invalid_grant");
    site.verify(&third).await.unwrap_err();
}

#[tokio::test]
async fn must_bind_a_refresh_token_to_its_client_resource_and_scope() {
    let site = Site::new();
    let (tokens, other) = (site.sign_in(&site.client().await).await, site.client().await);
    for (changes, error) in [
        (("client_id", &*other), "invalid_grant"),
        (("resource", PAYROLL), "invalid_target"),
        (("scope", "delete"), "invalid_scope"),
        (("refresh_token", tokens["access_token"].as_str().unwrap()), "invalid_grant"),
    ] {
        assert_eq!(site.refresh(&tokens, &[changes]).await["error"], error);
    }
    let narrow = site.refresh(&tokens, &[("scope", "read delete")]).await;
    assert_eq!(
        (&narrow["scope"], site.verify(&narrow).await.unwrap().effects),
        (&json!("read"), vec![Effect::Read])
    );
    assert_eq!(site.refresh(&narrow, &[]).await["scope"], "read write");
}

#[tokio::test]
async fn must_authenticate_a_confidential_client() {
    let site = Site::new();
    let metadata =
        json!({"redirect_uris": [BACK], "token_endpoint_auth_method": "client_secret_post"});
    let registered = site.register(metadata).await;
    let [client, secret] =
        ["client_id", "client_secret"].map(|name| registered[name].as_str().unwrap());
    let code = site.code(client).await;
    for wrong in ["", &secret[1..]] {
        assert_eq!(
            site.redeem(client, &code, &[("client_secret", wrong)]).await["error"],
            "invalid_client"
        );
    }
    let tokens = site.redeem(client, &code, &[("client_secret", secret)]).await;
    assert_eq!(site.refresh(&tokens, &[]).await["error"], "invalid_client");

    let body = format!(
        "grant_type=refresh_token&refresh_token={}",
        tokens["refresh_token"].as_str().unwrap()
    );
    for (secret, status, challenge) in
        [("wrong", 401, "Basic realm=\"clients\""), (secret, 200, "")]
    {
        let basic = format!("Basic {}", STANDARD.encode(format!("{client}:{secret}")));
        let response = site.post(TOKEN_PATH, &[("authorization", &basic)], &body).await;
        assert_eq!(
            (response.status().as_u16(), line(&response, "www-authenticate")),
            (status, challenge)
        );
    }
}

#[tokio::test]
async fn must_store_no_token_and_no_credential_in_clear() {
    let site = Site::new();
    let tokens = site.sign_in(&site.client().await).await;
    let handle = Token::decode(tokens["access_token"].as_str().unwrap(), Kind::Access, &key(1))
        .unwrap()
        .handle;
    for (name, (value, _)) in site.store.0.lock().unwrap().iter() {
        assert!(!value.windows(14).any(|part| part == b"her-api-secret"));
        // Even with the key, a record gives no token.
        let opened = key(2).open(name, value).unwrap();
        assert!(!opened.windows(16).any(|part| part == handle || part.starts_with(b"tso")));
    }
}

#[tokio::test]
async fn only_its_own_client_revokes_a_sign_in() {
    let site = Site::new();
    let client = site.client().await;
    let tokens = site.sign_in(&client).await;
    let token = tokens["access_token"].as_str().unwrap();
    let other = site.client().await;
    for (client, token, status, lives) in [
        (&other, token, 400, true),
        (&client, "made-up", 200, true),
        (&client, token, 200, false),
        (&client, token, 200, false),
    ] {
        let response = site
            .post(REVOKE_PATH, &[], &form(&[("client_id", client), ("token", token)], &[]))
            .await;
        assert_eq!(
            (response.status().as_u16(), site.verify(&tokens).await.is_ok()),
            (status, lives)
        );
    }
}

#[tokio::test]
async fn the_hosts_outage_ends_nothing_and_its_refusal_ends_the_sign_in() {
    let site = Site::new();
    let tokens = site.sign_in(&site.client().await).await;
    *site.review.lock().unwrap() = Err(Denied::Unavailable("Down.".into()));
    assert_eq!(site.refresh(&tokens, &[]).await["error"], "temporarily_unavailable");
    site.verify(&tokens).await.unwrap();
    *site.review.lock().unwrap() = Err(Denied::Unauthorized("Left.".into()));
    assert_eq!(
        site.refresh(&tokens, &[]).await,
        json!({"error": "invalid_grant", "error_description": "Left."})
    );
    site.verify(&tokens).await.unwrap_err();
}

#[tokio::test]
async fn a_sign_in_lasts_30_idle_days_or_until_its_end() {
    const DAY: u64 = 24 * 3600;
    let site = Site::new();
    let mut tokens = site.sign_in(&site.client().await).await;
    let id = site.verify(&tokens).await.unwrap().sign_in.id;
    let set = async |idle_days: u64, ends_at| {
        let change = |sign_in: &mut SignIn| {
            (sign_in.refreshed_at, sign_in.identity.ends_at) = (now() - idle_days * DAY, ends_at);
            true
        };
        site.server.sign_ins().update(&id, change).await.unwrap();
    };
    set(29, None).await;
    tokens = site.refresh(&tokens, &[]).await;
    assert_eq!((site.store.0.lock().unwrap()[&id].1 + 60 - now()) / DAY, 30);
    set(0, Some(now() + 600)).await;
    assert!(site.refresh(&tokens, &[]).await["expires_in"].as_u64().unwrap() <= 600);
    set(30, None).await;
    assert_eq!(site.refresh(&tokens, &[]).await["error"], "invalid_grant");
}

#[tokio::test]
async fn a_host_can_list_sign_ins_and_change_the_storage_key() {
    let old = Site::new();
    let client = old.client().await;
    let (tokens, _unredeemed) = (old.sign_in(&client).await, old.code(&client).await);
    let new = Site::with(Arc::clone(&old.store), key(3));
    assert!(matches!(new.verify(&tokens).await, Err(Denied::Unavailable(_))));
    let mut listed = Vec::new();
    for (name, (value, _)) in new.store.0.lock().unwrap().iter_mut() {
        *value = key(3).seal(name, &key(2).open(name, value).unwrap()).unwrap();
        listed.extend(new.server.sign_ins().decode(name, value).map(|one| one.id));
    }
    assert_eq!(listed, [new.verify(&new.refresh(&tokens, &[]).await).await.unwrap().sign_in.id]);
}

#[tokio::test]
async fn a_renewal_runs_once_among_racers_and_outlives_its_request() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let site = Site::new();
    let seen = site.verify(&site.sign_in(&site.client().await).await).await.unwrap().sign_in;
    let renew = || {
        site.server.sign_ins().renew(&seen, |old| async move {
            RUNS.fetch_add(1, Ordering::Relaxed);
            tokio::time::sleep(Duration::from_millis(20)).await;
            Ok(old + " renewed")
        })
    };
    tokio::time::timeout(Duration::ZERO, renew()).await.unwrap_err();
    let (first, second) = tokio::join!(renew(), renew());
    for renewed in [first, second, renew().await] {
        assert_eq!(renewed.unwrap().identity.data, "her-api-secret renewed");
    }
    assert_eq!(RUNS.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn a_renewal_gives_back_its_own_lease_and_no_other() {
    let site = Site::new();
    let seen = site.verify(&site.sign_in(&site.client().await).await).await.unwrap().sign_in;
    let (lease, sign_ins) = (format!("lease:{}", seen.id), site.server.sign_ins());
    let seen = sign_ins.renew(&seen, |_| async { Ok("first".into()) }).await.unwrap();
    assert_eq!(site.store.get(&lease).await.unwrap(), None);
    let (store, name) = (Arc::clone(&site.store), lease.clone());
    let overtaken = move |_| async move {
        store.0.lock().unwrap().insert(name, (b"another's".into(), u64::MAX));
        Ok("second".into())
    };
    sign_ins.renew(&seen, overtaken).await.unwrap();
    assert_eq!(site.store.get(&lease).await.unwrap().unwrap(), b"another's");
}

#[tokio::test]
async fn a_holders_sign_in_past_the_most_ends_the_idlest_and_one_that_has_ended_makes_room() {
    let mut site = Site { holder: Some("bob"), ..Site::new() };
    let client = site.client().await;
    let of_bob = site.sign_in(&client).await;
    site.holder = Some("ada");
    let mut held = Vec::new();
    for _ in 0..100 {
        held.push(site.sign_in(&client).await);
    }
    let id = async |at: usize| site.verify(&held[at]).await.unwrap().sign_in.id;
    let idle = |sign_in: &mut SignIn| {
        sign_in.refreshed_at -= 3600;
        true
    };
    site.server.sign_ins().update(&id(7).await, idle).await.unwrap();
    site.server.sign_ins().end(&id(3).await).await.unwrap();
    for expected in [&[3][..], &[3, 7]] {
        held.push(site.sign_in(&client).await);
        let mut ended = Vec::new();
        for (at, tokens) in held.iter().enumerate() {
            ended.extend(site.verify(tokens).await.is_err().then_some(at));
        }
        assert_eq!(ended, expected);
    }
    site.verify(&of_bob).await.unwrap();
}
