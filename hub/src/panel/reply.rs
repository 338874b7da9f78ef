//! What handlers answer. Each travels in its response's extensions to `middleware`, which knows
//! who is signed in and so can draw the frame.

use axum::Extension;
use axum::response::{IntoResponse, Response};
use maud::Markup;

use super::Address;
use crate::error::{Error, Result};

/// A page without its frame.
#[derive(Clone)]
pub(crate) struct Screen {
    pub(super) title: String,
    pub(super) body: Markup,
}

impl Screen {
    pub(super) fn new(title: &str, body: Markup) -> Self {
        Self { title: title.to_owned(), body }
    }
}

/// What came of a form.
#[derive(Clone)]
pub(crate) enum Reply {
    /// Nothing was changed: a preview, or a question.
    Asked(Screen),
    /// Nothing was changed. The form is shown again, with this question at its end.
    Confirm(Markup),
    /// It was done, and the page at `address` says so.
    Done { address: Address, notice: String },
    /// It was done, and this is shown once. A reload leads to `address`.
    Shown { address: Address, screen: Screen },
}

impl Reply {
    pub(super) fn done(address: Address, notice: impl Into<String>) -> Self {
        Self::Done { address, notice: notice.into() }
    }

    /// Where it led, if anything was done.
    pub(super) fn address(&self) -> Option<&Address> {
        match self {
            Self::Asked(_) | Self::Confirm(_) => None,
            Self::Done { address, .. } | Self::Shown { address, .. } => Some(address),
        }
    }
}

impl IntoResponse for Screen {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

/// The [`Screen`] or the [`Reply`] that a handler answered, or its error.
pub(super) fn take<T: Send + Sync + 'static>(mut response: Response) -> Result<T> {
    let extensions = response.extensions_mut();
    let answer = extensions.remove();
    answer.ok_or_else(|| extensions.remove().unwrap_or_else(|| Error::not_found("page")))
}
