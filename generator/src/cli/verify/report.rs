//! What a run found, for a person and as JSON. Nothing here is a value from an answer.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};
use toolsmith_runtime::{Api, Effect};

use super::read::Read;
use crate::cli::doctor;
use crate::wording::{count, printable, some_of};

const NO_READ: &str = "it is no read";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rule {
    CallFailed,
    AnswerDiffers,
    Paging,
    TooLarge,
}

impl Rule {
    fn as_str(self) -> &'static str {
        match self {
            Self::CallFailed => "call-failed",
            Self::AnswerDiffers => "answer-differs",
            Self::Paging => "paging",
            Self::TooLarge => "too-large",
        }
    }
}

/// The keys of a `paging` table, with their values.
pub(super) type PagingKeys = Vec<(&'static str, String)>;

/// Settings that were seen to mend a finding.
#[derive(Clone, Debug)]
pub(super) enum Mend {
    Paging(PagingKeys),
    Fields(Vec<String>),
}

#[derive(Clone, Debug)]
pub(super) struct Finding {
    rule: Rule,
    tool: String,
    message: String,
    /// The key of `[tools]` that `mend` goes under.
    pub config_key: String,
    pub mend: Option<Mend>,
    /// Set once `mend` is in the config.
    pub is_fixed: bool,
}

impl Finding {
    pub(super) fn new(rule: Rule, read: &Read<'_>, message: String) -> Self {
        let (tool, config_key) = (read.name().to_owned(), read.documented.config_key.clone());
        Self { rule, tool, message, config_key, mend: None, is_fixed: false }
    }

    pub(super) fn mended_by(self, mend: Mend) -> Self {
        Self { mend: Some(mend), ..self }
    }

    /// The mend as lines of `toolsmith.toml`.
    fn config(&self) -> Option<String> {
        let table = toml_edit::Key::new(&self.config_key);
        Some(match self.mend.as_ref()? {
            Mend::Fields(names) => {
                format!("[tools.{table}]\nfields = {}\n", toml::Value::from(names.clone()))
            }
            Mend::Paging(keys) => {
                let line = |(key, value): &(_, String)| {
                    format!("{key} = {}\n", toml::Value::from(value.as_str()))
                };
                format!("[tools.{table}.paging]\n{}", keys.iter().map(line).collect::<String>())
            }
        })
    }

    fn json(&self) -> Value {
        json!({"rule": self.rule.as_str(), "tool": self.tool, "message": self.message, "config": self.config()})
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Status {
    NotTried,
    Failed,
    Ok,
}

pub(super) struct Report {
    /// Every tool's outcome by its name, with the reason if there is something to say.
    tools: BTreeMap<String, (Status, String)>,
    reads: usize,
    /// For `--dry-run`: the reads that would be called, each with its endpoint.
    planned: Vec<(String, String)>,
    pub findings: Vec<Finding>,
    /// By tool: its `answer-differs` finding, and the clauses for that from all its answers.
    differences: BTreeMap<String, (Finding, IndexSet<String>)>,
    /// What is wrong with the API as a whole.
    pub diagnosis: Option<doctor::Finding>,
    pub requests: usize,
}

impl Report {
    pub(super) fn new(api: &Api) -> Self {
        let definitions = || api.tools.iter().map(|tool| &tool.definition);
        let untried = definitions().map(|tool| {
            let reason = if tool.effect == Effect::Read { "" } else { NO_READ };
            (tool.name.to_string(), (Status::NotTried, reason.to_owned()))
        });
        Self {
            tools: untried.collect(),
            reads: definitions().filter(|tool| tool.effect == Effect::Read).count(),
            planned: Vec::new(),
            findings: Vec::new(),
            differences: BTreeMap::new(),
            diagnosis: None,
            requests: 0,
        }
    }

    pub(super) fn set(&mut self, tool: &str, status: Status, reason: impl Into<String>) {
        self.tools.insert(tool.to_owned(), (status, reason.into()));
    }

    pub(super) fn plan(&mut self, read: &Read<'_>) {
        self.set(read.name(), Status::NotTried, "it would be called");
        self.planned.push((read.name().to_owned(), read.row.definition.endpoint.to_string()));
    }

    pub(super) fn differs(&mut self, read: &Read<'_>, clauses: Vec<String>) {
        if !clauses.is_empty() {
            let new = || (Finding::new(Rule::AnswerDiffers, read, String::new()), IndexSet::new());
            self.differences.entry(read.name().to_owned()).or_insert_with(new).1.extend(clauses);
        }
    }

    /// Whether the diagnosis explains why nothing works, so that no tool has a finding of its own.
    fn has_one_cause(&self) -> bool {
        self.diagnosis.is_some() && self.count(Status::Ok) == 0 && self.count(Status::Failed) > 1
    }

    /// In the order of their tools.
    fn all_findings(&self) -> Vec<Finding> {
        let differences = self.differences.values().map(|(finding, clauses)| Finding {
            message: format!("its answer is not as documented: {}", some_of(clauses)),
            ..finding.clone()
        });
        let mut all: Vec<_> = self.findings.iter().cloned().chain(differences).collect();
        if self.has_one_cause() {
            all.clear();
        }
        all.sort_by(|a, b| (&a.tool, a.rule).cmp(&(&b.tool, b.rule)));
        all
    }

    fn count(&self, wanted: Status) -> usize {
        self.tools.values().filter(|(status, _)| *status == wanted).count()
    }

    pub(super) fn has_passed(&self) -> bool {
        self.count(Status::Ok) > 0
            && self.diagnosis.is_none()
            && self.all_findings().iter().all(|finding| finding.is_fixed)
    }

    pub(super) fn json(&self) -> String {
        let tool = |(name, (status, reason)): (&String, &(Status, String))| {
            let outcome = match status {
                Status::NotTried => "not-tried",
                Status::Failed => "failed",
                Status::Ok => "ok",
            };
            json!({"name": name, "outcome": outcome, "reason": Some(reason).filter(|it| !it.is_empty())})
        };
        let (fixed, left): (Vec<_>, Vec<_>) =
            self.all_findings().into_iter().partition(|one| one.is_fixed);
        let mut report = json!({
            "tools": Value::from_iter(self.tools.iter().map(tool)),
            "findings": Value::from_iter(left.iter().map(Finding::json)),
            "requests": self.requests,
        });
        if !fixed.is_empty() {
            report["fixed"] = fixed.iter().map(Finding::json).collect();
        }
        if let Some(doctor::Finding { problem, remedy }) = &self.diagnosis {
            report["diagnosis"] = json!({"message": problem, "help": remedy});
        }
        format!("{report:#}\n")
    }

    pub(super) fn plan_text(&self) -> String {
        let width = self.planned.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let lines = self
            .planned
            .iter()
            .map(|(name, endpoint)| format!("{name:width$}  {}\n", printable(endpoint)));
        let tools = count(self.planned.len(), "read");
        format!(
            "{}It would call {tools}, each once it has values for its arguments.\n",
            lines.collect::<String>()
        )
    }

    pub(super) fn text(&self) -> String {
        let findings = self.all_findings();
        let mut lines = if self.has_one_cause() { Vec::new() } else { self.remarks(&findings) };
        for finding in &findings {
            let label = if finding.is_fixed { "fixed" } else { finding.rule.as_str() };
            lines.push(format!("{label}: {}: {}", finding.tool, finding.message));
            lines.extend(
                finding
                    .config()
                    .iter()
                    .flat_map(|config| config.lines())
                    .map(|line| format!("    {line}")),
            );
        }
        if let Some(doctor::Finding { problem, remedy }) = &self.diagnosis {
            lines.extend([format!("finding: {problem}"), format!("  = help: {remedy}")]);
        }
        let is_fixable = |one: &Finding| !one.is_fixed && matches!(one.mend, Some(Mend::Paging(_)));
        if findings.iter().any(is_fixable) {
            lines.push("  = help: --fix adds the `paging` lines to toolsmith.toml".to_owned());
        }
        if !lines.is_empty() {
            lines.push(String::new());
        }
        let left = findings.iter().filter(|one| !one.is_fixed).count()
            + usize::from(self.diagnosis.is_some());
        let (ok, failed) = (self.count(Status::Ok), self.count(Status::Failed));
        lines.push(format!(
            "Tried {} of {} in {}: {ok} worked, with {}.",
            ok + failed,
            count(self.reads, "read"),
            count(self.requests, "request"),
            count(left, "finding"),
        ));
        lines.iter().map(|line| format!("{}\n", printable(line))).collect()
    }

    /// What is no finding, but left a read unchecked. Tools with one reason share a line.
    fn remarks(&self, findings: &[Finding]) -> Vec<String> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for (name, (status, reason)) in &self.tools {
            let is_said =
                *status == Status::Failed && findings.iter().any(|finding| finding.tool == *name);
            if !reason.is_empty() && reason != NO_READ && !is_said {
                groups.entry((*status, reason)).or_default().push(name);
            }
        }
        groups.sort_by_key(|(status, _), _| *status);
        let line = |((status, reason), names): ((Status, &String), Vec<&String>)| {
            let label = match status {
                Status::NotTried => "not tried",
                Status::Failed => "failed",
                Status::Ok => "note",
            };
            format!("{label}: {}: {reason}", some_of(names))
        };
        groups.into_iter().map(line).collect()
    }
}
