//! What a backend answers, and how it is read.

mod headers;
mod partial;

use std::mem::{swap, take};

use encoding_rs::{Encoding, UTF_8};
use http::{HeaderMap, StatusCode, header};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::{Code, Content, Note, Output, Refusal, Scrubber, abridged, scrub};
pub(crate) use headers::is_routine;
use headers::shown_headers;
pub use partial::Delivery;
use toolsmith_tables::{Definition, Json, media};

/// An error page is quoted up to this many bytes.
const LONGEST_ERROR_TEXT: usize = 4096;

/// What a [`Backend`](crate::Backend) gives: an HTTP answer as it came, MCP content, or a refusal
/// that quotes another party. The engine scrubs it once, before anything is cut.
pub struct Answer {
    /// Boxed, as an answer is moved through many functions.
    body: Box<Body>,
    pub(crate) secrets: Vec<Scrubber>,
}

enum Body {
    Http(HttpAnswer),
    Output(Output),
    Refusal(Refusal),
    /// The result of an inner call, which has been through every phase.
    Finished(Output),
}

/// An API's answer as it came.
#[expect(missing_debug_implementations, reason = "it is not scrubbed yet")]
pub struct HttpAnswer {
    /// The status of the last response, after any redirects.
    pub status: StatusCode,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body, decompressed.
    pub body: Vec<u8>,
    /// How the body arrived, which tells whether it can be trusted to be whole.
    pub delivery: Delivery,
    /// Whether sending the same request again cannot do its work twice.
    pub is_repeatable: bool,
    /// Whether it answers the GET that a write's 303 led to, and so says nothing of the write.
    pub is_after_write: bool,
    /// What the backend has to say about how it came.
    pub note: Note,
}

impl Answer {
    /// Names more secrets that the answer may echo. The caller's own credential is always one.
    #[must_use]
    pub fn hiding(mut self, secrets: &Scrubber) -> Self {
        if !secrets.is_empty() {
            self.secrets.push(secrets.clone());
        }
        self
    }

    fn of(body: Body) -> Self {
        Self { body: Box::new(body), secrets: Vec::new() }
    }

    /// Passes on the result of [`Context::call`](crate::Context::call) as it is.
    pub fn finished(output: Output) -> Self {
        Self::of(Body::Finished(output))
    }

    /// Whether the API refused the request's credential, and so did not carry it out. A 401 that
    /// follows a write's 303 refuses only the GET of the outcome.
    pub fn is_unauthorized(&self) -> bool {
        matches!(&*self.body, Body::Http(answer)
            if answer.status == StatusCode::UNAUTHORIZED && !answer.is_after_write)
    }

    /// `refusal` in its place, with what the API said as `api_said`, if that is a short text.
    #[cold]
    #[must_use]
    pub fn replaced_by(self, mut refusal: Refusal) -> Self {
        if let Body::Http(HttpAnswer { headers, body, .. }) = *self.body
            && (1..=LONGEST_ERROR_TEXT).contains(&body.len())
            && let Content::Json(said) | Content::Text(said) =
                decode_body(media_type(&headers), body, &mut Note::default())
        {
            let said = self.secrets.iter().fold(said, |said, secrets| secrets.text(&said));
            refusal = refusal.with("api_said", said);
        }
        Self { secrets: self.secrets, ..refusal.into() }
    }

    /// The status and the headers, if it is an HTTP answer. The headers are not scrubbed yet.
    pub fn head(&self) -> Option<(StatusCode, &HeaderMap)> {
        match &*self.body {
            Body::Http(answer) => Some((answer.status, &answer.headers)),
            _ => None,
        }
    }

    /// The MCP content, if that is what it is.
    pub(super) fn output_mut(&mut self) -> Option<&mut Output> {
        match &mut *self.body {
            Body::Output(output) => Some(output),
            _ => None,
        }
    }

    /// About how many bytes there are to read.
    pub(super) fn size(&self) -> usize {
        match &*self.body {
            Body::Http(answer) => answer.body.len(),
            Body::Output(output) => output.content.iter().map(Content::size).sum(),
            Body::Refusal(_) | Body::Finished(_) => 0,
        }
    }

    pub(super) fn is_finished(&self) -> bool {
        matches!(*self.body, Body::Finished(_))
    }

    /// Puts it in the empty `output`: bytes as text, and a refusal as its result. With
    /// `is_for_a_file`, a success keeps its bytes wherever it can.
    pub(super) fn decode<'a>(
        self,
        output: &'a mut Output,
        template: &Json,
        is_for_a_file: bool,
    ) -> Decoded<'a> {
        let Self { mut body, mut secrets } = self;
        let mut http = None;
        match &mut *body {
            Body::Http(answer) => http = Some(answer.decode(output, is_for_a_file)),
            Body::Output(given) => swap(output, given),
            Body::Refusal(refusal) => *output = Output::refused(refusal.clone(), template),
            Body::Finished(given) => {
                swap(output, given);
                secrets.clear();
            }
        }
        Decoded { output, secrets, http }
    }
}

