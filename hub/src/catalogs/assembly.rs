//! Puts a profile's catalog together from shared parts. Only a tool that is pinned or known by another
//! name is made anew.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use toolsmith_runtime::{Catalog, JobTool, MetaTool, Tool, ToolIndex};

use super::pins::ToolPins;
use super::{ROW_BYTES, SEARCH_NAMES};
use crate::connectors::{Account, Tools};
use crate::error::{Error, Result};
use crate::store::{ConnectionStatus, Naming, Profile, ServedTool, Subject};

/// About what a catalog with no tools takes.
const EMPTY_CATALOG_BYTES: usize = 16 << 10;
/// About what it takes to refer to a shared tool.
const REFERENCE_BYTES: usize = 64;
/// About what a tool takes in a search index.
const INDEXED_BYTES: usize = 1 << 10;

/// By the connector's id.
pub(super) type Sources = BTreeMap<String, Source>;

pub(super) struct Source {
    pub(super) revision: i64,
    pub(super) tools: Tools,
    /// The agent's pins on its tools, by their names. They are read only if it has jobs.
    pub(super) pins: HashMap<String, ToolPins>,
}

impl Source {
    /// A tool as the job of this name calls it. Its name there tells the activity whose call it is.
    fn within_job(&self, job: &str, declared: &JobTool) -> Tool {
        let tool = declared.tool.clone().named(&format!("{job}/{}", declared.name));
        match self.pins.get(declared.name.as_str()).and_then(|pins| pins.binding(&tool)) {
            Some(binding) => binding.apply_within_job(tool),
            None => tool,
        }
    }
}

pub(super) struct Grant {
    tool: Arc<ServedTool>,
    /// Set if the agent knows it by another name than the catalog's.
    own_name: Option<Box<str>>,
    status: ConnectionStatus,
}

impl Grant {
    fn name(&self) -> &str {
        self.own_name.as_deref().unwrap_or(&self.tool.name)
    }

    /// Why it cannot be called, as the activity says it.
    fn obstacle(&self) -> Option<&'static str> {
        match (self.status, &*self.tool) {
            (ConnectionStatus::Inactive, _) => Some("INACTIVE"),
            (_, ServedTool { in_catalog: false, .. }) => Some("NOT_IN_CATALOG"),
            (_, ServedTool { held: true, .. }) => Some("HELD"),
            _ => None,
        }
    }

    pub(super) fn callable(&self) -> Option<&ServedTool> {
        self.obstacle().is_none().then_some(&self.tool)
    }
}

/// Each of these tools once, in the order of the names that the profile's agents know.
pub(super) fn grants(
    tools: Vec<Arc<ServedTool>>,
    profile: &Profile,
    naming: &Naming,
) -> Vec<Grant> {
    let grant = |tool: Arc<ServedTool>| {
        let own_name = match naming.get(&tool.id) {
            Some(name) => Some(name.as_deref()?.into()),
            None => None,
        };
        let status = profile.settings.get(&tool.id).map(|settings| settings.status);
        Some(Grant { tool, own_name, status: status.unwrap_or_default() })
    };
    let mut grants: Vec<_> = tools.into_iter().filter_map(grant).collect();
    grants.sort_by(|one, other| one.name().cmp(other.name()));
    grants.dedup_by(|one, other| one.tool.id == other.tool.id);
    grants.shrink_to_fit();
    grants
}

/// A search index over all tools of some connectors, for every catalog that draws on just those.
pub(super) struct ConnectorIndex {
    index: Arc<ToolIndex>,
    /// The connector's id of each of the index's tools, which are in order by name and then by this.
    connector_ids: Vec<Arc<str>>,
}

impl ConnectorIndex {
    pub(super) fn new(sources: &Sources) -> Self {
        let mut tools = Vec::new();
        for (id, source) in sources {
            let id = Arc::<str>::from(id.as_str());
            tools.extend(source.tools.iter().map(|tool| (tool.clone(), Arc::clone(&id))));
        }
        tools.sort_by(|(one, _), (other, _)| one.name().cmp(other.name()));
        let (tools, connector_ids) = tools.into_iter().unzip();
        Self { index: Arc::new(ToolIndex::deferred(tools)), connector_ids }
    }

