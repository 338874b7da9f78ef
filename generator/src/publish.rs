//! The answer to `/openapi.json`.

use serde_json::Value;
use toolsmith_runtime::tables::Blob;

use crate::load::Document;
use crate::lower::ToolNames;

/// The document with `x-mcp-tool` on each operation, laid out so that its diffs can be read.
pub(crate) fn document(document: Document, tool_names: ToolNames) -> Blob {
    let mut root = document.root;
    for (pointer, name) in tool_names {
        if let Some(Value::Object(operation)) = root.pointer_mut(&pointer) {
            operation.insert("x-mcp-tool".into(), name.into());
        }
    }
    format!("{root:#}\n").into_bytes().into()
}
