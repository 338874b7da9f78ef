//! Who has signed in.

use super::prelude::*;
use crate::store::Person;

const MOST_GROUPS: usize = 8;

pub(crate) async fn list(_: paths::People, visit: Visit) -> Result<Screen> {
    let page = visit.admin.people(&visit.query().typed(&["name"])?, &visit.paging()?).await?;
    let about = "Everyone who has signed in with the company's account. Each agent's settings say who may use it.";
    let body = html! {
        (Heading { title: "People", about, ..Heading::default() })
        @if page.items.is_empty() && visit.query().encoded().is_empty() {
            @match visit.admin.provider_if_any().await? {
                Some(provider) => {
                    (empty("Nobody has signed in yet", "Give an agent to a group, and hand out this address.", html! {}))
                    (code("Address to hand out", &provider.sign_in_url))
                },
                None => (empty(
                    "People cannot sign in yet",
                    "With your company's OpenID provider, colleagues use agents as themselves.",
                    offer(&visit, "primary", paths::EditSignIn::url(), "Set up sign-in"),
                )),
            }
        } @else {
            (lists::filters(&visit, &[], lists::search(&visit, "name", "Find a person")))
            #results .stack data-live {
                @if page.items.is_empty() { (lists::no_match(paths::People::url())) }
                @else { (table(&["Name", "Groups", "Last checked", ""], html! { @for person in &page.items { (row(&visit, person)) } })) }
                (pager(&visit, page.next_cursor.as_deref()))
            }
        }
    };
    Ok(Screen::new("People", body))
}

fn row(visit: &Visit, person: &Person) -> Markup {
    let (shown, more) = person.groups.split_at(person.groups.len().min(MOST_GROUPS));
    html! {
        tr {
            td .main {
                span .name { (person.name) }
                @if let Some(email) = &person.email { p .hint { (email) @if !person.email_verified { ", not verified" } } }
            }
            td .some {
                (shown.join(", "))
                @if !more.is_empty() { details { summary { (more.len()) " more" } (more.join(", ")) } }
            }
            td data-label="Last checked" { (when(Some(&person.checked_at))) }
            td .end { .actions {
                a .button.small href=(paths::Activity::url().with("actorId", &person.id)) { "Activity" }
                (offer(visit, "small", paths::DeletePerson::url(&person.id), "Delete"))
            } }
        }
    }
}

pub(crate) async fn ask_to_delete(path: paths::DeletePerson, visit: Visit) -> Result<Screen> {
    let person = visit.admin.person(&path.id).await?;
    let question = Question {
        title: format!("Delete {}?", person.name),
        back: (paths::People::url(), "People".to_owned()),
        yes: "Delete the person",
        losses: html! {
            p { "The clients and browsers of " (person.email.as_ref().unwrap_or(&person.name)) " are signed out at once, and their credentials are deleted." }
            p .muted { "Their activity stays. To keep them from signing in again, remove them at the provider." }
        },
    };
    Ok(question.screen(&visit))
}

pub(crate) async fn delete(path: paths::DeletePerson, visit: Visit) -> Result<Reply> {
    let person = visit.admin.person(&path.id).await?;
    visit.admin.delete_person(&person.id).await?;
    Ok(Reply::done(paths::People::url(), format!("{} is deleted.", person.name)))
}
