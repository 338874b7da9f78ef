//! The ways into the panel: signing in and out, and coming back from a connector's issuer.

use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, RawQuery, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};

use super::prelude::*;
use super::{connect, notices, sharing};
use crate::connectors::oauth::Callback;
use crate::hub::Hub;
use crate::manage::oauth::finish_sign_in;
use crate::panel::browser::guarded;
use crate::panel::view::layout;
use crate::panel::{Browser, PersonVisit, Session, session};
use crate::secrets::keys;

const LARGEST_SIGN_IN: usize = 16 << 10;

pub(crate) async fn root(browser: Browser) -> Result<Redirect> {
    if !browser.accepts_html {
        return Err(Error::not_found("route: /openapi.json lists them"));
    }
    Ok(Redirect::to(browser.root.trim_end_matches('/')))
}

/// Sends a browser with no session to sign in, and from there back to `address`.
pub(crate) fn ask_to_sign_in(browser: &Browser, address: &Address) -> Response {
    let notice = if session::had_one(browser) { "Your session has ended." } else { "" };
    browser.go(&sign_in_for(address), notice)
}

/// What a form gets whose session has ended. The panel's script shows the banner in that form.
pub(crate) fn refuse_form(address: &Address) -> Response {
    let message = html! {
        "Your session has ended, and nothing was changed. "
        a href=(sign_in_for(address)) target="_blank" { "Sign in again in a new tab" }
        ", then send the form once more."
    };
    let body = html! { h1 { "Signed out" } (banner(Tone::Bad, message)) };
    (StatusCode::UNAUTHORIZED, Screen::new("Signed out", body)).into_response()
}

fn sign_in_for(next: &Address) -> Address {
    paths::SignIn::url().with("next", &next.to_string())
}

pub(crate) async fn sign_in_page(
    _: paths::SignIn,
    State(hub): State<Arc<Hub>>,
    browser: Browser,
    RawQuery(query): RawQuery,
) -> Result<Screen> {
    let query = Fields::parse(query.unwrap_or_default().as_bytes());
    sign_in_form(&hub, &browser, &Address::parse(query.get("next")), None).await
}

/// Takes a person who has signed in on to the panel, or to their own page if they have no role.
pub(crate) async fn enter(_: paths::EnterPanel, visit: PersonVisit) -> Reply {
    let next = visit.role.map(|_| Address::parse(visit.address.query.get("next")));
    Reply::done(next.unwrap_or_else(|| visit.home()), "")
}

pub(crate) async fn sign_in(
    _: paths::SignIn,
    State(hub): State<Arc<Hub>>,
    browser: Browser,
    request: Request,
) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let form = Fields::read(&parts.headers, body, LARGEST_SIGN_IN, false).await?;
    let (secret, next) = (form.get("key"), Address::parse(form.get("next")));
    let Some((key, _)) = hub.store.key_with_secret(secret).await? else {
        let problem = if secret.starts_with(keys::AGENT_PREFIX) {
            "That is an agent's key. The panel takes a workspace key, which starts with tsw_."
        } else {
            "That key is unknown, or has been revoked."
        };
        let form = sign_in_form(&hub, &browser, &next, Some(problem)).await?;
        return Ok((StatusCode::UNAUTHORIZED, form).into_response());
    };
    session::open(&hub, &browser, &key, browser.go(&next, "")).await
}

pub(crate) async fn sign_out(
    _: paths::SignOut,
    State(hub): State<Arc<Hub>>,
    browser: Browser,
) -> Result<Response> {
    session::close(&hub, &browser, browser.go(&paths::SignIn::url(), "You are signed out.")).await
}

/// The workspace whose provider to offer: the browser's last one, or else the hub's only one. No
/// page lists the workspaces, so other people begin at their workspace's `signInUrl`.
async fn likely_workspace(hub: &Hub, browser: &Browser) -> Result<Option<String>> {
    match session::last_person(hub, browser) {
        Some((id, _)) if hub.store.read(id).provider().await?.is_some() => Ok(Some(id.to_owned())),
        _ => hub.store.sole_workspace_with_provider().await,
    }
}

