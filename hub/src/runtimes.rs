//! Each workspace's own room for large requests and slots for scripts, so that none can take
//! another's.

use std::sync::Arc;

use toolsmith_runtime::{Endpoint, Engine, MetaTool, Sandbox, Settings, StartError};

use crate::error::{Error, Result};
use crate::quota::PerWorkspace;

pub(crate) struct Runtimes {
    engine: Engine,
    settings: Settings,
    made: PerWorkspace<Result<Arc<Runtime>>>,
}

/// What serves the agents of one workspace.
pub(crate) struct Runtime {
    pub(crate) endpoint: Endpoint,
    /// Runs its scripts and its apps' jobs.
    pub(crate) sandbox: Sandbox,
    pub(crate) script_tools: Vec<MetaTool>,
}

impl Runtimes {
    pub(crate) fn new(settings: Settings) -> Result<Self, StartError> {
        let runtimes = Self { engine: Engine::new(&settings)?, settings, made: Default::default() };
        // A wrong setting must stop the start, and not a workspace's first request.
        runtimes.make()?;
        Ok(runtimes)
    }

    /// All workspaces share it.
    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn of(&self, workspace_id: &str) -> Result<Arc<Runtime>> {
        self.made.get(workspace_id, || self.make().map(Arc::new).map_err(Error::internal))
    }

    fn make(&self) -> Result<Runtime, StartError> {
        let sandbox = Sandbox::new(&self.engine)?;
        Ok(Runtime {
            endpoint: Endpoint::new(&self.engine, &self.settings)?,
            script_tools: sandbox.script_tools(),
            sandbox,
        })
    }
}
