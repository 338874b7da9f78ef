//! What a token says about its holder, from a JWT or from introspection.

mod dialects;

use std::borrow::Cow;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;
use sha2::{Digest as _, Sha256};

use toolsmith_auth::name_list;
use toolsmith_engine::{Caller, Denied, Principal};
use toolsmith_tables::{CallerKind, OAuth, template};

pub(super) struct Claims(pub Value);

pub(super) fn refused(why: &str) -> Denied {
    Denied::Unauthorized(format!("The token {why}."))
}

impl Claims {
    pub(super) fn first(&self, spellings: &[&str]) -> Option<&Value> {
        spellings.iter().find_map(|name| self.0.get(name).filter(|value| !value.is_null()))
    }

    /// The id of the client that got the token, or an empty string.
    pub(super) fn client(&self) -> Cow<'_, str> {
        let spellings = ["client_id", "azp", "cid", "appid"];
        self.first(&spellings).map(template::text_of).unwrap_or_default()
    }

    pub(super) fn time_left(&self) -> Option<Duration> {
        let expiry = Duration::try_from_secs_f64(self.0["exp"].as_f64()?.max(0.0)).ok()?;
        Some(expiry.saturating_sub(SystemTime::now().duration_since(UNIX_EPOCH).ok()?))
    }

    /// Requires an access token for this server. A signature or `active` does not show that, since
    /// an issuer also vouches for its other tokens.
    pub(super) fn check_purpose(
        &self,
        config: &OAuth,
        audiences: &[String],
        header_type: Option<&str>,
    ) -> Result<(), Denied> {
        if !self.is_access_token(header_type) {
            return Err(refused("is not an access token"));
        }
        let Some(audience) = self.first(&["aud"]) else {
            return match self.is_vouched_for_by(config.trusted_clients.iter()) {
                true => Ok(()),
                false => Err(refused("has no `aud` claim")),
            };
        };
        let named = audience.as_array().map_or(std::slice::from_ref(audience), Vec::as_slice);
        if !named.iter().any(|one| audiences.iter().any(|ours| one == ours)) {
            return Err(refused("was not issued for this server"));
        }
        Ok(())
    }

    /// Checks an introspected token's issuer and expiry. For a JWT, verification does that.
    pub(super) fn check_introspected(&self, issuer: &str) -> Result<(), Denied> {
        if self.first(&["iss"]).is_some_and(|named| named != issuer) {
            return Err(refused("is from another issuer"));
        }
        if self.time_left() == Some(Duration::ZERO) {
            return Err(refused("has expired"));
        }
        Ok(())
    }

    pub(super) fn caller(&self, config: &OAuth) -> Result<Principal, Denied> {
        if self.first(&["cnf"]).is_some() {
            return Err(refused("is bound to a key, and this server takes only bearer tokens"));
        }
        let client = self.client();
        let subject = self.first(&["sub"]).map_or_else(|| client.clone(), template::text_of);
        if subject.is_empty() {
            return Err(refused("names neither a subject nor a client"));
        }
        let granted = self.granted().and_then(name_list).unwrap_or_default();
        let unprefixed = granted
            .into_iter()
            .map(|scope| scope.strip_prefix(&*config.scope_prefix).unwrap_or(scope));
        let mut caller = Caller::new(subject)
            .kind(if self.is_machine() { CallerKind::Machine } else { CallerKind::Person })
            .scopes(unprefixed)
            .integrations(
                config
                    .integrations_claim
                    .get()
                    .and_then(|claim| name_list(&self.0[claim]))
                    .unwrap_or_default(),
            );
        if let Some(claim) = config.organization_claim.get() {
            let named = Some(&self.0[claim]).filter(|value| {
                value.is_number() || value.as_str().is_some_and(|text| !text.is_empty())
            });
            caller = caller.organization(template::text_of(
                named.ok_or_else(|| refused(&format!("has no `{claim}` claim")))?,
            ));
        }
        // Not the token's own hash, or a refresh would reset the rate limits.
        let grant = Value::from_iter([
            &*client,
            caller.subject(),
            caller.organization_id().unwrap_or_default(),
        ]);
        Ok(Principal::with_account(caller, Sha256::digest(grant.to_string()).into()))
    }
}
