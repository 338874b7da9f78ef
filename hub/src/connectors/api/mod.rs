//! Custom APIs: one HTTP endpoint as a tool.

mod body;
mod check;
mod lower;
mod secrets;
mod send;
mod settings;
mod template;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Account, Auth, Connector, Connectors, Pairs, Tools, tools};
use crate::error::Result;
use crate::outbound::Outbound;
use crate::store::StoredConnector;
pub(crate) use send::{Tried, dry_run, test};
pub(crate) use settings::CustomApi;
use settings::{Method, Variable};

/// What `update_api_tool` takes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Changes {
    name: Option<String>,
    description: Option<String>,
    request: Option<RequestChanges>,
    variables: Option<Vec<Variable>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct RequestChanges {
    method: Option<Method>,
    url: Option<String>,
    auth: Option<Auth>,
    headers: Option<Pairs>,
    params: Option<Pairs>,
    /// Null takes the body away.
    #[serde(default, deserialize_with = "even_if_null")]
    body: Option<Value>,
}

fn even_if_null<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(input).map(Some)
}

impl Changes {
    pub(crate) fn apply(self, old: CustomApi) -> CustomApi {
        let request = self.request.unwrap_or_default();
        CustomApi {
            name: self.name.unwrap_or(old.name),
            description: self.description.unwrap_or(old.description),
            variables: self.variables.unwrap_or(old.variables),
            request: settings::Request {
                method: request.method.unwrap_or(old.request.method),
                url: request.url.unwrap_or(old.request.url),
                auth: request.auth.unwrap_or(old.request.auth),
                headers: request.headers.unwrap_or(old.request.headers),
                params: request.params.unwrap_or(old.request.params),
                body: request.body.unwrap_or(old.request.body),
            },
        }
    }
}

impl Connector for CustomApi {
    const DELETE: &str = "delete_api_tool";

    fn url(&self) -> &str {
        self.request.url_parts().0
    }

    fn auth(&self) -> &Auth {
        &self.request.auth
    }

    fn checked(mut self, stored: Option<&Self>, outbound: &Outbound) -> Result<Self> {
        let origin = self.request.origin()?.origin();
        let stored =
            stored.filter(|old| old.request.origin().is_ok_and(|old| old.origin() == origin));
        self.restore_from(stored)?;
        check::check(&self, &outbound.guard)?;
        Ok(self)
    }

    /// It has one tool, whatever its name and its route.
    fn identity(_: &str) -> Option<&str> {
        Some("")
    }

    async fn tools(shared: &Arc<Connectors>, api: &StoredConnector<Self>) -> Result<Tools> {
        let entries = shared.store.read(&api.workspace_id).stored_entries(&api.id).await?;
        let backend = send::backend(shared, api);
        let tools =
            entries.iter().map(|entry| tools::of_entry(shared, entry, Arc::clone(&backend)));
        Ok(Tools::new(&api.name, tools).acting_as(Account::of(shared, api)))
    }
}
