//! Apps: from the gallery, a file or a URL.

use serde_json::{Value, json};

use super::removals::Removals;
use super::{Particulars, auth, saved, shown_pairs};
use crate::connectors::app::App;
use crate::manage::apps::{AppChanges, AppView};
use crate::outbound::LARGEST_DOCUMENT;
use crate::panel::fields::{DOCUMENT, value_of};
use crate::panel::pages::changes;
use crate::panel::pages::prelude::*;
use crate::store::{Kind, Status};

const PROGRESS: &str = "Reading the document";
const MOST_SKIPPED: usize = 200;

pub(crate) async fn new(_: paths::NewApp, visit: Visit) -> Result<Screen> {
    let offered =
        visit.query().given("gallery").map(|id| visit.admin.gallery_app(id)).transpose()?;
    let mut initial = Fields::default();
    if let Some(app) = offered {
        initial.add("name", &crate::text::cut(&app.name, 99));
        initial.add("baseUrl", app.base_url.as_deref().unwrap_or_default());
        initial.add("auth.type", if app.takes_credential { "bearer" } else { "none" });
    }
    let form = Form::new(&visit, paths::NewApp::url())
        .filled(initial)
        .class("card padded stack narrow")
        .with_file();
    let fields = html! {
        (form.field("name", "Name").required().text())
        @match offered {
            Some(app) => (hidden("gallery", &app.id)),
            None => (document(&form, "OpenAPI document", "JSON or YAML, in one file.")),
        }
        (settings(&form))
        (submit("Install", PROGRESS, paths::NewConnector::url()))
    };
    let title = offered.map_or("Install an app".to_owned(), |app| format!("Install {}", app.name));
    let about =
        offered.map_or("Each operation of its document becomes a tool.", |app| &app.description);
    let heading =
        Heading { about, ..Heading::under(paths::NewConnector::url(), "Add a connector", &title) };
    Ok(Screen::new(&title, html! { (heading) (form.wrap(fields)) }))
}

pub(super) async fn edit_form(visit: &Visit, id: &str, revision: &Revision) -> Result<Markup> {
    let AppView { name, app, .. } = visit.admin.app(id).await?;
    let mut initial = Fields::default()
        .with("name", &name)
        .with("baseUrl", &app.base_url)
        .with("config", &config_text(&app));
    auth::fill(&mut initial, &json!(app.auth));
    initial.add_pairs("headers", &json!(app.headers));
    let form = Form::new(visit, paths::SaveApp::url(id))
        .editing(revision, initial)
        .class("card padded stack narrow")
        .with_file();
    let gallery: Vec<_> =
        visit.admin.gallery().iter().map(|app| (app.id.as_str(), app.name.as_str())).collect();
    Ok(form.wrap(html! {
        (form.field("name", "Name").required().text())
        (document(&form, "A newer document", "Give none to keep the present one. You will see what changed."))
        @if !gallery.is_empty() { (form.field("gallery", "Or the gallery's document").example("None").select(&gallery)) }
        (settings(&form))
        (submit("Save", PROGRESS, paths::Connector::url(id)))
    }))
}

fn document(form: &Form, label: &str, hint: &str) -> Markup {
    html! {
        (form.field(DOCUMENT, label).hint(hint).file(LARGEST_DOCUMENT))
        (form.field("documentUrl", "Or its URL").example("https://api.example.com/openapi.json").mono().text())
    }
}

fn settings(form: &Form) -> Markup {
    let values = form.values();
    html! {
        (form.field("baseUrl", "Base URL").hint("Every call goes here, whatever servers the document names.")
            .example("https://api.example.com").required().mono().text())
        (auth::fields(form, Kind::Integration))
        details open[values.has("config") || !values.pairs("headers").is_empty()] {
            summary { "Headers and config" }
            .stack {
                (form.pairs("headers", "Headers", "Sent with every call. A value may hold {{person.email}}, {{person.subject}} or {{agent.name}}.", false))
                (form.field("config", "Config").hint("The keys of toolsmith.toml that shape tools and requests. A gallery app keeps its own as well.").mono().lines(6))
            }
        }
    }
}

