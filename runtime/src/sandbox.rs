//! What runs scripts and saved jobs. Without the cargo feature `scripts` there is none.

use toolsmith_engine::{Engine, MetaTool, StartError, Tool};
use toolsmith_tables::Job;

/// Runs scripts and saved jobs. Its clones, and all the tools that it makes, share one bound of
/// `scripts_running`. The program must call [`script_sandbox`](crate::script_sandbox).
#[derive(Clone, Debug)]
pub struct Sandbox {
    /// `None` where the system cannot confine a script.
    #[cfg(feature = "scripts")]
    inner: Option<toolsmith_scripts::Sandbox>,
}

#[cfg_attr(not(feature = "scripts"), expect(unused_variables))]
impl Sandbox {
    /// Where the system cannot confine a script, it makes no tools, and logs why.
    pub fn new(engine: &Engine) -> Result<Self, StartError> {
        Self::start(engine, false)
    }

    pub(crate) fn start(engine: &Engine, may_be_unconfined: bool) -> Result<Self, StartError> {
        cfg_select! {
            feature = "scripts" => {
                use toolsmith_scripts::Confinement::{Optional, Required};
                let confinement = if may_be_unconfined { Optional } else { Required };
                let most = engine.limits().scripts_running;
                Ok(Self { inner: toolsmith_scripts::Sandbox::new(most, confinement) })
            }
            _ => Err(StartError::new(
                "scripts need the cargo feature `scripts`, as jobs do: build with it, or set \
                 `scripts = true` in toolsmith.toml and generate the crate again",
            )),
        }
    }

    /// The tools that run a caller's scripts, for
    /// [`CatalogBuilder::meta_tools`](crate::CatalogBuilder::meta_tools).
    pub fn script_tools(&self) -> Vec<MetaTool> {
        cfg_select! {
            feature = "scripts" => self.inner.iter().flat_map(|it| it.script_tools()).collect(),
            _ => Vec::new(),
        }
    }

    /// One of an API's jobs as a tool. `find` gives each tool that it names, which need not be in the
    /// job's own catalog. `None` where no script can run.
    pub fn job(
        &self,
        row: &Job,
        find: impl Fn(&str) -> Option<Tool>,
    ) -> Result<Option<Tool>, StartError> {
        cfg_select! {
            feature = "scripts" => self.inner.as_ref().map(|it| it.job(row, find)).transpose(),
            _ => Ok(None),
        }
    }
}
