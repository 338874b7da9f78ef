//! The workspace's OpenID provider, and the people who have signed in with it.

use std::collections::{BTreeMap, HashSet};

use axum::http::StatusCode;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Admin, Deleted};
use crate::error::{Error, Result};
use crate::secrets::REDACTED;
use crate::store::{Audience, Page, Paging, Person, PersonFilter, ProviderSettings, Subject};

const MOST_LISTED: usize = 1000;
const LONGEST_TEXT: usize = 1000;
const USUAL_SCOPES: [&str; 3] = ["openid", "profile", "email"];
/// Some providers refuse a sign-in that asks for a scope which they do not list.
const SCOPES_IF_OFFERED: [&str; 2] = ["groups", "offline_access"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct NewProvider {
    issuer: String,
    client_id: String,
    client_secret: Option<String>,
    #[serde(default)]
    scopes: Vec<String>,
    #[serde(default)]
    authorize_params: BTreeMap<String, String>,
    groups_claim: Option<String>,
    #[serde(default)]
    admins: Vec<String>,
    #[serde(default)]
    viewers: Vec<String>,
    /// These two are ignored, so that what was read can be sent back.
    #[serde(rename = "redirectUri")]
    _redirect_uri: Option<IgnoredAny>,
    #[serde(rename = "signInUrl")]
    _sign_in_url: Option<IgnoredAny>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProviderView {
    /// Without its secret.
    #[serde(flatten)]
    pub(crate) settings: ProviderSettings,
    redirect_uri: String,
    pub(crate) sign_in_url: String,
}

impl Admin {
    /// It is known before there is a provider, which asks for it when the client is registered.
    pub(crate) fn provider_redirect_uri(&self) -> String {
        self.hub.people.redirect_uri(&self.workspace.id)
    }

    pub(crate) async fn provider_if_any(&self) -> Result<Option<ProviderView>> {
        Ok(self.read().provider().await?.map(|settings| self.provider_view(settings)))
    }

    pub(crate) async fn provider(&self) -> Result<ProviderView> {
        self.provider_if_any().await?.ok_or_else(|| self.no_provider())
    }

    /// The issuer is asked first, so settings that cannot work do not replace those that do.
    pub(crate) async fn set_provider(&self, new: NewProvider) -> Result<ProviderView> {
        let _permit = self.begin_install("set_sign_in")?;
        let metadata = self.hub.people.discover(new.issuer.trim()).await?;
        let mut settings = new.checked(&metadata.issuer, &metadata.scopes_supported)?;
        self.hub.people.check(&self.workspace.id, &settings, &metadata)?;

        let change = self.begin("set_sign_in").await?;
        let old = change.provider().await?.filter(|old| old.issuer == settings.issuer);
        if old.is_none() {
            change.delete_provider().await?;
        }
        if settings.client_secret.as_deref() == Some(REDACTED) {
            let kept = old.and_then(|old| old.client_secret).ok_or_else(|| {
                Error::invalid_field(
                    "clientSecret",
                    "none is stored for this issuer: give it again",
                )
            })?;
            settings.client_secret = Some(kept);
        }
        change.set_provider(&settings).await?;
        change.commit(Subject::default().detail(&settings.issuer)).await?;
        Ok(self.provider_view(settings))
    }

    pub(crate) async fn delete_provider(&self) -> Result<Deleted> {
        let change = self.begin("delete_sign_in").await?;
        let settings = change.provider().await?.ok_or_else(|| self.no_provider())?;
        change.delete_provider().await?;
        change.commit(Subject::default().detail(&settings.issuer)).await?;
        Ok(Deleted::new(&settings.issuer, Vec::new()))
    }

    pub(crate) async fn people(
        &self,
        filter: &PersonFilter,
        paging: &Paging,
    ) -> Result<Page<Person>> {
        self.read().people(filter, paging).await
    }

    pub(crate) async fn person(&self, id: &str) -> Result<Person> {
        self.read().person(id).await
    }

    pub(crate) async fn delete_person(&self, id: &str) -> Result<Deleted> {
        let change = self.begin("delete_person").await?;
        let person = change.person(id).await?;
        change.delete_person(&person).await?;
        change.commit(Subject::default().detail(&person.name)).await?;
        self.hub.connectors.forget_person(&person, None).await;
        Ok(Deleted::new(id, Vec::new()))
    }

    fn provider_view(&self, mut settings: ProviderSettings) -> ProviderView {
        settings.client_secret = settings.client_secret.map(|_| REDACTED.to_owned());
        let sign_in_url = self.hub.people.sign_in_url(&self.workspace.id);
        ProviderView { settings, redirect_uri: self.provider_redirect_uri(), sign_in_url }
    }

    fn no_provider(&self) -> Error {
        let uri = self.provider_redirect_uri();
        let message =
            format!("The workspace has no provider. The redirect to register at one is {uri}");
        Error::new(StatusCode::NOT_FOUND, "NOT_FOUND", message)
    }
}

impl NewProvider {
    fn checked(self, issuer: &str, offered: &[String]) -> Result<ProviderSettings> {
        let mut scopes: Vec<_> =
            self.scopes.iter().flat_map(|one| one.split_whitespace()).collect();
        if scopes.is_empty() {
            let is_offered = |scope: &&str| offered.iter().any(|one| one == scope);
            scopes.extend(
                USUAL_SCOPES.into_iter().chain(SCOPES_IF_OFFERED.into_iter().filter(is_offered)),
            );
        } else if !scopes.contains(&"openid") {
            scopes.insert(0, "openid");
        }
        if self.authorize_params.contains_key("nonce") {
            return Err(Error::invalid_field("authorizeParams", "the hub sets `nonce` itself"));
        }
        for (name, value) in &self.authorize_params {
            line("authorizeParams", name)?;
            line(&format!("authorizeParams.{name}"), value)?;
        }
        Ok(ProviderSettings {
            issuer: issuer.to_owned(),
            client_id: line("clientId", &self.client_id)?,
            client_secret: self.client_secret.map(|one| line("clientSecret", &one)).transpose()?,
            scopes: lines("scopes", &scopes)?,
            authorize_params: self.authorize_params,
            groups_claim: line("groupsClaim", self.groups_claim.as_deref().unwrap_or("groups"))?,
            admins: lines("admins", &self.admins)?,
            viewers: lines("viewers", &self.viewers)?,
        })
    }
}

/// An agent's `people`, trimmed and with no repeats.
pub(super) fn checked_audience(people: &Audience) -> Result<Audience> {
    for (at, email) in people.emails.iter().enumerate() {
        let is_plain = |part: &str| {
            !part.is_empty()
                && !part.contains(|one: char| one.is_whitespace() || "*@,;<>".contains(one))
        };
        let parts = email.trim().split_once('@');
        if !parts.is_some_and(|(user, domain)| (user == "*" || is_plain(user)) && is_plain(domain))
        {
            let rule = "must be an address, or a whole domain as *@example.com";
            return Err(Error::invalid_field(format!("people.emails[{at}]"), rule));
        }
    }
    Ok(Audience {
        groups: lines("people.groups", &people.groups)?,
        emails: lines("people.emails", &people.emails)?,
    })
}

/// What the activity says of a change of an agent's `people`.
pub(super) fn audience_changes(old: &Audience, new: &Audience) -> Vec<String> {
    let all = |people: &Audience| [&people.groups[..], &people.emails[..]].concat();
    let (old, new) = (all(old), all(new));
    let only_in = |these: &[String], others: &[String], what: &str| {
        let found: Vec<_> = these.iter().filter(|one| !others.contains(one)).cloned().collect();
        (!found.is_empty()).then(|| format!("{what} {}", crate::text::cut(&found.join(", "), 200)))
    };
    [only_in(&new, &old, "now for"), only_in(&old, &new, "no longer for")]
        .into_iter()
        .flatten()
        .collect()
}

fn line(field: &str, text: &str) -> Result<String> {
    let text = text.trim();
    if text.is_empty() || text.len() > LONGEST_TEXT || text.contains(char::is_control) {
        let rule = format!("must be one line of 1 to {LONGEST_TEXT} characters");
        return Err(Error::invalid_field(field, rule));
    }
    Ok(text.to_owned())
}

fn lines(field: &str, texts: &[impl AsRef<str>]) -> Result<Vec<String>> {
    if texts.len() > MOST_LISTED {
        return Err(Error::invalid_field(field, format!("can have at most {MOST_LISTED} items")));
    }
    let check = |(at, text): (usize, &_)| line(&format!("{field}[{at}]"), AsRef::as_ref(text));
    let mut all = texts.iter().enumerate().map(check).collect::<Result<Vec<_>>>()?;
    let mut seen = HashSet::new();
    all.retain(|text| seen.insert(text.clone()));
    Ok(all)
}
