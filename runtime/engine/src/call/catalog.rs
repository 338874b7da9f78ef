//! A set of tools, and the part of it that one caller sees.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde_json::Value;

use crate::caller::may_use;
use crate::files::Folder;
use crate::search::SharedIndex;
use crate::{Output, Principal, Refusal, Tool, Visible};
use toolsmith_tables::{Api, Blob, Effect, Prompt, Resource, Text};

/// The tools, prompts and resources of one MCP server. Clones share it, and each may have a
/// [title](Self::titled) of its own.
#[derive(Clone)]
pub struct Catalog(pub(crate) Arc<Contents>, pub(crate) Option<Arc<Text>>);

pub(crate) struct Contents {
    /// What the server calls itself.
    pub name: Text,
    /// Sorted by name.
    pub tools: Vec<Tool>,
    /// Where each name is in `tools`.
    pub positions: HashMap<Text, usize>,
    pub meta_tools: Vec<MetaTool>,
    /// The search index over `tools`, made on the first search unless the generator made it.
    pub index: OnceLock<Blob>,
    /// Takes the place of `index`, if the catalog shares one with others.
    pub shared_index: Option<SharedIndex>,
    pub search_above: usize,
    /// The tables that it was made from, or empty ones. Its title, version, instructions, prompts,
    /// resources, implied scopes and error template are read from here.
    pub api: Api,
    /// The effects of the calls that a person must confirm.
    pub confirm: Vec<Effect>,
    /// The folder that the server shares with its user.
    pub folder: Option<Folder>,
    /// The set of all tools, and whether all of them are open to every caller. Most callers share
    /// it.
    pub every_tool: OnceLock<(Visible, bool)>,
}

/// One of the server's own tools, which works on the caller's other tools.
#[derive(Clone, Debug)]
pub struct MetaTool {
    /// The tool as it is listed and called.
    pub tool: Tool,
    /// Decides whether a caller gets this tool, from the caller's view and the tool's effect.
    pub is_offered: fn(View<'_>, Effect) -> bool,
    /// Its description, where that depends on the caller.
    pub describe: Option<fn(View<'_>) -> String>,
}

impl Catalog {
    /// Its tools, sorted by name, whoever may use them.
    pub fn tools(&self) -> &[Tool] {
        &self.0.tools
    }

    /// Its tool of this name, whoever may use it.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.0.tools.get(*self.0.positions.get(name)?)
    }

    /// What the server calls itself.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its name for people, its version and its instructions for a model. Each may be empty.
    pub fn about(&self) -> (&Text, &Text, &Text) {
        (
            self.1.as_deref().unwrap_or(&self.0.api.title),
            &self.0.api.version,
            &self.0.api.instructions,
        )
    }

    /// The same catalog under another name for people. Nothing is copied.
    #[must_use]
    pub fn titled(self, title: &str) -> Self {
        Self(self.0, Some(Arc::new(title.into())))
    }

    pub(crate) fn view<'a>(&'a self, principal: &'a Principal) -> View<'a> {
        View { catalog: &self.0, title: self.about().0, principal }
    }

    /// Its prompts.
    pub fn prompts(&self) -> &[Prompt] {
        &self.0.api.prompts
    }

    /// Whether it has resources, whoever may read them.
    pub fn has_resources(&self) -> bool {
        !self.0.api.resources.is_empty()
    }

    /// Whether a person must confirm some calls.
    pub fn needs_confirmation(&self) -> bool {
        !self.0.confirm.is_empty()
    }

    /// The result of a refusal that belongs to no tool.
    pub fn refuse(&self, refusal: Refusal) -> Output {
        Output::refused(refusal, &self.0.api.error_template)
    }

    /// Everything that decides which request a call of this tool becomes. The text is only for
    /// comparing.
    pub fn route_of(&self, tool: &Tool) -> String {
        let api @ Api { tools, pins, headers, .. } = &self.0.api;
        let operation = api.position(tool.name()).map(|position| &tools[position].operation);
        format!("{:?}", (tool.effect(), tool.method_and_path(), operation, pins, headers))
    }
}

brief_debug!(Catalog, "name": |it| it.0.name);

/// A catalog as one caller sees it. Listing, calling, search and resources all go through it.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "it is only references")]
pub struct View<'a> {
    pub(crate) catalog: &'a Contents,
    pub(crate) title: &'a Text,
    pub(crate) principal: &'a Principal,
}

