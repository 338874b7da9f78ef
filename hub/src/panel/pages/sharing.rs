//! Asks a person before their account becomes a connector's shared one.
//!
//! An issuer that knows the hub's client from a person's own connection sends their browser straight
//! back. So a link that any workspace's admin made would take their account with one click.

use url::form_urlencoded;

use super::connect::host;
use super::prelude::*;
use crate::connectors::oauth::{Attempt, Callback};
use crate::connectors::with_kind;
use crate::hub::Hub;
use crate::panel::{Browser, Session};
use crate::secrets::keys;

/// The member of the callback's query that holds the person's yes.
const YES: &str = "shared";

/// The page to show first, if a browser ends a shared sign-in that its own session did not begin.
pub(super) async fn question(
    hub: &Hub,
    browser: &Browser,
    session: Option<&Session>,
    callback: &Callback,
    query: &str,
) -> Result<Option<Screen>> {
    let Some(code) = callback.code.as_ref().filter(|_| !browser.is_program) else {
        return Ok(None);
    };
    // Whoever made the link cannot know the code, and so cannot put this in it.
    let yes = keys::digest(&format!("{YES} {code}"));
    let (given, kept): (Vec<_>, Vec<_>) =
        form_urlencoded::parse(query.as_bytes()).partition(|(name, _)| name == YES);
    if given.iter().any(|(_, value)| *value == yes) {
        return Ok(None);
    }
    let began_it = |attempt: &Attempt| {
        session.is_some_and(|session| session.admin.actor().id == attempt.actor.id)
    };
    let attempt = hub.store.attempt::<Attempt>(&callback.state).await?;
    let Some(attempt) = attempt.filter(|it| it.person_id.is_none() && !began_it(it)) else {
        return Ok(None);
    };
    let (read, id) = (hub.store.read(&attempt.workspace_id), &attempt.connector_id);
    let name = with_kind!(read.connector_kind(id).await?, C => read.connector::<C>(id).await?.name);
    let title = "Share your account?";
    let warning = "This sign-in was begun elsewhere. If you go on, the connector holds your account, \
                   and its admins and agents can act as you. This is not how you connect an account \
                   for yourself.";
    let about = [
        ("Connector", html! { bdi { (name) } }),
        ("Begun by", html! { bdi { (attempt.actor.name) } }),
        ("Your sign-in goes to", host(attempt.token_url())),
    ];
    let body = html! {
        .stack.narrow {
            h1 { (title) }
            (banner(Tone::Bad, warning))
            (facts(&about))
            p { "To share nothing, close this page." }
            form .actions action=(hub.connectors.redirect_uri) {
                @for (name, value) in &kept { input type="hidden" name=(name) value=(value); }
                input type="hidden" name=(YES) value=(yes);
                button name="decision" value="allow" { "Share my account" }
            }
        }
    };
    Ok(Some(Screen::new(title, body)))
}