    fn position(&self, tool: &ServedTool) -> Option<usize> {
        let first = self.index.tools().partition_point(|other| other.name() < tool.name.as_str());
        (first..self.connector_ids.len()).find(|&at| *self.connector_ids[at] == *tool.connector_id)
    }

    pub(super) fn size(&self) -> usize {
        self.connector_ids.len() * INDEXED_BYTES
    }
}

pub(super) struct Assembly {
    pub(super) catalog: Catalog,
    /// Those that cannot be called too, in the order of their names.
    grants: Vec<Grant>,
    /// The revision of each connector whose tools it has.
    revisions: BTreeMap<String, i64>,
    /// By the connector's id.
    pub(super) accounts: HashMap<String, Arc<Account>>,
    /// About how many bytes it shares with no other.
    pub(super) size: usize,
}

impl Assembly {
    /// `pins` are by the entry's id.
    pub(super) fn new(
        grants: Vec<Grant>,
        profile: &Profile,
        pins: &HashMap<String, ToolPins>,
        sources: &Sources,
        index: Option<&ConnectorIndex>,
        scripts: Vec<MetaTool>,
    ) -> Result<Self> {
        let mut size = EMPTY_CATALOG_BYTES
            + grants.len() * REFERENCE_BYTES
            + profile.connections.len() * ROW_BYTES;
        let mut tools: Vec<(Tool, &ServedTool)> = Vec::new();
        for grant in &grants {
            let Some(served) = grant.callable() else { continue };
            let Some(source) = sources.get(&served.connector_id) else { continue };
            let pins = pins.get(&served.id).zip(source.tools.own(&served.name));
            let pins = pins.and_then(|(pins, tool)| pins.binding(tool));
            let tool = match &pins {
                Some(pins) => source.tools.pinned(&served.name, |tool| pins.apply(tool)),
                None => source.tools.get(&served.name).cloned(),
            };
            let Some(tool) = tool else { continue };
            size += if pins.is_some() || grant.own_name.is_some() { tool.size() } else { 0 };
            let tool = tool.with_job_tools(|declared| source.within_job(grant.name(), declared));
            tools.push((tool.named(grant.name()), served));
        }

        let mut catalog =
            Catalog::builder("hub-mcp").version(env!("CARGO_PKG_VERSION")).meta_tools(scripts);
        // The hub's own search would take a name that the agent already knows another tool by.
        if tools.iter().any(|(tool, _)| SEARCH_NAMES.contains(&tool.name())) {
            catalog = catalog.search_above(usize::MAX);
        }
        let catalog = match index {
            Some(shared) => {
                let placed = |(tool, served)| Some((tool, shared.position(served)?));
                catalog.indexed_tools(&shared.index, tools.into_iter().filter_map(placed))
            }
            None => catalog.tools(tools.into_iter().map(|(tool, _)| tool)),
        };
        let catalog = catalog.build().map_err(Error::internal)?;
        let revisions = sources.iter().map(|(id, source)| (id.clone(), source.revision)).collect();
        let account =
            |(id, source): (&String, &Source)| Some((id.clone(), source.tools.account.clone()?));
        let accounts = sources.iter().filter_map(account).collect();
        Ok(Self { catalog, grants, revisions, accounts, size })
    }

    pub(super) fn grant(&self, name: &str) -> Option<(Subject, Option<&'static str>)> {
        let find =
            |name| self.grants.get(self.grants.binary_search_by(|one| one.name().cmp(name)).ok()?);
        let Some(grant) = find(name) else {
            let (job, _) = name.split_once('/')?;
            self.catalog
                .tool(job)?
                .job_tools()?
                .iter()
                .find(|called| called.tool.name() == name)?;
            let ServedTool { connector_id, connector_name, .. } = &*find(job)?.tool;
            let subject = Subject::default().connector(connector_id, connector_name);
            return Some((subject.tool_named(name), None));
        };
        let ServedTool { id, connector_id, connector_name, .. } = &*grant.tool;
        let subject = Subject::default().connector(connector_id, connector_name).tool(id, name);
        Some((subject, grant.obstacle()))
    }

    pub(super) fn entry(&self, name: &str) -> Option<&ServedTool> {
        self.grants[self.grants.binary_search_by(|one| one.name().cmp(name)).ok()?].callable()
    }

    pub(super) fn predates(&self, connector_id: &str, revision: i64) -> bool {
        self.revisions.get(connector_id).is_some_and(|&own| own < revision)
    }
}
