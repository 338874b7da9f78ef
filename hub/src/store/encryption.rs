//! Which encryption key the database takes, and changing it for another.

use anyhow::{Context, bail, ensure};

use super::location::Location;
use super::sql::Db;
use super::{
    approvals, authorization, connections, connectors, credentials, now, oauth, person_sessions,
    providers, toolset_pins,
};
use crate::error::{Error, Result};
use crate::secrets::{KEY_VARIABLE, KeyFile, NEW_KEY_VARIABLE, Vault};

const CHECK_ROW: &str = "key_check";

/// A table with a `sealed` column, the two values that find a row, and its binding from them.
type SealedTable = (&'static str, [&'static str; 2], fn(&str, &str) -> String);

pub(super) const SEALED_TABLES: &[SealedTable] = &[
    ("connectors", ["workspace_id", "id"], connectors::binding),
    ("approvals", ["agent_id", "id"], approvals::binding),
    ("tool_settings", ["agent_id", "entry_id"], connections::binding),
    ("agent_toolsets", ["agent_id", "toolset_id"], toolset_pins::binding),
    ("oauth_grants", ["connector_id", "version"], |id, _| credentials::shared_binding(id)),
    (
        "personal_credentials",
        ["person_id", "connector_id || '/' || destination"],
        credentials::personal_binding,
    ),
    ("oauth_attempts", ["connector_id", "state_digest"], oauth::attempt_binding),
    ("providers", ["workspace_id", "issuer"], providers::binding),
    ("person_sessions", ["person_id", "digest"], person_sessions::binding),
    ("authorization_records", ["name", "version"], authorization::binding),
    ("signing_key", ["id", "id"], |_, _| authorization::KEY_ROW.to_owned()),
];

async fn stored_check(db: &Db, lock: &str) -> Result<Option<String>> {
    db.value(&format!("SELECT sealed FROM key_check {lock}"), &[]).await
}

fn opens(vault: &Vault, check: &str) -> bool {
    vault.decrypt(CHECK_ROW, check).is_some()
}

/// The first key to be used is the only one that the database takes, until it is changed.
pub(super) async fn unlock(writer: &Db, location: &Location) -> anyhow::Result<Vault> {
    let check = stored_check(writer, "").await?;
    let vault = match (Vault::from_variable(KEY_VARIABLE)?, location.folder().map(KeyFile::of)) {
        (Some(vault), _) => vault,
        (None, Some(file)) => match &check {
            Some(check) => file.load(|vault| opens(vault, check))?,
            None => file.load_or_create()?,
        },
        (None, None) => bail!("set {KEY_VARIABLE}, the same on every replica"),
    };
    // Of replicas that start at once, the first one's row stays.
    let insert = "INSERT INTO key_check (id, sealed) VALUES (1, $1) ON CONFLICT DO NOTHING";
    writer.run(insert, &[&vault.seal(CHECK_ROW, &true)?]).await?;
    ensure!(
        stored_check(writer, "").await?.is_some_and(|check| opens(&vault, &check)),
        "wrong encryption key: the secrets in {location} were encrypted with another. The key is \
         read from {KEY_VARIABLE} if that is set, else from encryption.key in the data folder"
    );
    Ok(vault)
}

pub(super) async fn check_key(db: &Db, vault: &Vault, lock: &str) -> Result<()> {
    match stored_check(db, lock).await? {
        Some(check) if opens(vault, &check) => Ok(()),
        _ => Err(Error::unavailable("The encryption key has changed: restart the hub with it")),
    }
}

/// Keeps the key from changing until the transaction ends, so that nothing is sealed with an old
/// one. On SQLite a transaction already has the whole database.
pub(super) async fn hold_key(transaction: &Db, vault: &Vault) -> Result<()> {
    check_key(transaction, vault, if transaction.is_postgres() { "FOR SHARE" } else { "" }).await
}

/// Seals every secret anew, in one transaction. Answers what the operator should know.
pub(crate) async fn change_encryption_key(location: &Location) -> anyhow::Result<String> {
    location.ensure_exists()?;
    let _alone = location.lock_to_rewrite()?;
    let writer = location.open_writer().await?;
    let given = Vault::from_variable(NEW_KEY_VARIABLE)?;
    let check = stored_check(&writer, "").await?;
    let check = check.with_context(|| format!("{location} has no secrets and no key yet"))?;
    let file = location.folder().filter(|_| std::env::var_os(KEY_VARIABLE).is_none());
    let file = file.map(KeyFile::of);

    // An earlier run may have been stopped after its transaction.
    let is_done = given.as_ref().is_some_and(|new| opens(new, &check));
    if is_done && file.is_none() {
        return Ok("The secrets already have the new key.".to_owned());
    }
    let old = unlock(&writer, location).await?;
    let new = match (&file, given) {
        (Some(file), _) => file.stage(std::env::var(NEW_KEY_VARIABLE).ok())?,
        (None, Some(new)) => new,
        (None, None) => bail!("set {NEW_KEY_VARIABLE} to the new key (openssl rand -base64 32)"),
    };
    let count = reseal(&writer, &old, &new).await?;
    if let Some(file) = &file {
        file.adopt_staged()?;
    }
    // Free pages still hold what the old key opens.
    writer.vacuum().await.context("the secrets have the new key, but VACUUM then failed")?;
    writer.close().await;
    Ok(match file {
        Some(_) => format!("{count} secrets have the new key, which is in encryption.key."),
        None => {
            format!("{count} secrets have the new key. Start the hub with it in {KEY_VARIABLE}.")
        }
    })
}

async fn reseal(writer: &Db, old: &Vault, new: &Vault) -> anyhow::Result<usize> {
    let db = writer.begin().await?;
    // This waits for every change that is under way, and holds up the later ones.
    check_key(&db, old, if db.is_postgres() { "FOR UPDATE" } else { "" }).await?;
    db.run("UPDATE key_check SET sealed = $1", &[&new.seal(CHECK_ROW, &true)?]).await?;
    let leases = "SELECT (SELECT COUNT(*) FROM oauth_grants WHERE leased_until > $1)
        + (SELECT COUNT(*) FROM personal_credentials WHERE leased_until > $1)
        + (SELECT COUNT(*) FROM person_sessions WHERE leased_until > $1)
        + (SELECT COUNT(*) FROM authorization_records WHERE name LIKE 'lease:%' AND expires_at > $2)";
    let is_refreshing = db.count(leases, &[&now(), &jiff::Timestamp::now().as_second()]).await? > 0;
    ensure!(!is_refreshing, "a hub is refreshing a token, which would be lost: try again");

    let mut count = 0;
    for (table, [first, second], binding) in SEALED_TABLES {
        let select =
            format!("SELECT {first}, {second}, sealed FROM {table} WHERE sealed IS NOT NULL");
        let update = format!("UPDATE {table} SET sealed = $1 WHERE {first} = $2 AND {second} = $3");
        for (one, other, sealed) in db.all::<(String, String, String)>(&select, &[]).await? {
            let row = binding(&one, &other);
            let plain =
                old.decrypt(&row, &sealed).with_context(|| format!("cannot decrypt {row}"))?;
            db.run(&update, &[&new.encrypt(&row, &plain)?, &one, &other]).await?;
            count += 1;
        }
    }
    db.commit().await?;
    Ok(count)
}
