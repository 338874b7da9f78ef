//! Puts a catalog together: its tools, and the server's own tools over them.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::{Catalog, Contents, MetaTool, StartError, Tool, search};
use serde_json::Value;
use toolsmith_tables::{Api, Column, Effect, Json, List, OWN_TOOLS, SEARCH_ABOVE, Text};

/// Made by [`Catalog::builder`].
#[must_use]
pub struct CatalogBuilder {
    contents: Contents,
}

impl Catalog {
    /// A caller with more tools than this gets search and runners, unless the catalog sets another
    /// number.
    pub const SEARCH_ABOVE: usize = SEARCH_ABOVE as usize;

    /// The names of the server's own tools. While a caller is offered one, it hides a namesake.
    pub const OWN_TOOLS: &[&str] = &OWN_TOOLS;

    /// Starts to build the catalog of a server that calls itself `name`.
    pub fn builder(name: &str) -> CatalogBuilder {
        let contents = Contents {
            name: name.into(),
            title: Text::EMPTY,
            version: Text::EMPTY,
            instructions: Text::EMPTY,
            tools: Vec::new(),
            meta_tools: search::meta_tools(),
            index: OnceLock::new(),
            search_above: Self::SEARCH_ABOVE,
            api: Api::EMPTY,
            confirm: Vec::new(),
            implied_scopes: List::EMPTY,
            error_template: Json::EMPTY,
            prompts: List::EMPTY,
            resources: List::EMPTY,
            every_tool: OnceLock::new(),
        };
        CatalogBuilder { contents }
    }
}

impl CatalogBuilder {
    /// All that the tables say of the server, but for its tools.
    pub fn of_api(api: &Api) -> Self {
        let contents = Contents {
            api: api.clone(),
            title: api.title.get().unwrap_or(&api.name).into(),
            version: api.version.clone(),
            instructions: api.instructions.clone(),
            index: api.index.clone().into(),
            implied_scopes: api.implied_scopes.clone(),
            error_template: api.error_template.clone(),
            prompts: api.prompts.clone(),
            resources: api.resources.clone(),
            ..Catalog::builder(&format!("{}-mcp", api.name)).contents
        };
        Self { contents }
    }

    /// For a catalog whose tools are no longer those that the generator indexed.
    pub fn reindexed(self) -> Self {
        Self { contents: Contents { index: OnceLock::new(), ..self.contents } }
    }

    /// Sets the server's name for people.
    pub fn title(self, title: &str) -> Self {
        Self { contents: Contents { title: title.into(), ..self.contents } }
    }

    /// Sets the version that the server states.
    pub fn version(self, version: &str) -> Self {
        Self { contents: Contents { version: version.into(), ..self.contents } }
    }

    /// Sets the number of tools above which a caller gets search and runners.
    pub fn search_above(self, search_above: usize) -> Self {
        Self { contents: Contents { search_above, ..self.contents } }
    }

    /// Adds tools that work on a caller's other tools, as those that run scripts do.
    pub fn meta_tools(mut self, tools: impl IntoIterator<Item = MetaTool>) -> Self {
        self.contents.meta_tools.extend(tools);
        self
    }

    /// Has a person confirm each call and script of these effects. Only a write or a delete can be.
    pub fn confirm(self, effects: &[Effect]) -> Self {
        Self { contents: Contents { confirm: effects.to_vec(), ..self.contents } }
    }

    /// Adds tools.
    pub fn tools(mut self, tools: impl IntoIterator<Item = Tool>) -> Self {
        self.contents.tools.extend(tools);
        self
    }

    /// Makes the catalog, unless two tools have one name, or a setting cannot be met.
    pub fn build(self) -> Result<Catalog, StartError> {
        let mut contents = self.contents;
        contents.tools.sort_by(|a, b| a.name().cmp(b.name()));
        if let Some(pair) = contents.tools.windows(2).find(|pair| pair[0].name() == pair[1].name())
        {
            let name = pair[0].name();
            return Err(StartError::new(format!("there is already a tool named `{name}`")));
        }
        if contents.confirm.contains(&Effect::Read) {
            return Err(StartError::new("`confirm` takes `write` and `delete`, and not `read`"));
        }
        for meta in &mut contents.meta_tools {
            meta.tool = meta.tool.clone().with_error_template(&contents.error_template);
        }
        // Tools that do without the keyword may be for a provider that refuses it, as strict schemas are.
        let has_keyword = |tool: &Tool| tool.definition().input_schema.0.contains(OTHER_MEMBERS);
        if !contents.tools.is_empty() && !contents.tools.iter().any(has_keyword) {
            for own in &mut contents.meta_tools {
                own.tool = without_other_members(own.tool.clone());
            }
        }
        Ok(Catalog(Arc::new(contents)))
    }
}

const OTHER_MEMBERS: &str = "additionalProperties";

/// One of the server's own tools, which shows no `additionalProperties` and still enforces it.
fn without_other_members(tool: Tool) -> Tool {
    let Some(Value::Object(mut root)) = tool.definition().input_schema.parse() else { return tool };
    root.shift_remove(OTHER_MEMBERS);
    let arguments = root.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for argument in arguments.filter_map(|(_, schema)| schema.as_object_mut()) {
        argument.shift_remove(OTHER_MEMBERS);
    }
    tool.shown_with(&root.into(), Vec::new())
}

impl fmt::Debug for CatalogBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CatalogBuilder").field("name", &self.contents.name).finish_non_exhaustive()
    }
}
