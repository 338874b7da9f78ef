//! How generating and compiling grow with the document.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use crate::measure::Document;
use crate::ours::Toolsmith;

const FACTOR: usize = 10;

pub(crate) struct Growth {
    pub operations: usize,
    pub generate: Duration,
    /// Of the generated crate alone, in debug, linked.
    pub compile: Duration,
}

pub(crate) fn measure(
    toolsmith: &Toolsmith,
    work: &Path,
    small: &Document,
    large: &Document,
) -> Result<Vec<Growth>> {
    eprintln!("building the dependencies in debug");
    toolsmith.compile(&toolsmith.generate(&small.file)?.0, &[])?;
    let document: Value =
        serde_json::from_slice(&fs::read(&large.file)?).context("--github is not JSON")?;
    let at = |copies: usize| {
        let (file, mut grown) = (work.join("grown.json"), document.clone());
        let operations = multiply(&mut grown, copies).context("--github has no paths")?;
        eprintln!("generating and compiling {operations} operations");
        fs::write(&file, grown.to_string())?;
        let (folder, generate) = toolsmith.generate(&file)?;
        Ok(Growth { operations, generate, compile: toolsmith.compile(&folder, &[])? })
    };
    [1, FACTOR].into_iter().map(at).collect()
}

/// Repeats the paths under new prefixes, ids and tags, and gives the number of operations.
fn multiply(document: &mut Value, copies: usize) -> Option<usize> {
    let (mut paths, mut count) = (Map::new(), 0);
    for copy in 0..copies {
        for (path, mut item) in document["paths"].as_object()?.clone() {
            for operation in item
                .as_object_mut()?
                .values_mut()
                .filter(|member| member.get("responses").is_some())
            {
                count += 1;
                for pointer in ["/operationId", "/tags/0"] {
                    if let Some(Value::String(name)) = operation.pointer_mut(pointer) {
                        name.insert_str(0, &format!("v{copy}-"));
                    }
                }
            }
            paths.insert(format!("/v{copy}{path}"), item);
        }
    }
    document["paths"] = paths.into();
    Some(count)
}
