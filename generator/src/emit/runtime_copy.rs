//! The copy of the runtime's packages that a crate carries, without their tests.

use toml::{Table, Value};

use super::runtime::COPY;
use super::{Files, NOTICE, fault};
use crate::Diagnostic;

const PREFIX: &str = "toolsmith-";

pub(super) fn add(files: &mut Files) -> Result<(), Diagnostic> {
    for package in toolsmith_runtime::PACKAGES {
        let manifest: Table = package.manifest.parse().map_err(|why| fault("Cargo.toml", why))?;
        let name = section(&manifest, "package").find(|(key, _)| key == "name");
        let name = name.as_ref().and_then(|(_, name)| name.as_str()?.strip_prefix(PREFIX));
        let (folder, siblings) = match name {
            Some("runtime") | None => (COPY.to_owned(), ""),
            Some(name) => (format!("{COPY}/{name}"), "../"),
        };
        for file in package.files() {
            let path = file.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            if !path.split('/').any(|part| matches!(part, "tests" | "tests.rs")) {
                let text = file.contents_utf8().unwrap_or_default();
                files.add(format!("{folder}/src/{path}"), without_tests(text));
            }
        }
        let manifest = library_of(&manifest, siblings);
        files.add(format!("{folder}/Cargo.toml"), format!("# {NOTICE}\n\n{manifest}"));
    }
    // In an app's workspace the copy is a member, and that workspace's style is not ours.
    let style = format!("# {NOTICE}\ndisable_all_formatting = true\n");
    files.add(format!("{COPY}/rustfmt.toml"), style);
    Ok(())
}

/// A file's tests come last in it.
fn without_tests(text: &str) -> &str {
    text.split_once("\n#[cfg(test)]").map_or(text, |(code, _)| code)
}

/// Only what builds the library, in one form whether or not `cargo package` has rewritten it.
fn library_of(manifest: &Table, siblings: &str) -> Table {
    let kept = ["name", "version", "edition", "rust-version", "license", "description"];
    let package = section(manifest, "package").filter(|(key, _)| kept.contains(&key.as_str()));
    let targets = section(manifest, "target").filter_map(|(target, tables)| {
        let tables = tables.as_table().filter(|tables| tables.contains_key("dependencies"))?;
        let needed = ("dependencies".to_owned(), dependencies(tables, siblings).into());
        Some((target, Table::from_iter([needed]).into()))
    });
    let library = ["bench", "doctest", "test"].map(|key| (key.to_owned(), false.into()));
    let sections = [
        ("package", Table::from_iter(package)),
        ("lib", Table::from_iter(library)),
        ("features", section(manifest, "features").collect()),
        ("dependencies", dependencies(manifest, siblings)),
        ("target", targets.collect()),
    ];
    sections.into_iter().map(|(name, table)| (name.to_owned(), table.into())).collect()
}

fn dependencies(tables: &Table, siblings: &str) -> Table {
    let in_full = |(name, entry): (String, Value)| {
        let mut entry = match entry {
            Value::Table(entry) => entry,
            version => Table::from_iter([("version".to_owned(), version)]),
        };
        if let Some(sibling) = name.strip_prefix(PREFIX) {
            entry.insert("path".into(), format!("{siblings}{sibling}").into());
        }
        (name, entry.into())
    };
    section(tables, "dependencies").map(in_full).collect()
}

fn section(manifest: &Table, name: &str) -> impl Iterator<Item = (String, Value)> {
    manifest.get(name).and_then(Value::as_table).cloned().into_iter().flatten()
}
