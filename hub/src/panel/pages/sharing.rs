//! Asks a person before their account becomes a connector's shared one.
//!
//! An issuer that knows the hub's client from a person's own connection sends their browser straight
//! back. So a link that any workspace's admin made would take their account with one click.

use super::connect::host;
use super::prelude::*;
use crate::connectors::oauth::{Attempt, Callback};
use crate::connectors::with_kind;
use crate::hub::Hub;
use crate::panel::{Browser, Session, session};
use crate::secrets::keys;

/// The member of the callback's query that holds the person's yes.
const YES: &str = "shared";

/// The page to show first, if a person's browser ends a shared sign-in that someone else began.
pub(super) async fn question(
    hub: &Hub,
    browser: &Browser,
    session: Option<&Session>,
    callback: &Callback,
    query: &str,
) -> Result<Option<Screen>> {
    let Some((_, secret)) = session::last_person(hub, browser) else { return Ok(None) };
    // Whoever made the link cannot know it.
    let yes = format!("{YES}={}", keys::digest(&format!("{YES} {secret} {}", callback.state)));
    if callback.code.is_none() || query.split('&').any(|pair| pair == yes) {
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
    let warning = "Someone else began this sign-in. If you go on, the connector holds your account, \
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
            .actions { a .button href={ (hub.connectors.redirect_uri) "?" (query) "&" (yes) } { "Share my account" } }
        }
    };
    Ok(Some(Screen::new(title, body)))
}
