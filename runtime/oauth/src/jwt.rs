//! Verifies a JWT against its issuer's keys.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use serde_json::Value;

use super::claims::{Claims, refused};
use super::issuer::Issuer;
use super::signature::{Jwt, json_object};
use toolsmith_engine::Denied;
use toolsmith_tables::OAuth;

/// How far the issuer's clock may be from ours.
const LEEWAY_SECONDS: f64 = 5.0;

/// Some API keys have three dotted parts too, but theirs do not start with a JSON object.
pub(super) fn looks_like_one(token: &str) -> bool {
    token.split('.').count() == 3 && token.split('.').next().and_then(json_object).is_some()
}

pub(super) async fn verify(
    token: &str,
    issuer: &Arc<Issuer>,
    config: &OAuth,
    audiences: &[String],
) -> Result<Claims, Denied> {
    let token = Jwt::parse(token).ok_or_else(|| refused("is not a signed JWT"))?;
    let known =
        issuer.discovery(|known| known.keys.iter().any(|key| key.is_named_by(&token))).await?;
    if !known.keys.iter().any(|key| key.is_named_by(&token) && key.has_signed(&token)) {
        return Err(refused("is not signed by the issuer"));
    }
    check_time_and_issuer(&token.claims, config.issuer.as_str()).map_err(refused)?;
    let claims = Claims(token.claims);
    claims.check_purpose(config, audiences, token.header["typ"].as_str())?;
    Ok(claims)
}

fn check_time_and_issuer(claims: &Value, issuer: &str) -> Result<(), &'static str> {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    if claims["exp"].as_f64().ok_or("has no `exp` claim")? < now - LEEWAY_SECONDS {
        return Err("has expired");
    }
    let start = claims.get("nbf").map_or(Some(0.0), Value::as_f64);
    if start.ok_or("has an `nbf` claim that is not a time")? > now + LEEWAY_SECONDS {
        return Err("is not valid yet");
    }
    match &claims["iss"] {
        Value::Null => Err("has no `iss` claim"),
        Value::Array(names) if names.iter().any(|name| name == issuer) => Ok(()),
        name if name == issuer => Ok(()),
        _ => Err("is from another issuer"),
    }
}
