//! Requests to an OAuth authorization server, for any grant.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use serde_json::Value;

use crate::client::{Client, Failure, RedirectPolicy};
use crate::encode::{ApiRequest, Escape, USER_AGENT};
use toolsmith_engine::{Credential, Secret};

/// A GET, or with a form a POST. No redirect is followed, and a body that is not JSON is null.
pub async fn ask(
    client: &Client,
    url: &str,
    form: Option<&[(&str, &str)]>,
    authorization: Option<&HeaderValue>,
    timeout: Duration,
) -> Result<(StatusCode, Value), Failure> {
    let json = HeaderValue::from_static("application/json");
    let mut headers =
        HeaderMap::from_iter([(header::ACCEPT, json), (header::USER_AGENT, USER_AGENT)]);
    headers.extend(authorization.map(|basic| (header::AUTHORIZATION, basic.clone())));
    let (mut method, mut body) = (Method::GET, Bytes::new());
    if let Some(form) = form {
        let text = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        (method, body) = (Method::POST, text.into());
        let media_type = HeaderValue::from_static("application/x-www-form-urlencoded");
        headers.insert(header::CONTENT_TYPE, media_type);
    }
    let request = ApiRequest { method, url: url.to_owned(), headers, body };
    let answer = client.fetch(request, RedirectPolicy::Never, timeout).await?;
    Ok((answer.status, serde_json::from_slice(&answer.body).unwrap_or_default()))
}

/// A client's id and secret, as RFC 6749 spells them for HTTP Basic.
pub fn basic(id: &str, secret: &Secret) -> Option<HeaderValue> {
    let pair = format!("{}:{}", Escape::All.apply(id), Escape::All.apply(secret.expose()));
    let mut value = HeaderValue::from_str(&Credential::from_key(&pair)?.basic()).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// The token that was granted, and how long it lasts if the issuer says.
pub fn granted(answer: &Value) -> Option<(Credential, Option<Duration>)> {
    let token = answer["access_token"].as_str().filter(|token| !token.contains(char::is_control));
    let expires_in = &answer["expires_in"];
    // Some issuers give the number as a string.
    let seconds = expires_in.as_f64().or_else(|| expires_in.as_str()?.parse().ok());
    let life = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Some((Credential::from_key(token?)?, life))
}
