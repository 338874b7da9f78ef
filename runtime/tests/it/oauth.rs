//! Which OAuth tokens are accepted, and what the API gets for them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use ring::rand::SystemRandom;
use ring::signature::{
    self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RsaKeyPair, RsaPublicKeyComponents,
};
use serde_json::{Value, json};

use crate::support::{
    Issuer, Key, LOOKUP, Launch, Mock, RESOURCE, assert_has, eventually, json_reply, jwt, now,
};

fn with_hmac(id: &str, claims: &Value, secret: &[u8]) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
    jwt(&json!({"alg": "HS256", "kid": id}), claims, |message| {
        hmac::sign(&key, message).as_ref().to_vec()
    })
}

#[tokio::test]
async fn the_challenge_leads_to_the_metadata() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let server = Launch::new(&api.url, &issuer.config("same-resource")).start().await;
    let path = "/.well-known/oauth-protected-resource";
    let challenge = format!(
        "Bearer resource_metadata=\"https://shop.example{path}/mcp\", \
         scope=\"admin cleanup import notes read write\""
    );
    assert_eq!(server.client().read("1").await.header("www-authenticate"), Some(&*challenge));
    for path in [path.to_owned(), format!("{path}/mcp")] {
        let metadata = server.client().get(&path).await.json;
        assert_eq!(metadata["resource"], RESOURCE);
        assert_eq!(metadata["authorization_servers"], json!([issuer.mock.url]));
    }
}

#[tokio::test]
async fn a_token_with_a_wrong_claim_is_401() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let config = issuer.config("same-resource") + "organization_claim = 'org'";
    let server = Launch::new(&api.url, &config).args(&["--log", "debug"]).start().await;
    for (mut changes, why) in [
        (json!({"exp": now() - 60}), "expired"),
        (json!({"exp": null}), "`exp`"),
        (json!({"exp": "never"}), "The token"),
        (json!({"nbf": now() + 600}), "not valid yet"),
        (json!({"nbf": "soon"}), "`nbf`"),
        (json!({"iss": ["https://other.example"]}), "another issuer"),
        (json!({"iss": "https://other.example"}), "another issuer"),
        (json!({"iss": null}), "`iss`"),
        (json!({"aud": "https://shop.example"}), "not issued for this server"),
        (json!({"aud": ["app", format!("{RESOURCE}/more")]}), "not issued for this server"),
        (json!({"aud": []}), "The token"),
        (json!({"aud": 7}), "The token"),
        (json!({"aud": null}), "`aud`"),
        (json!({"org": null}), "`org`"),
        (json!({"org": ""}), "`org`"),
        (json!({"sub": null, "client_id": null}), "neither a subject nor a client"),
        (json!({"cnf": {"jkt": "x"}}), "bound to a key"),
    ] {
        changes.as_object_mut().unwrap().entry("org").or_insert(json!("o"));
        let reply = server.client().key(&issuer.token(changes.clone())).read("1").await;
        assert_eq!(reply.status, 401, "{changes}");
        assert_has(&reply.body, why);
        assert_has(reply.header("www-authenticate").unwrap(), "invalid_token");
    }
    assert!(api.take().is_empty());
    let good = issuer.token(json!({"org": "o", "aud": ["app", RESOURCE]}));
    server.client().key(&good).read("1").await.assert_ok();
    assert_eq!(api.last().bearer(), good);
    assert!(!server.stop().await.contains("eyJ"), "a token is in the log");
}

#[tokio::test]
async fn a_token_that_the_issuer_did_not_sign_is_401() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let shared = json!({"kty": "oct", "kid": "shared", "k": URL_SAFE_NO_PAD.encode([7; 32])});
    let (encrypting, forger) = (Key::new("encrypting"), Key::new("first"));
    let mut for_encryption = encrypting.jwk();
    for_encryption["use"] = json!("enc");
    issuer.publish(&[json!({"kty": "new"}), shared, for_encryption, issuer.key.jwk()]);
    let server = Launch::new(&api.url, &issuer.config("same-resource")).start().await;

    let (claims, good) = (issuer.claims(json!({"scope": "admin"})), issuer.token(json!({})));
    let (message, signature) = good.rsplit_once('.').unwrap();
    let good_signature = |_: &[u8]| URL_SAFE_NO_PAD.decode(signature).unwrap();
    assert_eq!(server.client().key(&good).admission().await, 200);
    for (how, token) in [
        ("another key", forger.sign(&claims)),
        ("other claims", jwt(&json!({"alg": "ES256", "kid": "first"}), &claims, good_signature)),
        ("no signature", format!("{message}.")),
        ("no algorithm", jwt(&json!({"alg": "none"}), &claims, |_| Vec::new())),
        ("the public key as a secret", with_hmac("first", &claims, issuer.key.public_bytes())),
        ("a published secret", with_hmac("shared", &claims, &[7; 32])),
        ("a key that is not for signing", encrypting.sign(&claims)),
        ("no JWT", "opaque".to_owned()),
    ] {
        assert_eq!(server.client().key(&token).admission().await, 401, "{how}");
    }
}

