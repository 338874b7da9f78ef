//! Tables, their filters and their pages.

use maud::{Markup, html};

use crate::panel::visit::TRAIL_MARK;
use crate::panel::{Address, Visit};
use crate::store::Named;

/// How many pages back an address remembers.
const LONGEST_TRAIL: usize = 20;

/// A column with no name holds buttons.
pub(crate) fn table(columns: &[&str], rows: Markup) -> Markup {
    html! {
        .card.table {
            table {
                thead { tr { @for column in columns {
                    th scope="col" { @if column.is_empty() { span .unseen { "Actions" } } @else { (column) } }
                } } }
                tbody { (rows) }
            }
        }
    }
}

/// What stands in place of a list that has nothing.
pub(crate) fn empty(title: &str, advice: &str, action: Markup) -> Markup {
    html! { .card.empty { p .lead { (title) } p .muted { (advice) } (action) } }
}

pub(crate) fn no_match(address: Address) -> Markup {
    empty(
        "Nothing matches",
        "Try other words, or fewer filters.",
        html! { a .button href=(address) { "Clear the filters" } },
    )
}

pub(crate) fn pager(visit: &Visit, next_cursor: Option<&str>) -> Markup {
    let trail: Vec<_> =
        visit.query().get("cursor").split(TRAIL_MARK).filter(|one| !one.is_empty()).collect();
    let address = |trail: &[&str]| {
        let kept = &trail[trail.len().saturating_sub(LONGEST_TRAIL)..];
        visit.here().with("cursor", &kept.join(&TRAIL_MARK.to_string()))
    };
    html! {
        @if next_cursor.is_some() || !trail.is_empty() {
            nav .pager aria-label="Pages" {
                @if let Some((_, before)) = trail.split_last() {
                    a .button href=(address(&[])) { "First page" }
                    @if !before.is_empty() { a .button href=(address(before)) rel="prev" { "Previous" } }
                }
                @if let Some(next) = next_cursor {
                    a .button href=(address(&[&trail[..], &[next]].concat())) rel="next" { "Next" }
                }
            }
        }
    }
}

/// A form whose values are the page's query. The script shows its results as they are typed, by
/// replacing each element that is marked `data-live`.
pub(crate) fn filters(visit: &Visit, carried: &[&str], controls: Markup) -> Markup {
    html! {
        form .filters action=(visit.address.path) role="search" autocomplete="off" {
            @for name in carried {
                @if let Some(value) = visit.query().given(name) { input type="hidden" name=(name) value=(value); }
            }
            (controls)
            button .unscripted { "Apply" }
        }
    }
}

pub(crate) fn search(visit: &Visit, name: &str, label: &str) -> Markup {
    html! { input type="search" name=(name) value=(visit.query().get(name)) aria-label=(label) placeholder=(label) maxlength="500"; }
}

/// `any` names the choice that leaves nothing out.
pub(crate) fn choice(
    visit: &Visit,
    name: &str,
    label: &str,
    any: &str,
    choices: &[(&str, &str)],
) -> Markup {
    let chosen = visit.query().get(name);
    let is_unknown = !chosen.is_empty() && choices.iter().all(|(value, _)| *value != chosen);
    html! {
        select name=(name) aria-label=(label) {
            option value="" { (any) }
            @if is_unknown { option value=(chosen) selected { "One that is gone" } }
            (options(choices, chosen))
        }
    }
}

pub(crate) fn options(choices: &[(&str, &str)], chosen: &str) -> Markup {
    html! { @for (value, name) in choices { option value=(value) selected[*value == chosen] { (name) } } }
}

pub(crate) fn choices(all: &[Named]) -> Vec<(&str, &str)> {
    all.iter().map(|one| (one.id.as_str(), one.name.as_str())).collect()
}
