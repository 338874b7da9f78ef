//! What a tool's row says of its answers: their records, their pages and their statuses.

use std::collections::HashSet;

use toolsmith_runtime::Effect;
use toolsmith_runtime::tables::{Column, Json, Shaping, Tool, resume_name};

use super::answers::{self, Schema};
use super::paging::{self, Extension};
use super::select::Candidate;
use super::{Lowering, response};
use crate::diagnostic::Diagnostic;
use crate::normalise::Outline;

impl Lowering<'_> {
    /// For a tool whose input schema is set. `takes_fields` says that this has the server's `fields`.
    pub(super) fn answers(
        &mut self,
        candidate: &Candidate<'_, '_>,
        operation: &openapiv3::Operation,
        takes_fields: bool,
        tool: &mut Tool,
    ) -> Result<(), Diagnostic> {
        let Candidate { settings, effect, .. } = candidate;
        let site = &candidate.operation.site;
        let site = &site.follow().unwrap_or_else(|_| site.clone());
        let root = &self.outline.document.root;
        let schema = match response::schema(operation) {
            Some(openapiv3::ReferenceOr::Reference { reference }) => root.pointer(reference),
            _ => None,
        };
        let extension = paging::extension(site);
        let extension_records = extension.as_ref().and_then(|it| it.records.as_deref());
        let hints = answers::Hints {
            records: settings.records.as_deref().or(extension_records),
            identity: settings.identity.as_deref().unwrap_or_default(),
        };
        let is_read = *effect == Effect::Read;
        let found = answers::shaping(schema, root, &hints);
        let shaping = Shaping {
            fields: settings.fields.iter().flatten().collect(),
            replaceable: is_read
                && self.replaceable_paths.contains(&route(candidate.operation.path)),
            returns: if is_read { found.returns } else { Shaping::EMPTY.returns },
            ..found
        };
        if settings.fields.is_some() && !takes_fields {
            let problem = site
                .problem("`fields` is set, but the server's `fields` is no argument of this tool");
            return Err(problem.help("it has a `fields` of its own, or it answers with no JSON"));
        }
        let schema = Schema::new(schema, root);
        let definition = &mut tool.definition;
        definition.statuses = answers::statuses(site);
        definition.answer_outline =
            answers::sketch(&schema).map_or(Json::EMPTY, |it| Json::from(&it));
        definition.shaping = takes_fields.then(|| shaping.clone());

        // A POST that lists is often not marked as a read.
        let is_stated = settings.paging.is_some() || extension.is_some();
        if !(is_read || is_stated || candidate.operation.method == "POST") {
            return Ok(());
        }
        let input = definition.enforced_schema().parse().unwrap_or_default();
        let (is_stated, has_link) = (hints.records.is_some(), response::has_link(operation));
        let is_named_as_a_read = super::effect::is_named_as_a_read(candidate.operation);
        let answer =
            paging::Answer { schema, shaping: &shaping, is_stated, has_link, is_named_as_a_read };
        let rule = |stated| paging::rule(tool, &input, &answer, stated, site);
        tool.definition.paging = match (&settings.paging, &extension) {
            (None, Some(Extension { paging, .. })) => match rule(Some(paging)) {
                Ok(rule) => rule,
                // The extension is for another tool, so its slips do not stop this one.
                Err(slip) => {
                    self.warn(slip);
                    rule(None)?
                }
            },
            (stated, _) => rule(stated.as_ref())?,
        };
        if is_read || tool.definition.paging.as_ref().is_some_and(|rule| !rule.disabled) {
            tool.definition.resume = resume_name(&input);
        }
        Ok(())
    }
}

/// The routes that take PUT or PATCH, whether or not those are tools.
pub(super) fn replaceable_paths(outline: &Outline<'_>) -> HashSet<String> {
    let writes = outline.operations.iter().filter(|it| matches!(&*it.method, "PUT" | "PATCH"));
    writes.map(|operation| route(operation.path)).collect()
}

/// A path without its parameters' names, which two path items may spell differently.
fn route(path: &str) -> String {
    path.trim_end_matches('/').split(['{', '}']).step_by(2).collect::<Vec<_>>().join("{}")
}
