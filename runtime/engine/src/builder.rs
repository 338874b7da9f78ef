//! Puts a catalog together: its tools, and the server's own tools over them.

use std::sync::{Arc, OnceLock};

use crate::files::Folder;
use crate::search::{self, SharedIndex, ToolIndex};
use crate::{Catalog, Contents, MetaTool, StartError, Tool};
use foldhash::HashMap;
use serde_json::Value;
use toolsmith_tables::{Api, Effect, OWN_TOOLS, SEARCH_ABOVE};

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
            api: Api::EMPTY,
            tools: Vec::new(),
            positions: HashMap::default(),
            meta_tools: search::meta_tools(),
            index: OnceLock::new(),
            shared_index: None,
            search_above: Self::SEARCH_ABOVE,
            confirm: Vec::new(),
            folder: None,
            every_tool: OnceLock::new(),
        };
        CatalogBuilder { contents }
    }
}

impl CatalogBuilder {
    /// Starts from what the tables say of the server, without their tools.
    pub fn of_api(api: &Api) -> Self {
        let empty = Catalog::builder(&format!("{}-mcp", api.name)).contents;
        let contents = Contents { api: api.clone(), index: api.index.clone().into(), ..empty };
        Self { contents }.title(api.title.get().unwrap_or(&api.name))
    }

    /// Drops the generator's search index. Call it if the tools are no longer the ones that it
    /// indexed.
    pub fn reindexed(self) -> Self {
        Self { contents: Contents { index: OnceLock::new(), ..self.contents } }
    }

    /// Sets the server's name for people.
    pub fn title(mut self, title: &str) -> Self {
        self.contents.api.title = title.into();
        self
    }

    /// Sets the version that the server states.
    pub fn version(mut self, version: &str) -> Self {
        self.contents.api.version = version.into();
        self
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

    /// Makes a person confirm each call and script of these effects, which must be writes or
    /// deletes.
    pub fn confirm(self, effects: &[Effect]) -> Self {
        Self { contents: Contents { confirm: effects.to_vec(), ..self.contents } }
    }

    /// Sets the folder in which scripts and jobs read and write files.
    pub fn folder(self, folder: Option<Folder>) -> Self {
        Self { contents: Contents { folder, ..self.contents } }
    }

    /// Adds tools.
    pub fn tools(mut self, tools: impl IntoIterator<Item = Tool>) -> Self {
        self.contents.tools.extend(tools);
        self.contents.shared_index = None;
        self
    }

    /// Sets all its tools, and lets search use an index that other catalogs share. Each tool comes
    /// with the position in `index` of the tool that it was made from, whose words find it.
    pub fn indexed_tools(
        mut self,
        index: &Arc<ToolIndex>,
        tools: impl IntoIterator<Item = (Tool, usize)>,
    ) -> Self {
        let mut tools = Vec::from_iter(tools);
        tools.sort_by(|(a, _), (b, _)| a.name().cmp(b.name()));
        let (tools, origins) = tools.into_iter().unzip();
        self.contents.tools = tools;
        self.contents.shared_index = Some(SharedIndex { index: Arc::clone(index), origins });
        self
    }

    /// Makes the catalog, unless two tools have one name, or a setting cannot be met.
    pub fn build(self) -> Result<Catalog, StartError> {
        let mut contents = self.contents;
        contents.tools.sort_by(|a, b| a.name().cmp(b.name()));
        contents.positions.reserve(contents.tools.len());
        for (position, tool) in contents.tools.iter().enumerate() {
            let name = &tool.definition().name;
            if contents.positions.insert(name.clone(), position).is_some() {
                return Err(StartError::new(format!("there is already a tool named `{name}`")));
            }
        }
        if contents.confirm.contains(&Effect::Read) {
            return Err(StartError::new("`confirm` takes `write` and `delete`, and not `read`"));
        }
        for meta in &mut contents.meta_tools {
            meta.tool = meta.tool.clone().with_error_template(&contents.api.error_template);
        }
        // If no tool uses the keyword, the schemas may be meant for a provider that refuses it.
        let has_keyword =
            |tool: &Tool| tool.definition().input_schema.0.contains(ADDITIONAL_PROPERTIES);
        if !contents.tools.is_empty() && !contents.tools.iter().any(has_keyword) {
            for own in &mut contents.meta_tools {
                own.tool = hide_additional_properties(own.tool.clone());
            }
        }
        Ok(Catalog(Arc::new(contents), None))
    }
}

const ADDITIONAL_PROPERTIES: &str = "additionalProperties";

/// One of the server's own tools, which shows no `additionalProperties` and still enforces it.
fn hide_additional_properties(tool: Tool) -> Tool {
    let Some(Value::Object(mut root)) = tool.definition().input_schema.parse() else { return tool };
    root.shift_remove(ADDITIONAL_PROPERTIES);
    let arguments = root.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for argument in arguments.filter_map(|(_, schema)| schema.as_object_mut()) {
        argument.shift_remove(ADDITIONAL_PROPERTIES);
    }
    tool.shown_with(&root.into(), Vec::new())
}

brief_debug!(CatalogBuilder, "name": |it| it.contents.name);
