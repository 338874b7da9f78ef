//! The Settings page, and the workspace's keys.

use serde_json::json;

use super::prelude::*;
use crate::store::{Key, Role};

const ROLES: [(&str, &str); 2] =
    [("viewer", "Viewer: sees all but secrets"), ("admin", "Admin: may do everything")];

pub(crate) async fn page(_: paths::Settings, visit: Visit) -> Result<Screen> {
    let (keys, sign_in) = (visit.admin.keys().await?, super::sign_in::summary(&visit).await?);
    let rows = html! {
        @for key in &keys {
            tr {
                td .main { span .name { (key.label) } @if key.id == visit.admin.principal.id() { " " (badge(Tone::Good, "Yours")) } }
                td { @if key.role == Role::Admin { "Admin" } @else { "Viewer" } }
                td data-label="Made" { (when(Some(&key.created_at))) }
                td .end { .actions { a .button.small href=(paths::Activity::url().with("actorId", &key.id)) { "Activity" } (offer(&visit, "small", paths::RevokeKey::url(&key.id), "Revoke")) } }
            }
        }
    };
    let form = Form::new(&visit, paths::NewKey::url()).class("card padded stack");
    let fields = html! {
        h2 { "Make a key" }
        (form.field("name", "Name").hint("Whose it is. The activity shows this name.").required().text())
        (form.field("role", "Role").select(&ROLES))
        .actions { button .primary { "Make the key" } }
    };
    let about = "A workspace key opens this panel, the REST API and the hub's own tools. Agents have keys of their own.";
    let body = html! {
        (Heading { title: "Settings", about, ..Heading::default() })
        (section("Workspace keys", html! {}, table(&["Name", "Role", "Made", ""], rows)))
        (form.wrap(fields))
        (sign_in)
    };
    Ok(Screen::new("Settings", body))
}

pub(crate) async fn create_key(_: paths::NewKey, visit: Visit) -> Result<Reply> {
    let new = typed(json!({"name": visit.form.get("name"), "role": visit.form.get("role")}))?;
    let made = visit.admin.create_key(new).await?;
    let title = format!("The key of {}", made.holder.label);
    let actions = html! { a .button href=(paths::Settings::url()) { "Done" } };
    let body = html! { (Heading { actions, ..Heading::under(paths::Settings::url(), "Settings", &title) }) (shown_once(code("Workspace key", &made.key))) };
    Ok(Reply::Shown { address: paths::Settings::url(), screen: Screen::new(&title, body) })
}

async fn key(visit: &Visit, id: &str) -> Result<Key> {
    visit
        .admin
        .keys()
        .await?
        .into_iter()
        .find(|key| key.id == id)
        .ok_or_else(|| Error::not_found("key"))
}

pub(crate) async fn ask_to_revoke(path: paths::RevokeKey, visit: Visit) -> Result<Screen> {
    let key = key(&visit, &path.id).await?;
    let question = Question {
        title: format!("Revoke {}?", key.label),
        back: (paths::Settings::url(), "Settings".to_owned()),
        yes: "Revoke the key",
        losses: html! {
            p { "It was made on " (words::minute(&key.created_at)) "." }
            p { "This cannot be undone. Whatever uses the key stops at once, and whoever signed in with it is signed out." }
            @if key.id == visit.admin.principal.id() { (banner(Tone::Warning, "You signed in with this key.")) }
        },
    };
    Ok(question.screen(&visit))
}

pub(crate) async fn revoke(path: paths::RevokeKey, visit: Visit) -> Result<Reply> {
    let key = key(&visit, &path.id).await?;
    visit.admin.revoke_key(&key.id).await?;
    Ok(Reply::done(paths::Settings::url(), format!("{} is revoked.", key.label)))
}
