//! `--set KEY=VALUE`: one key of the config, given on the command line.

use std::str::FromStr;

use toml::de::{DeTable, DeValue};
use toml_edit::{Key, Value};

/// Only one of these keys of `[credential]` may be set, so each replaces the others.
const CREDENTIAL_PLACES: [&str; 4] = ["scheme", "header", "query", "cookie"];

/// A dotted key and its value.
#[derive(Clone, Debug)]
pub(crate) struct Override {
    key: String,
    /// As TOML.
    value: String,
}

impl Override {
    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    /// As a line of TOML, which is also what `--set` takes.
    pub(crate) fn line(&self) -> String {
        format!("{}={}", self.key, self.value)
    }
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A quoted part of the key may hold an `=` of its own.
        let mut splits = text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
        let (path, key, written) = splits
            .find_map(|(key, value)| Some((Key::parse(key).ok()?, key.trim(), value)))
            .ok_or("it takes KEY=VALUE, with the key as toolsmith.toml spells it")?;
        let mut value = match written.trim().parse::<Value>() {
            Ok(value) if !value.is_datetime() => value,
            Err(error) if written.trim_start().starts_with(['"', '\'', '[', '{']) => {
                return Err(format!("the value is not TOML: {}", error.message()));
            }
            // A shell takes the quotes off a string.
            _ => written.into(),
        };
        match path.first().map(Key::get) {
            Some("spec" | "overlays" | "reference_root") => make_absolute(&mut value),
            Some("prompts" | "jobs") => {
                let entries = value.as_array_mut().into_iter().flat_map(|list| list.iter_mut());
                let files =
                    entries.filter_map(|entry| entry.as_inline_table_mut()?.get_mut("file"));
                files.for_each(make_absolute);
            }
            _ => {}
        }
        Ok(Self { key: key.to_owned(), value: value.to_string() })
    }
}

/// A path on the command line starts from the current folder, and not from the config's.
fn make_absolute(value: &mut Value) {
    if let Some(list) = value.as_array_mut() {
        list.iter_mut().for_each(make_absolute);
    } else if let Some(Ok(path)) = value.as_str().map(std::path::absolute) {
        *value = path.display().to_string().into();
    }
}

/// Puts the keys of `stronger` into the config's `root`.
pub(super) fn apply<'t>(root: &mut DeTable<'t>, stronger: DeTable<'t>) {
    let credential = stronger.get("credential").map(toml::Spanned::get_ref);
    let moves =
        credential.is_some_and(|new| CREDENTIAL_PLACES.iter().any(|key| new.get(*key).is_some()));
    if moves
        && let Some(DeValue::Table(old)) = root.get_mut("credential").map(toml::Spanned::get_mut)
    {
        for key in CREDENTIAL_PLACES {
            old.remove(key);
        }
    }
    merge(root, stronger);
}

/// Tables are merged. Any other value, a list too, is replaced.
fn merge<'t>(table: &mut DeTable<'t>, stronger: DeTable<'t>) {
    for (key, value) in stronger {
        let span = value.span();
        match (table.get_mut(&key).map(toml::Spanned::get_mut), value.into_inner()) {
            (Some(DeValue::Table(old)), DeValue::Table(new)) => merge(old, new),
            (_, new) => drop(table.insert(key, toml::Spanned::new(span, new))),
        }
    }
}
