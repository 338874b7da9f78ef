//! What each agent is served, and the search over a workspace's whole catalog.
//!
//! Nothing here is built for one agent but the few rows of its [`Profile`]. Agents with equal
//! profiles share a catalog. Catalogs share their toolsets' rows, their connectors' tools with the
//! compiled schemas, and a search index. Every cached value is asked for by its revision, so a change
//! on any replica holds from the next request.

mod assembly;
pub(crate) mod pins;
mod search;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use toolsmith_runtime::{Catalog, MetaTool};

use crate::cache::Cache;
use crate::connectors::{Account, Connectors};
use crate::error::{Error, Result};
use crate::secrets::keys;
use crate::store::{
    Agent, AgentIdentity, Guards, Named, Profile, Reader, ServedTool, Store, Subject,
};
use assembly::{Assembly, ConnectorIndex, Source, Sources};
use pins::ToolPins;
pub(crate) use search::{MOST_MATCHES, SearchIndexes};

/// The server's own tools that only an agent with many tools has. Any other may use these names.
pub(crate) const SEARCH_NAMES: [&str; 4] =
    ["search_tools", "run_read_tool", "run_write_tool", "run_delete_tool"];

const CACHE_BYTES: u32 = 256 << 20;
const CACHE_IDLE: Duration = Duration::from_secs(600);
/// About what a row of the database takes in memory.
const ROW_BYTES: usize = 256;
/// How often a build begins again because the agent's tools changed under it.
const ATTEMPTS: usize = 5;

pub(crate) struct Catalogs {
    store: Store,
    connectors: Arc<Connectors>,
    /// By the agent.
    profiles: Cache<Arc<KeyedProfile>>,
    /// By the profile's key.
    assemblies: Cache<Arc<Assembly>>,
    toolsets: Cache<Arc<[Arc<ServedTool>]>>,
    /// By the set of connectors.
    indexes: Cache<Arc<ConnectorIndex>>,
    /// The revision at which each connector was last used.
    revisions: Cache<()>,
}

struct KeyedProfile {
    profile: Profile,
    has_scripts: bool,
    /// A digest of what the agent was given, which outlasts changes of toolsets and connectors.
    key: String,
    /// A digest of all of it, with those revisions.
    version: String,
}

/// What one agent is served for one request.
pub(crate) struct Served {
    pub(crate) catalog: Catalog,
    pub(crate) agent: Arc<AgentIdentity>,
    pub(crate) guards: Guards,
    assembly: Arc<Assembly>,
}

impl Served {
    fn new(agent: &Agent, workspace: &Named, assembly: Arc<Assembly>) -> Arc<Self> {
        let catalog = assembly.catalog.clone().titled(&agent.name);
        let (guards, agent) = (agent.guards(), Arc::new(agent.identity(workspace)));
        Arc::new(Self { catalog, agent, guards, assembly })
    }

    /// What the activity says of a call of the agent's tool of this name, and why it cannot be
    /// called if it cannot, which the agent is not told.
    pub(crate) fn grant(&self, name: &str) -> Option<(Subject, Option<&'static str>)> {
        self.assembly.grant(name)
    }

    /// The catalog's entry that the agent knows by this name.
    pub(crate) fn entry(&self, name: &str) -> Option<&ServedTool> {
        self.assembly.entry(name)
    }

    /// What the tool of this name acts as, if a caller may have to connect that first.
    pub(crate) fn account(&self, name: &str) -> Option<&Account> {
        self.assembly.accounts.get(&self.entry(name)?.connector_id).map(Arc::as_ref)
    }
}

impl Catalogs {
    pub(crate) fn new(store: Store, connectors: Arc<Connectors>) -> Self {
        let rows = |keyed: &Arc<KeyedProfile>| {
            let Profile { toolsets, connections, settings, .. } = &keyed.profile;
            (2 + toolsets.len() + connections.len() + settings.len()) * ROW_BYTES
        };
        Self {
            store,
            connectors,
            profiles: Cache::new(CACHE_BYTES, CACHE_IDLE, rows),
            assemblies: Cache::new(CACHE_BYTES, CACHE_IDLE, |assembly| assembly.size),
            toolsets: Cache::new(CACHE_BYTES, CACHE_IDLE, |tools| (1 + tools.len()) * ROW_BYTES),
            indexes: Cache::new(CACHE_BYTES, CACHE_IDLE, |index| index.size()),
            revisions: Cache::new(CACHE_BYTES, CACHE_IDLE, |()| ROW_BYTES),
        }
    }

    /// `scripts` are the workspace's script tools.
    pub(crate) async fn served(
        self: &Arc<Self>,
        agent: &Agent,
        workspace: &Named,
        scripts: &[MetaTool],
    ) -> Result<Arc<Served>> {
        if let Some(assembly) = self.held(agent).await {
            return Ok(Served::new(agent, workspace, assembly));
        }
        let (catalogs, scripts) = (Arc::clone(self), scripts.to_vec());
        let (agent, workspace) = (agent.clone(), workspace.clone());
        let build = async move { catalogs.build(agent, &workspace, &scripts).await };
        // Unboxed, it would be a part of every request's future.
        self.connectors.background.run(Box::pin(build)).await?
    }

    async fn held(&self, agent: &Agent) -> Option<Arc<Assembly>> {
        let keyed = self.profiles.held(&agent.id, &agent.revision.to_string()).await?;
        self.assemblies.held(&keyed.key, &keyed.version).await
    }

