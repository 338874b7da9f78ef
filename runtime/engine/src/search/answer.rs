//! What `search_tools` answers.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::definitions::{DEFAULT_LIMIT, MOST_MATCHES};
use super::query::Vocabulary;
use super::{file_forms, named, rank, suggest};
use crate::{
    Answering, Arguments, Backend, Content, Contents, Context, Output, Refusal, Tool, View,
    blocking,
};
use toolsmith_tables::index::{self, Detail, Index};

/// The wanted tool is nearly always among this many first matches, so the later ones are brief.
const FULL_MATCHES: usize = 3;

pub(super) struct Search;

impl Backend for Search {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        _: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let (arguments, budget) =
                (arguments.deserialize()?, context.limits().budget(context.is_whole));
            let Contents { index, shared_index, .. } = context.view().catalog;
            let is_quick = names(&arguments).is_some()
                || shared_index.as_ref().map_or(index.get().is_some(), |it| it.index.is_built());
            let search = move |context: &Context| search_tools(context.view(), &arguments, budget);
            if is_quick {
                return Ok(search(context)?.into());
            }
            // The search may have to build the index, which takes a while for thousands of tools.
            let context = context.clone();
            Ok(blocking::run(move || search(&context)).await?.into())
        })
    }
}

/// Answers arguments that have passed the tool's input schema.
pub(super) fn search_tools(
    view: View<'_>,
    arguments: &Map<String, Value>,
    budget: Option<usize>,
) -> Result<Output, Refusal> {
    // Some models fill every argument, with an empty value where they mean none.
    let text = |name| arguments.get(name)?.as_str().map(str::trim).filter(|text| !text.is_empty());
    let limit = arguments.get("limit").and_then(Value::as_f64);
    let limit = limit.map_or(DEFAULT_LIMIT, |limit| limit as usize).min(MOST_MATCHES);
    match names(arguments) {
        Some(names) => Ok(named::describe(view, names, text("query").is_some(), budget)),
        None => Scope::new(view, text("service"))?.matches(text("query"), limit),
    }
}

/// The tools that are asked for by name, for which no index is needed.
fn names(arguments: &Map<String, Value>) -> Option<&Vec<Value>> {
    arguments.get("names")?.as_array().filter(|names| !names.is_empty())
}

fn with_connector<'a>(card: Cow<'a, str>, tool: &Tool) -> Cow<'a, str> {
    match (tool.connector(), card.strip_suffix('}')) {
        (Some(name), Some(open)) => format!(r#"{open},"connector":{}}}"#, Value::from(name)).into(),
        _ => card,
    }
}

/// The tools that one search looks among.
struct Scope<'a> {
    view: View<'a>,
    service: Option<&'a str>,
}

impl<'a> Scope<'a> {
    fn new(view: View<'a>, service: Option<&'a str>) -> Result<Self, Refusal> {
        let scope = Self { view, service };
        match service {
            Some(service) if scope.positions().next().is_none() => {
                let similar = suggest::similar(suggest::scopes(view).into_iter(), service);
                let known = suggest::services_sentence(view);
                let message =
                    format!("There is no service {service}: name another, or none.{known}");
                Err(Refusal::invalid(message).with("similar", similar))
            }
            _ => Ok(scope),
        }
    }

    fn matches(&self, query: Option<&str>, limit: usize) -> Result<Output, Refusal> {
        let (positions, hint) = match query {
            Some(query) => self.search(query, limit),
            None if self.service.is_some() => self.browse(limit),
            None => {
                return Err(Refusal::invalid(format!(
                    "Give `query` (a verb and a noun, such as \"list users\"), `service` or `names`.{}",
                    suggest::services_sentence(self.view)
                )));
            }
        };
        let card = |(rank, position)| {
            let detail = if rank < FULL_MATCHES { Detail::Full } else { Detail::Brief };
            let tool = self.tool(position)?;
            Some(with_connector(file_forms::shown(self.card(position, detail)?, tool), tool))
        };
        let cards: Vec<_> = positions.into_iter().enumerate().filter_map(card).collect();
        let hint = hint.map(|hint| format!(r#","hint":{}"#, Value::from(hint))).unwrap_or_default();
        Ok(Content::Json([r#"{"tools":["#, &cards.join(","), "]", &hint, "}"].concat()).into())
    }

    /// The catalog's own index.
    fn index(&self) -> Index<'a> {
        let Contents { tools, index, .. } = self.view.catalog;
        let bytes = index.get_or_init(|| index::build(tools.iter().map(Tool::definition)));
        // An index of other tools would show a hidden tool's card at a visible tool's position.
        let index = Some(Index::read(bytes)).filter(|index| index.tool_count() == tools.len());
        index.unwrap_or(Index::read(&[]))
    }

    fn card(&self, position: usize, detail: Detail) -> Option<Cow<'a, str>> {
        match &self.view.catalog.shared_index {
            Some(shared) => shared.card(position, self.tool(position)?, detail),
            None => self.index().card(position, detail).map(Cow::Borrowed),
        }
    }

    /// The tool at this position, if it is in the service or of the connector of that name.
    fn tool(&self, position: usize) -> Option<&'a Tool> {
        let tool = self.view.catalog.tools.get(position)?;
        let mut names = [tool.service()].into_iter().chain(tool.connector());
        let is_within = |wanted| names.any(|name| name.eq_ignore_ascii_case(wanted));
        self.service.is_none_or(is_within).then_some(tool)
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        self.view.visible().positions().filter(|&position| self.tool(position).is_some())
    }

    fn search(&self, query: &str, limit: usize) -> (Vec<usize>, Option<String>) {
        let (visible, candidate) = (self.view.visible(), |position| self.tool(position));
        let mut found = match &self.view.catalog.shared_index {
            Some(shared) => shared.rank(visible, query, candidate, limit),
            None => {
                rank::rank(Vocabulary { index: self.index(), visible }, query, candidate, limit)
            }
        };
        if let Some(named) = self.view.position(query).filter(|&at| self.tool(at).is_some()) {
            found.retain(|&position| position != named);
            found.insert(0, named);
            found.truncate(limit);
        }
        let hint = found.is_empty().then(|| {
            let wider = match self.service {
                Some(_) => "leave out `service`",
                None => "give only `service` to list its tools",
            };
            let services = suggest::services_sentence(self.view);
            format!("No tool matches. Try other words for the action and the thing, or {wider}.{services}")
        });
        (found, hint)
    }

    fn browse(&self, limit: usize) -> (Vec<usize>, Option<String>) {
        let total = self.positions().count();
        let hint = (total > limit).then(|| {
            format!(
                "These are {limit} of the service's {total} tools. Add a `query`, or raise `limit`."
            )
        });
        (self.positions().take(limit).collect(), hint)
    }
}
