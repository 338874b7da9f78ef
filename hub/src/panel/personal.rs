//! What a person's own pages go through. They lie below `/me/{workspace}`, and need no role.
//!
//! A handler takes a [`PersonVisit`], and answers a `Screen`, a `Reply` or a redirect to any site.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequestParts, RawPathParams, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, header};
use axum::middleware::Next;
use axum::response::Response;
use maud::{Markup, html};
use toolsmith_authorization::{Params, Problem, flow_purpose};

use super::browser::{PERSON_POLICY, guarded};
use super::fields::FROM;
use super::pages::notices;
use super::view::layout;
use super::{Address, Browser, Fields, Reply, Screen, paths, session};
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::people::{BROWSER, Visitor};
use crate::request::Path;
use crate::store::{Named, Person, Role};

const LARGEST_FORM: usize = 64 << 10;
/// The hidden field that names the person whom a form was shown to.
const PERSON: &str = "_person";

/// One request of a person who is signed in to the workspace that its address names.
#[derive(Clone)]
pub(crate) struct PersonVisit {
    pub(super) hub: Arc<Hub>,
    pub(super) person: Arc<Person>,
    pub(super) workspace: Named,
    /// What they may do in the panel.
    pub(super) role: Option<Role>,
    /// The page that is shown. For a form, the one that it was on.
    pub(super) address: Address,
    /// Empty unless a form was sent.
    pub(super) form: Arc<Fields>,
}

impl<S: Sync> FromRequestParts<S> for PersonVisit {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let visit = parts.extensions.get().cloned();
        visit.ok_or_else(|| Error::internal("a person's route lacks its middleware"))
    }
}

impl PersonVisit {
    /// The person's own page.
    pub(super) fn home(&self) -> Address {
        paths::Me::url(&self.workspace.id)
    }

    /// A form that the browser sends by itself, so that it may lead to another site.
    pub(super) fn form_to(&self, action: Address, class: &str, fields: Markup) -> Markup {
        html! {
            form .(class) method="post" action=(action) autocomplete="off" data-plain {
                input type="hidden" name=(FROM) value=(self.address.to_string());
                input type="hidden" name=(PERSON) value=(self.person.id);
                (fields)
            }
        }
    }
}

/// Gives a handler its [`PersonVisit`], or else has the browser sign in and come back.
pub(super) async fn page(
    State(hub): State<Arc<Hub>>,
    browser: Browser,
    path: RawPathParams,
    request: Request,
    next: Next,
) -> Result<Response> {
    let workspace_id = path.iter().find(|(name, _)| *name == "workspace").unwrap_or_default().1;
    let (mut parts, body) = request.into_parts();
    let is_form = parts.method == Method::POST;
    let form = Fields::read(&parts.headers, body, LARGEST_FORM, false).await?;
    let address = match is_form {
        true => Address::parse(form.get(FROM)),
        false => Address::parse(parts.uri.path_and_query().map_or("", |whole| whole.as_str())),
    };
    let visitor = session::visitor(&hub, &browser, Some(workspace_id)).await?;
    let Some(Visitor { person, workspace, role }) = visitor else {
        let onward = hub.people.begin_session(workspace_id, address.to_string(), &parts).await?;
        return Ok(onward.map(Body::from));
    };
    if is_form && form.given(PERSON).is_some_and(|id| id != person.id) {
        return Err(Error::forbidden(
            "This form was shown to someone else, so nothing was changed",
        ));
    }
    let visit = PersonVisit { hub, person, workspace, role, address, form: Arc::new(form) };
    parts.extensions.insert(visit.clone());

    // A task of its own, so that a browser which goes away leaves nothing half done.
    let handled = tokio::spawn(next.run(Request::from_parts(parts, Body::empty())));
    let mut response = handled.await.map_err(Error::internal)?;
    let extensions = response.extensions_mut();
    let failure = extensions.get().map(|error| notices::failure_with(error, visit.home()));
    let screen: Screen = match (failure.or_else(|| extensions.remove()), extensions.remove()) {
        (Some(screen), _) | (_, Some(Reply::Asked(screen) | Reply::Shown { screen, .. })) => screen,
        (_, Some(Reply::Done { address, notice })) => return Ok(browser.go(&address, &notice)),
        _ => return Ok(response),
    };
    let mut page = browser.page(response.status(), layout::personal(&browser, &visit, &screen));
    page.headers_mut().insert(header::CONTENT_SECURITY_POLICY, PERSON_POLICY);
    Ok(page)
}

/// Where a workspace's provider sends a browser back to, for a client's sign-in or for its own.
pub(super) async fn callback(
    State(hub): State<Arc<Hub>>,
    Path(workspace_id): Path<String>,
    browser: Browser,
    request: Parts,
) -> Response {
    let finish = async {
        if Params::of_query(&request)?.get("state").and_then(flow_purpose) != Some(BROWSER) {
            return Ok(hub.people.finish_consent(&workspace_id, &request).await?.map(Body::from));
        }
        let (flow, secret) = hub.people.open_session(&workspace_id, &request).await?;
        let mut response = browser.go(&Address::parse(&flow.payload.address), "");
        session::keep_person(&hub, &browser, (&workspace_id, &secret), &mut response).await?;
        Ok(flow.end(response))
    };
    guarded(finish.await.unwrap_or_else(|problem: Problem| problem.into_response().map(Body::from)))
}