async fn sign_in_form(
    hub: &Hub,
    browser: &Browser,
    next: &Address,
    problem: Option<&str>,
) -> Result<Screen> {
    let workspace = likely_workspace(hub, browser).await?;
    let body = html! {
        h1 { "Sign in" }
        @if let Some(id) = &workspace {
            a .button.primary href=(paths::EnterPanel::url(id).with("next", &next.to_string())) { "Use your company's account" }
        }
        form .stack method="post" action=(paths::SignIn::url()) data-plain {
            input type="hidden" name="next" value=(next.to_string());
            .field {
                label for="key" { "Workspace key" }
                input #key .mono type="password" name="key" required autofocus[workspace.is_none() || problem.is_some()]
                    autocomplete="current-password" placeholder="tsw_…"
                    aria-invalid=[problem.map(|_| "true")] aria-describedby="about-key";
                #about-key {
                    @if let Some(problem) = problem { p .problem role="alert" { (problem) } }
                    p .hint { "An admin makes keys in Settings. The first comes from " code { "toolsmith-hub key" } "." }
                }
            }
            button .primary[workspace.is_none()] { "Sign in" }
        }
    };
    Ok(Screen::new("Sign in", body))
}

/// For a shared sign-in the person may have no session, since its link can be passed on. A client that
/// is no browser is answered in plain text.
pub(crate) async fn after_remote_sign_in(
    State(hub): State<Arc<Hub>>,
    browser: Browser,
    session: Result<Option<Session>>,
    query: Result<Query<Callback>, QueryRejection>,
    request: Parts,
) -> Response {
    if let Ok(Query(callback)) = &query {
        let session = session.as_ref().ok().and_then(Option::as_ref);
        let query = request.uri.query().unwrap_or_default();
        let asked = sharing::question(&hub, &browser, session, callback, query).await;
        let (status, screen) = match asked {
            Ok(screen) => (StatusCode::OK, screen),
            Err(error) => (error.status(), Some(notices::failure(&error))),
        };
        if let Some(screen) = screen {
            return browser.page(status, layout::bare(&browser, &screen));
        }
    }
    let taken = async {
        let Query(callback) = query.map_err(|rejection| Error::invalid(rejection.body_text()))?;
        Ok::<_, Error>((callback.take_attempt(&hub.connectors).await?, callback))
    };
    let mut home = paths::Home::url();
    let outcome = match taken.await {
        Ok(taken) if taken.0.person_id.is_some() => {
            home = paths::Me::url(&taken.0.workspace_id);
            match connect::after_sign_in(&hub, &browser, &request, taken).await {
                Ok(onward) => return onward,
                Err(error) => Err(error),
            }
        }
        Ok((attempt, callback)) => finish_sign_in(&hub, &attempt, callback).await,
        Err(error) => Err(error),
    };
    if let (Ok(signed_in), Ok(Some(session))) = (&outcome, session)
        && session.admin.connector(&signed_in.id).await.is_ok()
    {
        return browser.go(&paths::Connector::url(&signed_in.id), &signed_in.to_string());
    }
    let (status, text, screen) = match outcome {
        Ok(signed_in) => {
            let text = format!("{signed_in} You can close this page.");
            (StatusCode::OK, text.clone(), notices::notice("Signed in", Tone::Good, &text, home))
        }
        Err(error) => {
            let (title, why) = ("The sign-in did not finish", words::sentence(&error.to_string()));
            (
                error.status(),
                format!("{title}. {why}"),
                notices::notice(title, Tone::Bad, &why, home),
            )
        }
    };
    if browser.accepts_html {
        browser.page(status, layout::bare(&browser, &screen))
    } else {
        guarded((status, text + "\n").into_response())
    }
}
