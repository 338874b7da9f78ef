//! The page on which a call is allowed or denied: a person's own, or an admin's for a key's call.

use super::prelude::*;
use crate::approvals::{self, Decision};
use crate::manage::guards::ApprovalDetails;
use crate::panel::PersonVisit;
use crate::panel::view::verbatim::verbatim;
use crate::store::{Approval, ApprovalStatus, Paging, ShownArgument, ShownCall};

/// Of the calls that wait, on Home and on a person's page. A decision makes room for the next.
const MOST_LISTED: u16 = 20;

pub(crate) async fn own_page(path: paths::OwnApproval, visit: PersonVisit) -> Result<Screen> {
    let read = visit.hub.store.read(&visit.workspace.id);
    let approval = approvals::find_for(&read, &path.id, Some(&visit.person.id)).await?;
    let call = read.shown_call(&approval).await?;
    let action = paths::OwnApproval::url(&path.workspace, &path.id);
    Ok(screen(&approval, call.as_ref(), |buttons| visit.form_to(action, "stack", buttons)))
}

pub(crate) async fn decide_own(path: paths::OwnApproval, visit: PersonVisit) -> Result<Reply> {
    visit.hub.approvals.decide_own(&visit.person, &path.id, decision(&visit.form)?).await?;
    Ok(Reply::done(paths::OwnApproval::url(&path.workspace, &path.id), ""))
}

pub(crate) async fn page(paths::Approval { id }: paths::Approval, visit: Visit) -> Result<Screen> {
    let ApprovalDetails { view, call } = visit.admin.approval(&id).await?;
    let form = Form::new(&visit, paths::Approval::url(&id));
    Ok(screen(&view.approval, call.as_ref(), |buttons| form.wrap(buttons)))
}

pub(crate) async fn decide(paths::Approval { id }: paths::Approval, visit: Visit) -> Result<Reply> {
    visit.admin.decide_call(&id, decision(&visit.form)?).await?;
    Ok(Reply::done(paths::Approval::url(&id), ""))
}

/// For Home: the calls that wait for an admin, as items of a list.
pub(super) async fn waiting(visit: &Visit) -> Result<Markup> {
    let page = visit.admin.approvals(&Paging::new(MOST_LISTED, String::new())?).await?;
    let link = |id: &str| offer(visit, "small", paths::Approval::url(id), "Review");
    Ok(html! {
        @for view in &page.items { (item(&view.approval, link(&view.approval.id))) }
        @if page.next_cursor.is_some() { (more()) }
    })
}

/// For a person's page: the calls that wait for them, if any do.
pub(super) async fn waiting_for(visit: &PersonVisit) -> Result<Markup> {
    let (read, paging) =
        (visit.hub.store.read(&visit.workspace.id), Paging::new(MOST_LISTED, String::new())?);
    let page = read.pending_approvals(Some(&visit.person.id), &paging).await?;
    let list = html! {
        ul .card.items {
            @for approval in &page.items {
                (item(approval, html! { a .button.small href=(paths::OwnApproval::url(&visit.workspace.id, &approval.id)) { "Review" } }))
            }
            @if page.next_cursor.is_some() { (more()) }
        }
    };
    Ok(
        html! { @if !page.items.is_empty() { (section("Waiting for your approval", html! {}, list)) } },
    )
}

fn item(approval: &Approval, link: Markup) -> Markup {
    html! {
        li {
            (effect(approval.effect))
            p { strong { (approval.agent_name) } " waits for approval to call " code { (approval.tool_name) } span .hint { (when(Some(&approval.created_at))) } }
            (link)
        }
    }
}

fn more() -> Markup {
    html! { li { p .muted { "More are waiting. They appear here as these are decided." } } }
}

fn decision(form: &Fields) -> Result<Decision> {
    match form.get("decision") {
        "allow" => Ok(Decision::Approve),
        "deny" => Ok(Decision::Deny),
        _ => Err(Error::invalid_field("decision", "must be allow or deny")),
    }
}

