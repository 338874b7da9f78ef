//! A caller's secret, and the forms in which an API takes it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderMap, HeaderValue, header};
use sha2::{Digest as _, Sha256};

use crate::{REDACTED, Scrubber};
use toolsmith_tables::{Carrier, CredentialPlace};

/// Stands for a credential in caches, limits and logs.
pub type Digest = [u8; 32];

/// Stands for a secret in a request that is shown. It needs no escaping in any place.
pub const PLACEHOLDER: &str = "REDACTED";

/// A key or token for an API. `Debug` does not show it.
#[derive(Clone)]
pub struct Credential {
    /// An `Authorization` value, or a key alone.
    text: String,
    secret_start: usize,
    /// It came as `Authorization`, so it can go on as it came, with a scheme or without.
    is_authorization: bool,
    /// It is the server's `--api-key`, and no caller brought it.
    is_own: bool,
    scrubber: OnceLock<Scrubber>,
}

impl Credential {
    /// Reads an `Authorization` value. `None` if it holds no secret.
    pub fn from_authorization(value: &str) -> Option<Self> {
        let text = value.trim();
        let secret = text.split_once([' ']).map_or(text, |(_, secret)| secret.trim_start());
        let is_empty = secret.is_empty() || text.eq_ignore_ascii_case("bearer");
        (!is_empty).then(|| Self {
            text: text.to_owned(),
            secret_start: text.len() - secret.len(),
            is_authorization: true,
            is_own: false,
            scrubber: OnceLock::new(),
        })
    }

    /// A key alone, or with a scheme before it.
    pub fn from_key(key: &str) -> Option<Self> {
        Self::from_authorization(key)
            .map(|held| Self { is_authorization: held.secret_start > 0, ..held })
    }

    /// A key that has no scheme before it, whatever spaces it holds.
    pub fn whole(key: &str) -> Option<Self> {
        Self::from_key(key).map(|held| Self { secret_start: 0, is_authorization: false, ..held })
    }

    /// Marks it as the server's own `--api-key`.
    pub fn into_own(self) -> Self {
        Self { is_own: true, ..self }
    }

    /// Whether it is the server's own, and no caller brought it.
    pub fn is_own(&self) -> bool {
        self.is_own
    }

    /// From `Authorization`, or else from the header in which the API itself takes its key.
    pub fn from_request(headers: &HeaderMap, place: &CredentialPlace) -> Option<Self> {
        let authorization = text_of(headers.get(header::AUTHORIZATION));
        authorization.and_then(Self::from_authorization).or_else(|| {
            let name = place.name.get().filter(|_| place.carrier == Carrier::Header)?;
            let key = text_of(headers.get(name))?;
            Self::from_key(key.strip_prefix(place.prefix.as_str()).unwrap_or(key))
        })
    }

    /// The secret without its scheme.
    pub fn secret(&self) -> &str {
        &self.text[self.secret_start..]
    }

    pub(crate) fn has_scheme(&self, scheme: &str) -> bool {
        self.text[..self.secret_start].trim_end().eq_ignore_ascii_case(scheme)
    }

