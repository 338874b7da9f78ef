//! Custom APIs: an editor beside its dry run, and a real test.

use serde_json::json;

use super::removals::Removals;
use super::{Particulars, auth, custom_form, saved};
use crate::connectors::Connector;
use crate::connectors::api::Tried;
use crate::manage::apis::{ApiView, Trial};
use crate::manage::connectors::ConnectorDetails;
use crate::panel::fields::value_of;
use crate::panel::pages::changes;
use crate::panel::pages::prelude::*;
use crate::store::Status;

pub(crate) async fn new(_: paths::NewApi, visit: Visit) -> Result<Screen> {
    let title = "Write a custom API";
    let heading = Heading {
        about: "One HTTP endpoint as a tool.",
        ..Heading::under(paths::NewConnector::url(), "Add a connector", title)
    };
    let buttons = html! {
        button .primary name="enable" value="yes" { "Save and enable" }
        button { "Save as a draft" }
    };
    Ok(Screen::new(
        title,
        html! { (heading) (editor(&visit, Form::new(&visit, paths::NewApi::url()), buttons, paths::NewConnector::url())) },
    ))
}

pub(super) async fn edit_form(visit: &Visit, id: &str, revision: &Revision) -> Result<Markup> {
    let initial = custom_form::filled(&json!(visit.admin.api_tool(id).await?.api));
    let form = Form::new(visit, paths::SaveApi::url(id)).editing(revision, initial);
    Ok(editor(visit, form, html! { button .primary { "Save" } }, paths::Connector::url(id)))
}

fn editor(visit: &Visit, form: Form, buttons: Markup, cancel: Address) -> Markup {
    let form = form.class("editor").updating("dry-run");
    form.wrap(html! {
        .card.padded.stack { (custom_form::fields(&form)) }
        section .beside.stack aria-label="Dry run" {
            h2 { "Dry run" }
            #dry-run .stack aria-live="polite" { (dry_run(visit, &form)) }
            .actions {
                (buttons)
                button .unscripted name="dry-run" value="yes" formnovalidate data-as-you-type { "Show the request" }
                a .button.quiet href=(cancel) { "Cancel" }
            }
        }
    })
}

fn dry_run(visit: &Visit, editor: &Form) -> Markup {
    let form = editor.values();
    if !form.has("request.url") {
        return empty(
            "No request yet",
            "Give it a URL, and its request appears here. Nothing is sent.",
            html! {},
        );
    }
    let tried = custom_form::read(form).and_then(|mut api| {
        // Neither is part of the request, so they may come last.
        for name in ["name", "description"].into_iter().filter(|name| !form.has(name)) {
            api[name] = "draft".into();
        }
        visit.admin.preview_api_tool(typed(
            json!({"api": api, "variables": custom_form::examples(form)?}),
        )?)
    });
    match tried {
        Ok(tried) => request(&tried),
        Err(error) => banner(Tone::Warning, editor.explain(&error)),
    }
}

fn request(Tried { request, .. }: &Tried) -> Markup {
    let headers: String =
        request.headers.iter().map(|(name, value)| format!("\n{name}: {value}")).collect();
    let body = request
        .body
        .as_ref()
        .map(|body| format!("\n\n{}", words::indented(body)))
        .unwrap_or_default();
    code("Request", &format!("{} {}{headers}{body}", request.method, request.url))
}

pub(crate) async fn create(path: paths::NewApi, visit: Visit) -> Result<Reply> {
    if visit.form.has("dry-run") {
        return new(path, visit).await.map(Reply::Asked);
    }
    let (status, notice) = match visit.form.has("enable") {
        true => (Status::Enabled, "is in the catalog"),
        false => (Status::Draft, "is saved as a draft"),
    };
    let view = visit.admin.create_api_tool(typed(custom_form::read(&visit.form)?)?, status).await?;
    Ok(reported(&visit, view, notice).await)
}

pub(crate) async fn update(paths::SaveApi { id }: paths::SaveApi, visit: Visit) -> Result<Reply> {
    if visit.form.has("dry-run") {
        return super::edit(paths::EditConnector { id }, visit).await.map(Reply::Asked);
    }
    let removals = Removals::watch(&visit);
    let view = removals.admin.update_api_tool(&id, typed(custom_form::read(&visit.form)?)?).await;
    if let Some(question) = removals.question() {
        return Ok(question);
    }
    Ok(reported(&visit, view?, "is saved").await)
}

