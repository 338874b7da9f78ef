//! A connector's tools, as all agents share them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::json;
use toolsmith_runtime::{Backend, Tool};

use super::{Account, Connectors};
use crate::store::StoredEntry;

/// By the names that their connector knows them by. Clones share them.
#[derive(Clone)]
pub(crate) struct Tools {
    by_name: Arc<HashMap<String, Shared>>,
    /// What they act as, if a caller may have to connect it first.
    pub(crate) account: Option<Arc<Account>>,
    /// Where in a request they may put its credential, other than `Authorization`.
    pub(crate) carriers: Arc<BTreeSet<String>>,
}

struct Shared {
    own: Tool,
    /// For another server's tool: the same with a schema that every provider takes.
    portable: Option<Tool>,
}

impl Tools {
    /// Tools whose schemas the hub or the generator wrote.
    pub(super) fn new(connector_name: &str, tools: impl IntoIterator<Item = Tool>) -> Self {
        Self::of(connector_name, tools, false)
    }

    /// Tools whose schemas another server wrote.
    pub(super) fn foreign(connector_name: &str, tools: impl IntoIterator<Item = Tool>) -> Self {
        Self::of(connector_name, tools, true)
    }

    fn of(connector_name: &str, tools: impl IntoIterator<Item = Tool>, is_foreign: bool) -> Self {
        let shared = |tool: Tool| {
            let own = tool.of_connector(connector_name);
            let portable = is_foreign.then(|| portable(own.clone()));
            (own.name().to_owned(), Shared { own, portable })
        };
        Self {
            by_name: Arc::new(tools.into_iter().map(shared).collect()),
            account: None,
            carriers: Arc::default(),
        }
    }

    pub(super) fn acting_as(self, account: Option<Arc<Account>>) -> Self {
        Self { account, ..self }
    }

    pub(super) fn carrying(self, carriers: BTreeSet<String>) -> Self {
        Self { carriers: Arc::new(carriers), ..self }
    }

    /// The tool as an agent with no pins on it is shown it.
    pub(crate) fn get(&self, name: &str) -> Option<&Tool> {
        self.by_name.get(name).map(|shared| shared.portable.as_ref().unwrap_or(&shared.own))
    }

    /// Each as [`Self::get`] gives it.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Tool> {
        self.by_name.keys().filter_map(|name| self.get(name))
    }

    /// The tool with its arguments' own names, which pins go by.
    pub(crate) fn own(&self, name: &str) -> Option<&Tool> {
        self.by_name.get(name).map(|shared| &shared.own)
    }

    /// The tool as one agent is shown it. `pin` is given it with its arguments' own names.
    pub(crate) fn pinned(&self, name: &str, pin: impl FnOnce(Tool) -> Tool) -> Option<Tool> {
        let shared = self.by_name.get(name)?;
        let pinned = pin(shared.own.clone());
        Some(if shared.portable.is_some() { portable(pinned) } else { pinned })
    }

    /// About how many bytes they hold.
    pub(super) fn size(&self) -> usize {
        self.by_name
            .values()
            .flat_map(|one| one.portable.iter().chain([&one.own]))
            .map(Tool::size)
            .sum()
    }
}

/// The tool of an entry that no document describes. Its backend reads whole messages into JSON
/// values, which takes long for a large one.
pub(super) fn of_entry(
    shared: &Connectors,
    entry: &StoredEntry,
    backend: Arc<dyn Backend>,
) -> Tool {
    let mut definition = json!(entry.definition);
    if let Some(schema) = definition.get_mut("outputSchema") {
        *schema = toolsmith::valid_schema(schema);
    }
    Tool::new(&definition, shared.background.running(backend)).in_service(&entry.service)
}

/// One schema that a host or a provider refuses would cost the agent all its tools.
fn portable(tool: Tool) -> Tool {
    let (schema, renamed) = toolsmith::portable_input_schema(&tool.input_schema());
    tool.shown_with(&schema, renamed)
}
