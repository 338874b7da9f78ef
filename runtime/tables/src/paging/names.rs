//! What the words of a name say about paging. `next_page`, `nextPage` and `nextpage` are one name.

use crate::words::split_borrowed;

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
        let mut words = Vec::new();
        for run in split_borrowed(name) {
            match parts(&run) {
                Some(parts) => words.extend(parts.into_iter().map(str::to_owned)),
                None => words.push(run.into_owned()),
            }
        }
        Self(words)
    }

    /// What a route lists: the words of its last segment that is no parameter.
    pub fn of_route(endpoint: &str) -> Self {
        Self::new(endpoint.rsplit('/').find(|part| !part.contains('{')).unwrap_or_default())
    }

    pub fn letters(&self) -> String {
        self.0.concat()
    }

    pub fn is(&self, names: &[&str]) -> bool {
        spell(&self.0, names)
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    #[must_use]
    pub fn without(&self, words: &[&str]) -> Self {
        Self(self.except(&[words]).map(str::to_owned).collect())
    }

    fn except<'a>(&'a self, lists: &[&[&str]]) -> impl Iterator<Item = &'a str> {
        let words = self.0.iter().map(String::as_str);
        words.filter(|word| !lists.iter().any(|list| list.contains(word)))
    }

    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
    }

    /// Whether each of its words is one of `words`, or names the records, as `nouns` do.
    pub fn is_only(&self, words: &[&str], nouns: &Self) -> bool {
        self.except(&[words, RECORDS]).all(|word| nouns.has_like(word))
    }

    fn has_like(&self, word: &str) -> bool {
        // The first letters are enough to match `entry` with `entries`.
        let endings = ['s', 'e', 'i', 'y'];
        self.0.iter().any(|own| own.trim_end_matches(endings) == word.trim_end_matches(endings))
    }

    /// Whether the list at `path` is named after its route, as `orders` is after `/orders`.
    pub fn is_listed_by(path: &[String], endpoint: &str) -> bool {
        let route =
            Self::new(endpoint.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
        !endpoint.ends_with('}')
            && path.last().is_some_and(|list| Self::new(list).0.iter().all(|it| route.has_like(it)))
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
        let core: Vec<_> =
            self.except(&[&["is", "has", "was", "page", "of", "stream"], RECORDS]).collect();
        Some(match () {
            () if self.looks_back() => return None,
            () if self.has(&["more"]) && self.has(&["no"]) => Flag::IsLast,
            () if self.has(&["more"]) || spell(&core, &["next", "remaining"]) => Flag::HasMore,
            () if spell(&core, &["last", "end", "final", "eof"]) => Flag::IsLast,
            () if spell(&core, &["done", "complete", "finished", "exhausted"]) => Flag::IsDone,
            () if self.has(&["truncated", "exceeded", "capped", "overflow"]) => Flag::IsCut,
            () if self.has(&["limit"]) && self.has(&["reached"]) => Flag::IsCut,
            () if self.has(&["incomplete", "partial"]) => Flag::IsPartial,
            () if spell(&core, &["timedout", "terminatedearly"]) => Flag::IsPartial,
            () => return None,
        })
    }

    pub fn count(&self, nouns: &Self) -> Option<Count> {
        let rest: Vec<_> = self.except(&[COUNTS, &["of", "all", "paging", "pagination"]]).collect();
        let is_of_records = rest
            .iter()
            .all(|word| *word == "size" || RECORDS.contains(word) || nouns.has_like(word));
        Some(match () {
            () if self.has(MEASURES) => return None,
            () if spell(&rest, &["pages", "lastpage"]) => Count::Pages,
            () if spell(&rest, &["page"]) && self.has(&["total", "count"]) => Count::Pages,
            () if spell(&rest, &["page", "currentpage", "pageindex", "pageno"]) => Count::Number,
            () if self.is(&["number"]) => Count::Number,
            () if rest.contains(&"page") || rest.contains(&"pages") => return None,
            () if self.is(&["size"]) => Count::Vague,
            () if is_of_records && self.has(&["total", "found", "matched"]) => Count::Total,
            () if is_of_records => Count::TotalOrPage,
            () if self.has(&["total", "count", "remaining", "available"]) => Count::Vague,
            () => return None,
        })
    }
}

/// Whether the words, joined, are one of these names.
fn spell(words: &[impl AsRef<str>], names: &[&str]) -> bool {
    let length: usize = words.iter().map(|word| word.as_ref().len()).sum();
    let mut candidates = names.iter().filter(|name| name.len() == length);
    candidates.any(|name| words.iter().flat_map(|word| word.as_ref().bytes()).eq(name.bytes()))
}

/// The known words that `run` is made of, if it is made of no others.
fn parts(run: &str) -> Option<Vec<&'static str>> {
    const LONGEST: usize = 30;
    let first = run.bytes().next();
    let mut starts = Vec::new();
    for list in [RECORDS, POINTERS, COUNTS, OTHERS] {
        let alike = list.iter().filter(|word| word.bytes().next() == first);
        starts.extend(alike.filter(|word| run.starts_with(**word)));
    }
    if let Some(&whole) = starts.iter().find(|word: &&&str| word.len() == run.len()) {
        return Some(vec![whole]);
    }
    starts.into_iter().filter(|_| run.len() <= LONGEST).find_map(|word| {
        let mut rest = parts(&run[word.len()..])?;
        rest.insert(0, word);
        Some(rest)
    })
}
