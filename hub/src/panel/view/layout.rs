//! The frame around a page.

use maud::{DOCTYPE, Markup, html};

use super::parts::{Tone, banner};
use super::words::sentence;
use crate::panel::{Address, Browser, PersonVisit, Screen, Visit, assets, paths};

/// A section's address, its name, and the strokes of its icon.
type Section = (fn() -> Address, &'static str, &'static str);

const MENU: [Section; 10] = [
    (paths::Home::url, "Home", "M3 9.5 10 3l7 6.5V17h-4.5v-5h-5v5H3z"),
    (paths::Connectors::url, "Connectors", "M7 2v4m6-4v4M5 6h10v4a5 5 0 0 1-10 0zm5 9v3"),
    (
        paths::Catalog::url,
        "Catalog",
        "M3 3h5.5v5.5H3zm8.5 0H17v5.5h-5.5zM3 11.5h5.5V17H3zm8.5 0H17V17h-5.5z",
    ),
    (paths::Agents::url, "Agents", "M3.5 7h13v9.5h-13zM10 3v4m-2.5 4v1.5m5-1.5v1.5"),
    (
        paths::People::url,
        "People",
        "M10 3a3.25 3.25 0 1 0 0 6.5A3.25 3.25 0 0 0 10 3M3.5 17a6.5 4.5 0 0 1 13 0",
    ),
    (paths::Toolsets::url, "Toolsets", "m10 3 7.5 4-7.5 4-7.5-4zm-7.5 9.5 7.5 4 7.5-4"),
    (paths::Playground::url, "Playground", "M6 3.5v13L16.5 10z"),
    (paths::Changes::url, "Changes", "M10 3v8M6 7h8M6 16h8"),
    (paths::Activity::url, "Activity", "M2 10h4l2.5-6 3 12 2.5-6h4"),
    (paths::Settings::url, "Settings", "M3 6h7m4 0h3M3 14h3m4 0h7M12 3.5v5m-4 3v5"),
];

pub(crate) fn framed(
    browser: &Browser,
    visit: &Visit,
    held_changes: i64,
    screen: &Screen,
) -> Markup {
    let (admin, section) = (&visit.admin, visit.address.path.split('/').next().unwrap_or_default());
    let mistake = visit.mistake.as_ref().filter(|mistake| mistake.claim());
    let own_page = html! {
        @if admin.principal.person().is_some() { " · " a href=(paths::Me::url(&admin.workspace.id)) { "Your page" } }
    };
    let body = html! {
        a .skip href={ (visit.address) "#main" } { "Skip to the content" }
        .frame {
            header .side {
                a .brand href=(paths::Home::url()) { (mark()) span .clip title=(admin.workspace.name) { (admin.workspace.name) } }
                nav aria-label="Sections" {
                    @for (url, name, strokes) in MENU {
                        a href=(url()) aria-current=[(url().path == section).then_some("page")] {
                            svg viewBox="0 0 20 20" aria-hidden="true" { path d=(strokes) {} }
                            (name)
                            @if url() == paths::Changes::url() && held_changes > 0 {
                                span .count { (held_changes) span .unseen { " held" } }
                            }
                        }
                    }
                }
                .account {
                    p { @let name = visit.name(admin.principal.id(), admin.principal.name()); span .clip title=(name) { (name) } small { @if admin.may_change() { "Admin" } @else { "Viewer" } (own_page) } }
                    form method="post" action=(paths::SignOut::url()) data-plain { button .quiet.small { "Sign out" } }
                }
            }
            main #main tabindex="-1" {
                (notice(browser, Tone::Good))
                @if let Some(mistake) = mistake { (banner(Tone::Bad, sentence(&mistake.error.to_string()))) }
                (screen.body)
            }
        }
    };
    document(browser, &format!("{} · {}", screen.title, admin.workspace.name), body)
}

/// For a person's own pages, which have no menu.
pub(crate) fn personal(browser: &Browser, visit: &PersonVisit, screen: &Screen) -> Markup {
    let PersonVisit { person, workspace, .. } = visit;
    let body = html! {
        header .top {
            a .brand href=(visit.home()) { (mark()) span .clip title=(workspace.name) { (workspace.name) } }
            .actions {
                @if visit.role.is_some() { a .button.quiet.small href=(paths::Home::url()) { "Panel" } }
                form method="post" action=(paths::SignOut::url()) data-plain { button .quiet.small { "Sign out" } }
            }
        }
        main #main .personal tabindex="-1" {
            p .muted { "Signed in as " bdi { (person.name) } @if let Some(email) = person.email.as_ref().filter(|email| **email != person.name) { " (" (email) ")" } }
            (notice(browser, Tone::Good))
            (screen.body)
        }
    };
    document(browser, &format!("{} · {}", screen.title, workspace.name), body)
}

/// For someone who is not signed in.
pub(crate) fn bare(browser: &Browser, screen: &Screen) -> Markup {
    let body = html! {
        main #main .bare tabindex="-1" {
            a .brand href=(paths::Home::url()) { (mark()) "toolsmith hub" }
            .card.padded.stack { (notice(browser, Tone::Plain)) (screen.body) }
        }
    };
    document(browser, &format!("{} · toolsmith hub", screen.title), body)
}

fn notice(browser: &Browser, tone: Tone) -> Markup {
    html! { @if let Some(notice) = browser.notice() { .notice { (banner(tone, notice)) } } }
}

fn mark() -> Markup {
    html! { img src=(assets::address("icon.svg")) alt="" width="26" height="26"; }
}

fn document(browser: &Browser, title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                base href=(browser.root);
                title { (title) }
                link rel="icon" href=(assets::address("icon.svg"));
                @for sheet in assets::all(".css") { link rel="stylesheet" href=(sheet); }
                script type="module" src=(assets::address("panel.js")) {}
            }
            body { (body) }
        }
    }
}
