//! Lets people sign in to one API's server, with their own key or by the API's OAuth:
//! `[auth.sign_in]`.
//!
//! `toolsmith-authorization` gives clients their tokens. This package is its host: it gets each
//! person's credential for the API, keeps it with the sign-in, and sends it with their calls. Start
//! at [`SignInServer`], which is made from a [`Method`] and a [`Storage`].

#![warn(missing_docs)]

mod key_page;
mod lookup;
mod method;
mod server;
mod sessions;
mod storage;
mod trial;

pub use lookup::Lookup;
pub use method::{Examination, Method, MethodConfig};
pub use server::SignInServer;
pub use storage::Storage;

toolsmith_tables::package_source!();
