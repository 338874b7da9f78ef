//! The page on which a person allows or denies a client.

use http::StatusCode;
use maud::html;
use toolsmith_tables::Effect;

use super::Resource;
use crate::Response;
use crate::pages::page;
use crate::sign_ins::Consent;

pub(super) struct ConsentPage<'a> {
    pub consent: &'a Consent,
    /// Where the client's metadata document is, if it has one.
    pub document_host: Option<&'a str>,
    pub resource: &'a Resource,
    pub action: &'a str,
    pub sealed: &'a str,
    /// The form came back with every effect unticked.
    pub chose_nothing: bool,
}

impl ConsentPage<'_> {
    pub(super) fn into_response(self) -> Response {
        let Self { consent, resource, .. } = self;
        let content = html! {
            header {
                h1 { "Allow " bdi { (consent.client_name) } " to use " bdi { (resource.name) } "?" }
                p.muted {
                    "It will act as you. An application chooses its own name, so go on only if you \
                     just asked it to sign in, and you know the address below."
                }
            }
            dl.list {
                div {
                    dt { "Access goes to" }
                    dd { strong { (consent.redirect_host()) } small { (consent.redirect.as_str()) } }
                }
                @if let Some(host) = self.document_host {
                    div { dt { "Published by" } dd { strong { (host) } } }
                }
                @if let Some(host) = &resource.provider_host {
                    div {
                        dt { "You sign in at" }
                        dd {
                            strong { (host) }
                            @if !resource.provider_scopes.is_empty() {
                                small { "This server asks it for " (resource.provider_scopes.join(", ")) }
                            }
                        }
                    }
                }
            }
            @if consent.redirect.is_loopback() {
                p.banner { "That address is a program on your own computer. Any program there could use this name." }
            }
            form method="post" action=(self.action) {
                input type="hidden" name="question" value=(self.sealed);
                @if self.chose_nothing {
                    p.banner.bad role="alert" { "Tick at least one box, or deny." }
                }
                fieldset {
                    legend { "It may" }
                    .list {
                        @for &effect in &consent.effects {
                            @let (name, meaning) = words(effect);
                            label {
                                input type="checkbox" name="effect" value=(effect.as_str()) checked[!self.chose_nothing];
                                span { strong { (name) } small { (meaning) } }
                            }
                        }
                    }
                }
                .actions {
                    button.primary name="decision" value="allow" { "Allow" }
                    button name="decision" value="deny" { "Deny" }
                }
            }
        };
        let status = if self.chose_nothing { StatusCode::BAD_REQUEST } else { StatusCode::OK };
        page(status, &format!("Sign in to {}", resource.name), content)
    }
}

fn words(effect: Effect) -> (&'static str, &'static str) {
    match effect {
        Effect::Read => ("Read", "See what you can see."),
        Effect::Write => ("Write", "Create, change and send things in your name."),
        Effect::Delete => ("Delete", "Remove things, perhaps for good."),
    }
}
