//! What one call tells the next, as the text of the tool's `_resume` argument.
//!
//! The query parameters that it adds to a request are signed, since no schema checks them. The rest
//! grants nothing, so it is unsigned, and is read with the same care as any other input.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, Mac};
use serde_json::Value;
use sha2::Sha256;
use url::form_urlencoded;

use crate::json::Raw;
use crate::{Arguments, Refusal};
use toolsmith_tables::Slot;

/// No server takes a longer URL.
const LONGEST: usize = 64 << 10;
/// Digests are short, since a model must copy them. A collision, one in 2^36, only costs a remark.
const DIGEST_BITS: u32 = 36;
const SEAL_BYTES: usize = 15;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Continuation {
    /// A next URL's parameters that are no argument of the tool.
    pub query: Vec<(String, String)>,
    pub(crate) history: Option<History>,
    /// Where the budget cut this same page.
    pub cut: Option<PartStart>,
}

/// Where a part starts, of an answer that is over the budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PartStart {
    pub block: usize,
    /// How many of that block's records to skip, then how many bytes of the text that is left.
    pub records: usize,
    pub bytes: usize,
    /// Set if the parts are of one record's text, because that record alone is over the budget.
    pub is_one_record: bool,
    /// The digest of what is being read, and of the id of the last record skipped.
    pub answer: u64,
    pub anchor: Option<u64>,
}

/// What follows a page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Next(Vec<Change>, Box<Continuation>),
    End,
    /// There may be more, and this says why it cannot be reached.
    Doubt(String),
}

/// One argument, or a member within one, that the next call has another value for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The argument's name, then the members within it.
    pub path: Vec<String>,
    /// Its JSON text. With none, it is left out.
    pub value: Option<String>,
}

impl Change {
    /// Gives `slot` a value from an answer, as the type that it takes.
    pub(crate) fn to(slot: &Slot, value: Raw<'_>) -> Self {
        let is_digits = |text: &str| text.parse::<u128>().is_ok_and(|n| n.to_string() == text);
        let value = match value.as_str() {
            Some(text) if !slot.text && is_digits(&text) => text.into_owned(),
            None if slot.text => Value::from(value.0).to_string(),
            _ => value.0.to_owned(),
        };
        Self { value: Some(value), ..Self::without(slot) }
    }

    pub(crate) fn number(slot: &Slot, number: u64) -> Self {
        Self::to(slot, Raw(&number.to_string()))
    }

    /// Leaves this argument out of the next call.
    pub fn without(slot: &Slot) -> Self {
        Self { path: slot.path.iter().map(str::to_owned).collect(), value: None }
    }
}

/// What is remembered of the earlier pages of a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct History {
    pub via: Via,
    pub pages: u64,
    /// How many records came, if the first page was the list's first.
    pub seen: Option<u64>,
    /// The API's total. It is kept only where a change of it would move records between pages.
    pub total: Option<u64>,
    /// The same, of its pages.
    pub page_count: Option<u64>,
    /// The size of the page before, and whether that was less than the size of the one before it.
    pub count: u64,
    pub was_short: bool,
    /// How many pages in a row were empty.
    pub empty: u64,
    /// The keys of the first and the last record of the page before.
    pub head: Option<u64>,
    pub last: Option<u64>,
    /// The digests of the first page and of a later one, by which a cycle is recognized.
    pub first_page: Option<u64>,
    pub marked_page: Option<u64>,
    /// One more than the number or the offset of the page before, or 0 if none was given.
    pub position: Option<u64>,
}

/// How a page was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Via {
    /// By a URL or a cursor that the API gave.
    #[default]
    ApiLink,
    /// By a token that was only guessed to be a cursor.
    GuessedCursor,
    /// By a number or an offset, at which there were known to be records.
    KnownPosition,
    /// By a number or an offset, past which the list may have ended.
    GuessedPosition,
    /// By the number 1, which may be the first page's.
    PageOne,
    /// By giving `after` or `before` the id of a page's last or first record.
    AfterLast,
    AfterFirst,
    BeforeLast,
    BeforeFirst,
}

impl Via {
    #[rustfmt::skip]
    const ALL: [Self; 9] = [
        Self::ApiLink, Self::GuessedCursor, Self::KnownPosition, Self::GuessedPosition, Self::PageOne,
        Self::AfterLast, Self::AfterFirst, Self::BeforeLast, Self::BeforeFirst,
    ];

    pub(crate) fn is_by_id(self) -> bool {
        matches!(self, Self::AfterLast | Self::AfterFirst | Self::BeforeLast | Self::BeforeFirst)
    }
}

impl Continuation {
    /// Reads `given`, the JSON text of the argument `name`, beside the call's other `arguments`.
    pub(crate) fn read(
        given: Raw<'_>,
        name: &str,
        arguments: &Arguments,
        seal: impl Fn(u64, &str) -> Hmac<Sha256>,
    ) -> Result<Option<Self>, Refusal> {
        // These are how some models leave an argument out.
        if matches!(given.0, "null" | "\"\"") {
            return Ok(None);
        }
        let refuse = |problem: &str| {
            let advice = format!("Copy `next` whole, or leave `{name}` out to start again.");
            Refusal::invalid(format!("`{name}` {problem}. {advice}"))
        };
        let parsed = given.as_str().and_then(|text| Self::parse(&text));
        let (bound_to, read, tag) =
            parsed.ok_or_else(|| refuse("is not one that this server gave"))?;
        if bound_to != digest_of_arguments(arguments) {
            // Changed arguments start another list. That is harmless unless the token held more
            // than the history of the pages.
            let is_needed = !read.query.is_empty() || read.cut.is_some();
            return if is_needed { Err(refuse("was given for other arguments")) } else { Ok(None) };
        }
        let is_sealed = || {
            let seal = seal(bound_to, &read.encoded_query());
            tag.len() == SEAL_BYTES && seal.verify_truncated_left(&tag).is_ok()
        };
        if !read.query.is_empty() && !is_sealed() {
            return Err(refuse(
                "was changed, or is from a server with another --confirm-key: replicas must share \
                 that key, and a server that is given none makes a new one at each start",
            ));
        }
        Ok(Some(read))
    }

