//! Small parts that many pages have.

use jiff::Timestamp;
use maud::{Markup, Render, html};
use toolsmith_runtime::Effect;

use super::words::{ago, capital, number};
use crate::panel::{Address, Visit};
use crate::store::Named;

const MOST_CHIPS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}

/// The top of a page.
#[derive(Default)]
pub(crate) struct Heading<'a> {
    /// The address and the name of the page above it.
    pub(crate) above: Option<(Address, &'a str)>,
    pub(crate) title: &'a str,
    pub(crate) badges: Markup,
    pub(crate) about: &'a str,
    pub(crate) actions: Markup,
}

impl<'a> Heading<'a> {
    pub(crate) fn under(address: Address, name: &'a str, title: &'a str) -> Self {
        Self { above: Some((address, name)), title, ..Self::default() }
    }
}

impl Render for Heading<'_> {
    fn render(&self) -> Markup {
        html! {
            .heading {
                div {
                    @if let Some((address, name)) = &self.above { a .above.clip href=(address) { (name) } }
                    .title { h1 { (self.title) } (self.badges) }
                    @if !self.about.is_empty() { p .about { (self.about) } }
                }
                @if !self.actions.0.is_empty() { .actions { (self.actions) } }
            }
        }
    }
}

/// A link that looks like a button and leads to a change. A viewer gets none.
pub(crate) fn offer(visit: &Visit, class: &str, address: Address, label: &str) -> Markup {
    html! { @if visit.may_change() { a .button.(class) href=(address) { (label) } } }
}

/// A titled part of a page, with its own actions.
pub(crate) fn section(title: &str, actions: Markup, body: Markup) -> Markup {
    html! {
        section .part {
            .part-heading { h2 { (title) } @if !actions.0.is_empty() { .actions { (actions) } } }
            (body)
        }
    }
}

pub(crate) fn banner(tone: Tone, message: impl Render) -> Markup {
    html! { .banner.(tone.class()) role=(if tone == Tone::Bad { "alert" } else { "status" }) { p { (message) } } }
}

/// A banner with what to do about it.
pub(crate) fn prompt(tone: Tone, message: impl Render, action: Markup) -> Markup {
    html! { .banner.(tone.class()) { p { (message) } (action) } }
}

pub(crate) fn badge(tone: Tone, label: &str) -> Markup {
    html! { span .badge.(tone.class()) { (label) } }
}

pub(crate) fn effect(effect: Effect) -> Markup {
    let tone = match effect {
        Effect::Read => Tone::Plain,
        Effect::Write => Tone::Warning,
        _ => Tone::Bad,
    };
    badge(tone, &capital(effect.as_str()))
}

pub(crate) fn when(time: Option<&str>) -> Markup {
    html! {
        @match time {
            Some(time) => time datetime=(time) title=(time) { (ago(time, Timestamp::now())) },
            None => span .muted { "never" },
        }
    }
}

/// Text to read or to copy, in a box of its own.
pub(crate) fn code(label: &str, text: &str) -> Markup {
    html! {
        figure .code {
            figcaption { span { (label) } button .quiet.small.scripted type="button" data-copy aria-label={ "Copy: " (label) } { "Copy" } }
            pre tabindex="0" { (text) }
        }
    }
}

/// Holds a key, which the script takes away when the page is left.
pub(crate) fn shown_once(body: Markup) -> Markup {
    html! {
        .stack data-once {
            (banner(Tone::Warning, "Copy the key now. It is shown only this once, and the hub keeps no copy."))
            (body)
        }
    }
}

pub(crate) fn facts(rows: &[(&str, Markup)]) -> Markup {
    html! { dl .card.facts { @for (name, value) in rows { @if !value.0.is_empty() { div { dt { (name) } dd { (value) } } } } } }
}

/// Links to the first few of these.
pub(crate) fn links(visit: &Visit, url: fn(&str) -> Address, all: &[Named]) -> Markup {
    links_among(visit, url, all, all.len())
}

/// Links to the first few of `total`, of which `known` are the first.
pub(crate) fn links_among(
    visit: &Visit,
    url: fn(&str) -> Address,
    known: &[Named],
    total: usize,
) -> Markup {
    let shown = &known[..known.len().min(8)];
    html! {
        @for (place, one) in shown.iter().enumerate() {
            @if place > 0 { ", " }
            a href=(url(&one.id)) { (visit.name(&one.id, &one.name)) }
        }
        @if total > shown.len() { " and " (number(total - shown.len())) " more" }
    }
}

/// The names of the first few of `total` tools.
pub(crate) fn tool_chips(names: impl IntoIterator<Item = impl Render>, total: usize) -> Markup {
    let shown: Vec<_> = names.into_iter().take(MOST_CHIPS).collect();
    html! {
        .chips {
            @for name in &shown { code .chip { span .clip { (name) } } }
            @if total > shown.len() { span .muted { "and " (number(total - shown.len())) " more" } }
        }
    }
}

/// The names of all these tools. Past the first few they are folded away.
pub(crate) fn all_tool_chips(names: &[&String]) -> Markup {
    let (first, rest) = names.split_at(names.len().min(MOST_CHIPS));
    html! {
        (tool_chips(first, first.len()))
        @if !rest.is_empty() {
            details { summary { "And " (number(rest.len())) " more" } p .mono { @for name in rest { (name) " " } } }
        }
    }
}

/// Each tab's address and name, and whether it is the one shown.
pub(crate) fn tabs(label: &str, tabs: &[(Address, &str, bool)]) -> Markup {
    html! {
        nav .tabs aria-label=(label) {
            @for (address, name, is_shown) in tabs { a href=(address) aria-current=[is_shown.then_some("page")] { (name) } }
        }
    }
}
