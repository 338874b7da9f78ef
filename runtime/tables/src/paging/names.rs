//! What the words of a name say about paging. `next_page`, `nextPage` and `nextpage` are one name.

use crate::words::split;

/// Words for the records of any list.
#[rustfmt::skip]
const RECORDS: &[&str] = &[
    "results", "result", "records", "record", "items", "item", "rows", "row", "entries",
    "elements", "hits", "matches", "objects", "docs", "documents", "resources", "list", "data",
];
/// The words that may stand beside `next` in a member that points to the next page. So `next_run`
/// is not such a member.
#[rustfmt::skip]
const POINTERS: &[&str] = &[
    "next", "page", "paging", "pagination", "url", "uri", "link", "href", "path", "cursor", "mark",
    "marker", "token", "key", "id", "offset", "start", "starting", "after", "number", "num",
    "index", "batch", "position", "continuation",
];
/// What makes a token or a key a cursor.
#[rustfmt::skip]
const BEFORE_TOKEN: &[&str] = &[
    "page", "paging", "pagination", "next", "skip", "start", "starting", "scroll", "batch",
    "evaluated",
];
const COUNTS: &[&str] = &["total", "count", "num", "number", "nb", "found", "matched"];
/// A total of these is no count of records.
#[rustfmt::skip]
const MEASURES: &[&str] = &[
    "amount", "price", "cost", "value", "sum", "cents", "balance", "due", "paid", "tax", "revenue",
    "time", "ms", "millis", "seconds", "minutes", "hours", "days", "duration", "bytes", "tokens",
    "usage", "score", "weight", "quantity", "rate", "ratelimit", "quota", "limit", "max", "per",
];
const BACKWARDS: &[&str] = &["prev", "previous", "before", "back", "backward", "first", "self"];
/// More words into which a name such as `pagesize` is split, beside those above.
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "pages", "per", "size", "limit", "max", "has", "is", "more", "last", "skip", "at", "no", "len",
    "prev", "current", "truncated", "scroll", "since", "keys",
];

/// A name's letters and digits in lower case, for comparing names however their words are joined.
pub fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|one| one.to_ascii_lowercase()).collect()
}

/// The words of an argument's, a member's or a header's name, in lower case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name(Vec<String>);

/// What a boolean says about a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    HasMore,
    IsLast,
    /// If false there is more. If true, it may be about something else.
    IsDone,
    /// If true there is more. If false, it may be about something else.
    IsCut,
    /// The API left records out, and no later page has them.
    IsPartial,
}

/// What a number says about a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// The records on all pages.
    Total,
    /// The same, or those on this page.
    TotalOrPage,
    /// It may count these records or something else.
    Vague,
    Pages,
    /// This page's own number.
    Number,
}

impl Name {
    /// A namespace is left out: `hydra:next` and `@odata.nextLink` start with `next`.
    pub fn new(name: &str) -> Self {
        let separator = if name.starts_with('@') { '.' } else { ':' };
        let name = name.rsplit(separator).next().unwrap_or(name);
        Self(split(name).flat_map(|word| parts(&word).unwrap_or_else(|| vec![word])).collect())
    }

    /// What a route lists: the words of its last segment that is no parameter.
    pub fn of_route(endpoint: &str) -> Self {
        Self::new(endpoint.rsplit('/').find(|part| !part.contains('{')).unwrap_or_default())
    }

