//! The threads that serve connections.

use std::io;
use std::num::NonZeroUsize;

use tokio::runtime::Handle;

/// A single-threaded runtime for each core, started as connections come. A call's tasks then stay on
/// one thread, and none has to wake another.
pub(super) struct Workers {
    handles: Vec<Handle>,
    most: usize,
    turn: usize,
}

impl Workers {
    pub(super) fn current_only() -> Self {
        Self { handles: vec![Handle::current()], most: 1, turn: 0 }
    }

    pub(super) fn one_a_core() -> Self {
        Self {
            handles: vec![Handle::current()],
            most: std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
            turn: 0,
        }
    }

    pub(super) fn next(&mut self) -> &Handle {
        if self.turn == self.handles.len() && self.turn < self.most {
            self.handles.extend(start_worker().ok());
        }
        let position = self.turn % self.handles.len();
        self.turn = position + 1;
        &self.handles[position]
    }
}

fn start_worker() -> io::Result<Handle> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new()
        .name("worker".into())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
}