pub(crate) async fn enable(
    paths::EnableApi { id }: paths::EnableApi,
    visit: Visit,
) -> Result<Reply> {
    Ok(reported(&visit, visit.admin.enable_api_tool(&id).await?, "is in the catalog").await)
}

pub(crate) async fn pause(paths::PauseApi { id }: paths::PauseApi, visit: Visit) -> Result<Reply> {
    let ConnectorDetails { connector, agents, .. } = visit.admin.connector(&id).await?;
    let question = Question {
        title: format!("Pause {}?", connector.name),
        back: (paths::Connector::url(&id), connector.name),
        yes: "Pause the tool",
        losses: html! { (losses(&visit, &agents)) p .muted { "Its grants work again once it is enabled." } },
    };
    if let Some(question) = question.unanswered(&visit).filter(|_| !agents.is_empty()) {
        return Ok(question);
    }
    let view = visit.admin.pause_api_tool(&id).await?;
    Ok(reported(&visit, view, "is paused. Its grants work again once it is enabled").await)
}

async fn reported(visit: &Visit, view: ApiView, what: &str) -> Reply {
    let findings = changes::report(visit, view.changes.as_deref().unwrap_or_default());
    saved(visit, &view.id, &format!("{} {what}.", view.api.name), findings).await
}

pub(super) async fn particulars(visit: &Visit, id: &str) -> Result<Particulars> {
    let view = visit.admin.api_tool(id).await?;
    let actions = match view.status {
        Status::Enabled => {
            one_button(visit, paths::PauseApi::url(id), html! { button { "Pause" } })
        }
        _ => one_button(visit, paths::EnableApi::url(id), html! { button .primary { "Enable" } }),
    };
    let api = json!(view.api);
    let mut facts = vec![
        ("Description", html! { span .lines { (text(&api["description"])) } }),
        (
            "Request",
            html! { code { (text(&api["request"]["method"])) " " (text(&api["request"]["url"])) } },
        ),
    ];
    let auth = view.api.auth();
    facts.extend(auth::particulars(visit, id, auth).await?);
    let actions = html! {
        @if auth.is_oauth() && !auth.is_personal() { (auth::sign_in_button(visit, id, !visit.admin.is_signed_in(id).await?)) }
        (actions)
    };
    let body = html! {
        (test_form(visit, &view, None))
        details .card.padded { summary { "Its whole definition" } (code("JSON", &format!("{api:#}"))) }
    };
    Ok(Particulars { actions, facts, body })
}

fn test_form(visit: &Visit, view: &ApiView, tried: Option<&Tried>) -> Markup {
    let form = Form::new(visit, paths::TestApi::url(&view.id))
        .class("card padded stack")
        .updating("tried");
    let method = json!(view.api)["request"]["method"].take();
    let fields = html! {
        @for parameter in view.api.definition().parameters() {
            @let field = form.field(&format!("variables.{}", parameter.name), &parameter.name).hint(&parameter.kind).mono();
            @if parameter.required { (field.required().text()) } @else { (field.text()) }
        }
        .actions { button data-progress="Waiting for the API" { "Send a real " (text(&method)) } }
        #tried .stack aria-live="polite" {
            @if let Some(tried) = tried {
                @let said = tried.http_status.map_or_else(|| words::capital(&tried.outcome.replace('_', " ")), |status| format!("HTTP {status}"));
                (banner(if tried.outcome == "success" { Tone::Good } else { Tone::Bad }, said))
                (request(tried))
                @if let Some(answer) = &tried.response { (code("Answer", &answer.as_str().map_or_else(|| format!("{answer:#}"), str::to_owned))) }
            }
        }
    };
    html! { @if visit.may_change() { (section("Test it", html! {}, form.wrap(fields))) } }
}

pub(crate) async fn test(paths::TestApi { id }: paths::TestApi, visit: Visit) -> Result<Reply> {
    let view = visit.admin.api_tool(&id).await?;
    let variables = view.api.definition().parameters().into_iter().filter_map(|parameter| {
        let field = format!("variables.{}", parameter.name);
        let value = value_of(&field, visit.form.given(&field)?, &parameter.kind);
        Some(value.map(|value| (parameter.name, value)))
    });
    let tried = visit
        .admin
        .test_api_tool(
            &id,
            Trial { variables: variables.collect::<Result<_>>()?, ..Trial::default() },
        )
        .await?;
    let address = paths::Connector::url(&id);
    let body = html! { (Heading::under(address.clone(), &view.api.name, "A test")) (test_form(&visit, &view, Some(&tried))) };
    Ok(Reply::Shown { screen: Screen::new("A test", body), address })
}
