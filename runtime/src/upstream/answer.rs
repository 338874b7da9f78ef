//! From the API's answer to a tool's result.

use encoding_rs::{Encoding, UTF_8};
use http::{HeaderMap, StatusCode, header};
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::{Answer, Failure};
use crate::media;
use crate::output::{Content, Output};
use crate::refusal::{Code, Refusal};
use crate::tables::{Json, Tool};

/// An error page is quoted up to this many bytes.
const LONGEST_ERROR_TEXT: usize = 4096;

/// Whether sending the same call again could do its work twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeat {
    Safe,
    Unsafe,
}

impl Failure {
    pub(crate) fn refusal(self, repeat: Repeat) -> Refusal {
        let is_safe = repeat == Repeat::Safe;
        let caution = if is_safe {
            ""
        } else {
            " It may have carried out the call: check before you repeat it."
        };
        match self {
            Self::Unreachable(why) => Refusal::new(
                Code::UpstreamUnreachable,
                format!("Nothing was sent to the API: {why}."),
            )
            .retryable(true),
            Self::Broken => {
                let message = format!("The API's answer broke off.{caution}");
                Refusal::new(Code::UpstreamError, message).retryable(is_safe)
            }
            Self::Timeout(limit) => {
                let message =
                    format!("The API did not answer within {} s.{caution}", limit.as_secs());
                Refusal::new(Code::UpstreamTimeout, message).retryable(is_safe)
            }
            Self::TooLarge(limit) => {
                let message =
                    format!("The API's answer is over {limit} bytes. Ask for less.{caution}");
                Refusal::new(Code::ResponseTooLarge, message).with("limit_bytes", limit)
            }
            Self::TooManyRedirects => {
                Refusal::new(Code::UpstreamError, format!("The API redirects in a loop.{caution}"))
            }
        }
    }
}

/// `scrub` takes the credential out of any text that the API may have echoed it in.
pub(crate) fn to_output(
    mut answer: Answer,
    tool: &Tool,
    repeat: Repeat,
    error_template: &Json,
    scrub: impl Fn(&mut String),
) -> Output {
    let status = answer.status;
    let headers = shown_headers(&answer.headers, tool, &scrub);
    let body = std::mem::take(&mut answer.body);
    let is_empty = body.is_empty();
    let mut content = content(answer.media_type(), body);
    if let Content::Json(text) | Content::Text(text) = &mut content {
        scrub(text);
    }
    let is_failure = status.is_client_error() || status.is_server_error();
    let mut output = if is_failure {
        failure(status, content, repeat, error_template)
    } else if let Some(location) = headers.get("location").filter(|_| status.is_redirection()) {
        Output::text(json!({"status": status.as_u16(), "location": location}).to_string())
    } else if is_empty {
        Output::text(json!({"status": status.as_u16()}).to_string())
    } else {
        Output::from(content)
    };
    output.status = Some(status.as_u16());

    // An API's own error need not state its status.
    if is_failure || !headers.is_empty() {
        let mut note = json!({"status": status.as_u16()});
        if !headers.is_empty() {
            note["headers"] = headers.into();
        }
        output.content.push(Content::Text(note.to_string()));
    }
    if let Some(limit) = answer.cut_by {
        let limit = if matches!(limit, Failure::TooLarge(_)) { "size" } else { "time" };
        output.content.push(Content::Text(format!(
            "The stream was still going at the {limit} limit. This is what came until then."
        )));
    }
    output
}

fn failure(status: StatusCode, content: Content, repeat: Repeat, error_template: &Json) -> Output {
    let text = match content {
        Content::Json(text) if serde_json::from_str::<IgnoredAny>(&text).is_ok() => {
            return Output::from(Content::Json(text)).into_error();
        }
        Content::Json(text) | Content::Text(text) => text,
        Content::Bytes(..) | Content::Block(_) => String::new(),
    };
    let is_passing = matches!(status.as_u16(), 408 | 429 | 500 | 502 | 503 | 504);
    let mut refusal = Refusal::new(Code::UpstreamError, format!("The API answered {status}."))
        .retryable(is_passing && repeat == Repeat::Safe)
        .with("status", status.as_u16())
        .with("text", &text[..text.floor_char_boundary(LONGEST_ERROR_TEXT)]);
    if text.len() > LONGEST_ERROR_TEXT {
        refusal = refusal.with("text_cut_from_bytes", text.len());
    }
    refusal.into_output(error_template.parse())
}

fn content(media_type: &str, body: Vec<u8>) -> Content {
    let parsed = media_type.contains(';').then(|| media_type.parse::<mime::Mime>().ok()).flatten();
    let declared = parsed.and_then(|parsed| {
        Encoding::for_label(parsed.get_param(mime::CHARSET)?.as_str().as_bytes())
    });
    let is_text = media::is_text(media_type);
    // Some frameworks add a character set to everything, images too.
    let is_media = ["image", "audio", "video"].iter().any(|kind| media::is_kind(media_type, kind));
    if is_text || media_type.is_empty() || (declared.is_some() && !is_media) {
        let (text, _, is_damaged) = declared.unwrap_or(UTF_8).decode(&body);
        if media::is_json(media_type) {
            return Content::Json(text.into_owned());
        }
        if is_text || !is_damaged {
            return Content::Text(text.into_owned());
        }
    }
    let essence = Some(media::essence(media_type)).filter(|essence| !essence.is_empty());
    Content::Bytes(essence.unwrap_or("application/octet-stream").to_ascii_lowercase(), body)
}

/// What a model needs in order to page and to wait, and what the operation declares.
fn shown_headers(
    headers: &HeaderMap,
    tool: &Tool,
    scrub: impl Fn(&mut String),
) -> Map<String, Value> {
    let is_shown = |name: &header::HeaderName| {
        [header::LINK, header::LOCATION, header::RETRY_AFTER].contains(name)
            || ![header::SET_COOKIE, header::AUTHORIZATION].contains(name)
                && tool
                    .answer_headers
                    .iter()
                    .any(|declared| declared.eq_ignore_ascii_case(name.as_str()))
    };
    let joined = |name| {
        let values: Vec<_> = headers
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        let mut text = values.join(", ");
        scrub(&mut text);
        Value::from(text)
    };
    headers
        .keys()
        .filter(|name| is_shown(name))
        .map(|name| (name.to_string(), joined(name)))
        .collect()
}
