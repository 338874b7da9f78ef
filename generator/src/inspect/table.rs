//! An inspection for people: the table first, and what needs attention last, beside the prompt.

use std::collections::BTreeMap;

use toolsmith_runtime::Effect;
use toolsmith_runtime::tables::{SEARCH_ABOVE, Tool};

use super::{Inspection, caller_kind, calls_of, credential_place};
use crate::diagnostic::render_warnings;
use crate::wording::{count, printable, some_of};

/// A cell wider than this does not widen its column.
const WIDEST_COLUMN: usize = 48;

impl Inspection<'_> {
    pub(crate) fn text(&self) -> String {
        let warnings = render_warnings(&self.model.warnings);
        let warnings = warnings.trim_end().lines().map(str::to_owned).collect();
        let sections =
            [self.table(), self.jobs(), self.skipped(), warnings, self.advice(), self.summary()];
        let sections = sections.iter().filter(|lines| !lines.is_empty()).map(|lines| {
            lines.iter().map(|line| format!("{}\n", printable(line))).collect::<String>()
        });
        sections.collect::<Vec<_>>().join("\n")
    }

    fn table(&self) -> Vec<String> {
        if self.rows.is_empty() {
            return Vec::new();
        }
        let mut cells =
            vec![["TOOL", "EFFECT", "TOKENS", "SCOPES", "OPERATION"].map(str::to_owned)];
        cells.extend(self.rows.iter().map(|row| {
            let tool = row.tool;
            let paging = row.paging().map(|way| format!(" (pages by {way})")).unwrap_or_default();
            [
                tool.definition.name.to_string(),
                tool.definition.effect.as_str().to_owned(),
                row.tokens.to_string(),
                access(tool),
                format!("{} {}{paging}", tool.operation.method, tool.operation.path),
            ]
        }));
        let width = |widths: &mut dyn Iterator<Item = usize>| {
            widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or_default()
        };
        let names = width(&mut cells.iter().map(|[name, ..]| name.len()));
        let scopes = width(&mut cells.iter().map(|[.., access, _]| access.chars().count()));
        let line = |[name, effect, tokens, access, operation]: &[String; 5]| {
            format!("{name:names$}  {effect:6}  {tokens:>6}  {access:scopes$}  {operation}")
        };
        cells.iter().map(line).collect()
    }

    fn jobs(&self) -> Vec<String> {
        let jobs = &self.model.api.jobs;
        let width = jobs.iter().map(|job| job.definition.name.len().max("JOB".len())).max();
        let Some(width) = width else { return Vec::new() };
        let rows = jobs.iter().map(|job| {
            let (name, effect) = (&job.definition.name, job.definition.effect.as_str());
            format!("{name:width$}  {effect:6}  {}", calls_of(job))
        });
        [format!("{:width$}  EFFECT  CALLS", "JOB")].into_iter().chain(rows).collect()
    }

    fn skipped(&self) -> Vec<String> {
        let mut left_out = BTreeMap::<_, Vec<_>>::new();
        let mut lost = Vec::new();
        for skipped in &self.model.skipped {
            let operation = format!("{} {}", skipped.method, skipped.path);
            if skipped.intended {
                left_out.entry(&skipped.reason).or_default().push(operation);
            } else {
                lost.push(format!("warning: {operation} is not a tool: {}", skipped.reason));
            }
        }
        let left_out = left_out.into_iter().flat_map(|(reason, operations)| {
            [format!("skipped: {reason}"), format!("  --> {}", some_of(operations))]
        });
        left_out.chain(lost).collect()
    }

    fn advice(&self) -> Vec<String> {
        let lines = self.advice.iter().flat_map(|advice| {
            [
                format!("advice: {}", advice.rule.message),
                format!("  --> {}", some_of(&advice.tools)),
                format!("  = help: {}", advice.rule.help),
            ]
            .into_iter()
            .chain(advice.config.iter().map(|line| format!("      {line}")))
        });
        lines.collect()
    }

    fn summary(&self) -> Vec<String> {
        let api = &self.model.api;
        let [reads, writes, deletes] = [Effect::Read, Effect::Write, Effect::Delete]
            .map(|effect| api.tools.iter().filter(|tool| tool.definition.effect == effect).count());
        let tokens: usize = self.rows.iter().map(|row| row.tokens).sum();
        let mut lines = vec![format!(
            "{}-mcp: {} ({reads} read, {writes} write, {deletes} delete) in about {tokens} tokens; \
             {} skipped, {}",
            api.name,
            count(api.tools.len(), "tool"),
            self.model.skipped.len(),
            count(self.warning_count(), "warning"),
        )];

        if !self.model.strengthened.is_empty() {
            let tools = some_of(&self.model.strengthened);
            lines.push(format!("A verb makes the effect stronger than the method's for {tools}."));
        }
        let threshold = api.search_above.unwrap_or(SEARCH_ABOVE);
        if (api.tools.len() + api.jobs.len()) as u64 > threshold {
            lines.push(format!(
                "A caller with more than {threshold} tools gets search_tools and the runners instead."
            ));
        }
        lines.push(match api.server.get().filter(|server| server.contains("://")) {
            Some(server) => format!("Calls go to {server}."),
            None => "No absolute server URL is known: serve with --base-url.".to_owned(),
        });
        let place = credential_place(&api.credential);
        lines.push(match self.model.credential_note.as_str() {
            "" => format!("The credential goes in {place}."),
            note => format!("The credential goes in {place} ({note})."),
        });
        let mut elsewhere = BTreeMap::<_, Vec<_>>::new();
        for tool in api.tools.iter() {
            if let Some(place) = &tool.operation.credential {
                elsewhere
                    .entry(credential_place(place))
                    .or_default()
                    .push(tool.definition.name.as_str());
            }
        }
        for (place, tools) in elsewhere {
            lines.push(format!("It goes in {place} for {}.", some_of(tools)));
        }
        lines
    }
}

/// Such as `read+admin | root (person only)`.
fn access(tool: &Tool) -> String {
    let alternatives =
        tool.access.security.iter().map(|one| one.all.iter().collect::<Vec<_>>().join("+"));
    let mut text = alternatives.collect::<Vec<_>>().join(" | ");
    if text.is_empty() {
        text.push('-');
    }
    text.extend(tool.access.callers.map(|kind| format!(" ({} only)", caller_kind(kind))));
    text.extend(tool.access.integration.get().map(|name| format!(" (with {name})")));
    text
}
