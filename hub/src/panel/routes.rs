//! The panel's routes. A handler's first argument is its address, from `paths`.

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;
use axum_extra::routing::RouterExt;

use super::pages::connectors::{self, apis, apps, servers};
use super::pages::{
    activity, agents, approvals, catalog, changes, connect, entrance, export, granting, home, me,
    people, playground, settings, sign_in, toolsets,
};
use super::{assets, middleware, personal};
use crate::error::Error;
use crate::hub::Hub;

pub(crate) fn router(hub: Arc<Hub>) -> Router {
    let form_state = middleware::FormState { hub: Arc::clone(&hub), pages: pages() };
    let panel = Router::new()
        .typed_get(entrance::sign_in_page)
        .typed_post(entrance::sign_in)
        .typed_post(entrance::sign_out)
        .typed_get(export::activity)
        .with_state(Arc::clone(&hub))
        .merge(pages().layer(from_fn_with_state(Arc::clone(&hub), middleware::page)))
        .merge(forms().route_layer(from_fn_with_state(form_state, middleware::form)))
        .merge(own_pages().route_layer(from_fn_with_state(Arc::clone(&hub), personal::page)))
        .method_not_allowed_fallback(async || Error::not_found("page"))
        .layer(from_fn_with_state(Arc::clone(&hub), middleware::finish))
        .typed_get(assets::serve);
    Router::new()
        .route("/", get(entrance::root))
        .route("/oauth/callback", get(entrance::after_remote_sign_in))
        .route("/oauth/callback/{workspaceId}", get(personal::callback))
        .nest_service("/panel", panel)
        .with_state(hub)
}

/// The pages and the forms of any person, below `/me/{workspace}`.
fn own_pages() -> Router {
    Router::new()
        .typed_get(me::page)
        .typed_get(entrance::enter)
        .typed_post(me::end_client)
        .typed_get(connect::page)
        .typed_post(connect::decide)
        .typed_post(connect::end)
        .typed_get(approvals::own_page)
        .typed_post(approvals::decide_own)
}

/// What admins and viewers see.
fn pages() -> Router {
    Router::new()
        .typed_get(home::page)
        .typed_get(connectors::list)
        .typed_get(connectors::page)
        .typed_get(catalog::list)
        .typed_get(catalog::tool::page)
        .typed_get(agents::list)
        .typed_get(agents::tools::page)
        .typed_get(agents::grant::page)
        .typed_get(agents::model::page)
        .typed_get(agents::clients::page)
        .typed_get(toolsets::list)
        .typed_get(toolsets::page)
        .typed_get(playground::page)
        .typed_get(approvals::page)
        .typed_get(changes::list)
        .typed_get(changes::page)
        .typed_get(activity::page)
        .typed_get(people::list)
        .typed_get(settings::page)
        .merge(form_pages().route_layer(from_fn(middleware::admins_only)))
        .fallback(async || Error::not_found("page"))
}

/// The pages that are nothing but a form.
fn form_pages() -> Router {
    Router::new()
        .typed_get(connectors::choice)
        .typed_get(apps::new)
        .typed_get(servers::new)
        .typed_get(apis::new)
        .typed_get(connectors::edit)
        .typed_get(connectors::ask_to_delete)
        .typed_get(agents::new)
        .typed_get(agents::settings::page)
        .typed_get(agents::tools::ask_to_trim)
        .typed_get(agents::settings::ask_to_delete)
        .typed_get(agents::toolset_pins::page)
        .typed_get(granting::ask_to_revoke)
        .typed_get(toolsets::new)
        .typed_get(toolsets::rules::new)
        .typed_get(toolsets::ask_to_delete)
        .typed_get(settings::ask_to_revoke)
        .typed_get(sign_in::edit)
        .typed_get(sign_in::ask_to_delete)
        .typed_get(people::ask_to_delete)
}

/// Whether the key may do it is for `manage` to say, which also records a refusal.
fn forms() -> Router {
    Router::new()
        .typed_post(apps::install)
        .typed_post(apps::update)
        .typed_post(servers::preview_or_connect)
        .typed_post(servers::update)
        .typed_post(servers::refresh)
        .typed_post(servers::choose)
        .typed_post(connectors::auth::sign_in)
        .typed_post(apis::create)
        .typed_post(apis::update)
        .typed_post(apis::enable)
        .typed_post(apis::pause)
        .typed_post(apis::test)
        .typed_post(connectors::delete)
        .typed_post(granting::review)
        .typed_post(granting::grant)
        .typed_post(granting::grant_toolset)
        .typed_post(granting::revoke_toolset)
        .typed_post(agents::create)
        .typed_post(agents::settings::save)
        .typed_post(agents::people::save)
        .typed_post(agents::settings::set_status)
        .typed_post(agents::settings::rotate)
        .typed_post(agents::guards::save)
        .typed_post(agents::settings::delete)
        .typed_post(agents::tools::trim)
        .typed_post(agents::grant::set_status)
        .typed_post(agents::grant::pin)
        .typed_post(agents::grant::remove)
        .typed_post(agents::toolset_pins::save)
        .typed_post(toolsets::create)
        .typed_post(toolsets::rename)
        .typed_post(toolsets::rules::add)
        .typed_post(toolsets::rules::remove)
        .typed_post(toolsets::remove_tools)
        .typed_post(toolsets::delete)
        .typed_post(playground::call)
        .typed_post(approvals::decide)
        .typed_post(changes::approve)
        .typed_post(people::delete)
        .typed_post(sign_in::save)
        .typed_post(sign_in::delete)
        .typed_post(settings::create_key)
        .typed_post(settings::revoke)
}
