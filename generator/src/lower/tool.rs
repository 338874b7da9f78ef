//! One operation to one tool: what a model is told, who may call it, and what comes back.

use serde_json::Value;
use toolsmith_runtime::tables::{Access, Definition, Json, Operation, Shaping, Tool};
use toolsmith_runtime::{CallerKind, Effect};

use super::deployment::text;
use super::schema::{Cut, Role};
use super::select::Candidate;
use super::{Lowering, answers, effect, prose, response, scopes, servers};
use crate::config::Caller;
use crate::diagnostic::Diagnostic;
use crate::normalise::Request;

/// Some hosts refuse a longer description.
const MAX_DESCRIPTION: usize = 1024;
const MAX_SUMMARY: usize = 400;

impl Lowering<'_> {
    pub(super) fn tool(
        &mut self,
        candidate: &Candidate<'_, '_>,
        request: &Request,
    ) -> Result<Tool, Diagnostic> {
        let Candidate { operation, settings, .. } = candidate;
        let typed = &request.typed;
        let described = settings.description.clone().or_else(|| description(typed));
        let summary =
            typed.summary.as_ref().or(settings.description.as_ref()).or(typed.description.as_ref());
        if described.is_none() {
            self.undescribed.push(candidate.name.clone());
        }
        let mut description = described.unwrap_or_else(|| operation.label());
        if typed.deprecated && !description.to_lowercase().contains("deprecated") {
            let (first, rest) = description.split_once('\n').unwrap_or((&description, ""));
            description = format!("{first}\n{}", prose::deprecated(rest));
        }
        let is_idempotent =
            candidate.effect == Effect::Read || ["PUT", "DELETE"].contains(&&*operation.method);
        let is_create = candidate.effect == Effect::Write
            && effect::is_create(operation, summary.map(|text| prose::title(text)).as_deref());

        let definition = Definition {
            name: candidate.name.as_str().into(),
            title: text(
                settings.title.clone().or(summary.map(|text| prose::title(text))).as_deref(),
            ),
            description: description.into(),
            service: candidate.service.as_str().into(),
            keywords: settings.keywords.iter().flatten().collect(),
            endpoint: format!("{} {}", operation.method, operation.path).into(),
            effect: candidate.effect,
            destructive: settings.destructive.or(is_create.then_some(false)),
            listed: settings.listed == Some(true),
            idempotent: settings.idempotent.unwrap_or(is_idempotent),
            answer_headers: response::headers(typed),
            bodiless: operation.method == "HEAD" || response::is_bodiless(typed),
            ..Definition::EMPTY
        };
        let access = Access {
            operation_id: text(operation.id.as_deref()),
            security: scopes::needed(candidate, typed, &self.config.scopes),
            callers: callers(candidate)?,
            integration: text(settings.integration.as_deref()),
        };
        let operation = Operation {
            method: operation.method.as_str().into(),
            path: operation.path.into(),
            route: text(Some(request.route.as_str()).filter(|route| *route != operation.path)),
            server: text(self.own_server(candidate, typed).as_deref()),
            accept: response::accept(typed).into(),
            redirects: response::redirects(typed),
            ..Operation::EMPTY
        };
        let mut tool = Tool { definition, access, operation };
        self.schemas.warnings.extend(scopes::unguarded(candidate, typed, &self.config.scopes));
        let takes_fields = self.request(candidate, typed, &mut tool)?;
        self.answers(candidate, typed, takes_fields, &mut tool)?;
        if self.config.output_schemas {
            tool.definition.output_schema =
                self.output_schema(&candidate.name, typed, tool.definition.shaping.as_ref());
        }
        Ok(tool)
    }

    /// The operation's base URL, where it differs from the API's.
    fn own_server(
        &mut self,
        candidate: &Candidate<'_, '_>,
        operation: &openapiv3::Operation,
    ) -> Option<String> {
        let url = servers::url(Some(operation.servers.first()?), &self.server, self.config);
        self.schemas.warnings.extend(servers::unfilled(&url, &candidate.operation.site));
        // An empty one would mean the API's.
        (url != self.server).then(|| if url.is_empty() { "/".into() } else { url })
    }

    fn output_schema(
        &mut self,
        name: &str,
        operation: &openapiv3::Operation,
        shaping: Option<&Shaping>,
    ) -> Json {
        let Some(schema) = response::schema(operation) else {
            return Definition::EMPTY.output_schema;
        };
        let edge = self.schemas.edge(Some(schema), Role::Answer);
        let mut rendered = self.schemas.render(&[&edge]);
        if rendered.is_cut {
            self.schemas.cuts.push(Cut { tool: name.to_owned(), argument: None, edge });
        }
        let mut schema = rendered.schemas.pop().unwrap_or_default();
        if !rendered.definitions.is_empty() {
            schema["$defs"] = Value::from(rendered.definitions);
        }
        Json::from(&answers::output_schema(&schema, shaping))
    }
}

/// The summary, then the description, with no line said twice.
fn description(operation: &openapiv3::Operation) -> Option<String> {
    let summary = prose::plain(operation.summary.as_deref().unwrap_or_default(), MAX_SUMMARY);
    let room = MAX_DESCRIPTION - summary.chars().count() - "\nDeprecated. \n".len();
    let details = prose::plain(operation.description.as_deref().unwrap_or_default(), room);
    let text = match details.starts_with(summary.trim_end_matches(['.', ' ', '…'])) {
        true => details,
        false => format!("{summary}\n{details}").trim_end().into(),
    };
    Some(text).filter(|text| !text.is_empty())
}

fn callers(candidate: &Candidate<'_, '_>) -> Result<Option<CallerKind>, Diagnostic> {
    let Some(callers) = &candidate.settings.callers else { return Ok(None) };
    match (callers.contains(&Caller::Person), callers.contains(&Caller::Machine)) {
        (true, true) => Ok(None),
        (true, false) => Ok(Some(CallerKind::Person)),
        (false, true) => Ok(Some(CallerKind::Machine)),
        (false, false) => {
            Err((candidate.operation.site.problem("`callers` names no kind of caller"))
                .help("to keep an operation REST only, set `x-mcp: false`"))
        }
    }
}
