//! What every request to the panel goes through: its origin, its session, its form and its frame.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{FromRef, Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tower::ServiceExt;

use super::fields::{FROM, WORKSPACE};
use super::pages::{entrance, notices};
use super::view::layout;
use super::visit::Mistake;
use super::{Address, Browser, Fields, Reply, Screen, Session, Visit, edits, once, paths, reply};
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::request::LARGEST_BODY;
use crate::store::Precondition;

/// Room for the ids of 400,000 tools.
const LARGEST_SELECTION: usize = 16 << 20;

/// Refuses other sites' forms, and makes a page of whatever no inner layer has framed.
pub(super) async fn finish(browser: Browser, request: Request, next: Next) -> Response {
    let mut response = if request.method() == Method::POST && !browser.is_same_origin {
        Error::forbidden("This form came from another site, so nothing was changed").into_response()
    } else {
        next.run(request).await
    };
    match take_screen(&mut response) {
        Some(screen) => browser.page(response.status(), layout::bare(&browser, &screen)),
        None => super::browser::guarded(response),
    }
}

/// Gives a page's handler its [`Visit`], and puts the menu around what it answers.
pub(super) async fn page(
    State(hub): State<Arc<Hub>>,
    browser: Browser,
    session: Option<Session>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let address = address_of(&request);
    let Some(session) = session else { return Ok(entrance::ask_to_sign_in(&browser, &address)) };
    let visit = Visit::new(&hub, session.admin, address).await?;
    request.extensions_mut().insert(visit.clone());
    let mut response = next.run(request).await;
    Ok(match take_screen(&mut response) {
        Some(screen) => framed(&browser, &visit, response.status(), &screen).await,
        None => response,
    })
}

pub(super) async fn admins_only(visit: Visit, request: Request, next: Next) -> Result<Response> {
    if !visit.may_change() {
        return Err(Error::forbidden("A viewer changes nothing"));
    }
    Ok(next.run(request).await)
}

#[derive(Clone)]
pub(super) struct FormState {
    pub(super) hub: Arc<Hub>,
    /// Shows a refused form again, on the page that it came from.
    pub(super) pages: Router,
}

impl FromRef<FormState> for Arc<Hub> {
    fn from_ref(state: &FormState) -> Self {
        Arc::clone(&state.hub)
    }
}

/// Gives a form's handler its [`Visit`], runs it once, and shows what came of it.
pub(super) async fn form(
    State(FormState { hub, pages }): State<FormState>,
    browser: Browser,
    session: Option<Session>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let (action, (mut parts, body)) = (address_of(&request), request.into_parts());
    let may_change = session.as_ref().is_some_and(|session| session.admin.may_change());
    let is_selection = may_change && action == paths::GrantTools::url();
    let limit = if is_selection { LARGEST_SELECTION } else { LARGEST_BODY };
    let form = Fields::read(&parts.headers, body, limit, may_change).await;
    let Some(Session { mut admin }) = session else {
        return Ok(entrance::refuse_form(&Address::parse(form.unwrap_or_default().get(FROM))));
    };
    let mut form = form?;
    if form.given(WORKSPACE).is_some_and(|id| id != admin.workspace.id) {
        let message = "You have signed in to another workspace since this page was opened";
        return Err(Error::forbidden(message));
    }
    if let Some(version) = form.given(edits::VERSION) {
        admin = admin.requiring(Precondition::if_match(version));
    }
    edits::restore_line_breaks(&mut form);
    let mut visit = Visit::new(&hub, admin, Address::parse(form.get(FROM))).await?;
    (visit.action, visit.form) = (Some(action), Arc::new(form));
    parts.extensions.insert(visit.clone());

    // A task of its own, so that a browser which goes away leaves nothing half done.
    let handler = async { reply::take(next.run(Request::from_parts(parts, Body::empty())).await) };
    let replied = tokio::spawn(once::run(hub, visit.clone(), handler)).await;
    Ok(match replied.map_err(Error::internal)? {
        Ok(Reply::Done { address, notice }) => browser.go(&address, &notice),
        Ok(Reply::Asked(screen)) => framed(&browser, &visit, StatusCode::OK, &screen).await,
        Ok(Reply::Shown { address, screen }) => {
            let page = framed(&browser, &visit.at(&address), StatusCode::OK, &screen).await;
            browser.standing_for(&address, page)
        }
        Ok(Reply::Confirm(question)) => {
            visit.question = Some(question);
            framed(&browser, &visit, StatusCode::CONFLICT, &show_again(pages, &visit).await?).await
        }
        Err(error) => {
            visit.mistake = Some(Arc::new(Mistake::new(error.clone())));
            let Ok(screen) = show_again(pages, &visit).await else { return Err(error) };
            framed(&browser, &visit, error.status(), &screen).await
        }
    })
}

async fn show_again(pages: Router, visit: &Visit) -> Result<Screen> {
    let request = Request::get(format!("/{}", visit.address.path)).extension(visit.clone());
    let request = request.body(Body::empty()).map_err(|_| Error::not_found("page"))?;
    let Ok(response) = pages.oneshot(request).await;
    reply::take(response)
}

fn address_of(request: &Request) -> Address {
    Address::parse(request.uri().path_and_query().map_or("", |whole| whole.as_str()))
}

fn take_screen(response: &mut Response) -> Option<Screen> {
    let failure = response.extensions().get().map(notices::failure);
    failure.or_else(|| response.extensions_mut().remove())
}

/// The count only adorns the menu, so its failure must not cost the page.
async fn framed(browser: &Browser, visit: &Visit, status: StatusCode, screen: &Screen) -> Response {
    let held = visit.admin.held_change_count().await.unwrap_or(0);
    browser.page(status, layout::framed(browser, visit, held, screen))
}
