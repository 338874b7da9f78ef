//! Files, which need not pass through the model: an argument may name one in the folder that the
//! server shares with its user, and answers may be saved there.

mod folder;
mod new_file;
mod shown;
mod text;

pub use folder::Folder;
pub use new_file::NewFile;
pub(crate) use shown::show_file_forms;
pub use text::{json_of, text_of};
