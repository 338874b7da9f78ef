//! Signs in to one of our servers with the API's key, as a client and a browser would.

use std::process::Command;

use anyhow::{Context, Result};
use reqwest::header::{COOKIE, LOCATION, SET_COOKIE};
use reqwest::redirect::Policy;
use reqwest::{RequestBuilder, Url};
use serde_json::{Value, json};

use crate::client::{self, KEY};
use crate::process::Running;

/// RFC 7636's example of a verifier, and its challenge.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// An access token, which outlives the run of `command` that gave it.
pub(crate) async fn token(command: &mut Command, port: u16) -> Result<String> {
    let _running = Running::start(command, port).await?;
    let client = client::builder().redirect(Policy::none()).build()?;
    let url = |step: &str| format!("http://127.0.0.1:{port}/oauth/{step}");
    let mut cookies = Vec::new();
    // Gives the member `name` of a redirect's query, a page's form or a JSON answer.
    let mut ask = async |request: RequestBuilder, name: &str| {
        let response = request.header(COOKIE, cookies.join("; ")).send().await?;
        for line in response.headers().get_all(SET_COOKIE) {
            cookies.extend(line.to_str()?.split(';').next().map(str::to_owned));
        }
        if let Some(location) = response.headers().get(LOCATION) {
            let to: Url = response.url().join(location.to_str()?)?;
            let found = to.query_pairs().find(|(key, _)| key == name);
            return Ok(found.with_context(|| format!("no {name} in {to}"))?.1.into_owned());
        }
        let text = response.text().await?;
        let json: Value = serde_json::from_str(&text).unwrap_or_default();
        let in_form = || text.split_once(&format!(r#"name="{name}" value=""#))?.1.split('"').next();
        let found = json[name].as_str().or_else(in_form).map(str::to_owned);
        found.with_context(|| format!("no {name} in {text:.300}"))
    };
    let post = |step, form: &[(&str, &str)]| client.post(url(step)).form(form);

    let registration = json!({"redirect_uris": ["http://127.0.0.1/back"]}).to_string();
    let id = ask(client.post(url("register")).body(registration), "client_id").await?;
    let query = [
        ("client_id", &*id),
        ("response_type", "code"),
        ("code_challenge", CHALLENGE),
        ("code_challenge_method", "S256"),
    ];
    let page = client.get(Url::parse_with_params(&url("authorize"), query)?);
    let question = ask(page, "question").await?;
    let consent = [("question", &*question), ("decision", "allow"), ("effect", "read")];
    let state = ask(post("consent", &consent), "state").await?;
    let code = ask(post("key", &[("state", &state), ("key", KEY)]), "code").await?;
    let grant = [
        ("client_id", &*id),
        ("grant_type", "authorization_code"),
        ("code", &code),
        ("code_verifier", VERIFIER),
    ];
    ask(post("token", &grant), "access_token").await
}
