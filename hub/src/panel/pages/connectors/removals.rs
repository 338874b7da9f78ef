//! Stops the save of a connector that would take tools from agents, until the person has seen which.

use std::sync::{Arc, OnceLock};

use crate::manage::Admin;
use crate::manage::install::ToolReport;
use crate::panel::pages::prelude::*;
use crate::panel::view::question::{CONSENT, within_form};
use crate::secrets::keys;

const MOST_LISTED: usize = 100;

pub(super) struct Removals {
    /// Its save is undone if it takes tools away that the form has not said yes to.
    pub(super) admin: Admin,
    question: Arc<OnceLock<Reply>>,
}

impl Removals {
    pub(super) fn watch(visit: &Visit) -> Self {
        let question = Arc::new(OnceLock::new());
        let (asked, seen) = (Arc::clone(&question), visit.clone());
        let veto = move |reports: &[ToolReport]| {
            let is_taken = |tool: &&ToolReport| tool.is_removed || tool.held_change_id.is_some();
            let mut taken: Vec<_> =
                reports.iter().filter(is_taken).filter(|tool| tool.agent_count > 0).collect();
            taken.sort_by_key(|tool| &tool.name);
            let list = listed(&seen, &taken);
            let consent = keys::digest(&list.0);
            if taken.is_empty() || seen.form.get(CONSENT) == consent {
                return Ok(());
            }
            asked.get_or_init(|| within_form(list, &consent));
            Err(Error::conflict("This takes tools from agents"))
        };
        Self { admin: visit.admin.clone().with_veto(Arc::new(veto)), question }
    }

    /// What to ask, if the save was undone.
    pub(super) fn question(&self) -> Option<Reply> {
        self.question.get().cloned()
    }
}

fn listed(visit: &Visit, taken: &[&ToolReport]) -> Markup {
    html! {
        p { "This takes " (count(taken.len(), "tool")) " from agents:" }
        ul {
            @for tool in taken.iter().take(MOST_LISTED) {
                li {
                    code { (tool.name) } " from " (links_among(visit, paths::Agent::url, &tool.agents, tool.agent_count))
                    @if !tool.is_removed { ", until its change is approved" }
                }
            }
            @if taken.len() > MOST_LISTED { li { "and " (number(taken.len() - MOST_LISTED)) " more" } }
        }
    }
}
