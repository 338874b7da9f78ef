//! Copies a SQLite database into PostgreSQL.

use anyhow::{bail, ensure};

use super::cell::{Bind, Cell, Rows};
use super::location::Location;
use super::sql::Db;

/// Every table, each after those that it refers to.
const TABLES: &[&str] = &[
    "key_check",
    "workspaces",
    "workspace_keys",
    "signing_key",
    "providers",
    "people",
    "person_sessions",
    "agents",
    "authorization_records",
    "approvals",
    "connectors",
    "documents",
    "oauth_grants",
    "oauth_attempts",
    "personal_credentials",
    "entries",
    "connections",
    "tool_settings",
    "toolsets",
    "toolset_rules",
    "toolset_entries",
    "agent_toolsets",
    "tool_names",
    "tool_changes",
    "activity",
    "activity_lists",
    "daily_calls",
    "last_uses",
    "panel_sessions",
    "panel_forms",
];

/// In one transaction, so the target has all of it or none. The source keeps its data.
pub(crate) async fn move_to_postgres(from: &Location, to: &Location) -> anyhow::Result<u64> {
    from.ensure_exists()?;
    let _alone = from.lock_to_rewrite()?;
    let (source_pool, target_pool) = (from.open_writer().await?, to.open_writer().await?);
    let (source, target) = (source_pool.begin().await?, target_pool.begin().await?);

    target.run("LOCK TABLE key_check, workspaces IN EXCLUSIVE MODE", &[]).await?;
    let workspaces = "SELECT id FROM workspaces";
    let present: Vec<String> = target.column(workspaces, &[]).await?;
    let ours: Vec<String> = source.column(workspaces, &[]).await?;
    if present.iter().any(|id| ours.contains(id)) {
        bail!("this data has already been moved to {to}, whole. Nothing was changed");
    }
    ensure!(present.is_empty(), "{to} has workspaces of its own: move to an empty database");
    // A hub that was only started there has sealed nothing but these.
    target.run("DELETE FROM key_check", &[]).await?;
    target.run("DELETE FROM signing_key", &[]).await?;

    let mut copied = 0;
    for table in TABLES {
        copied += copy(&source, &target, table).await?;
    }
    target.commit().await?;
    drop(source);
    source_pool.close().await;
    target_pool.close().await;
    Ok(copied)
}

async fn copy(source: &Db, target: &Db, table: &str) -> anyhow::Result<u64> {
    // A document may be 64 MiB.
    let at_once = if table == "documents" { 1 } else { 1000 };
    let select =
        format!("SELECT *, rowid FROM {table} WHERE rowid > $1 ORDER BY rowid LIMIT {at_once}");
    let (mut copied, mut after) = (0, Cell::Integer(Some(0)));
    loop {
        let Rows { mut columns, mut cells } = source.rows(&select, &[&after]).await?;
        if columns.pop().is_none() {
            return Ok(copied);
        }
        for row in &mut cells {
            after = row.pop().unwrap_or(after);
            for cell in row {
                // The first version stored remote text with its NULs.
                if let Cell::Text(text) = cell {
                    *cell = text.cell();
                }
            }
        }
        copied += target.insert(&format!("{table} ({})", columns.join(", ")), cells, "").await?;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::store::encryption::SEALED_TABLES;

    #[tokio::test]
    async fn every_table_is_moved_and_every_sealed_one_gets_a_new_key() {
        let folder = tempfile::tempdir().unwrap();
        let db = Location::Folder(folder.path().into()).open_writer().await.unwrap();
        let tables = async |condition: &str| {
            let select =
                format!("SELECT name FROM sqlite_schema s WHERE type = 'table' AND {condition}");
            BTreeSet::from_iter(db.column::<String>(&select, &[]).await.unwrap())
        };
        assert_eq!(
            tables("name <> '_sqlx_migrations'").await,
            TABLES.iter().map(|&table| table.to_owned()).collect()
        );
        let sealed =
            "name <> 'key_check' AND 'sealed' IN (SELECT name FROM pragma_table_info(s.name))";
        assert_eq!(
            tables(sealed).await,
            SEALED_TABLES.iter().map(|table| table.0.to_owned()).collect()
        );
    }
}
