//! People who have signed in, and which of them an agent is for.

use serde::{Deserialize, Serialize};

use super::cell::serialized;
use super::sql::Conditions;
use super::{Actor, ActorKind, Change, Page, Paging, Reader, Store, new_id, now};
use crate::error::{Error, Result};

/// The columns of a [`Person`] `p`.
pub(super) const COLUMNS: &str = "p.id, p.workspace_id, p.issuer, p.subject, p.email,
    p.email_verified, p.name, p.group_names, p.created_at, p.checked_at";
pub(super) const COLUMN_COUNT: usize = 10;

/// An issuer and a subject, in one workspace. A call's `Caller` has an `Arc` of one as an
/// extension, unless an agent's key or the playground made the call.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Person {
    pub(crate) id: String,
    #[serde(skip_serializing)]
    pub(crate) workspace_id: String,
    pub(crate) issuer: String,
    pub(crate) subject: String,
    /// Only for showing. Whatever grants or names something takes [`Self::verified_email`].
    pub(crate) email: Option<String>,
    pub(crate) email_verified: bool,
    pub(crate) name: String,
    #[serde(rename(deserialize = "group_names"))]
    pub(crate) groups: Vec<String>,
    pub(crate) created_at: String,
    /// When the provider last said all this.
    pub(crate) checked_at: String,
}

impl Person {
    pub(crate) fn verified_email(&self) -> Option<&str> {
        self.email.as_deref().filter(|_| self.email_verified)
    }

    pub(crate) fn is_in_any(&self, groups: &[String]) -> bool {
        groups.iter().any(|group| self.groups.contains(group))
    }

    pub(crate) fn actor(&self) -> Actor {
        Actor::new(ActorKind::Person, &self.id, &self.name)
    }
}

/// What a provider says of a person.
pub(crate) struct Claims {
    pub(crate) subject: String,
    pub(crate) email: Option<String>,
    pub(crate) email_verified: bool,
    pub(crate) name: String,
    pub(crate) groups: Vec<String>,
}

/// The people who may use an agent.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Audience {
    pub(crate) groups: Vec<String>,
    /// Addresses, and domains as `*@example.com`.
    pub(crate) emails: Vec<String>,
}

impl Audience {
    pub(crate) fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.emails.is_empty()
    }

    pub(crate) fn admits(&self, person: &Person) -> bool {
        // Only ASCII's case is ignored: other letters may fold into those of another address.
        let names = |pattern: &String, email: &str| match pattern.strip_prefix("*@") {
            Some(domain) => {
                email.split_once('@').is_some_and(|(_, own)| own.eq_ignore_ascii_case(domain))
            }
            None => pattern.eq_ignore_ascii_case(email),
        };
        let is_named = |email| self.emails.iter().any(|pattern| names(pattern, email));
        person.is_in_any(&self.groups) || person.verified_email().is_some_and(is_named)
    }
}

#[derive(Default, Deserialize)]
pub(crate) struct PersonFilter {
    /// A part of the name or of the email.
    pub(crate) name: Option<String>,
}

impl Store {
    /// Adds the person, or brings their row up to date.
    pub(crate) async fn note_person(
        &self,
        workspace_id: &str,
        issuer: &str,
        claims: &Claims,
    ) -> Result<Person> {
        let Claims { subject, email, email_verified, name, groups } = claims;
        let upsert = "INSERT INTO people (id, workspace_id, issuer, subject, email, email_verified,
                name, group_names, created_at, checked_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9)
            ON CONFLICT (workspace_id, issuer, subject) DO UPDATE SET email = $5,
                email_verified = $6, name = $7, group_names = $8, checked_at = $9
            RETURNING *";
        let (id, groups, now) = (new_id(), serialized(groups), now());
        let values: super::sql::Values<'_> =
            &[&id, &workspace_id, &issuer, subject, email, email_verified, name, &groups, &now];
        self.writer.first(upsert, values).await?.ok_or_else(|| Error::not_found("person"))
    }

    /// Unlike [`Self::note_person`], it does not bring back one who was deleted meanwhile.
    pub(crate) async fn update_person(&self, id: &str, claims: &Claims) -> Result<()> {
        let update = "UPDATE people SET email = $1, email_verified = $2, name = $3,
            group_names = $4, checked_at = $5 WHERE id = $6";
        let Claims { email, email_verified, name, groups, .. } = claims;
        let groups = serialized(groups);
        self.writer
            .run(update, &[email, email_verified, name, &groups, &now(), &id])
            .await
            .map(drop)
    }
}

impl Reader {
    pub(crate) async fn people(
        &self,
        filter: &PersonFilter,
        paging: &Paging,
    ) -> Result<Page<Person>> {
        let mut only = Conditions::default();
        only.and("workspace_id = ?", &self.workspace_id)
            .and("id > ?", &paging.after)
            .holding("name || ' ' || COALESCE(email, '')", filter.name.as_deref());
        let (clause, limit) = (only.clause(), paging.rows());
        let select = format!("SELECT {COLUMNS} FROM people p {clause} ORDER BY id LIMIT {limit}");
        Ok(paging.page(self.db.all(&select, &only.values()).await?, |person: &Person| &person.id))
    }

    pub(crate) async fn person(&self, id: &str) -> Result<Person> {
        let select = format!("SELECT {COLUMNS} FROM people p WHERE workspace_id = $1 AND id = $2");
        let found = self.db.first(&select, &[&self.workspace_id, &id]).await?;
        found.ok_or_else(|| Error::not_found("person"))
    }
}

impl Change {
    /// Whatever is theirs refers to this row, and goes with it.
    pub(crate) async fn delete_person(&self, person: &Person) -> Result<()> {
        self.db.run("DELETE FROM people WHERE id = $1", &[&person.id]).await.map(drop)
    }
}