#[tokio::test]
async fn each_algorithm_verifies_with_its_own_kind_of_key() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let (random, encode) = (SystemRandom::new(), |bytes: &[u8]| URL_SAFE_NO_PAD.encode(bytes));
    // ring cannot make an RSA key. This one was made for this test, and guards nothing.
    let rsa = RsaKeyPair::from_pkcs8(include_bytes!("support/rsa.pk8")).unwrap();
    let RsaPublicKeyComponents::<Vec<u8>> { n, e } = rsa.public().into();
    let curve = &signature::ECDSA_P384_SHA384_FIXED_SIGNING;
    let p384 = EcdsaKeyPair::generate_pkcs8(curve, &random).unwrap();
    let p384 = EcdsaKeyPair::from_pkcs8(curve, p384.as_ref(), &random).unwrap();
    let (x, y) = p384.public_key().as_ref()[1..].split_at(48);
    let edwards = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
    issuer.publish(&[
        json!({"kty": "RSA", "kid": "rsa", "n": encode(&n), "e": encode(&e)}),
        json!({"kty": "RSA", "kid": "pss", "alg": "PS256", "n": encode(&n), "e": encode(&e)}),
        json!({"kty": "EC", "crv": "P-384", "x": encode(x), "y": encode(y)}),
        json!({"kty": "OKP", "crv": "Ed25519", "x": encode(edwards.public_key().as_ref())}),
    ]);
    let server = Launch::new(&api.url, &issuer.config("same-resource")).start().await;
    let claims = issuer.claims(json!({}));
    let sign = |algorithm: &str, message: &[u8]| {
        let padding: &'static dyn signature::RsaEncoding = match algorithm {
            "ES384" => return p384.sign(&random, message).unwrap().as_ref().to_vec(),
            "EdDSA" => return edwards.sign(message).as_ref().to_vec(),
            "RS256" => &signature::RSA_PKCS1_SHA256,
            "RS384" => &signature::RSA_PKCS1_SHA384,
            "RS512" => &signature::RSA_PKCS1_SHA512,
            "PS256" => &signature::RSA_PSS_SHA256,
            "PS384" => &signature::RSA_PSS_SHA384,
            _ => &signature::RSA_PSS_SHA512,
        };
        let mut signature = vec![0; n.len()];
        rsa.sign(padding, &random, message, &mut signature).unwrap();
        signature
    };
    let status = async |header: Value, algorithm: &str| {
        let token = jwt(&header, &claims, |message| sign(algorithm, message));
        server.client().key(&token).admission().await
    };
    let algorithms = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES384", "EdDSA"];
    for (at, named) in algorithms.into_iter().enumerate() {
        assert_eq!(status(json!({"alg": named}), named).await, 200, "{named}");
        let used = algorithms[(at + 1) % algorithms.len()];
        assert_eq!(status(json!({"alg": named}), used).await, 401, "{named} signed as {used}");
    }
    for (header, wanted) in [
        (json!({"alg": "PS256", "kid": "pss"}), 200),
        (json!({"alg": "RS256", "kid": "pss"}), 401),
        (json!({"alg": "RS256", "kid": 7}), 401),
        (json!({"alg": "RS256", "crit": ["new"], "new": 1}), 401),
        (json!({"alg": "RS256", "crit": ["b64"], "b64": true}), 200),
        (json!({"alg": "RS256", "crit": ["b64"], "b64": false}), 401),
    ] {
        assert_eq!(
            status(header.clone(), header["alg"].as_str().unwrap()).await,
            wanted,
            "{header}"
        );
    }
    let confused = with_hmac("rsa", &claims, rsa.public_key().as_ref());
    assert_eq!(server.client().key(&confused).admission().await, 401);
}

