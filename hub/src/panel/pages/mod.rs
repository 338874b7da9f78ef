//! A module for each section. A handler that answers a `Screen` is a page, and one that answers a
//! `Reply` takes a form.

pub(super) mod activity;
pub(super) mod agents;
pub(super) mod approvals;
pub(super) mod catalog;
pub(super) mod changes;
pub(super) mod connect;
pub(super) mod connectors;
pub(super) mod entrance;
pub(super) mod export;
pub(super) mod granting;
pub(super) mod home;
pub(super) mod me;
pub(super) mod notices;
pub(super) mod people;
pub(super) mod playground;
pub(super) mod settings;
mod sharing;
pub(super) mod sign_in;
pub(super) mod toolsets;

/// What every page uses.
mod prelude {
    pub(super) use maud::{Markup, html};

    pub(super) use crate::error::{Error, Result};
    pub(super) use crate::panel::edits::Revision;
    pub(super) use crate::panel::fields::{text, typed};
    pub(super) use crate::panel::view::form::{Form, hidden, one_button, submit};
    pub(super) use crate::panel::view::lists::{self, empty, pager, table};
    pub(super) use crate::panel::view::parts::*;
    pub(super) use crate::panel::view::question::{Question, losses};
    pub(super) use crate::panel::view::words::{self, count, number};
    pub(super) use crate::panel::{Address, Fields, Reply, Screen, Visit, paths};
    pub(super) use crate::store::Directory;
}
