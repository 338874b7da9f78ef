//! Makes the script tools and the jobs, if this program and this system can run a sandbox.

use std::fmt;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, OnceLock};

use serde_json::Value;

use crate::ledger::Ledger;
use crate::pipe::Ending;
use crate::process::{self, SANDBOX_FLAG};
use crate::run::{Program, line_in, run};
use crate::slots::Slots;
use crate::{definitions, sandbox};
use toolsmith_engine::json::Raw;
use toolsmith_engine::{
    Answer, Answering, Arguments, Backend, Code, Context, MetaTool, Refusal, StartError, Tool,
};
use toolsmith_tables::{Access, Effect, Job, SCRIPT, Text};

const NO_SANDBOX: &str = "Scripts cannot run here: the server's program must call \
                          `toolsmith_runtime::script_sandbox()` first in `main`.";

/// Whether this program answers to [`SANDBOX_FLAG`]. Any other would run its own `main` again.
static HAS_SANDBOX: AtomicBool = AtomicBool::new(false);

/// Lets this program run scripts. Call it first in `main`.
///
/// Each script runs in a new process of this very program. In such a process, this function runs
/// the script and exits. Otherwise it returns at once.
pub fn script_sandbox() {
    if std::env::args_os().skip(1).eq([SANDBOX_FLAG]) {
        sandbox::main();
    }
    HAS_SANDBOX.store(true, Ordering::Relaxed);
}

/// What to do where the system cannot confine a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement {
    /// There are no script tools and no jobs.
    Required,
    /// Scripts run all the same. One that takes over its interpreter can do what the server can.
    Optional,
}

/// Runs scripts and jobs. Its clones, and all the tools that it makes, share one bound on how many
/// run at once.
#[derive(Clone)]
pub struct Sandbox {
    must_be_confined: bool,
    slots: Arc<Slots>,
}

impl Sandbox {
    /// `None` if confinement is required and this system has none, which is logged. The program must
    /// call [`script_sandbox`].
    pub fn new(max_running: usize, confinement: Confinement) -> Option<Self> {
        static WARNING: Once = Once::new();
        let warn = |what: &str| {
            WARNING.call_once(|| tracing::warn!(target: toolsmith_engine::LOG_TARGET, "{what}"))
        };
        let mut must_be_confined = true;
        if !HAS_SANDBOX.load(Ordering::Relaxed) {
            // It is no reason not to start: an app's tests build its server, and have no `main`.
            warn(NO_SANDBOX);
        } else if let Some(why) = why_unconfined() {
            let cause = format!("a script's process has no sandbox here: {why}");
            if confinement == Confinement::Required {
                warn(&format!(
                    "The script tools are left out, and so are any jobs, since {cause}. A server \
                     that is given `--scripts unconfined` runs scripts all the same."
                ));
                return None;
            }
            warn(&format!("Scripts run unconfined, since {cause}."));
            must_be_confined = false;
        }
        Some(Self { must_be_confined, slots: Slots::new(max_running) })
    }

    /// A script tool for each effect, for `CatalogBuilder::meta_tools`.
    pub fn script_tools(&self) -> Vec<MetaTool> {
        let backend = Arc::new(CallersScript(self.clone()));
        let meta_tool = |effect| MetaTool {
            tool: Tool::of(definitions::script_tool(effect), Access::EMPTY, backend.clone()),
            is_offered: |view, effect| view.has_effect(effect),
            describe: Some(match effect {
                Effect::Read => |view| definitions::describe(view, Effect::Read),
                Effect::Write => |view| definitions::describe(view, Effect::Write),
                Effect::Delete => |view| definitions::describe(view, Effect::Delete),
            }),
        };
        Effect::ALL.into_iter().map(meta_tool).collect()
    }

    /// A saved job as a tool. `find` gives each tool that it names.
    pub fn job(&self, row: &Job, find: impl Fn(&str) -> Option<Tool>) -> Result<Tool, StartError> {
        let schema = row.definition.enforced_schema().parse().unwrap_or_default();
        let properties = schema["properties"].as_object().into_iter().flatten();
        let defaults =
            properties.filter_map(|(name, it)| Some((name.clone(), it.get("default")?.clone())));
        let (script, defaults) = (row.script.clone(), defaults.collect());
        Tool::job(row, find, Arc::new(SavedJob { sandbox: self.clone(), script, defaults }))
    }

    async fn run(
        &self,
        context: &Context,
        tool: &Tool,
        program: Program<'_>,
    ) -> Result<Answer, Refusal> {
        if !HAS_SANDBOX.load(Ordering::Relaxed) {
            return Err(Refusal::new(Code::ScriptFailed, NO_SANDBOX));
        }
        Ok(run(context, tool, program, &self.slots, self.must_be_confined).await?.into())
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sandbox").finish_non_exhaustive()
    }
}

/// Says on which line a script does not parse, and why. None of it runs. The parser is in the
/// sandbox, so a program that has not called [`script_sandbox`] checks nothing. It blocks.
pub fn check_syntax(script: &str) -> Result<(), (usize, String)> {
    if !HAS_SANDBOX.load(Ordering::Relaxed) {
        return Ok(());
    }
    let ran = process::run_alone(format!("return; {script}"), why_unconfined().is_none());
    match ran.unwrap_or_else(|error| Err(error.to_string())) {
        Ok(Ending::Returned { .. }) => Ok(()),
        Ok(Ending::Threw { message, stack, .. }) => {
            Err((line_in(&stack, script).unwrap_or(1), message))
        }
        Ok(_) => Err((1, "it takes too much time or memory".into())),
        Err(why) => Err((1, format!("no sandbox could read it: {why}"))),
    }
}

/// Why this system cannot confine a script. It is found out once.
fn why_unconfined() -> Option<&'static str> {
    static FOUND: OnceLock<Option<String>> = OnceLock::new();
    if let Some(found) = FOUND.get() {
        return found.as_deref();
    }
    let why = match process::run_alone(String::new(), true) {
        Ok(outcome) => outcome.err(),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
            Some(format!("it cannot be started: {error}"))
        }
        // A lack of processes or files may pass, and each script's process gives its own proof.
        Err(_) => return None,
    };
    FOUND.get_or_init(|| why).as_deref()
}

/// The backend of the script tools.
struct CallersScript(Sandbox);

impl Backend for CallersScript {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let script = arguments.get(SCRIPT).and_then(Raw::as_str).unwrap_or_default();
            let ledger = Ledger::new(context.view(), tool.effect(), arguments)?;
            self.0.run(context, tool, Program { script: &script, input: None, ledger }).await
        })
    }
}

/// The backend of one job.
struct SavedJob {
    sandbox: Sandbox,
    script: Text,
    /// The `default` of each argument that has one. No API stands behind a job to fill them.
    defaults: Vec<(String, Value)>,
}

impl Backend for SavedJob {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let mut input = arguments.clone();
            for (name, default) in
                self.defaults.iter().filter(|(name, _)| !arguments.contains(name))
            {
                input.insert(name, default);
            }
            let input = Some(input.inlined()?.to_string());
            let ledger = Ledger::of_job(context.job_tools().unwrap_or_default());
            self.sandbox.run(context, tool, Program { script: &self.script, input, ledger }).await
        })
    }
}
