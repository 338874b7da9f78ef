//! Takes secrets out of what another party says, however it spells them.

mod needle;
mod replace;
mod sieve;
mod unescape;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use http::HeaderValue;
use serde_json::Value;

use crate::{Content, Output, Refusal};
use needle::Needle;
use sieve::Sieve;

/// What stands in for a secret.
pub const REDACTED: &str = "[REDACTED]";

/// How often text may have been escaped: a URL within a URL, within JSON within JSON.
const DEEPEST_ESCAPE: usize = 4;

/// Each layer of escapes takes a copy of the text, so a large one is searched this much at a time.
const WINDOW: usize = 1 << 20;
/// A window is read this far beyond both of its ends, for a secret that lies across one.
const WINDOW_MARGIN: usize = 128 << 10;

/// A set of secrets, to be taken out of answers. Collect one from the secrets' texts.
///
/// A secret of 16 characters or more is taken out wherever it stands, and a shorter one where it is
/// a whole token. It is found behind JSON escapes, percent-encoding and HTML entities, and as hex
/// or base64. Fewer than 4 characters are no secret.
#[derive(Clone, Default)]
pub struct Scrubber(Option<Arc<Needles>>);

struct Needles {
    all: Vec<Needle>,
    sieve: Sieve,
    shortest: usize,
}

impl Needles {
    fn new(all: Vec<Needle>) -> Option<Self> {
        let spellings = all.iter().map(Needle::spelling);
        let shortest = spellings.clone().map(<[u8]>::len).min()?;
        Some(Self { sieve: Sieve::new(spellings), shortest, all })
    }
}

impl<S: AsRef<str>> FromIterator<S> for Scrubber {
    fn from_iter<I: IntoIterator<Item = S>>(secrets: I) -> Self {
        let mut scrubber = Self::default();
        scrubber.extend(secrets);
        scrubber
    }
}

impl<S: AsRef<str>> Extend<S> for Scrubber {
    #[cold]
    fn extend<I: IntoIterator<Item = S>>(&mut self, secrets: I) {
        let mut needles = self.0.as_ref().map(|held| held.all.clone()).unwrap_or_default();
        for needle in secrets.into_iter().flat_map(|secret| needle::of(secret.as_ref())) {
            if !needles.contains(&needle) {
                needles.push(needle);
            }
        }
        self.0 = Needles::new(needles).map(Arc::new);
    }
}

impl fmt::Debug for Scrubber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrubber").finish_non_exhaustive()
    }
}

impl Scrubber {
    /// Whether it holds no secret.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The text without the secrets.
    pub fn text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self::text(&mut text, std::slice::from_ref(self));
        text
    }

    /// Takes the secrets out of a value's strings, names and numbers.
    pub fn value(&self, value: &mut Value) {
        self::value(value, std::slice::from_ref(self));
    }

    /// The refusal without the secrets.
    pub fn refusal(&self, mut refusal: Refusal) -> Refusal {
        self::refusal(&mut refusal, std::slice::from_ref(self));
        refusal
    }
}

/// Whether the text holds [`REDACTED`], however a caller has encoded it since.
pub(crate) fn holds_marker(text: &[u8]) -> bool {
    static MARKER: LazyLock<Scrubber> =
        LazyLock::new(|| Scrubber(Needles::new(needle::anywhere(REDACTED)).map(Arc::new)));
    !find(text, std::slice::from_ref(&MARKER)).is_empty()
}

/// Scrubs every part of an output, and says in its note if anything went.
pub(super) fn output(output: &mut Output, secrets: &[Scrubber]) {
    if secrets.is_empty() {
        return;
    }
    let mut is_changed = false;
    for block in &mut output.content {
        is_changed |= match block {
            // Many APIs label their JSON as plain text.
            Content::Json(text) | Content::Text(text) => json(text, secrets),
            Content::Bytes(media_type, data) => text(media_type, secrets) | bytes(data, secrets),
            Content::Block(block) => value(block, secrets),
        };
    }
    // A secret that is a long number shows only in the text.
    if output.structured_source.is_some()
        && let Some(Ok(mut exact)) =
            output.exact_structured().map(|all| serde_json::to_string(&all))
        && json(&mut exact, secrets)
    {
        output.set_structured(&exact);
        is_changed = true;
    }
    if let Some(meta) = &mut output.meta {
        is_changed |= json(meta, secrets);
    }
    if let Some(structured) = &mut output.structured {
        is_changed |= value(structured, secrets);
    }
    output.note.values_mut().for_each(|member| is_changed |= value(member, secrets));
    if let Some(refused) = &mut output.refusal {
        refusal(refused, secrets);
    }
    for header in output.headers.values_mut() {
        let found = find(header.as_bytes(), secrets);
        if !found.is_empty() {
            *header = HeaderValue::try_from(replace::in_bytes(header.as_bytes(), &found))
                .unwrap_or(HeaderValue::from_static(REDACTED));
            is_changed = true;
        }
    }
    if is_changed {
        let sentence = format!(
            "The answer held a credential, which was redacted as {REDACTED}. Do not save that back."
        );
        output.note.say("redacted", sentence);
    }
}