    /// The `Authorization` value, under the scheme that `prefix` names if it names one.
    pub fn authorization(&self, prefix: &str) -> Cow<'_, str> {
        match prefix {
            _ if self.has_scheme("basic") => Cow::Borrowed(&self.text),
            "" if self.is_authorization => Cow::Borrowed(&self.text),
            "" => format!("Bearer {}", self.secret()).into(),
            _ => format!("{prefix}{}", self.secret()).into(),
        }
    }

    /// The `Authorization` value for Basic. A secret with no colon is sent as the user name with no
    /// password, as APIs with a single key expect.
    pub fn basic(&self) -> Cow<'_, str> {
        if self.has_scheme("basic") {
            return Cow::Borrowed(&self.text);
        }
        let colon = if self.secret().contains(':') { "" } else { ":" };
        format!("Basic {}", STANDARD.encode(format!("{}{colon}", self.secret()))).into()
    }

    /// Hashes the secret alone, so that another spelling of the scheme gains no second rate limit.
    pub fn digest(&self) -> Digest {
        Sha256::digest(self.secret()).into()
    }

    /// The same scheme with no secret, for a request that is shown and not sent.
    pub fn redacted(&self) -> Self {
        let text = format!("{}{PLACEHOLDER}", &self.text[..self.secret_start]);
        Self { text, scrubber: OnceLock::new(), ..*self }
    }

    /// Finds the secret in an answer, in each form that an API may have been sent.
    pub fn scrubber(&self) -> &Scrubber {
        // Each thread keeps the scrubbers of its latest callers. That saves 64% of a plain call's
        // instructions where each request makes its caller anew, as an app's authenticator does.
        const MOST_KEPT: usize = 256;
        const LONGEST_KEPT: usize = 4096;
        thread_local! {
            static KEPT: RefCell<HashMap<String, (usize, Scrubber)>> = RefCell::default();
        }
        let make = || self.forms().into_iter().collect();
        self.scrubber.get_or_init(|| {
            if self.text.len() > LONGEST_KEPT {
                return make();
            }
            KEPT.with_borrow_mut(|kept| {
                let found = kept.get(&self.text).filter(|(start, _)| *start == self.secret_start);
                if let Some((_, scrubber)) = found {
                    return scrubber.clone();
                }
                if kept.len() > MOST_KEPT {
                    kept.clear();
                }
                let scrubber: Scrubber = make();
                kept.insert(self.text.clone(), (self.secret_start, scrubber.clone()));
                scrubber
            })
        })
    }

    /// The forms to scrub: the secret, its Basic encoding, and the secret half of `user:password`.
    pub fn forms(&self) -> Vec<String> {
        let basic = self.basic();
        let encoded = basic.rsplit(' ').next().unwrap_or_default();
        let mut forms = vec![self.secret().to_owned(), encoded.to_owned()];
        let pair = STANDARD.decode(encoded).ok().and_then(|pair| String::from_utf8(pair).ok());
        if let Some((user, password)) = pair.as_deref().and_then(|pair| pair.split_once(':')) {
            // Some APIs take their key as the user name, with a set word for a password.
            let is_filler = password.len() < 4 && user.len() >= 8
                || ["", "api_token", "x-oauth-basic"].contains(&password);
            forms.push(if is_filler { user } else { password }.to_owned());
        }
        forms
    }
}

impl PartialEq for Credential {
    fn eq(&self, other: &Self) -> bool {
        let Self { text, secret_start, is_authorization, is_own, scrubber: _ } = self;
        (text, *secret_start, *is_authorization, *is_own)
            == (&other.text, other.secret_start, other.is_authorization, other.is_own)
    }
}

fn text_of(value: Option<&HeaderValue>) -> Option<&str> {
    str::from_utf8(value?.as_bytes()).ok()
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_takes_the_form_that_the_api_wants() {
        let (came, key) = (
            |text| Credential::from_authorization(text).unwrap(),
            |text| Credential::from_key(text).unwrap(),
        );
        assert_eq!(came("token abc").authorization(""), "token abc");
        assert_eq!(came("abc").authorization(""), "abc");
        assert_eq!(key("abc").authorization(""), "Bearer abc");
        assert_eq!(came("Bearer  abc").authorization("token "), "token abc");
        assert_eq!(came("Basic dTpw").authorization("token "), "Basic dTpw");
        assert_eq!(came("Bearer u:p").basic(), "Basic dTpw");
        assert_eq!(key("u").basic(), "Basic dTo=");
        assert!(Credential::from_authorization("Bearer ").is_none());
    }

    #[test]
    fn an_echo_is_scrubbed_in_each_form_that_was_sent() {
        let echo = "user:p+ss /x?key=user%3Ap%2Bss Basic dXNlcjpwK3Nz, p+ss of user";
        assert_eq!(
            Credential::from_key("user:p+ss").unwrap().scrubber().text(echo),
            "[REDACTED] /x?key=[REDACTED] Basic [REDACTED], [REDACTED] of user"
        );
    }

    #[test]
    fn a_key_that_stands_as_the_user_name_is_scrubbed_and_its_filler_is_not() {
        for filler in ["X", "api_token", "x-oauth-basic"] {
            let credential = Credential::from_key(&format!("k3y-0123456789:{filler}")).unwrap();
            let scrubbed = credential.scrubber().text(&format!("{filler} k3y-0123456789"));
            assert_eq!(scrubbed, format!("{filler} [REDACTED]"));
        }
    }
}
