//! Teams, their members, and the keys that members make.

use anyhow::{Context, ensure};
use axum::http::{HeaderMap, header};
use clap::{Args, ValueEnum};
use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};
use sqlx::Row;

use crate::database::{Database, new_id, now, random_text, time_text};

/// What a caller is told whatever is wrong with its key.
pub(crate) const NO_KEY: &str = "Send a valid key, as `Authorization: Bearer KEY`";

/// A right that a key may hold. None implies another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Scope {
    #[value(name = "data:read")]
    DataRead,
    #[value(name = "data:write")]
    DataWrite,
    #[value(name = "schema:write")]
    SchemaWrite,
}

impl Scope {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::DataRead => "data:read",
            Self::DataWrite => "data:write",
            Self::SchemaWrite => "schema:write",
        }
    }
}

/// The most that a member's keys may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, sqlx::Type)]
#[sqlx(rename_all = "lowercase")]
pub enum Role {
    /// Everything
    Owner,
    /// Reads and writes documents
    Editor,
    /// Reads
    Viewer,
    /// Nothing: the member's keys are refused
    Removed,
}

impl Role {
    fn scopes(self) -> &'static [Scope] {
        match self {
            Self::Owner => &[Scope::DataRead, Scope::DataWrite, Scope::SchemaWrite],
            Self::Editor => &[Scope::DataRead, Scope::DataWrite],
            Self::Viewer => &[Scope::DataRead],
            Self::Removed => &[],
        }
    }
}

/// A live key, with its rights at this moment.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Key {
    pub(crate) id: String,
    pub(crate) team: String,
    creator: String,
    pub(crate) permissions: Vec<&'static str>,
    pub(crate) collections: Option<Vec<String>>,
    expires_at: Option<String>,
}

impl Key {
    pub(crate) fn reaches(&self, collection_id: &str) -> bool {
        self.collections.as_ref().is_none_or(|ids| ids.iter().any(|id| id == collection_id))
    }
}

/// What a new key may do.
#[derive(Args, Debug, Default)]
pub struct NewKey {
    /// Its rights, as far as its creator's role allows them
    #[arg(long, value_delimiter = ',', required = true)]
    pub scopes: Vec<Scope>,
    /// Its team [default: the first]
    #[arg(long)]
    pub team: Option<String>,
    /// The member who makes it [default: the team's owner]
    #[arg(long)]
    pub creator: Option<String>,
    /// The only collections that it reaches, by id or name [default: all]
    #[arg(long, value_delimiter = ',')]
    pub collections: Option<Vec<String>>,
    /// When it stops working, such as 2031-01-31T00:00:00Z [default: never]
    #[arg(long, value_name = "TIME")]
    pub expires: Option<Timestamp>,
}

impl Database {
    /// Makes a key and returns its secret, of which only a hash is kept.
    pub async fn create_key(&self, new: &NewKey) -> anyhow::Result<String> {
        ensure!(
            new.expires.is_none_or(|time| time > Timestamp::now()),
            "the expiry is in the past"
        );
        let mut tx = self.write().await?;
        let team = self.team_or_first(new.team.as_deref()).await?;
        let member: i64 = sqlx::query_scalar(
            "SELECT seq FROM members WHERE team = ?1 AND role != 'removed'
             AND (name = ?2 OR ?2 IS NULL AND role = 'owner') ORDER BY seq",
        )
        .bind(&team)
        .bind(&new.creator)
        .fetch_optional(&mut *tx)
        .await?
        .with_context(|| match &new.creator {
            Some(name) => {
                format!("team {team} has no member {name}; add one with `records member`")
            }
            None => format!("team {team} has no owner; add one with `records member`"),
        })?;

        let mut collections = Vec::<String>::new();
        for name in new.collections.iter().flatten() {
            let id =
                sqlx::query_scalar("SELECT id FROM collections WHERE team = ? AND ? IN (id, name)")
                    .bind(&team)
                    .bind(name)
                    .fetch_optional(&mut *tx)
                    .await?;
            collections.push(id.with_context(|| format!("team {team} has no collection {name}"))?);
        }

        let secret = random_text("rk", 40);
        sqlx::query("INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?)")
            .bind(new_id("key"))
            .bind(hash(&secret))
            .bind(member)
            .bind(new.scopes.iter().map(|scope| scope.as_str()).collect::<Vec<_>>().join(" "))
            .bind(new.collections.is_some().then(|| collections.join(" ")))
            .bind(new.expires.map(time_text))
            .execute(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(secret)
    }

    /// Gives a member a role, adding the member and the team if they are new.
    pub async fn set_role(&self, team: Option<&str>, name: &str, role: Role) -> anyhow::Result<()> {
        let team = self.team_or_first(team).await?;
        let mut tx = self.write().await?;
        sqlx::query("INSERT INTO teams (name) VALUES (?) ON CONFLICT DO NOTHING")
            .bind(&team)
            .execute(&mut *tx)
            .await?;
        sqlx::query(
            "INSERT INTO members (team, name, role) VALUES (?, ?, ?)
             ON CONFLICT DO UPDATE SET role = excluded.role",
        )
        .bind(&team)
        .bind(name)
        .bind(role)
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// The request's bearer key, unless it is unknown, expired or a removed member's.
    pub(crate) async fn find_key(&self, headers: &HeaderMap) -> sqlx::Result<Option<Key>> {
        let Some(secret) = bearer(headers) else { return Ok(None) };
        let row = sqlx::query(
            "SELECT keys.*, team, name, role FROM keys JOIN members ON members.seq = member
             WHERE hash = ? AND role != 'removed' AND (expires_at IS NULL OR expires_at > ?)",
        )
        .bind(hash(secret))
        .bind(now())
        .fetch_optional(&self.readers)
        .await?;
        let Some(row) = row else { return Ok(None) };

        let scopes: &str = row.try_get("scopes")?;
        let allowed = row.try_get::<Role, _>("role")?.scopes().iter().map(|scope| scope.as_str());
        let collections: Option<&str> = row.try_get("collections")?;
        Ok(Some(Key {
            id: row.try_get("id")?,
            team: row.try_get("team")?,
            creator: row.try_get("name")?,
            permissions: allowed
                .filter(|scope| scopes.split(' ').any(|held| held == *scope))
                .collect(),
            collections: collections.map(|ids| ids.split_whitespace().map(String::from).collect()),
            expires_at: row.try_get("expires_at")?,
        }))
    }

    async fn team_or_first(&self, team: Option<&str>) -> sqlx::Result<String> {
        sqlx::query_scalar("SELECT coalesce(?, name) FROM teams ORDER BY seq LIMIT 1")
            .bind(team)
            .fetch_one(&self.readers)
            .await
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

/// A secret has 238 random bits, so its hash needs neither salt nor slowness.
fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}
