//! Files, which need not pass through the model: an argument may name one in the folder that the
//! server shares with its user, and bytes too large for a result are saved there.

mod folder;
mod shown;

pub use folder::Folder;
pub(crate) use shown::show_file_forms;