    /// Parts between dots, each a letter and a number in hex. The query and its seal are in base64.
    pub(crate) fn write(
        &self,
        arguments: &Arguments,
        seal: impl Fn(u64, &str) -> Hmac<Sha256>,
    ) -> String {
        let bound_to = digest_of_arguments(arguments);
        let mut text = format!("a{bound_to:x}");
        let mut put = |letter: char, number: Option<u64>| {
            if let Some(number) = number {
                let _ = write!(text, ".{letter}{number:x}");
            }
        };
        let unless_zero = |number: u64| Some(number).filter(|&number| number > 0);
        if let Some(history) = &self.history {
            put('w', Some(history.via as u64));
            put('g', Some(history.pages));
            put('n', history.seen);
            put('t', history.total);
            put('x', history.page_count);
            put('c', unless_zero(history.count));
            put('u', history.was_short.then_some(1));
            put('e', unless_zero(history.empty));
            put('h', history.head);
            put('l', history.last);
            put('f', history.first_page);
            put('m', history.marked_page.filter(|_| history.marked_page != history.first_page));
            put('p', history.position);
        }
        if let Some(cut) = &self.cut {
            put('d', Some(cut.answer));
            put('i', unless_zero(cut.block as u64));
            put('r', unless_zero(cut.records as u64));
            put('b', unless_zero(cut.bytes as u64));
            put('k', cut.anchor);
            put('o', cut.is_one_record.then_some(1));
        }
        if !self.query.is_empty() {
            let query = self.encoded_query();
            let tag = seal(bound_to, &query).finalize().into_bytes();
            for (letter, bytes) in [(".s", &tag[..SEAL_BYTES]), (".q", query.as_bytes())] {
                text.push_str(letter);
                URL_SAFE_NO_PAD.encode_string(bytes, &mut text);
            }
        }
        text
    }

    fn encoded_query(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish()
    }

    /// Returns the digest of the arguments that it was written for, the continuation, and its
    /// signature.
    fn parse(text: &str) -> Option<(u64, Self, Vec<u8>)> {
        if text.len() > LONGEST {
            return None;
        }
        let (mut numbers, mut query, mut tag) = (HashMap::new(), Vec::new(), Vec::new());
        for part in text.split('.') {
            match part.split_at_checked(1)? {
                ("q", encoded) => {
                    let decoded = URL_SAFE_NO_PAD.decode(encoded).ok()?;
                    query = form_urlencoded::parse(&decoded).into_owned().collect();
                }
                ("s", encoded) => tag = URL_SAFE_NO_PAD.decode(encoded).ok()?,
                (letter, digits) => {
                    numbers.insert(letter, u64::from_str_radix(digits, 16).ok()?);
                }
            }
        }
        let get = |letter| numbers.get(letter).copied();
        let number = |letter| get(letter).unwrap_or_default();
        let size = |letter| usize::try_from(number(letter)).unwrap_or(usize::MAX);
        let history = match get("w") {
            Some(_) => Some(History {
                via: *Via::ALL.get(size("w"))?,
                pages: get("g")?,
                seen: get("n"),
                total: get("t"),
                page_count: get("x"),
                count: number("c"),
                was_short: number("u") > 0,
                empty: number("e"),
                head: get("h"),
                last: get("l"),
                first_page: get("f"),
                marked_page: get("m"),
                position: get("p"),
            }),
            None => None,
        };
        let cut = get("d").map(|answer| PartStart {
            block: size("i"),
            records: size("r"),
            bytes: size("b"),
            is_one_record: number("o") > 0,
            answer,
            anchor: get("k"),
        });
        Some((get("a")?, Self { query, history, cut }, tag))
    }
}

/// A short hash, which is the same in every process of one build.
pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() >> (u64::BITS - DIGEST_BITS)
}

fn digest_of_arguments(arguments: &Arguments) -> u64 {
    digest_of_members(arguments.iter().map(|(name, value)| (digest(name), Raw(value)))) >> 12
}

/// Ignores what a host may change: the members' order, nulls, and the spelling of numbers and
/// strings.
fn digest_of_members<'a>(members: impl Iterator<Item = (u64, Raw<'a>)>) -> u64 {
    let given = members.filter(|(_, value)| !value.is_null());
    given.fold(0, |all, (name, value)| all ^ digest((name, digest_of_value(value))))
}

fn digest_of_value(value: Raw<'_>) -> u64 {
    if value.is_object() {
        digest_of_members(value.entries().map(|(key, value)| (digest(key.name()), value)))
    } else if value.is_list() {
        value.items().fold(0, |all, item| digest((all, digest_of_value(item))))
    } else if let Ok(number) = value.0.parse::<f64>() {
        digest(number.to_bits())
    } else {
        digest(value.as_str().as_deref().unwrap_or(value.0))
    }
}