/// TOML, as people write it, unless it holds a null, which TOML lacks.
fn config_text(app: &App) -> String {
    let config = app.config.to_json();
    toml::to_string(&config).unwrap_or_else(|_| format!("{config:#}"))
}

fn read(form: &Fields, blank_config: Value) -> Result<AppChanges> {
    let config = form
        .given("config")
        .map_or(Ok(blank_config), |typed| value_of("config", typed, "object"))?;
    typed(json!({
        "name": form.get("name"), "baseUrl": form.get("baseUrl"), "gallery": form.given("gallery"),
        "document": form.document()?, "documentUrl": form.given("documentUrl"),
        "auth": auth::read(form, Kind::Integration)?, "headers": form.listed_pairs("headers"), "config": config,
    }))
}

pub(crate) async fn install(_: paths::NewApp, visit: Visit) -> Result<Reply> {
    // With no config, an app of the gallery has its own.
    let app = visit.admin.install_app(read(&visit.form, Value::Null)?).await?;
    let notice = format!("{} is installed, with {}.", app.name, count(app.tool_count, "tool"));
    Ok(saved(&visit, &app.id, &notice, findings(&visit, &app)).await)
}

pub(crate) async fn update(paths::SaveApp { id }: paths::SaveApp, visit: Visit) -> Result<Reply> {
    let removals = Removals::watch(&visit);
    let app = removals.admin.update_app(&id, read(&visit.form, json!({}))?).await;
    if let Some(question) = removals.question() {
        return Ok(question);
    }
    let app = app?;
    Ok(saved(&visit, &id, &format!("{} is saved.", app.name), findings(&visit, &app)).await)
}

fn findings(visit: &Visit, app: &AppView) -> Markup {
    let Some(found) = &app.findings else { return html! {} };
    html! {
        (changes::report(visit, &found.changes))
        @if !found.skipped.is_empty() {
            details .card.padded {
                summary { (count(found.skipped.len(), "operation")) " with no tool" }
                ul {
                    @for one in found.skipped.iter().take(MOST_SKIPPED) { li { code { (one.method) " " (one.path) } ": " (one.reason) } }
                    @if found.skipped.len() > MOST_SKIPPED { li { "and " (number(found.skipped.len() - MOST_SKIPPED)) " more" } }
                }
            }
        }
        @if !found.warnings.is_empty() {
            details .card.padded {
                summary { "Warnings about the document" }
                ul { @for warning in &found.warnings { li .lines { (warning) } } }
            }
        }
    }
}

pub(super) async fn particulars(visit: &Visit, id: &str) -> Result<Particulars> {
    let AppView { app, status, .. } = visit.admin.app(id).await?;
    let (config, services) = (config_text(&app), visit.admin.connector(id).await?.services);
    let mut facts = vec![("Base URL", html! { code { (app.base_url) } })];
    facts.extend(auth::particulars(visit, id, &app.auth).await?);
    facts.push(("Headers", shown_pairs(&app.headers)));
    let needs_sign_in = matches!(status, Status::PendingAuth | Status::NeedsReauth);
    let actions = html! {
        @if app.auth.is_oauth() && !app.auth.is_personal() { (auth::sign_in_button(visit, id, needs_sign_in)) }
    };
    let chips = html! {
        .chips { @for service in &services {
            a .chip href=(paths::Catalog::url().with("connectorId", id).with("service", &service.name)) {
                span .clip { (service.name) } small { (number(service.tool_count)) }
            }
        } }
    };
    let body = html! {
        @if services.len() > 1 { (section("Services", html! {}, chips)) }
        @if !config.is_empty() { (code("Config", &config)) }
    };
    Ok(Particulars { actions, facts, body })
}
