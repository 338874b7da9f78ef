//! The workspace's OpenID provider.

use serde_json::{Value, json};

use super::prelude::*;
use crate::manage::people::ProviderView;

/// Its part of the Settings page.
pub(super) async fn summary(visit: &Visit) -> Result<Markup> {
    let edit = |class, label| offer(visit, class, paths::EditSignIn::url(), label);
    let Some(ProviderView { settings, sign_in_url, .. }) = visit.admin.provider_if_any().await?
    else {
        let advice = "With your company's OpenID provider, colleagues use agents as themselves, and need no key.";
        return Ok(section(
            "Company sign-in",
            html! {},
            empty("Only keys open this workspace", advice, edit("", "Set up sign-in")),
        ));
    };
    let groups = |all: &[String]| html! { @if all.is_empty() { span .muted { "No group" } } @else { (all.join(", ")) } };
    let actions = html! { (edit("small", "Edit")) (offer(visit, "small warns", paths::DeleteSignIn::url(), "Turn off")) };
    let body = html! {
        (facts(&[("Issuer", html! { (settings.issuer) }), ("Admins", groups(&settings.admins)), ("Viewers", groups(&settings.viewers))]))
        (code("Address to hand out", &sign_in_url))
    };
    Ok(section("Company sign-in", actions, body))
}

pub(crate) async fn edit(_: paths::EditSignIn, visit: Visit) -> Result<Screen> {
    let mut initial = Fields::default().with("groupsClaim", "groups");
    let stored = visit.admin.provider_if_any().await?;
    if let Some(ProviderView { settings, .. }) = &stored {
        initial = initial
            .with("issuer", &settings.issuer)
            .with("clientId", &settings.client_id)
            .with("clientSecret", settings.client_secret.as_deref().unwrap_or_default())
            .with("scopes", &settings.scopes.join(" "))
            .with("groupsClaim", &settings.groups_claim)
            .with("admins", &settings.admins.join("\n"))
            .with("viewers", &settings.viewers.join("\n"));
        initial.add_pairs("authorizeParams", &json!(settings.authorize_params));
    }
    let form = Form::new(&visit, paths::EditSignIn::url())
        .filled(initial)
        .class("card padded stack narrow");
    let about_issuer = if stored.is_some() { "Another issuer signs everybody out." } else { "" };
    let fields = html! {
        p { "Register the hub at your provider as a web application, with this redirect." }
        (code("Redirect to register", &visit.admin.provider_redirect_uri()))
        (form.field("issuer", "Issuer").example("https://id.example.com").hint(about_issuer).required().mono().text())
        (form.field("clientId", "Client ID").required().mono().text())
        (form.field("clientSecret", "Client secret").mono().secret())
        (form.field("admins", "Admins").hint("Groups, one on a line, that may do everything in this panel.").lines(2))
        (form.field("viewers", "Viewers").hint("Groups that see all of it but secrets.").lines(2))
        (form.field("groupsClaim", "Groups claim").hint("Where the provider names a person's groups.").mono().text())
        (form.field("scopes", "Scopes").hint("If it is empty: openid, profile and email, with groups and offline_access if the provider has them.").mono().text())
        (form.pairs("authorizeParams", "More parameters", "Google gives a refresh token only with access_type offline and prompt consent.", false))
        (submit("Save", "Asking the provider", paths::Settings::url()))
    };
    let heading = Heading::under(paths::Settings::url(), "Settings", "Company sign-in");
    Ok(Screen::new("Company sign-in", html! { (heading) (form.wrap(fields)) }))
}

pub(crate) async fn save(_: paths::EditSignIn, visit: Visit) -> Result<Reply> {
    let form = &visit.form;
    let new = typed(json!({
        "issuer": form.get("issuer"),
        "clientId": form.get("clientId"),
        "clientSecret": Some(form.secret("clientSecret")).filter(|secret| !secret.is_empty()),
        "scopes": [form.get("scopes")],
        "authorizeParams": Value::from_iter(form.pairs("authorizeParams")),
        "groupsClaim": form.given("groupsClaim"),
        "admins": form.lines("admins"),
        "viewers": form.lines("viewers"),
    }))?;
    visit.admin.set_provider(new).await?;
    Ok(Reply::done(
        paths::Settings::url(),
        "The sign-in is saved. Open the address to hand out, to try it.",
    ))
}

pub(crate) async fn ask_to_delete(_: paths::DeleteSignIn, visit: Visit) -> Result<Screen> {
    let issuer = visit.admin.provider().await?.settings.issuer;
    let question = Question {
        title: "Turn off the company sign-in?".to_owned(),
        back: (paths::Settings::url(), "Settings".to_owned()),
        yes: "Turn it off",
        losses: html! {
            p { "Everyone who signed in at " (issuer) " is signed out at once, in every client and in this panel." }
            p .muted { "Workspace keys and agents' keys go on working." }
            @if visit.admin.principal.person().is_some() {
                (banner(Tone::Warning, "You signed in there too, and will need a workspace key to come back."))
            }
        },
    };
    Ok(question.screen(&visit))
}

pub(crate) async fn delete(_: paths::DeleteSignIn, visit: Visit) -> Result<Reply> {
    visit.admin.delete_provider().await?;
    Ok(Reply::done(paths::Settings::url(), "The company sign-in is off."))
}
