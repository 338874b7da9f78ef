//! What one call tells the next, as the text of the tool's `_resume` argument.
//!
//! The parameters that it adds to a request are sealed, since no schema checks them. The rest grants
//! nothing, so it needs no key, and is read as any other input of a caller's is.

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
/// A model copies each digest, so they are short. A false match costs a remark, once in 2^36.
const DIGEST_BITS: u32 = 36;
const SEAL_BYTES: usize = 15;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Continuation {
    /// A next URL's parameters that are no argument of the tool.
    pub query: Vec<(String, String)>,
    pub(crate) trail: Option<Trail>,
    /// Where the budget cut this same page.
    pub cut: Option<Position>,
}

/// Where a part starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub block: usize,
    /// How many of that block's records to skip, then how many bytes of the text that is left.
    pub records: usize,
    pub bytes: usize,
    /// The text is that of one record alone, which was too large for a part.
    pub is_aside: bool,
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

    pub fn without(slot: &Slot) -> Self {
        Self { path: slot.path.iter().map(str::to_owned).collect(), value: None }
    }
}

/// What the earlier pages were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trail {
    pub way: Way,
    pub pages: u64,
    /// How many records came, if the first page was the list's first.
    pub seen: Option<u64>,
    /// The total, where a change of it would move records between pages.
    pub total: Option<u64>,
    /// The size of the page before, and whether that was less than the size of the one before it.
    pub count: u64,
    pub was_short: bool,
    /// How many pages in a row were empty.
    pub empty: u64,
    /// The keys of the first and the last record of the page before.
    pub head: Option<u64>,
    pub last: Option<u64>,
    /// The digests of two pages, which a cycle would come back to.
    pub first_page: Option<u64>,
    pub marked_page: Option<u64>,
    /// One more than the number or the offset of the page before, or 0 if none was given.
    pub position: Option<u64>,
}

/// How a page was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Way {
    /// By a URL or a cursor that the API gave.
    #[default]
    Told,
    /// By a token that nothing calls a cursor.
    Token,
    /// By a number or an offset, at which there were known to be records.
    Counted,
    /// The same, with no such knowledge.
    Guessed,
    /// By the number 1, which may be the first page's.
    PageOne,
    /// By giving `after` or `before` the id of a page's last or first record.
    AfterLast,
    AfterFirst,
    BeforeLast,
    BeforeFirst,
}

impl Way {
    #[rustfmt::skip]
    const ALL: [Self; 9] = [
        Self::Told, Self::Token, Self::Counted, Self::Guessed, Self::PageOne,
        Self::AfterLast, Self::AfterFirst, Self::BeforeLast, Self::BeforeFirst,
    ];

    pub(crate) fn is_by_id(self) -> bool {
        matches!(self, Self::AfterLast | Self::AfterFirst | Self::BeforeLast | Self::BeforeFirst)
    }
}

impl Continuation {
    /// Reads the `_resume` argument, whose JSON text is `given`, beside the call's other `arguments`.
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
            Refusal::invalid(format!(
                "`{name}` {problem}. Copy `next` whole, or leave `{name}` out to start again."
            ))
        };
        let parsed = given.as_str().and_then(|text| Self::parse(&text));
        let (bound_to, read, tag) =
            parsed.ok_or_else(|| refuse("is not one that this server gave"))?;
        if bound_to != digest_of_arguments(arguments) {
            // The arguments may say all that is needed. Then the trail is of another list.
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
        if let Some(trail) = &self.trail {
            put('w', Some(trail.way as u64));
            put('g', Some(trail.pages));
            put('n', trail.seen);
            put('t', trail.total);
            put('c', unless_zero(trail.count));
            put('u', trail.was_short.then_some(1));
            put('e', unless_zero(trail.empty));
            put('h', trail.head);
            put('l', trail.last);
            put('f', trail.first_page);
            put('m', trail.marked_page.filter(|_| trail.marked_page != trail.first_page));
            put('p', trail.position);
        }
        if let Some(cut) = &self.cut {
            put('d', Some(cut.answer));
            put('i', unless_zero(cut.block as u64));
            put('r', unless_zero(cut.records as u64));
            put('b', unless_zero(cut.bytes as u64));
            put('k', cut.anchor);
            put('o', cut.is_aside.then_some(1));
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

    /// The digest of the arguments that it was written for, itself, and its seal.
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
        let trail = match get("w") {
            Some(_) => Some(Trail {
                way: *Way::ALL.get(size("w"))?,
                pages: get("g")?,
                seen: get("n"),
                total: get("t"),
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
        let cut = get("d").map(|answer| Position {
            block: size("i"),
            records: size("r"),
            bytes: size("b"),
            is_aside: number("o") > 0,
            answer,
            anchor: get("k"),
        });
        Some((get("a")?, Self { query, trail, cut }, tag))
    }
}

/// The same in every process of one build.
pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() >> (u64::BITS - DIGEST_BITS)
}

fn digest_of_arguments(arguments: &Arguments) -> u64 {
    digest_of_members(arguments.iter().map(|(name, value)| (digest(name), Raw(value)))) >> 12
}

/// A host may reorder members, add nulls, and write a number or a string another way.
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