    async fn build(
        &self,
        mut agent: Agent,
        workspace: &Named,
        scripts: &[MetaTool],
    ) -> Result<Arc<Served>> {
        let read = self.store.read(&workspace.id);
        for _ in 0..ATTEMPTS {
            match self.assembly(&read, &agent, scripts).await {
                Ok(assembly) => return Ok(Served::new(&agent, workspace, assembly)),
                Err(error)
                    if matches!(error.status(), StatusCode::CONFLICT | StatusCode::NOT_FOUND) =>
                {
                    agent = read.agent(&agent.id).await?;
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::unavailable("The agent's tools keep changing. Try again shortly"))
    }

    async fn assembly(
        &self,
        read: &Reader,
        agent: &Agent,
        scripts: &[MetaTool],
    ) -> Result<Arc<Assembly>> {
        let keyed =
            self.profiles.get(&agent.id, agent.revision, keyed_profile(read, agent)).await?;
        let assemble = Box::pin(self.assemble(read, &keyed, scripts));
        self.assemblies.get(&keyed.key, &keyed.version, assemble).await
    }

    async fn assemble(
        &self,
        read: &Reader,
        keyed: &Arc<KeyedProfile>,
        scripts: &[MetaTool],
    ) -> Result<Arc<Assembly>> {
        let profile = &keyed.profile;
        let (mut tools, mut pins) = (Vec::new(), HashMap::<String, ToolPins>::new());
        for (id, settings) in &profile.settings {
            pins.entry(id.clone()).or_default().own.clone_from(&settings.pins);
        }
        for (id, &revision) in &profile.toolsets {
            let load = async {
                let tools = read.toolset_tools(id, revision).await?;
                Ok::<_, Error>(tools.into_iter().map(Arc::new).collect())
            };
            let members = self.toolsets.get(id, revision, load).await?;
            if let Some(shared) = profile.toolset_pins.get(id).cloned().map(Arc::new) {
                for member in members.iter() {
                    pins.entry(member.id.clone())
                        .or_default()
                        .of_toolsets
                        .push(Arc::clone(&shared));
                }
            }
            tools.extend_from_slice(&members);
        }
        tools.extend(read.connected_tools(profile).await?.into_iter().map(Arc::new));
        let grants = assembly::grants(tools, profile, &read.naming(profile).await?);

        let mut sources = BTreeMap::new();
        let callable: Vec<_> = grants.iter().filter_map(assembly::Grant::callable).collect();
        for ServedTool { kind, connector_id: id, connector_revision, .. } in &callable {
            if !sources.contains_key(id) {
                let (workspace_id, revision) = (read.workspace_id(), *connector_revision);
                let tools = self.connectors.tools(workspace_id, *kind, id, revision).await?;
                let pins = match tools.iter().any(|tool| tool.job_tools().is_some()) {
                    true => pins_by_name(read, &pins, id, revision).await?,
                    false => HashMap::new(),
                };
                sources.insert(id.clone(), Source { revision, tools, pins });
            }
        }
        self.drop_outdated(&sources).await?;
        let index = match callable.len() > Catalog::SEARCH_ABOVE {
            true => Some(self.index(&sources).await?),
            false => None,
        };
        let scripts = if keyed.has_scripts { scripts.to_vec() } else { Vec::new() };
        let keyed = Arc::clone(keyed);
        let built = tokio::task::spawn_blocking(move || {
            Assembly::new(grants, &keyed.profile, &pins, &sources, index.as_deref(), scripts)
                .map(Arc::new)
        });
        built.await.map_err(Error::internal)?
    }

    async fn index(&self, sources: &Sources) -> Result<Arc<ConnectorIndex>> {
        let ids = Vec::from_iter(sources.keys().map(String::as_str)).join(" ");
        let revisions = Vec::from_iter(sources.values().map(|source| source.revision));
        let build = async { Ok(Arc::new(ConnectorIndex::new(sources))) };
        self.indexes.get(&ids, format!("{revisions:?}"), build).await
    }

    /// The catalogs of idle agents would otherwise keep every old revision of a connector in memory.
    async fn drop_outdated(&self, sources: &Sources) -> Result<()> {
        for (id, Source { revision, .. }) in sources {
            let on_first_use = async {
                self.assemblies.remove_where(|assembly| assembly.predates(id, *revision)).await;
                Ok::<_, Error>(())
            };
            self.revisions.get(id, revision, on_first_use).await?;
        }
        Ok(())
    }
}

/// The profile's pins on a connector's tools, which bind the calls of that connector's jobs.
async fn pins_by_name(
    read: &Reader,
    by_id: &HashMap<String, ToolPins>,
    connector_id: &str,
    revision: i64,
) -> Result<HashMap<String, ToolPins>> {
    let installed = read.installed(connector_id).await?;
    // Under another revision's names, a pin could miss its tool.
    if read.connector_revision(connector_id).await? != Some(revision) {
        return Err(Error::conflict("The connector was changed meanwhile"));
    }
    let pinned = |Named { id, name }| Some((name, by_id.get(&id)?.clone()));
    Ok(installed.into_iter().filter_map(pinned).collect())
}

async fn keyed_profile(read: &Reader, agent: &Agent) -> Result<Arc<KeyedProfile>> {
    let (profile, has_scripts) = (read.profile(agent).await?, agent.scripts);
    let Profile { toolsets, toolset_pins, connections, settings, naming_id } = &profile;
    let reasons = Vec::from_iter(toolsets.keys().chain(connections.keys()));
    let given = (read.workspace_id(), has_scripts, reasons, toolset_pins, settings, naming_id);
    let key = keys::digest(&serde_json::to_string(&given)?);
    let version = keys::digest(&serde_json::to_string(&profile)?);
    Ok(Arc::new(KeyedProfile { profile, has_scripts, key, version }))
}
