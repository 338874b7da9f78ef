//! `{{agent.name}}`, `{{person.email}}` and the like, in pins and in plain headers. Catalogs and
//! connectors hold them unfilled, so that all callers share those. Each call fills them from its own
//! caller.

use std::borrow::Cow;
use std::sync::Arc;

use axum::http::{HeaderMap, HeaderValue};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use toolsmith_runtime::{Caller, Refusal, template};

use crate::error::{Error, Result};
use crate::secrets::HoldsSecrets;
use crate::store::{AgentIdentity, Person};

const EMAIL: &str = "person.email";
const SUBJECT: &str = "person.subject";
const NAMES: [&str; 6] =
    ["agent.id", "agent.name", "workspace.id", "workspace.name", EMAIL, SUBJECT];
/// What a cookie's value cannot hold, and the escape's own sign.
const NOT_IN_COOKIES: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\').add(b'%');

pub(crate) fn is_known(name: &str) -> bool {
    NAMES.contains(&name)
}

pub(crate) fn has_any(text: &str) -> bool {
    template::names(text).any(is_known)
}

pub(crate) fn names_a_person(text: &str) -> bool {
    template::names(text).any(|name| [EMAIL, SUBJECT].contains(&name))
}

/// The error does not quote an unknown one, which may be a piece of a secret.
pub(crate) fn check(text: &str) -> Result<(), String> {
    match template::names(text).all(is_known) {
        true => Ok(()),
        false => Err(format!("a placeholder must be one of {}", NAMES.join(", "))),
    }
}

/// In an app or an MCP server, only plain headers are filled. Anywhere else a placeholder would be
/// sent as it stands.
pub(crate) fn check_settings(settings: &impl HoldsSecrets) -> Result<()> {
    for (place, value) in settings.values() {
        let (field, text) = (place.field.as_str(), template::text_of(&value));
        if field.starts_with("headers.") || field.starts_with("config.headers.") {
            check(&text).map_err(|problem| Error::invalid_field(field, problem))?;
        } else if has_any(&text) && !field.starts_with("galleryConfig.") {
            let problem = "a placeholder is not filled here: use a plain header, or an agent's pin";
            return Err(Error::invalid_field(field, problem));
        }
    }
    Ok(())
}

/// What the placeholders stand for in one call.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub(crate) agent: &'a AgentIdentity,
    /// The subject, and the email if it is verified.
    person: Option<(&'a str, Option<&'a str>)>,
}

impl<'a> Values<'a> {
    pub(crate) fn of(caller: &'a Caller) -> Result<Self> {
        let agent = caller.extension::<Arc<AgentIdentity>>();
        let person = caller.extension::<Arc<Person>>();
        Ok(Self {
            agent: agent.ok_or_else(|| Error::internal("a call has no agent"))?,
            person: person.map(|person| (person.subject.as_str(), person.verified_email())),
        })
    }

    /// With a made-up person, for what is checked or shown and never sent.
    pub(crate) fn example(agent: &'a AgentIdentity) -> Self {
        Self { agent, person: Some(("subject", Some("person@example.com"))) }
    }

    /// `None` if no placeholder has this name.
    pub(crate) fn get(self, name: &str) -> Result<Option<&'a str>, Refusal> {
        let value = match (name, self.person) {
            (EMAIL | SUBJECT, None) => {
                return Err(unsent(
                    "it acts for a person who has signed in, and this call has none. An agent's \
                     key and the hub's panel cannot make it",
                ));
            }
            (SUBJECT, Some((subject, _))) => subject,
            (EMAIL, Some((_, email))) => {
                email.filter(|email| !email.is_empty()).ok_or_else(|| {
                    unsent(
                        "it needs the user's email, and their company's sign-in gave none that is \
                     verified. They can ask an admin",
                    )
                })?
            }
            _ => return Ok(self.agent.context(name)),
        };
        // A server drops the spaces around a header, and would take this person for another.
        if value.trim() != value || value.contains(char::is_control) {
            return Err(unsent(&format!(
                "the user's {name} has a control character or a stray space"
            )));
        }
        Ok(Some(value))
    }

    /// In one pass, so that a value is never read as a template.
    pub(crate) fn fill(self, text: &str) -> Result<String, Refusal> {
        self.fill_with(text, Cow::Borrowed)
    }

    fn fill_with(self, text: &str, encode: fn(&'a str) -> Cow<'a, str>) -> Result<String, Refusal> {
        template::names(text).try_for_each(|name| self.get(name).map(drop))?;
        Ok(template::fill(text, |name| self.get(name).ok().flatten().map(encode)))
    }

    /// The value of the header of this name.
    pub(crate) fn fill_header(self, name: &str, text: &str) -> Result<String, Refusal> {
        if name.eq_ignore_ascii_case("cookie") {
            return self.fill_with(text, |value| utf8_percent_encode(value, NOT_IN_COOKIES).into());
        }
        self.fill(text)
    }
}

/// Fills an app's fixed headers for one call.
pub(crate) fn fill_headers(headers: &mut HeaderMap, caller: &Caller) -> Result<(), Refusal> {
    let values = Values::of(caller)?;
    for (name, value) in headers {
        let text = String::from_utf8_lossy(value.as_bytes());
        if has_any(&text) {
            let filled = HeaderValue::try_from(values.fill_header(name.as_str(), &text)?);
            *value = filled.map_err(Error::internal)?;
            value.set_sensitive(true);
        }
    }
    Ok(())
}

/// A refusal that no other arguments would mend.
pub(crate) fn unsent(why: &str) -> Refusal {
    Refusal::invalid(format!("The tool was not called, and no argument can change that: {why}."))
}
