//! Makes the script tools, if this program and this system can run a sandbox.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, OnceLock};

use crate::process::{self, SANDBOX_FLAG};
use crate::run::run;
use crate::slots::Slots;
use crate::{definitions, sandbox};
use toolsmith_engine::{Answering, Arguments, Backend, Code, Context, MetaTool, Refusal, Tool};
use toolsmith_tables::{Access, Effect};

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
    /// There are no script tools.
    Required,
    /// Scripts run all the same. One that takes over its interpreter can do what the server can.
    Optional,
}

/// A script tool for each effect, for `CatalogBuilder::meta_tools`. At most `max_running` of their
/// scripts run at once, in however many catalogs they are. The program must call [`script_sandbox`].
pub fn script_tools(max_running: usize, confinement: Confinement) -> Vec<MetaTool> {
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
                "The script tools are left out, since {cause}. A server that is given \
                 `--scripts unconfined` runs scripts all the same."
            ));
            return Vec::new();
        }
        warn(&format!("Scripts run unconfined, since {cause}."));
        must_be_confined = false;
    }
    let backend = Arc::new(Interpreter { must_be_confined, slots: Slots::new(max_running) });
    let meta_tool = |effect| MetaTool {
        tool: Tool::of(definitions::script_tool(effect), Access::EMPTY, backend.clone()),
        is_offered: |view, effect| view.has_effect(effect),
        describe: None,
    };
    Effect::ALL.into_iter().map(meta_tool).collect()
}

/// Why this system cannot confine a script. It is found out once.
fn why_unconfined() -> Option<&'static str> {
    static FOUND: OnceLock<Option<String>> = OnceLock::new();
    if let Some(found) = FOUND.get() {
        return found.as_deref();
    }
    let why = match process::try_confined() {
        Ok(outcome) => outcome.err(),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
            Some(format!("it cannot be started: {error}"))
        }
        // A lack of processes or files may pass, and each script's process gives its own proof.
        Err(_) => return None,
    };
    FOUND.get_or_init(|| why).as_deref()
}

struct Interpreter {
    must_be_confined: bool,
    slots: Arc<Slots>,
}

impl Backend for Interpreter {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            if !HAS_SANDBOX.load(Ordering::Relaxed) {
                return Err(Refusal::new(Code::ScriptFailed, NO_SANDBOX));
            }
            Ok(run(context, tool, arguments, &self.slots, self.must_be_confined).await?.into())
        })
    }
}
