//! `/mcp`: the management tools, which are calls of the REST API.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use toolsmith_runtime::{Authenticate, Caller, Denied, Server, Settings, StartError};
use tower::ServiceExt;

use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::manage::Admin;
use crate::quota::PerWorkspace;
use crate::secrets::keys;

/// Each workspace has a server of its own, and so its own room for large requests.
#[derive(Clone)]
struct Servers {
    hub: Arc<Hub>,
    rest: Router,
    settings: Arc<Settings>,
    made: PerWorkspace<Result<Router>>,
}

pub(crate) fn router(
    hub: Arc<Hub>,
    rest: Router,
    settings: Settings,
) -> Result<Router, StartError> {
    let servers = Servers { hub, rest, settings: Arc::new(settings), made: Default::default() };
    // This one answers whoever shows no workspace's key.
    let public = servers.make()?;
    Ok(public.route_layer(middleware::from_fn_with_state(servers, dispatch)))
}

impl Servers {
    fn make(&self) -> Result<Router, StartError> {
        let server = Server::builder(&hub_mcp::API)
            .settings(Settings::clone(&self.settings))
            .embed(self.rest.clone())
            .authenticate(WorkspaceKeys(Arc::clone(&self.hub)));
        Ok(server.build()?.router())
    }
}

async fn dispatch(State(servers): State<Servers>, request: Request, public: Next) -> Response {
    let key = keys::presented(request.headers()).to_owned();
    let Ok(admin) = Admin::with_key(&servers.hub, &key).await else {
        return public.run(request).await;
    };
    match servers.made.get(&admin.workspace.id, || servers.make().map_err(Error::internal)) {
        Ok(own) => own.oneshot(request).await.into_response(),
        Err(error) => error.into_response(),
    }
}

/// Lets a workspace's key, and no other, use the management tools. A viewer's has only the reads.
struct WorkspaceKeys(Arc<Hub>);

impl Authenticate for WorkspaceKeys {
    async fn authenticate(&self, request: &Parts) -> Result<Caller, Denied> {
        match Admin::with_key(&self.0, keys::presented(&request.headers)).await {
            Ok(admin) => {
                let scopes = admin.may_change().then_some("admin");
                Ok(Caller::new(format!("key:{}", admin.principal.id())).scopes(scopes))
            }
            Err(error) if error.status() == StatusCode::UNAUTHORIZED => {
                Err(Denied::Unauthorized(error.to_string()))
            }
            Err(error) => Err(Denied::Unavailable(error.to_string())),
        }
    }
}
