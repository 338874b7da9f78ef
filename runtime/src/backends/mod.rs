//! What answers a call: the REST API, an app's own code, or the server's search, runners and scripts.

mod catalog;
pub(crate) mod handlers;
mod new_tool;
pub(crate) mod rest;
#[cfg_attr(not(feature = "scripts"), path = "no_scripts.rs")]
mod scripts;
mod search;

pub use catalog::{CatalogBuilder, Scripts};
pub use handlers::Call;
pub use new_tool::NewTool;
pub use scripts::script_sandbox;
pub use search::ToolIndex;
