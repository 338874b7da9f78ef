//! The tools that a caller is shown.

use serde_json::Value;

use super::Core;
use crate::access::{self, Known};
use crate::search;
use crate::tables::{Effect, Tool};
use crate::visible::Visible;

impl Core {
    pub(super) fn visible<'a>(&'a self, known: &'a Known) -> &'a Visible {
        let slot = if known.caller.rights.is_none() { &self.every_tool } else { &known.visible };
        slot.get_or_init(|| {
            self.api
                .tools
                .iter()
                .map(|tool| access::may_use(&self.api, &known.caller, tool))
                .collect()
        })
    }

    /// Whether the caller has too many tools to list.
    pub(super) fn must_search(&self, known: &Known) -> bool {
        self.visible(known).count() > self.settings.search_above
    }

    pub(super) fn has_effect(&self, known: &Known, effect: Effect) -> bool {
        self.visible(known).positions().any(|position| self.api.tools[position].effect == effect)
    }

    /// The answer to `tools/list`.
    pub(crate) fn definitions(&self, known: &Known) -> Vec<Value> {
        let visible = self.visible(known);
        if self.must_search(known) {
            search::definitions(&self.api, visible).iter().map(Tool::definition).collect()
        } else {
            visible.positions().map(|position| self.api.tools[position].definition()).collect()
        }
    }
}