/// The buttons come last, so that all of the call lies on the way to them.
fn screen(
    approval: &Approval,
    call: Option<&ShownCall>,
    form: impl FnOnce(Markup) -> Markup,
) -> Screen {
    let (title, tone, state) = match approval.status {
        ApprovalStatus::Pending => (
            "Allow this call?",
            Tone::Plain,
            "Nothing has been sent. If you allow it, the assistant can make exactly this call, once.",
        ),
        ApprovalStatus::Approved => (
            "Allowed",
            Tone::Good,
            "It has not run yet. Go back to the assistant, and tell it to make the call again.",
        ),
        ApprovalStatus::Denied => {
            ("Denied", Tone::Plain, "Nothing was sent, and the call's arguments are deleted.")
        }
        ApprovalStatus::Used => (
            "Allowed and used",
            Tone::Plain,
            "The assistant has made the call, and has its result. Its arguments are deleted.",
        ),
    };
    let is_open = approval.status.is_open();
    let is_trial = approval.person_id.is_none() && approval.caller_name != approval.agent_name;
    let about = facts(&[
        ("Tool", html! { code { (approval.tool_name) } " " (effect(approval.effect)) }),
        (
            "Connector",
            html! { @if let Some(name) = call.and_then(|call| call.connector_name.as_ref()) { bdi { (name) } } },
        ),
        (
            "Request",
            html! { @if let Some(route) = call.and_then(|call| call.route.as_ref()) { code { (verbatim(route)) } } },
        ),
        ("Agent", html! { bdi { (approval.agent_name) } }),
        ("Called by", html! { @if is_trial { bdi { (approval.caller_name) } } }),
        ("Asked", when(Some(&approval.created_at))),
        ("Ends", html! { @if is_open { (words::minute(&approval.expires_at)) } }),
    ]);
    let buttons = html! {
        .actions {
            @if approval.status == ApprovalStatus::Pending {
                button .primary name="decision" value="allow" { "Allow once" }
                button name="decision" value="deny" { "Deny" }
            } @else {
                button name="decision" value="deny" { "Deny it after all" }
            }
        }
    };
    let body = html! {
        (Heading { title, ..Heading::default() })
        (banner(tone, state))
        (about)
        @if let Some(call) = call { (contents(call)) }
        @if is_open { (form(buttons)) }
    };
    Screen::new(title, body)
}

fn contents(call: &ShownCall) -> Markup {
    let arguments = html! {
        @if call.arguments.is_empty() { p .muted { "It has none." } } @else {
            p .muted { "The assistant wrote what is in the boxes, except where one is marked as pinned." }
            @for one in &call.arguments { (argument(one)) }
        }
    };
    let writes = html! {
        @for write in &call.writes {
            .card.padded.stack.tight {
                p { code { (write.call.name) } " " (effect(write.call.effect)) " at most " (count(write.most_calls, "time")) }
                @if let Some(route) = &write.call.route { p .hint { (verbatim(route)) } }
                @for one in &write.call.arguments { (argument(one)) }
            }
        }
    };
    html! {
        (section("Arguments", html! {}, arguments))
        @if !call.writes.is_empty() { (section("All that it can change", html! {}, writes)) }
    }
}

/// A string is shown as its text, so that a script or a message can be read.
fn argument(argument: &ShownArgument) -> Markup {
    let (kind, text) = match serde_json::from_str::<String>(&argument.json) {
        Ok(text) if text.is_empty() => ("empty text", text),
        Ok(text) => ("text", text),
        Err(_) => ("JSON", words::indented(&argument.json)),
    };
    html! {
        figure .code.whole {
            figcaption {
                code { bdi { (verbatim(&argument.name)) } }
                span { @if argument.pinned { (badge(Tone::Plain, "Pinned")) " " } (kind) }
            }
            // HTML drops a line break that comes first.
            pre { "\n" (verbatim(&text)) }
        }
    }
}
