//! What `search_tools` answers.

use serde_json::{Map, Value, json};

use super::definitions::{DEFAULT_LIMIT, MOST_MATCHES};
use super::index::Index;
use super::query::Vocabulary;
use super::{rank, runner_name, suggest};
use crate::output::{Content, Output};
use crate::refusal::Refusal;
use crate::tables::{Api, Tool};
use crate::visible::Visible;

/// Answers arguments that have passed the tool's input schema.
pub(crate) fn answer(
    api: &Api,
    visible: &Visible,
    arguments: &Map<String, Value>,
) -> Result<Output, Refusal> {
    // Some models fill every argument, with an empty value where they mean none.
    let text = |name| arguments.get(name)?.as_str().map(str::trim).filter(|text| !text.is_empty());
    let names = arguments.get("names").and_then(Value::as_array).filter(|names| !names.is_empty());
    let limit = arguments.get("limit").and_then(Value::as_f64);
    let limit = limit.map_or(DEFAULT_LIMIT, |limit| limit as usize).min(MOST_MATCHES);
    if let Some(names) = names {
        return Ok(by_name(api, visible, names, text("query").is_some()));
    }

    let scope = Scope::new(api, visible, text("service"))?;
    let (positions, hint) = match text("query") {
        Some(query) => scope.search(query, limit),
        None if scope.service.is_some() => scope.browse(limit),
        None => {
            return Err(Refusal::invalid(format!(
                "Give `query` (a verb and a noun, such as \"list users\"), `service` or `names`.{}",
                suggest::services_sentence(api, visible)
            )));
        }
    };
    let cards: Vec<_> = positions.into_iter().filter_map(|at| scope.index.card(at)).collect();
    let hint = hint.map(|hint| format!(r#","hint":{}"#, Value::from(hint))).unwrap_or_default();
    Ok(Content::Json([r#"{"tools":["#, &cards.join(","), "]", &hint, "}"].concat()).into())
}

/// The tools that one search looks among.
struct Scope<'a> {
    api: &'a Api,
    index: Index<'a>,
    visible: &'a Visible,
    service: Option<&'a str>,
}

impl<'a> Scope<'a> {
    fn new(api: &'a Api, visible: &'a Visible, service: Option<&'a str>) -> Result<Self, Refusal> {
        // An index of other tools would show a hidden tool's card at a visible tool's position.
        let index =
            Some(Index::read(&api.index)).filter(|index| index.tool_count() == api.tools.len());
        let scope = Self { api, index: index.unwrap_or(Index::read(&[])), visible, service };
        match service {
            Some(service) if scope.positions().next().is_none() => {
                let similar =
                    suggest::similar(suggest::services(api, visible).into_iter(), service);
                let known = suggest::services_sentence(api, visible);
                let message =
                    format!("There is no service {service}: name another, or none.{known}");
                Err(Refusal::invalid(message).with("similar", similar))
            }
            _ => Ok(scope),
        }
    }

    /// The tool at this position, if it is in the service.
    fn tool(&self, position: usize) -> Option<&'a Tool> {
        let tool = self.api.tools.get(position)?;
        self.service
            .is_none_or(|service| tool.service.eq_ignore_ascii_case(service))
            .then_some(tool)
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        self.visible.positions().filter(|&position| self.tool(position).is_some())
    }

    fn search(&self, query: &str, limit: usize) -> (Vec<usize>, Option<String>) {
        let vocabulary = Vocabulary { index: self.index, visible: self.visible };
        let mut found = rank::rank(vocabulary, query, |position| self.tool(position), limit);
        if let Some(named) =
            suggest::find(self.api, self.visible, query).filter(|&at| self.tool(at).is_some())
        {
            found.retain(|&position| position != named);
            found.insert(0, named);
            found.truncate(limit);
        }
        let hint = found.is_empty().then(|| {
            let wider = match self.service {
                Some(_) => "leave out `service`",
                None => "give only `service` to list its tools",
            };
            let services = suggest::services_sentence(self.api, self.visible);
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

fn by_name(api: &Api, visible: &Visible, names: &[Value], has_query: bool) -> Output {
    let (mut tools, mut unknown) = (Vec::new(), Vec::new());
    for name in names.iter().filter_map(Value::as_str) {
        match suggest::find(api, visible, name).and_then(|position| api.tools.get(position)) {
            Some(tool) => tools.push(whole(tool)),
            None => unknown
                .push(json!({"name": name, "similar": suggest::similar_tools(api, visible, name)})),
        }
    }
    let mut answer = json!({"tools": tools});
    if !unknown.is_empty() {
        answer["notFound"] = unknown.into();
        answer["hint"] = "Try a similar name, or search with `query` alone.".into();
    } else if has_query {
        answer["hint"] = "`query` was not used: send it without `names` to search.".into();
    }
    Output::json(&answer)
}

fn whole(tool: &Tool) -> Value {
    let mut whole = json!({
        "name": tool.name.as_str(),
        "effect": tool.effect.as_str(),
        "runner": runner_name(tool.effect),
    });
    if let (Some(whole), Value::Object(definition)) = (whole.as_object_mut(), tool.definition()) {
        whole.extend(definition);
    }
    if let Some(shaping) = tool.shaping.as_ref().filter(|shaping| !shaping.returns.is_empty()) {
        whole["returns"] = shaping.returns.iter().collect();
    }
    whole
}
