//! One request of an admin or a viewer.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use maud::Markup;

use super::{Address, Fields};
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::manage::Admin;
use crate::store::Paging;
use crate::text::label;

const ROWS_PER_PAGE: u16 = 50;
/// Joins the cursors of the pages that led to this one, which is last.
pub(super) const TRAIL_MARK: char = '_';

/// A handler that takes one serves only those who may see the workspace.
#[derive(Clone)]
pub(crate) struct Visit {
    pub(super) admin: Admin,
    /// The page that is shown. For a form, the one that it was on.
    pub(super) address: Address,
    /// Where the form was sent, if one was.
    pub(super) action: Option<Address>,
    pub(super) form: Arc<Fields>,
    /// Why the form was refused.
    pub(super) mistake: Option<Arc<Mistake>>,
    /// What the form must ask before it is carried out.
    pub(super) question: Option<Markup>,
    /// The ids of those whose name is not theirs alone.
    namesakes: Arc<HashSet<String>>,
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let visit = parts.extensions.get().cloned();
        visit.ok_or_else(|| Error::internal("a route of the panel lacks its middleware"))
    }
}

impl Visit {
    pub(super) async fn new(hub: &Hub, admin: Admin, address: Address) -> Result<Self> {
        let namesakes = hub.store.read(&admin.workspace.id).namesakes().await?;
        let (namesakes, form) = (Arc::new(HashSet::from_iter(namesakes)), Arc::default());
        Ok(Self { admin, address, action: None, form, mistake: None, question: None, namesakes })
    }

    /// The same person at another page.
    pub(super) fn at(&self, address: &Address) -> Self {
        let (address, form) = (address.clone(), Arc::default());
        Self { address, action: None, form, mistake: None, question: None, ..self.clone() }
    }

    /// A name as it is shown: with the end of its id, if another has the same name.
    pub(super) fn name(&self, id: &str, name: &str) -> String {
        label(name, id, self.namesakes.contains(id))
    }

    pub(super) fn may_change(&self) -> bool {
        self.admin.may_change()
    }

    pub(super) fn here(&self) -> Address {
        self.address.clone()
    }

    pub(super) fn query(&self) -> &Fields {
        &self.address.query
    }

    pub(super) fn paging(&self) -> Result<Paging> {
        let cursor = self.query().get("cursor").rsplit(TRAIL_MARK).next().unwrap_or_default();
        Paging::new(ROWS_PER_PAGE, cursor.to_owned())
    }
}

pub(super) struct Mistake {
    pub(super) error: Error,
    is_shown: AtomicBool,
}

impl Mistake {
    pub(super) fn new(error: Error) -> Self {
        Self { error, is_shown: AtomicBool::new(false) }
    }

    /// True once: a field shows it if it can, or else its form, or else the page.
    pub(super) fn claim(&self) -> bool {
        !self.is_shown.swap(true, Ordering::Relaxed)
    }
}
