//! A tool that reads, with what is needed to fill its arguments and judge its answers.

use serde_json::Value;
use toolsmith_runtime::tables::{Location, Paging, Parameter, Source, Tool, media, route_shape};

use crate::lower::Documented;

pub(super) struct Read<'a> {
    pub row: &'a Tool,
    pub documented: Documented,
    /// The schema that its arguments must fit.
    pub input: Value,
    /// Its path without the names of its parts, as `/projects/{}/tasks`.
    pub route: String,
    /// One for each `{}` of `route`.
    pub parts: Vec<PathPart>,
}

pub(super) struct PathPart {
    /// The argument that fills it. Nothing if the server does.
    pub argument: Option<String>,
    /// Its name in the document.
    pub name: String,
    /// The route up to and with this part, as `/projects/{}`.
    pub route: String,
}

impl PathPart {
    /// The route that lists what this part chooses among, as `/projects`.
    pub(super) fn collection(&self) -> &str {
        self.route.strip_suffix("{}").unwrap_or_default().trim_end_matches(['/', '(', '\''])
    }
}

impl<'a> Read<'a> {
    pub(super) fn new(row: &'a Tool, documented: Documented) -> Self {
        let path = row.operation.route.get().unwrap_or(&row.operation.path);
        let route = route_shape(path, |_| false);
        let route = route.strip_suffix(".json").unwrap_or(&route).trim_end_matches('/').to_owned();
        let names = path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let part = |(name, (at, _)): (&str, (usize, &str))| {
            let fills = |one: &&Parameter| one.location == Location::Path && *one.name == *name;
            let parameter = row.operation.parameters.iter().find(fills);
            PathPart {
                argument: parameter
                    .filter(|one| one.source == Source::Argument)
                    .map(|one| one.key().into()),
                name: name.to_owned(),
                route: route[..at + "{}".len()].to_owned(),
            }
        };
        let parts = names.zip(route.match_indices("{}")).map(part).collect();
        let input = row.definition.enforced_schema().parse().unwrap_or_default();
        Self { row, documented, input, route, parts }
    }

    pub(super) fn name(&self) -> &'a str {
        &self.row.definition.name
    }

    pub(super) fn paging(&self) -> Option<&'a Paging> {
        self.row.definition.paging.as_ref()
    }

    /// Each argument's name, with its name in the document.
    pub(super) fn arguments(&self) -> impl Iterator<Item = (&str, &str)> {
        let operation = &self.row.operation;
        let names = self.input["properties"].as_object().into_iter().flat_map(|all| all.keys());
        names.map(move |name| {
            let members = operation.body.iter().flat_map(|body| body.members.iter());
            let input = operation.parameters.iter().chain(members).find(|one| one.key() == name);
            (name.as_str(), input.map_or(name.as_str(), |input| input.name.as_str()))
        })
    }

    pub(super) fn is_required(&self, argument: &str) -> bool {
        self.input["required"].as_array().is_some_and(|all| all.iter().any(|name| name == argument))
    }

    /// The collection whose records it gives, if it is a list: `/flows` for `/flows/search` too.
    pub(super) fn collection(&self) -> &str {
        const VERBS: [&str; 7] = ["all", "filter", "find", "list", "paginate", "query", "search"];
        match self.route.rsplit_once(['/', ':']) {
            Some((collection, verb)) if !collection.is_empty() && VERBS.contains(&verb) => {
                collection
            }
            _ => &self.route,
        }
    }

    /// Whether its path ends in a part, so that it gets one record of a collection.
    pub(super) fn gets_one(&self) -> bool {
        self.route.trim_end_matches([')', '\'']).ends_with("{}")
    }

    pub(super) fn is_documented_as_a_list(&self) -> bool {
        self.row.definition.list_shaping().is_some_and(|shaping| shaping.list)
    }

    /// Whether it answers only with events, which may never end.
    pub(super) fn is_endless(&self) -> bool {
        let accept = self.row.operation.accept.as_str();
        accept.split(',').all(|one| media::essence(one).eq_ignore_ascii_case("text/event-stream"))
    }
}
