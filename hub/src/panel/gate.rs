//! What every request to the panel goes through: its origin, its session, and its form.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::Response;
use maud::Markup;
use url::Url;

use super::pages::{export, notices};
use super::view::layout;
use super::visit::{Mistake, plain};
use super::{Browser, Fields, Reply, Screen, Visit, once, reply, routes, session};
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::request::{LARGEST_BODY, TIME_FOR_BODY};

/// The hidden field that names the page which a form was on.
pub(super) const FROM: &str = "_from";
/// The hidden field that names the workspace which a form was shown for.
pub(super) const WORKSPACE: &str = "_workspace";
const LARGEST_SIGN_IN: usize = 16 << 10;
/// Room for the ids of 400,000 tools.
const LARGEST_SELECTION: usize = 16 << 20;

pub(super) async fn answer(hub: Arc<Hub>, request: Request) -> Response {
    let browser = Arc::new(Browser::new(&hub, request.headers()));
    let address = request.uri().path_and_query().map_or("", |whole| whole.as_str());
    let address =
        address.strip_prefix("/panel").unwrap_or_default().trim_start_matches('/').to_owned();
    let answered = if request.method() == Method::POST {
        // A task of its own, so that a browser which goes away leaves nothing half done.
        let work = tokio::spawn(post(hub, Arc::clone(&browser), address, request));
        work.await.unwrap_or_else(|failure| Err(Error::internal(failure)))
    } else {
        get(&hub, &browser, &address).await
    };
    answered.unwrap_or_else(|error| browser.bare_page(error.status(), &notices::failure(&error)))
}

async fn get(hub: &Arc<Hub>, browser: &Browser, address: &str) -> Result<Response> {
    if let ("sign-in", query) = address.split_once('?').unwrap_or((address, "")) {
        return Ok(session::sign_in_page(browser, &Fields::parse(query.as_bytes())));
    }
    let Some(admin) = session::admin(hub, browser).await? else {
        return Ok(session::ask_to_sign_in(browser, address));
    };
    let visit = Visit::new(admin, address);
    if visit.path == export::PATH {
        return export::activity(&visit).await.map(reply::guarded);
    }
    let (status, screen) = match routes::page(&visit).await {
        Ok(screen) => (StatusCode::OK, screen),
        Err(error) => (error.status(), notices::failure(&error)),
    };
    Ok(browser.page(status, framed(browser, &visit, &screen).await))
}

async fn post(
    hub: Arc<Hub>,
    browser: Arc<Browser>,
    action: String,
    request: Request,
) -> Result<Response> {
    if !is_from_the_panel(&hub, request.headers()) {
        return Err(forbidden("This form came from another site, so nothing was changed"));
    }
    match action.as_str() {
        "sign-in" => {
            return session::sign_in(&hub, &browser, &read(request, LARGEST_SIGN_IN, false).await?)
                .await;
        }
        "sign-out" => return session::sign_out(&hub, &browser).await,
        _ => {}
    }
    let Some(admin) = session::admin(&hub, &browser).await? else {
        let form = read(request, LARGEST_BODY, false).await.unwrap_or_default();
        return Ok(session::refuse_form(&browser, plain(form.get(FROM))));
    };
    let is_selection = admin.may_change() && action == "catalog/grant";
    let form = read(
        request,
        if is_selection { LARGEST_SELECTION } else { LARGEST_BODY },
        admin.may_change(),
    )
    .await?;
    if form.given(WORKSPACE).is_some_and(|id| id != admin.workspace.id) {
        return Err(forbidden(
            "You have signed in to another workspace since this page was opened",
        ));
    }
    let page = Visit::new(admin, plain(form.get(FROM)));
    let mut visit = Visit { action, form: Arc::new(form), ..page };

    let replied = once::run(&hub.store, &visit, routes::action(&visit)).await;
    Ok(match replied {
        Ok(Reply::Done { address, notice }) => browser.go(&address, &notice),
        Ok(Reply::Asked(screen)) => {
            browser.page(StatusCode::OK, framed(&browser, &visit, &screen).await)
        }
        Ok(Reply::Shown { address, screen }) => {
            browser.page_at(&address, framed(&browser, &visit.at(&address), &screen).await)
        }
        Err(error) => {
            visit.mistake = Some(Mistake::new(error.clone()));
            let Ok(screen) = routes::page(&visit).await else { return Err(error) };
            browser.page(error.status(), framed(&browser, &visit, &screen).await)
        }
    })
}

/// The count only adorns the menu, so its failure must not cost the page.
async fn framed(browser: &Browser, visit: &Visit, screen: &Screen) -> Markup {
    layout::framed(browser, visit, visit.admin.held_change_count().await.unwrap_or(0), screen)
}

async fn read(request: Request, limit: usize, takes_file: bool) -> Result<Fields> {
    let read = tokio::time::timeout(TIME_FOR_BODY, Fields::read(request, limit, takes_file)).await;
    read.unwrap_or_else(|_| Err(Error::invalid("The form did not arrive whole")))
}

/// Browsers send `Sec-Fetch-Site` over https and to loopback, and `Origin` with every form.
fn is_from_the_panel(hub: &Hub, headers: &HeaderMap) -> bool {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    if let Some(site) = text("sec-fetch-site") {
        return site == "same-origin";
    }
    let Some(origin) = text("origin") else { return false };
    let is_public =
        Url::parse(&hub.public_url).is_ok_and(|url| url.origin().ascii_serialization() == origin);
    is_public
        || origin
            .split_once("://")
            .is_some_and(|(_, host)| text(header::HOST.as_str()) == Some(host))
}

pub(super) fn forbidden(message: &str) -> Error {
    Error::new(StatusCode::FORBIDDEN, "FORBIDDEN", message)
}
