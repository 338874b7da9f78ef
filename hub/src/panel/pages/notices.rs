//! Pages that only say how something ended.

use super::prelude::*;

pub(crate) fn failure(error: &Error) -> Screen {
    failure_with(error, paths::Home::url())
}

/// With a link to `home`.
pub(crate) fn failure_with(error: &Error, home: Address) -> Screen {
    let title = match error.status().as_u16() {
        403 => "Not allowed",
        404 => "Not found",
        503 if error.code() == "PROVIDER_UNAVAILABLE" => "The sign-in is not available",
        503 => "The hub is not available",
        500.. => "Something failed",
        _ => "That did not work",
    };
    notice_with(title, Tone::Bad, &words::sentence(&error.to_string()), home)
}

pub(super) fn notice(title: &str, tone: Tone, message: &str) -> Screen {
    notice_with(title, tone, message, paths::Home::url())
}

fn notice_with(title: &str, tone: Tone, message: &str, home: Address) -> Screen {
    let body = html! {
        .stack.narrow { h1 { (title) } (banner(tone, message)) .actions { a .button href=(home) { "Go to the home page" } } }
    };
    Screen::new(title, body)
}