impl From<Output> for Answer {
    fn from(output: Output) -> Self {
        Self::of(Body::Output(output))
    }
}

impl From<Refusal> for Answer {
    fn from(refusal: Refusal) -> Self {
        Self::of(Body::Refusal(refusal))
    }
}

impl From<HttpAnswer> for Answer {
    fn from(answer: HttpAnswer) -> Self {
        Self::of(Body::Http(answer))
    }
}

// It is not scrubbed yet, so nothing of it is shown.
brief_debug!(Answer);

impl HttpAnswer {
    fn decode(&mut self, output: &mut Output, is_for_a_file: bool) -> Exchange {
        let Self { status, delivery, is_repeatable, is_after_write, .. } = *self;
        let (body, headers, note) = (take(&mut self.body), &mut self.headers, &mut self.note);
        headers.remove(header::SET_COOKIE);
        headers.remove(header::AUTHORIZATION);
        // A file may be empty.
        let is_empty = body.is_empty() && !(is_for_a_file && status == StatusCode::OK);
        let mut content = match is_for_a_file && is_outcome(status.as_u16()) {
            true => file_content(media_type(headers), body, note),
            false => decode_body(media_type(headers), body, note),
        };
        let fault = match status.as_u16() {
            200..300 => partial::check(status, headers, delivery, &mut content, note).err(),
            300..600 => None,
            _ => Some("its answer has a status that means neither success nor failure"),
        };
        (output.status, output.is_after_write) = (Some(status.as_u16()), is_after_write);
        output.content = vec![content];
        swap(&mut output.headers, headers);
        swap(&mut output.note, note);
        Exchange { status, fault, is_empty, is_repeatable }
    }
}

/// An answer whose text can be searched for secrets.
pub(crate) struct Decoded<'a> {
    output: &'a mut Output,
    secrets: Vec<Scrubber>,
    http: Option<Exchange>,
}

/// What decoding found out about an HTTP answer.
struct Exchange {
    status: StatusCode,
    /// Why the answer is of no use, whatever its status says.
    fault: Option<&'static str>,
    is_empty: bool,
    is_repeatable: bool,
}

impl Decoded<'_> {
    /// Whether the API's answer had no body.
    pub(crate) fn is_empty(&self) -> bool {
        self.http.as_ref().is_some_and(|exchange| exchange.is_empty)
    }

    /// This must come before anything is cut or quoted, since half of a secret would not be found.
    pub(crate) fn scrub(&mut self) {
        scrub::output(self.output, &self.secrets);
    }

    /// Makes an HTTP failure an error, and notes the status and the headers that a model needs.
    pub(crate) fn interpret_status(self, tool: &Definition, template: &Json) {
        let output = self.output;
        let Some(Exchange { status, fault, is_empty, is_repeatable }) = self.http else {
            return;
        };
        if let Some(why) = fault {
            // With no status in the output, a write counts as one that may have happened.
            let message =
                format!("The request to the API failed: {why}.{}", caution(is_repeatable));
            let refusal = Refusal::new(Code::UpstreamError, message)
                .retryable(is_repeatable && status == StatusCode::OK);
            let text = output.as_text().filter(|_| !status.is_success());
            *output = Output::refused(quoting(refusal, status, text), template);
            return;
        }

        let shown = shown_headers(&output.headers, status, tool);
        let is_failure = status.is_client_error() || status.is_server_error();
        if is_failure {
            output.is_error = true;
            if let Some(refusal) = error_page(status, &output.content[0], is_repeatable) {
                let refused = Output::refused(refusal, template);
                (output.content, output.refusal) = (refused.content, refused.refusal);
            }
        } else if status.is_redirection()
            && let Some(location) = output.headers.get(header::LOCATION)
        {
            let location = String::from_utf8_lossy(location.as_bytes());
            let text = json!({"status": status.as_u16(), "location": location}).to_string();
            output.content[0] = Content::Text(text);
        } else if is_empty {
            output.content[0] = Content::Text(json!({"status": status.as_u16()}).to_string());
        }
        // The note gives the status, since an API's own error body may not.
        let needs_meaning = !output.is_after_write && (is_empty || status.as_u16() > 201);
        let meaning = meaning(status, tool).filter(|_| needs_meaning);
        if is_failure || !shown.is_empty() || meaning.is_some() {
            output.note.set("status", status.as_u16());
        }
        if let Some(meaning) = meaning {
            output.note.set("meaning", meaning);
        }
        if !shown.is_empty() {
            output.note.set("headers", Value::from_iter(shown));
        }
    }
}

/// What the document says of this status, or else of its class.
fn meaning(status: StatusCode, tool: &Definition) -> Option<&str> {
    let statuses = &tool.statuses;
    let code = status.as_str();
    let of_class = || statuses.iter().find(|one| one.code.strip_suffix("XX") == code.get(..1));
    statuses.iter().find(|one| *one.code == *code).or_else(of_class)?.meaning.get()
}

