//! `--fix`: writes the paging rules that were proved into the config, and keeps the rest as it is.

use std::path::Path;

use toml_edit::{Decor, DocumentMut, Item, Table, TableLike};

use super::report::{Mend, PagingKeys, Report};
use crate::cli::update::replace;
use crate::config::Config;
use crate::{Diagnostic, load};

pub(super) fn apply(file: &Path, report: &mut Report) -> Result<(), Diagnostic> {
    let failed = |message: String| Diagnostic::new(file.display().to_string(), message);
    let mut proved: Vec<_> = report
        .findings
        .iter_mut()
        .filter(|one| matches!(one.mend, Some(Mend::Paging(_))))
        .collect();
    if proved.is_empty() {
        return Ok(());
    }
    proved.sort_by(|a, b| a.config_key.cmp(&b.config_key));
    // It is read again, since it may have been edited during the run.
    let old = load::text(file)?;
    let mut document: DocumentMut =
        old.parse().map_err(|error: toml_edit::TomlError| failed(error.message().into()))?;
    for finding in &proved {
        if let Some(Mend::Paging(keys)) = &finding.mend {
            set_paging(&mut document, &finding.config_key, keys)
                .ok_or_else(|| failed("`tools` is not a table of tables".into()))?;
        }
    }
    let mut new = document.to_string();
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Config::parse(file.display().to_string(), new.clone(), &[])?;
    replace(file, new.as_bytes())
        .map_err(|error| failed(format!("cannot write the file: {error}")))?;
    proved.into_iter().for_each(|finding| finding.is_fixed = true);
    Ok(())
}

fn set_paging(document: &mut DocumentMut, tool: &str, keys: &PagingKeys) -> Option<()> {
    let trailing = document.trailing().as_str().unwrap_or_default().to_owned();
    let tools = table(document.as_table_mut(), "tools")?.as_table_like_mut()?;
    let settings = table(tools, tool)?.as_table_like_mut()?;
    let is_new = !settings.contains_key("paging");
    let paging = table(settings, "paging")?;
    replace_keys(paging.as_table_like_mut()?, keys);
    if let Some(header) = paging.as_table_mut().filter(|_| is_new) {
        // It goes below the last comments, which may be keys for the user to turn on.
        let gap = if trailing.is_empty() || trailing.ends_with('\n') { "\n" } else { "\n\n" };
        header.set_position(Some(isize::MAX));
        header.decor_mut().set_prefix(trailing + gap);
        document.set_trailing("");
    }
    Some(())
}

/// The table under `key`, which is made if it is missing.
fn table<'t>(parent: &'t mut dyn TableLike, key: &str) -> Option<&'t mut Item> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key)
}

/// Leaves exactly these keys in `paging`. The comments of the old ones go above the first.
fn replace_keys(paging: &mut dyn TableLike, keys: &PagingKeys) {
    let around = |decor: &Decor| {
        let texts =
            [decor.prefix(), decor.suffix()].into_iter().flatten().filter_map(|text| text.as_str());
        let comments =
            texts.flat_map(str::lines).map(str::trim).filter(|line| line.starts_with('#'));
        comments.map(|comment| format!("{comment}\n")).collect::<String>()
    };
    let mut comments = String::new();
    for (name, item) in paging.iter() {
        comments.extend(paging.key(name).map(|key| around(key.leaf_decor())));
        comments.extend(item.as_value().map(|value| around(value.decor())));
    }
    paging.clear();
    for (key, value) in keys {
        paging.insert(key, toml_edit::value(value));
    }
    if let Some(mut first) =
        keys.first().and_then(|(key, _)| paging.key_mut(key)).filter(|_| !comments.is_empty())
    {
        first.leaf_decor_mut().set_prefix(comments);
    }
}
