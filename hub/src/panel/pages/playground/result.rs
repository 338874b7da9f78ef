//! What a call answered.

use serde_json::Value;

use crate::manage::playground::CallResult;
use crate::panel::pages::prelude::*;

/// No SVG, which is markup.
const PICTURES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub(super) fn shown(result: &CallResult) -> Markup {
    html! {
        .title {
            h3 { "Result" }
            @if result.is_error { (badge(Tone::Bad, "Error")) } @else { (badge(Tone::Good, "Success")) }
            small { @if let Some(status) = result.http_status { "HTTP " (status) " · " } (number(result.duration_ms)) " ms" }
        }
        @if let Some(id) = &result.approval_id {
            @let link = html! { a .button.small href=(paths::Approval::url(id)) target="_blank" { "Review in a new tab" } };
            (prompt(Tone::Warning, "The agent's guards hold here too. Allow the call, and then send it again.", link))
        }
        @for one in &result.content { (block(one)) }
        @if result.content.is_empty() { p .muted { "The answer has no content." } }
        @if let Some(structured) = &result.structured_content { (code("Structured content", &words::indented(structured.get()))) }
        @if let Some(note) = &result.note {
            (code("Note", &format!("{note:#}")))
            @if note["next"].is_object() {
                .actions.scripted { button type="button" data-next=(note["next"].to_string()) { "Call it with next" } }
            }
        }
    }
}

fn block(block: &Value) -> Markup {
    let (media_type, data) = (text(&block["mimeType"]), text(&block["data"]));
    match text(&block["type"]) {
        "text" => code("Answer", &words::indented(text(&block["text"]))),
        _ if PICTURES.contains(&media_type) => {
            html! { img .answer src={ "data:" (media_type) ";base64," (data) } alt="The picture that the tool answered"; }
        }
        _ if !data.is_empty() => banner(
            Tone::Plain,
            format!("{} of {media_type}.", words::size(data.trim_end_matches('=').len() * 3 / 4)),
        ),
        _ => code("Content", &format!("{block:#}")),
    }
}
