//! Pages that only say how something ended.

use super::prelude::*;

pub(crate) fn failure(error: &Error) -> Screen {
    let title = match error.status().as_u16() {
        403 => "Not allowed",
        404 => "Not found",
        503 => "The hub is not available",
        500.. => "Something failed",
        _ => "That did not work",
    };
    notice(title, Tone::Bad, &words::sentence(&error.to_string()))
}

pub(super) fn notice(title: &str, tone: Tone, message: &str) -> Screen {
    let body = html! {
        .stack.narrow { h1 { (title) } (banner(tone, message)) .actions { a .button href=(paths::Home::url()) { "Go to the home page" } } }
    };
    Screen::new(title, body)
}
