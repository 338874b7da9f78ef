//! A tool's result, free of the protocol library's types.

mod note;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use http::HeaderMap;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::Refusal;
use crate::continuation::Step;
use crate::json::{self, Exact, Raw, has_many_digits};
pub use note::{CHANGED, INCOMPLETE, Note, PENDING, SAVED};
use toolsmith_tables::{DATA, Json, NOTE};

/// What a tool call answers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// The answer first, then any other blocks.
    pub content: Vec<Content>,
    /// Whether the call failed.
    pub is_error: bool,
    /// The answer as `structuredContent`, for a tool that has an output schema.
    pub structured: Option<Value>,
    /// The HTTP status of the API's answer, if the API answered.
    pub status: Option<u16>,
    /// What the server has to say about the answer, until [`into_result`](Self::into_result) makes
    /// it the last block.
    pub note: Note,
    /// The text that `structured` was read from, if a number of it may have been rounded.
    pub(crate) structured_source: Option<String>,
    /// The result's `_meta`, as a JSON object.
    pub meta: Option<String>,
    /// The headers of the API's answer.
    pub headers: HeaderMap,
    /// Whether `status` is that of the GET which a write's 303 led to.
    pub is_after_write: bool,
    /// Whether the answer is in a file, and the content only names that.
    pub(crate) is_saved: bool,
    pub(crate) refusal: Option<Box<Refusal>>,
    /// What follows this page. It travels with the output, because a handler may return an inner
    /// call's output as its own, and the outer call then needs it to write `next`.
    pub(crate) step: Option<Box<Step>>,
}

/// One block of an [`Output`].
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Text that is meant to be JSON, and so can be shaped. A client gets it as text.
    Json(String),
    /// Any other text.
    Text(String),
    /// A media type and bytes. A client gets an image, audio or an embedded resource.
    Bytes(String, Vec<u8>),
    /// A content block in the protocol's own JSON, passed on from another server.
    Block(Value),
}

impl Output {
    /// A success that holds this JSON.
    pub fn json(value: &Value) -> Self {
        Self::from(Content::Json(value.to_string()))
    }

    /// A success that holds this text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::from(Content::Text(text.into()))
    }

    /// The result of a refusal, in the API's own error envelope if there is a template for it.
    #[cold]
    pub(crate) fn refused(refusal: Refusal, template: &Json) -> Self {
        let body = Self::json(&refusal.to_json(template)).into_error();
        Self { status: refusal.api_status(), refusal: Some(Box::new(refusal)), ..body }
    }

    /// The same content, as a failure.
    #[must_use]
    pub fn into_error(self) -> Self {
        Self { is_error: true, ..self }
    }

    /// Sets `structured` from JSON text, so that a client gets every digit of its numbers. Text that
    /// is not JSON leaves none.
    pub fn set_structured(&mut self, json: &str) {
        self.structured = serde_json::from_str(json).ok();
        let source = has_many_digits(json).then(|| json::compact(json).ok());
        self.structured_source = source.flatten().map(Into::into);
    }

    /// Sets the result's `_meta`, from the text of a JSON object. Any other text leaves none.
    pub fn set_meta(&mut self, json: &str) {
        self.meta = json::compact(json).ok().filter(|json| Raw(json).is_object()).map(Into::into);
    }

    /// `structured` as a client gets it, with the digits of the text that it was set from.
    pub fn exact_structured(&self) -> Option<impl serde::Serialize> {
        let source = self.structured_source.as_deref().map(Raw);
        self.structured.as_ref().map(|value| Exact { value, source })
    }

    /// Puts a structured answer that is no object under `data`.
    pub fn wrap_structured(&mut self) {
        if let Some(value) = self.structured.take_if(|value| !value.is_object()) {
            self.structured = Some(Value::from_iter([(DATA, value)]));
            self.structured_source =
                self.structured_source.take().map(|source| format!(r#"{{"{DATA}":{source}}}"#));
        }
    }

    /// The server's own refusal, if that is what the content says.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_deref()
    }

    /// The output as a client gets it, with its note as the last block. Some hosts show only the
    /// structured answer, so that holds the note too.
    #[must_use]
    #[inline]
    pub fn into_result(mut self) -> Self {
        if !self.note.is_empty() {
            self.show_note();
        }
        self
    }

    #[cold]
    fn show_note(&mut self) {
        let mut note = std::mem::take(&mut self.note);
        if note.next.is_some() {
            note.set("more", "For the rest, call this tool with `next` as its arguments.");
        }
        let text = note.to_string();
        if let Some(Value::Object(structured)) = &mut self.structured
            && let Ok(Value::Object(mut ours)) = serde_json::from_str(&text)
        {
            // Another server's note stays, where this one does not say otherwise.
            if let Some(Value::Object(theirs)) = structured.shift_remove(NOTE) {
                ours = theirs.into_iter().chain(ours).collect();
            }
            structured.insert(NOTE.to_owned(), ours.into());
            // A cursor in `next` may be a long number. Of two members of one name, the last counts.
            if has_many_digits(&text) {
                let mut source = self.structured_source.take().unwrap_or_else(|| "{}".into());
                source.pop();
                json::separate(&mut source);
                self.structured_source = Some(format!(r#"{source}"{NOTE}":{text}}}"#));
            }
        }
        self.content.push(Content::Text(text));
    }

    /// The first block's JSON as a `T`, if it is one.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.as_text()?).ok()
    }

    /// The first block, if it is text or JSON.
    pub fn as_text(&self) -> Option<&str> {
        match self.content.first()? {
            Content::Json(text) | Content::Text(text) => Some(text),
            Content::Bytes(..) | Content::Block(_) => None,
        }
    }
}

impl Content {
    /// As JSON text, for a program to read.
    pub fn into_json(self) -> String {
        match self {
        Self::Json(text) if serde_json::from_str::<IgnoredAny>(&text).is_ok() => text,
        Self::Json(text) | Self::Text(text) => Value::from(text).to_string(),
        // `content_base64` is what a file argument takes.
        Self::Bytes(media_type, bytes) => {
            serde_json::json!({"media_type": media_type, "content_base64": STANDARD.encode(bytes)}).to_string()
        }
        Self::Block(block) => block.to_string(),
    }
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Json(text) | Self::Text(text) => text.len(),
            Self::Bytes(_, bytes) => bytes.len(),
            Self::Block(block) => block.to_string().len(),
        }
    }
}

impl From<Content> for Output {
    fn from(content: Content) -> Self {
        Self { content: vec![content], ..Self::default() }
    }
}