impl<'a> View<'a> {
    /// The resources whose tools the caller has, each with its tool.
    pub fn resources(self) -> impl Iterator<Item = (&'a Resource, &'a Tool)> {
        let resources = self.catalog.api.resources.iter();
        resources.filter_map(move |resource| Some((resource, self.tool(&resource.tool)?)))
    }

    /// The folder that the server shares with its user, if there is one.
    pub fn folder(self) -> Option<&'a Folder> {
        self.catalog.folder.as_ref()
    }

    /// The caller's tool or meta tool of this name.
    pub fn find(self, name: &str) -> Option<&'a Tool> {
        let meta = self.catalog.meta_tools.iter().find(|meta| meta.tool.name() == name);
        match meta.filter(|meta| self.is_offered(meta)) {
            Some(meta) => Some(&meta.tool),
            None => self.tool(name),
        }
    }

    /// The caller's tool of this name, leaving meta tools aside.
    pub fn tool(self, name: &str) -> Option<&'a Tool> {
        self.catalog.tools.get(self.position(name)?)
    }

    /// Where the caller's tool of this name is in the catalog.
    pub fn position(self, name: &str) -> Option<usize> {
        let position = *self.catalog.positions.get(name)?;
        self.may_use(&self.catalog.tools[position]).then_some(position)
    }

    /// The caller's tools, but for the meta tools.
    pub fn tools(self) -> impl Iterator<Item = &'a Tool> {
        self.visible().positions().filter_map(move |position| self.catalog.tools.get(position))
    }

    pub(crate) fn visible(self) -> &'a Visible {
        let tools = &self.catalog.tools;
        let (every_tool, are_all_open) = self.catalog.every_tool.get_or_init(|| {
            (tools.iter().map(|_| true).collect(), tools.iter().all(Tool::is_open))
        });
        let caller = &self.principal.caller;
        let has_rights = caller
            .rights
            .as_ref()
            .is_none_or(|rights| *are_all_open && rights.operations.is_none());
        if has_rights && caller.effects == [true; 3] {
            return every_tool;
        }
        self.principal.visible.get_or_init(|| tools.iter().map(|tool| self.may_use(tool)).collect())
    }

    /// Whether the caller has too many tools to list.
    pub(crate) fn must_search(self) -> bool {
        self.visible().count() > self.catalog.search_above
    }

    /// Whether the caller has any tool of this effect.
    pub fn has_effect(self, effect: Effect) -> bool {
        self.tools().any(|tool| tool.effect() == effect)
    }

    /// The answer to `tools/list`.
    pub(crate) fn list(self) -> Vec<Value> {
        let must_search = self.must_search();
        let shown = self.tools().filter(|tool| !must_search || tool.definition().listed);
        let mut listed: Vec<_> = shown.map(Tool::to_json).collect();
        for meta in self.catalog.meta_tools.iter().filter(|meta| self.is_offered(meta)) {
            let mut shown = meta.tool.to_json();
            if let Some(describe) = meta.describe {
                shown["description"] = describe(self).into();
            }
            listed.push(shown);
        }
        listed
    }

    fn is_offered(self, meta: &MetaTool) -> bool {
        (meta.is_offered)(self, meta.tool.effect())
    }

    fn may_use(self, tool: &Tool) -> bool {
        if let Some(declared) = tool.job_tools() {
            return declared.iter().all(|declared| self.may_use(&declared.tool));
        }
        let (caller, implied) = (&self.principal.caller, &self.catalog.api.implied_scopes);
        caller.effects[tool.effect() as usize]
            && may_use(caller, tool.name(), &tool.parts.access, implied)
    }
}
