//! What one agent is served: built from its grants, and kept until its revision rises.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use toolsmith_runtime::{Catalog, MetaTool, Tool};

use crate::cache::Cache;
use crate::connectors::Tools;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::manage::{SEARCH_NAMES, pins};
use crate::store::{Agent, AgentIdentity, Named, ServedTool, Subject};

const CACHE_BYTES: u32 = 512 << 20;
const CACHE_IDLE: Duration = Duration::from_secs(600);
/// About what a catalog with no tools takes.
const EMPTY_CATALOG_BYTES: usize = 16 << 10;
/// How often a build begins again because a connector changed under it.
const ATTEMPTS: usize = 5;

pub(crate) struct Catalogs(Cache<Arc<Served>>);

pub(crate) struct Served {
    pub(crate) catalog: Catalog,
    pub(super) agent: Arc<AgentIdentity>,
    /// All of the agent's grants, by the names that it knows them by.
    pub(super) grants: HashMap<String, ServedGrant>,
}

pub(super) struct ServedGrant {
    pub(super) subject: Subject,
    /// Why it cannot be called, which the activity says and the agent is not told.
    pub(super) obstacle: Option<&'static str>,
}

impl Catalogs {
    pub(crate) fn new() -> Self {
        Self(Cache::new(CACHE_BYTES, CACHE_IDLE, |served| {
            EMPTY_CATALOG_BYTES + served.catalog.tools().iter().map(Tool::size).sum::<usize>()
        }))
    }
}

pub(crate) async fn served(
    hub: &Arc<Hub>,
    agent: &Agent,
    workspace: &Named,
) -> Result<Arc<Served>> {
    let build = async {
        for _ in 0..ATTEMPTS {
            match build(hub, agent, workspace).await {
                Err(error)
                    if matches!(error.status(), StatusCode::CONFLICT | StatusCode::NOT_FOUND) => {}
                built => return built.map(Arc::new),
            }
        }
        Err(Error::unavailable("The agent's connectors keep changing. Try again shortly"))
    };
    hub.catalogs.0.get(&agent.id, agent.revision, build).await
}

async fn build(hub: &Arc<Hub>, agent: &Agent, workspace: &Named) -> Result<Served> {
    let granted = hub.store.read(&workspace.id).served_tools(agent).await?;
    let mut sources = HashMap::new();
    for grant in granted.iter().filter(|grant| grant.obstacle().is_none()) {
        let (id, revision) = (&grant.connector_id, grant.connector_revision);
        if !sources.contains_key(id) {
            let tools = hub.connectors.tools(&workspace.id, grant.kind, id, revision).await?;
            sources.insert(id.clone(), tools);
        }
    }
    let identity = Arc::new(agent.identity(workspace));
    let (agent, scripts) = (agent.clone(), hub.runtimes.of(&workspace.id)?.script_tools.clone());
    let built =
        tokio::task::spawn_blocking(move || assemble(&agent, identity, &sources, granted, scripts));
    built.await.map_err(Error::internal)?
}

fn assemble(
    agent: &Agent,
    identity: Arc<AgentIdentity>,
    sources: &HashMap<String, Tools>,
    granted: Vec<ServedTool>,
    scripts: Vec<MetaTool>,
) -> Result<Served> {
    let (mut tools, mut grants) = (Vec::new(), HashMap::new());
    for grant in granted {
        if let Some(source) =
            sources.get(&grant.connector_id).filter(|_| grant.obstacle().is_none())
        {
            let tool = match grant.pins.is_empty() {
                true => source.get(&grant.name).cloned(),
                false => {
                    source.pinned(&grant.name, |tool| pins::apply(tool, &grant.pins, &identity))
                }
            };
            tools.extend(tool.map(|tool| tool.named(&grant.known_as)));
        }
        let subject = Subject::default().connector(&grant.connector_id, &grant.connector_name);
        let (subject, obstacle) = (subject.tool(&grant.id, &grant.known_as), grant.obstacle());
        grants.insert(grant.known_as, ServedGrant { subject, obstacle });
    }
    let mut catalog =
        Catalog::builder("hub-mcp").title(&agent.name).version(env!("CARGO_PKG_VERSION"));
    // The hub's own search would take a name that the agent already knows another tool by.
    if tools.iter().any(|tool| SEARCH_NAMES.contains(&tool.name())) {
        catalog = catalog.search_above(usize::MAX);
    }
    let scripts = scripts.into_iter().filter(|_| agent.scripts);
    let catalog = catalog.meta_tools(scripts).tools(tools).build().map_err(Error::internal)?;
    Ok(Served { catalog, agent: identity, grants })
}