/// The `Content-Type` among these headers. Empty if there is none.
pub fn media_type(headers: &HeaderMap) -> &str {
    headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Wraps a failure whose body is not JSON in a refusal. A JSON error is passed on as it is.
#[cold]
fn error_page(status: StatusCode, content: &Content, is_repeatable: bool) -> Option<Refusal> {
    let text = match content {
        Content::Json(text) if serde_json::from_str::<IgnoredAny>(text).is_ok() => return None,
        Content::Json(text) | Content::Text(text) => text,
        Content::Bytes(..) | Content::Block(_) => "",
    };
    let is_transient = matches!(status.as_u16(), 408 | 429 | 500 | 502 | 503 | 504);
    let refusal = Refusal::new(Code::UpstreamError, format!("The API answered {status}."));
    Some(quoting(refusal.retryable(is_transient && is_repeatable), status, Some(text)))
}

/// Adds the answer's status, and the start of its text.
fn quoting(refusal: Refusal, status: StatusCode, text: Option<&str>) -> Refusal {
    let refusal = refusal.with("status", status.as_u16());
    let Some(text) = text else { return refusal };
    let refusal = refusal.with("text", &text[..text.floor_char_boundary(LONGEST_ERROR_TEXT)]);
    match text.len() {
        length if length > LONGEST_ERROR_TEXT => refusal.with("text_cut_from_bytes", length),
        _ => refusal,
    }
}

/// The warning that ends a message when nobody knows whether the API acted. It is empty if a
/// repeated call is harmless.
pub fn caution(is_harmless: bool) -> &'static str {
    if is_harmless { "" } else { " It may have carried out the call: check before you repeat it." }
}

/// Whether an answer of this status holds what was asked for. A 202 holds only a receipt.
pub(crate) fn is_outcome(status: u16) -> bool {
    matches!(status, 200..300) && !matches!(status, 202 | 204 | 205)
}

/// The bytes as they came, unless they must be read: JSON may be a page, and in UTF-16 no secret
/// would be found.
#[cold]
fn file_content(media_type: &str, body: Vec<u8>, note: &mut Note) -> Content {
    let label = media::parameter(media_type, "charset");
    let declared = label.and_then(|label| Encoding::for_label(label.as_bytes()));
    let encoding = Encoding::for_bom(&body).map(|(marked, _)| marked).or(declared).unwrap_or(UTF_8);
    let is_json =
        media::is_json(media_type) && (encoding != UTF_8 || str::from_utf8(&body).is_ok());
    if is_json || media::is_text(media_type) && !encoding.is_ascii_compatible() {
        if encoding != UTF_8 {
            note.say("encoding", format!("The answer's {} is now UTF-8.", encoding.name()));
        }
        return decode_body(media_type, body, note);
    }
    let media_type = if media_type.is_empty() { "application/octet-stream" } else { media_type };
    Content::Bytes(abridged(media_type, 200), body)
}

/// Text is read as it declares, and as UTF-8 if it declares nothing. No character set is guessed.
fn decode_body(media_type: &str, mut body: Vec<u8>, note: &mut Note) -> Content {
    let label = media::parameter(media_type, "charset");
    let declared = label.and_then(|label| Encoding::for_label(label.as_bytes()));
    // Nearly every answer is this, and needs only the one look at its bytes.
    let is_utf8 =
        (label.is_none() || declared == Some(UTF_8)) && Encoding::for_bom(&body).is_none();
    if is_utf8 && media::is_json(media_type) {
        match String::from_utf8(body) {
            Ok(text) => return Content::Json(text),
            Err(damaged) => body = damaged.into_bytes(),
        }
    }
    let is_text = media::is_text(media_type);
    // Some frameworks add a character set to everything, images too.
    let is_media = ["image", "audio", "video"].iter().any(|kind| media::is_kind(media_type, kind));
    if is_text || media_type.is_empty() || (declared.is_some() && !is_media) {
        let (text, encoding, is_damaged) = declared.unwrap_or(UTF_8).decode(&body);
        if is_text || !is_damaged {
            if is_damaged {
                let name = encoding.name();
                let loss = "each byte that did not decode is shown as \u{fffd}";
                note.say("encoding", format!("The answer is not valid {name}: {loss}."));
            } else if label.is_some() && declared.is_none() && !text.is_ascii() {
                note.say(
                    "encoding",
                    "The answer's character set is unknown: it was read as UTF-8.",
                );
            }
            let text = match text {
                std::borrow::Cow::Borrowed(same) if same.len() == body.len() => {
                    String::from_utf8(body).unwrap_or_default()
                }
                decoded => decoded.into_owned(),
            };
            return if media::is_json(media_type) {
                Content::Json(text)
            } else {
                Content::Text(text)
            };
        }
    }
    let essence = Some(media::essence(media_type)).filter(|essence| !essence.is_empty());
    Content::Bytes(essence.unwrap_or("application/octet-stream").to_ascii_lowercase(), body)
}