fn refusal(refusal: &mut Refusal, secrets: &[Scrubber]) {
    text(&mut refusal.message, secrets);
    for inner in refusal.data.values_mut() {
        value(inner, secrets);
    }
}

// Each of these says whether it changed anything.

fn bytes(bytes: &mut Vec<u8>, secrets: &[Scrubber]) -> bool {
    let found = find(bytes, secrets);
    if !found.is_empty() {
        *bytes = replace::in_bytes(bytes, &found);
    }
    !found.is_empty()
}

fn text(text: &mut String, secrets: &[Scrubber]) -> bool {
    let found = find(text.as_bytes(), secrets);
    if !found.is_empty() {
        *text = into_text(replace::in_bytes(text.as_bytes(), &found));
    }
    !found.is_empty()
}

/// Scrubs text so that, if it is valid JSON, it stays valid.
fn json(json: &mut String, secrets: &[Scrubber]) -> bool {
    let found = find(json.as_bytes(), secrets);
    if found.is_empty() {
        return false;
    }
    if serde_json::from_str::<serde::de::IgnoredAny>(json).is_err() {
        return text(json, secrets);
    }
    let clean = into_text(replace::in_json(json.as_bytes(), &found));
    std::mem::replace(json, clean) != *json
}

fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|split| String::from_utf8_lossy(split.as_bytes()).into())
}

/// The JSON parser has bounded the depth of this recursion.
fn value(value: &mut Value, secrets: &[Scrubber]) -> bool {
    let mut is_changed = false;
    match value {
        Value::String(string) => is_changed = text(string, secrets),
        Value::Number(number) if !find(number.to_string().as_bytes(), secrets).is_empty() => {
            (*value, is_changed) = (REDACTED.into(), true);
        }
        Value::Array(items) => {
            for item in items {
                is_changed |= self::value(item, secrets);
            }
        }
        Value::Object(members) => {
            for (mut name, mut member) in std::mem::take(members) {
                is_changed |= text(&mut name, secrets) | self::value(&mut member, secrets);
                members.insert(name, member);
            }
        }
        _ => {}
    }
    is_changed
}

/// Where the secrets stand in `text`, in order and apart. The text is searched as it is, and again
/// each time that a layer of escapes is taken off.
fn find(text: &[u8], secrets: &[Scrubber]) -> Vec<Range<usize>> {
    // No escape is shorter than what it stands for.
    let fits = |needles: &Arc<Needles>| needles.shortest <= text.len();
    if !secrets.iter().any(|scrubber| scrubber.0.as_ref().is_some_and(fits)) {
        return Vec::new();
    }
    let mut found = match text.len() {
        ..=WINDOW => find_within(text, secrets, DEEPEST_ESCAPE),
        _ => find_by_window(text, secrets),
    };
    found.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    found
}

/// Sorted by their starts. Each secret is taken from the window that it starts in.
fn find_by_window(text: &[u8], secrets: &[Scrubber]) -> Vec<Range<usize>> {
    let in_window = |start: usize| {
        let from = start.saturating_sub(WINDOW_MARGIN);
        let read = &text[from..text.len().min(start + WINDOW + WINDOW_MARGIN)];
        let found = find_within(read, secrets, DEEPEST_ESCAPE).into_iter();
        let found = found.map(move |range| range.start + from..range.end + from);
        found.filter(move |range| (start..start + WINDOW).contains(&range.start))
    };
    (0..text.len()).step_by(WINDOW).flat_map(in_window).collect()
}

/// Sorted by their starts.
fn find_within(text: &[u8], secrets: &[Scrubber], layers: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if let Some(plain) = (layers > 0).then(|| unescape::once(text)).flatten() {
        found = find_within(&plain, secrets, layers - 1);
        unescape::to_source(text, &mut found);
    }
    for needles in secrets.iter().filter_map(|scrubber| scrubber.0.as_deref()) {
        let may_hold = needles.sieve.may_hold(text);
        if !may_hold && needles.shortest >= sieve::SHORTEST {
            continue;
        }
        for needle in &needles.all {
            if may_hold || needle.spelling().len() < sieve::SHORTEST {
                needle.find_in(text, &mut found);
            }
        }
    }
    found.sort_unstable_by_key(|range| range.start);
    found
}

#[cfg(test)]
mod tests;
