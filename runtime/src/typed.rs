//! What generated tool structs are made of.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A tool's arguments as a struct. The generator implements it for every tool.
pub trait ToolArguments: Serialize + DeserializeOwned + Send + 'static {
    /// The tool's name.
    const NAME: &'static str;
}
