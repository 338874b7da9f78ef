//! How each issuer marks what a token is for, and whether a person is behind it.

use serde_json::Value;

use super::Claims;

/// Words in the type of a token that opens no API.
const OTHER_PURPOSES: [&str; 4] = ["id", "refresh", "offline", "logout"];

impl Claims {
    fn has(&self, name: &str) -> bool {
        self.first(&[name]).is_some()
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.0[name].as_str()
    }

    /// An issuer signs its ID, refresh and logout tokens with the same keys, and often for the same
    /// audience. `header_type` is a JWT's `typ` header.
    pub(super) fn is_access_token(&self, header_type: Option<&str>) -> bool {
        // RFC 9068's `at+jwt`. Any other explicit type is for another purpose.
        let header_type = header_type.unwrap_or_default().to_ascii_lowercase();
        let is_typed = header_type.ends_with("at+jwt");
        if !is_typed && header_type.ends_with("+jwt") {
            return false;
        }
        // Cognito's `token_use`, Keycloak's `typ`, and introspection's `token_type`.
        let token_use = self.text("token_use").map(str::to_ascii_lowercase);
        let names_other_purpose = |name| {
            let mut words = self.text(name).unwrap_or_default().split(['-', '_', '+', ' ']);
            words.any(|word| OTHER_PURPOSES.iter().any(|other| other.eq_ignore_ascii_case(word)))
        };
        if token_use.as_ref().is_some_and(|purpose| !purpose.starts_with("access"))
            || ["typ", "token_type"].into_iter().any(names_other_purpose)
            || self.text("jti").is_some_and(|id| id.starts_with("ID."))
        // Okta's
        {
            return false;
        }
        let is_marked = is_typed || token_use.is_some() || self.text("typ") == Some("Bearer");
        if is_marked || self.has("scope") || self.has("scp") {
            return true;
        }
        // Auth0's and Entra's ID tokens have no type. They have claims that only OpenID Connect
        // gives, or, from Entra, no client.
        let is_entras = self.has("tid") && self.has("ver");
        let lacks_client = is_entras && self.client().is_empty() && !self.is_entra_app();
        !lacks_client && !["nonce", "at_hash", "c_hash", "events"].iter().any(|name| self.has(name))
    }

    /// Whether the client got the token for itself.
    pub(super) fn is_machine(&self) -> bool {
        let client = self.client();
        let Some(subject) = self.first(&["sub"]) else { return true };
        // As RFC 9068 advises, and Cognito and Okta do.
        let is_the_client = *subject == *client;
        let is_auth0s = *subject == *format!("{client}@clients")
            || matches!(self.text("gty"), Some("client-credentials" | "client_credentials"));
        // Only its own account's name counts, since a person may choose one that starts alike.
        let account = format!("service-account-{client}");
        let is_keycloaks = self.has("clientHost")
            || self.has("clientId")
            || self
                .text("preferred_username")
                .is_some_and(|name| name.eq_ignore_ascii_case(&account));
        // Its `sub` can be configured, but there is a `uid` just when there is a user.
        let is_oktas = self.0["ver"].is_number() && self.has("cid") && !self.has("uid");
        is_the_client || is_auth0s || is_keycloaks || is_oktas || self.is_entra_app()
    }

    /// `idtyp` is optional. Without it, an app is known by its `sub`, which is its object's id, and
    /// by the lack of `scp`, which only people's tokens have.
    fn is_entra_app(&self) -> bool {
        match self.text("idtyp") {
            Some(kind) => kind == "app",
            None => self.has("oid") && self.0["oid"] == self.0["sub"] && !self.has("scp"),
        }
    }

    /// Entra gives a machine `roles` in place of scopes. A person's roles say what the person may do,
    /// and not what the client was allowed.
    pub(super) fn granted(&self) -> Option<&Value> {
        self.first(&["scope", "scp"])
            .or_else(|| self.first(&["roles"]).filter(|_| self.is_machine()))
    }

    /// Cognito's access tokens name their client, and no audience.
    pub(super) fn is_vouched_for_by<'c>(&self, mut clients: impl Iterator<Item = &'c str>) -> bool {
        self.text("token_use") == Some("access")
            && clients.any(|client| self.text("client_id") == Some(client))
    }
}