#[tokio::test]
async fn an_accepted_token_is_not_kept_past_its_expiry() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let server = Launch::new(&api.url, &issuer.config("same-resource")).start().await;
    let client = server.client().key(&issuer.token(json!({"exp": now() + 1})));
    assert_eq!(client.admission().await, 200);
    eventually("a 401", async || client.admission().await == 401).await;
}

#[tokio::test]
async fn a_token_is_a_person_only_if_it_has_a_subject_of_its_own() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let server = Launch::new(&api.url, &issuer.config("same-resource")).start().await;
    for (changes, tools) in [
        (json!({}), "profile_get status_get things_get"),
        (json!({"sub": "app"}), "status_get things_get"),
        (json!({"sub": null, "scope": null}), "status_get"),
        (json!({"sub": null, "scope": null, "scp": ["notes"]}), "notes_list status_get"),
    ] {
        assert_eq!(server.client().key(&issuer.token(changes)).tools().await.join(" "), tools);
    }
}

#[tokio::test]
async fn a_fresh_token_gets_no_fresh_allowance() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let launch = Launch::new(&api.url, &issuer.config("same-resource"));
    let server = launch.args(&["--reads-per-minute", "1"]).start().await;
    let read = async |changes| server.client().key(&issuer.token(changes)).read("1").await;
    read(json!({"jti": "1"})).await.assert_ok();
    read(json!({"jti": "2"})).await.assert_refused("RATE_LIMITED", true);
    read(json!({"sub": "person-2"})).await.assert_ok();
}

#[tokio::test]
async fn with_both_a_jwt_never_goes_to_the_lookup() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let server = Launch::new(&api.url, &(issuer.config("same-resource") + LOOKUP)).start().await;
    let foreign = issuer.token(json!({"aud": "other"}));
    assert_eq!(server.client().key(&issuer.token(json!({}))).admission().await, 200);
    assert_eq!(server.client().key(&foreign).admission().await, 401);
    assert_eq!(api.count("/whoami"), 0);
    api.on("/whoami", |_| json_reply(200, &json!({"name": "ann"})));
    assert_eq!(server.client().key("a.dotted.key").admission().await, 200);
    assert_eq!(api.count("/whoami"), 1);
}

#[tokio::test]
async fn as_a_service_the_api_is_told_the_caller_and_no_client_can_say_otherwise() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let config = issuer.config("service") + "allow_unscoped_tools = true";
    let server = Launch::new(&api.url, &config)
        .args(&["--api-key", "own", "--forward-header", "x-caller-subject,x-caller-organization"])
        .start()
        .await;
    let client = server.client().key(&issuer.token(json!({"sub": "é\r\nx-admin: 1"})));
    let client = client.header("x-caller-subject", "root").header("x-caller-organization", "all");
    client.read("1").await.assert_ok();
    let seen = api.last();
    assert_eq!(seen.bearer(), "own");
    assert_eq!(seen.header("x-caller-subject"), Some("%C3%A9%0D%0Ax-admin:%201"));
    assert_eq!(seen.header("x-caller-organization"), None);
}

#[tokio::test]
async fn an_exchanged_token_is_reused_and_the_callers_never_goes_on() {
    let (api, issuer) = (Mock::start().await, Issuer::start().await);
    let server = Launch::new(&api.url, &(issuer.config("exchange") + "client_id = 'server'"))
        .args(&["--oauth-exchange-scope", "orders"])
        .file("secret", "pass\n")
        .env("TOOLSMITH_OAUTH_CLIENT_SECRET_FILE", "secret")
        .start()
        .await;
    let token = issuer.token(json!({}));
    let client = server.client().key(&token);
    issuer.mock.on("/token", |_| json_reply(500, &json!({})));
    assert_eq!(client.read("1").await.status, 503);

    issuer.mock.on("/token", |_| json_reply(200, &json!({"access_token": "for-the-api"})));
    client.read("1").await.assert_ok();
    let asked = issuer.mock.last();
    assert_eq!(asked.form()["subject_token"], token);
    assert_eq!(asked.form()["scope"], "orders");
    assert_eq!(asked.header("authorization"), Some("Basic c2VydmVyOnBhc3M="));
    client.read("1").await.assert_ok();
    assert!(issuer.mock.take().is_empty());

    issuer.mock.on("/token", |_| json_reply(400, &json!({"error": "invalid_grant"})));
    assert_eq!(client.key(&issuer.token(json!({"jti": "2"}))).read("1").await.status, 401);
    assert!(api.take().iter().all(|seen| seen.bearer() == "for-the-api"));
}
