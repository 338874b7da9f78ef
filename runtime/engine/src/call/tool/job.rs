//! A job: a tool whose backend calls the tools that it declares, and no others.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::pins;
use crate::{Backend, FillPins, Refusal, Scrubber, StartError, Tool};
use toolsmith_tables::{Access, Effect, FIELDS, Job, Text};

/// A tool that a job may call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobTool {
    /// What the job's script calls it, whatever its name is in any catalog.
    pub name: Text,
    /// The tool itself. It need not be in the job's catalog.
    pub tool: Tool,
    /// How often one run may call it, if it changes things.
    pub most_calls: Option<u64>,
}

impl Tool {
    /// A job from its row. `find` gives each tool that the row names, and a caller has the job only
    /// if it may use them all. `backend` gets them from
    /// [`Context::job_tools`](crate::Context::job_tools).
    pub fn job(
        row: &Job,
        find: impl Fn(&str) -> Option<Self>,
        backend: Arc<dyn Backend>,
    ) -> Result<Self, StartError> {
        let job = &row.definition;
        let declared = row.tools().map(|(name, most_calls)| {
            let strongest = if most_calls.is_some() { job.effect } else { Effect::Read };
            match find(name).filter(|tool| tool.effect() <= strongest) {
                Some(tool) => Ok(JobTool { name: name.into(), tool, most_calls }),
                None => Err(StartError::new(format!(
                    "the job `{}` needs `{name}`, which is missing or does more than it declares",
                    job.name
                ))),
            }
        });
        let declared = declared.collect::<Result<_, _>>()?;
        let tool = Self::of(job.clone(), Access::EMPTY, backend);
        Ok(tool.modified(|parts| parts.job_tools = Some(declared)))
    }

    /// The tools that it may call, if it is a job.
    pub fn job_tools(&self) -> Option<&[JobTool]> {
        self.parts.job_tools.as_deref()
    }

    /// The same job with a change to each tool that it calls.
    #[must_use]
    pub fn with_job_tools(self, change: impl Fn(&JobTool) -> Self) -> Self {
        let Some(declared) = self.job_tools() else { return self };
        let changed = declared.iter().map(|one| JobTool { tool: change(one), ..one.clone() });
        let changed = changed.collect();
        self.modified(|parts| parts.job_tools = Some(changed))
    }

    /// [`pinned`](Self::pinned), for a tool that a job calls. It takes those of the pins that are its
    /// arguments. A call may repeat a pin's value, and is refused if it gives another.
    #[must_use]
    pub fn pinned_within_job(
        self,
        pins: &Map<String, Value>,
        fill: FillPins,
        secrets: &Scrubber,
    ) -> Self {
        match own_pins(&self, pins) {
            own if own.is_empty() => self,
            own => pins::bind(self, own, fill, secrets),
        }
    }
}

/// Fixes these arguments in the job's own input, and in every call that it makes.
pub(super) fn pinned(
    job: Tool,
    pins: &Map<String, Value>,
    fill: FillPins,
    secrets: &Scrubber,
) -> Tool {
    let job =
        job.with_job_tools(|declared| declared.tool.clone().pinned_within_job(pins, fill, secrets));
    let own = own_pins(&job, pins);
    pins::apply(job, own, fill, secrets)
}

/// Each pin must be an argument of the job or of a tool that it calls, and fit each that has it.
pub(super) fn check_pins(job: &Tool, pins: &Map<String, Value>) -> Result<(), Refusal> {
    let mut unused = pins.clone();
    for tool in job.job_tools().into_iter().flatten().map(|declared| &declared.tool).chain([job]) {
        let own = own_pins(tool, pins);
        pins::check(tool, &own)?;
        unused.retain(|name, _| !own.contains_key(name));
    }
    pins::check(job, &unused)
}

/// Those of the pins that are arguments of this tool. The server's own `fields` is none.
pub(super) fn own_pins(tool: &Tool, pins: &Map<String, Value>) -> Map<String, Value> {
    let (schema, mut own) = (tool.input_schema(), pins.clone());
    let is_ours = |name: &str| name == FIELDS && tool.definition().shaping.is_some();
    own.retain(|name, _| schema["properties"].get(name).is_some() && !is_ours(name));
    own
}