    pub fn letters(&self) -> String {
        self.0.concat()
    }

    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.letters().as_str())
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    #[must_use]
    pub fn without(&self, words: &[&str]) -> Self {
        Self(self.0.iter().filter(|word| !words.contains(&word.as_str())).cloned().collect())
    }

    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
    }

    /// Whether each of its words is one of `words`, or names the records, as `nouns` do.
    pub fn is_only(&self, words: &[&str], nouns: &Self) -> bool {
        self.without(words).without(RECORDS).is_among(nouns)
    }

    fn is_among(&self, nouns: &Self) -> bool {
        // The first letters are enough to match `entry` with `entries`.
        let stem = |word: &str| word.trim_end_matches(['s', 'e', 'i', 'y']).to_owned();
        self.0.iter().all(|word| nouns.0.iter().any(|noun| stem(noun) == stem(word)))
    }

    /// Whether the list at `path` is named after its route, as `orders` is after `/orders`.
    pub fn is_listed_by(path: &[String], endpoint: &str) -> bool {
        let route =
            Self::new(endpoint.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
        !endpoint.ends_with('}') && path.last().is_some_and(|list| Self::new(list).is_among(&route))
    }

    pub fn looks_back(&self) -> bool {
        self.has(BACKWARDS)
    }

    /// Whether it is an opaque place in a list.
    pub fn is_cursor(&self) -> bool {
        let ends_in =
            |words: &[&str]| self.0.last().is_some_and(|last| words.contains(&last.as_str()));
        let is_token = ends_in(&["token", "key"]) && self.has(BEFORE_TOKEN);
        !self.looks_back()
            && (is_token
                || self.has(&["cursor", "continuation"])
                || ends_in(&["marker", "iterator"])
                || self.is(&["continue", "bookmark", "pageinfo", "scrollid"]))
    }

    /// Whether it is the next page's URL, cursor or number.
    pub fn is_next(&self, nouns: &Self) -> bool {
        self.has(&["next"]) && self.is_only(POINTERS, nouns)
    }

    pub fn flag(&self) -> Option<Flag> {
        let core = self.without(&["is", "has", "was", "page", "of", "stream"]).without(RECORDS);
        Some(match () {
            () if self.looks_back() => return None,
            () if self.has(&["more"]) && self.has(&["no"]) => Flag::IsLast,
            () if self.has(&["more"]) || core.is(&["next", "remaining"]) => Flag::HasMore,
            () if core.is(&["last", "end", "final", "eof"]) => Flag::IsLast,
            () if core.is(&["done", "complete", "finished", "exhausted"]) => Flag::IsDone,
            () if self.has(&["truncated", "exceeded", "capped", "overflow"]) => Flag::IsCut,
            () if self.has(&["limit"]) && self.has(&["reached"]) => Flag::IsCut,
            () if self.has(&["incomplete", "partial"]) => Flag::IsPartial,
            () if core.is(&["timedout", "terminatedearly"]) => Flag::IsPartial,
            () => return None,
        })
    }

    pub fn count(&self, nouns: &Self) -> Option<Count> {
        let rest = self.without(COUNTS).without(&["of", "all", "paging", "pagination"]);
        let is_of_records = rest.is_only(&["size"], nouns);
        Some(match () {
            () if self.has(MEASURES) => return None,
            () if rest.is(&["pages", "lastpage"]) => Count::Pages,
            () if rest.is(&["page"]) && self.has(&["total", "count"]) => Count::Pages,
            () if rest.is(&["page", "currentpage", "pageindex", "pageno"]) => Count::Number,
            () if self.is(&["number"]) => Count::Number,
            () if rest.has(&["page", "pages"]) => return None,
            () if self.is(&["size"]) => Count::Vague,
            () if is_of_records && self.has(&["total", "found", "matched"]) => Count::Total,
            () if is_of_records => Count::TotalOrPage,
            () if self.has(&["total", "count", "remaining", "available"]) => Count::Vague,
            () => return None,
        })
    }
}

/// The known words that `run` is made of, if it is made of no others.
fn parts(run: &str) -> Option<Vec<String>> {
    const LONGEST: usize = 30;
    let known = || [RECORDS, POINTERS, COUNTS, OTHERS].into_iter().flatten();
    if known().any(|word| *word == run) {
        return Some(vec![run.to_owned()]);
    }
    known().filter(|_| run.len() <= LONGEST).find_map(|word| {
        let mut rest = parts(run.strip_prefix(word)?)?;
        rest.insert(0, (*word).to_owned());
        Some(rest)
    })
}
