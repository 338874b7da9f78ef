//! Pages that only say how something ended.

use super::prelude::*;
use crate::people::PROVIDER_UNAVAILABLE;

const GO_HOME: &str = "Go to the home page";

pub(crate) fn failure(error: &Error) -> Screen {
    failure_with(error, paths::Home::url())
}

/// With a link to `home`.
pub(crate) fn failure_with(error: &Error, home: Address) -> Screen {
    let message = words::sentence(&error.to_string());
    if error.code() == PROVIDER_UNAVAILABLE {
        // The home page would ask the provider again.
        let onward = (paths::SignIn::url(), "Sign in with a key");
        return notice_with("The sign-in is not available", Tone::Bad, &message, onward);
    }
    let title = match error.status().as_u16() {
        403 => "Not allowed",
        404 => "Not found",
        503 => "The hub is not available",
        500.. => "Something failed",
        _ => "That did not work",
    };
    notice_with(title, Tone::Bad, &message, (home, GO_HOME))
}

pub(super) fn notice(title: &str, tone: Tone, message: &str, home: Address) -> Screen {
    notice_with(title, tone, message, (home, GO_HOME))
}

fn notice_with(
    title: &str,
    tone: Tone,
    message: &str,
    (address, label): (Address, &str),
) -> Screen {
    let body = html! {
        .stack.narrow { h1 { (title) } (banner(tone, message)) .actions { a .button href=(address) { (label) } } }
    };
    Screen::new(title, body)
}
