//! What generated tool structs are made of.

mod file;
mod maybe;
mod number;

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use file::File;
pub use maybe::Maybe;
pub use number::Number;
pub use serde_json::Value;

/// A JSON object whose members may be anything.
pub type Object = serde_json::Map<String, Value>;

/// A JSON object whose members are all of one type.
pub type Map<T> = BTreeMap<String, T>;

/// A tool's arguments as a struct. The generator implements it for every tool.
pub trait ToolArguments: Serialize + DeserializeOwned + Send + 'static {
    /// The tool's name.
    const NAME: &'static str;
}
