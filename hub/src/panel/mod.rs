//! The panel: pages for people, rendered here from templates that escape every value.
//!
//! `routes` ties each address in `paths` to its handler in `pages`, and `middleware` has what they
//! all share. A handler only turns a form into what a method of [`Admin`](crate::manage::Admin)
//! takes, and shows the answer with the parts in `view`.

mod assets;
mod browser;
mod edits;
mod fields;
mod middleware;
mod once;
mod pages;
mod paths;
mod personal;
mod reply;
mod routes;
mod session;
mod view;
mod visit;

use browser::Browser;
use fields::Fields;
use paths::Address;
use personal::PersonVisit;
use reply::{Reply, Screen};
pub(crate) use routes::router;
use session::Session;
use visit::Visit;
