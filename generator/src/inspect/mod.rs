//! A model as `toolsmith inspect` shows it.

mod advice;
mod table;

use serde_json::{Value, json};
use toolsmith_runtime::CallerKind;
use toolsmith_runtime::tables::{Carrier, CredentialPlace, Job, Tool};

use crate::lower::paging;
use crate::model::Model;
use advice::Advice;

/// A model, and what is worth saying about it.
#[derive(Debug)]
pub(crate) struct Inspection<'a> {
    model: &'a Model,
    rows: Vec<Row<'a>>,
    advice: Vec<Advice<'a>>,
}

#[derive(Debug)]
struct Row<'a> {
    tool: &'a Tool,
    definition: Value,
    tokens: usize,
}

impl<'a> Row<'a> {
    fn new(tool: &'a Tool) -> Self {
        /// Tokenizers differ, so this is a rule of thumb.
        const BYTES_PER_TOKEN: usize = 4;
        let definition = tool.definition.to_json();
        Self { tool, tokens: definition.to_string().len().div_ceil(BYTES_PER_TOKEN), definition }
    }

    /// How the tool gets its next page, if it has a way.
    fn paging(&self) -> Option<String> {
        self.tool.definition.paging.as_ref().and_then(paging::describe)
    }

    fn json(&self) -> Value {
        let tool = self.tool;
        let scopes: Vec<Vec<_>> =
            tool.access.security.iter().map(|one| one.all.iter().collect()).collect();
        json!({
            "method": tool.operation.method.as_str(),
            "path": tool.operation.path.as_str(),
            "definition": self.definition,
            "operationId": tool.access.operation_id.get(),
            "service": tool.definition.service.as_str(),
            "effect": tool.definition.effect.as_str(),
            "scopes": scopes,
            "callers": tool.access.callers.map(caller_kind),
            "integration": tool.access.integration.get(),
            "paging": self.paging(),
            "tokens": self.tokens,
        })
    }
}

impl<'a> Inspection<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        let rows: Vec<_> = model.api.tools.iter().map(Row::new).collect();
        Self { model, advice: advice::on(model, &rows), rows }
    }

    /// Warnings, and operations that were skipped unasked.
    pub(crate) fn warning_count(&self) -> usize {
        let lost = self.model.skipped.iter().filter(|skipped| !skipped.intended);
        self.model.warnings.len() + lost.count()
    }

    pub(crate) fn advice_count(&self) -> usize {
        self.advice.iter().map(|advice| advice.tools.len()).sum()
    }

    pub(crate) fn json(&self) -> String {
        let skipped = self.model.skipped.iter().map(|skipped| {
            json!({
                "method": skipped.method,
                "path": skipped.path,
                "reason": skipped.reason,
                "intended": skipped.intended,
            })
        });
        let warnings = self.model.warnings.iter().map(|warning| {
            json!({
            "message": warning.message,
            "place": warning.place,
            "operation": warning.operation,
            "help": warning.help,
            })
        });
        let advice = self.advice.iter().map(|Advice { rule, tools, config }| {
            json!({"rule": rule.id, "message": rule.message, "help": rule.help, "tools": tools, "config": config})
        });
        let mut report = json!({
            "name": self.model.api.name.as_str(),
            "credential": credential_place(&self.model.api.credential),
        });
        report["tools"] = self.rows.iter().map(Row::json).collect();
        report["jobs"] = self.model.api.jobs.iter().map(job_json).collect();
        report["skipped"] = skipped.collect();
        report["warnings"] = warnings.collect();
        report["advice"] = advice.collect();
        format!("{report:#}\n")
    }
}

fn job_json(job: &Job) -> Value {
    let writes = job.writes.iter().map(|write| (write.tool.as_str(), write.most_calls));
    json!({
        "definition": job.definition.to_json(),
        "effect": job.definition.effect.as_str(),
        "reads": job.reads.iter().collect::<Vec<_>>(),
        "writes": writes.collect::<Value>(),
    })
}

/// The tools that a job calls, such as `issues_list, issues_edit (at most 200)`.
pub(crate) fn calls_of(job: &Job) -> String {
    let call = |(name, most): (&str, Option<u64>)| match most {
        Some(most) => format!("{name} (at most {most})"),
        None => name.to_owned(),
    };
    job.tools().map(call).collect::<Vec<_>>().join(", ")
}

pub(crate) fn caller_kind(kind: CallerKind) -> &'static str {
    if kind == CallerKind::Person { "person" } else { "machine" }
}

pub(crate) fn credential_place(place: &CredentialPlace) -> String {
    let name = &place.name;
    let carrier = match place.carrier {
        Carrier::Authorization => "the Authorization header".to_owned(),
        Carrier::Basic => "the Authorization header, as Basic".to_owned(),
        Carrier::Header => format!("the {name} header"),
        Carrier::Query => format!("the query parameter {name}"),
        Carrier::Cookie => format!("the cookie {name}"),
        Carrier::Parameters => "the parameters that the config names".to_owned(),
    };
    match place.prefix.get() {
        Some(prefix) => format!("{carrier}, after {prefix:?}"),
        None => carrier,
    }
}
