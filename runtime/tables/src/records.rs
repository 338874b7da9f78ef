//! Where the records of an answer are, and what identifies one.
//!
//! One rule serves the generator, which looks at a schema, and the server, which looks at an
//! answer. It goes by the conventions that APIs share; `x-mcp.records` overrules it.

use crate::words::{split, split_borrowed};

/// How many envelopes may lie around the records.
const MOST_ENVELOPES: usize = 3;
/// The most members, bookkeeping aside, of an object that nothing else marks as an envelope.
const SMALL_ENVELOPE: usize = 3;
/// The same for one that seems to page. A record too may have a `next_run` or a `total`.
const PAGED_ENVELOPE: usize = 5;

/// The fields that stand in for `id`, in order of preference.
const IDS: [&str; 7] = ["id", "_id", "$id", "sid", "uid", "uuid", "guid"];
const NAMES: [&str; 8] = ["gid", "key", "slug", "login", "username", "name", "path", "sha"];
/// What an envelope calls its content when it does not use the resource's name.
const CONTENT: [&str; 12] = [
    "data", "items", "results", "result", "entries", "records", "value", "values", "content",
    "hits", "rows", "response",
];
/// The first or last word of a member that pages through a list.
#[rustfmt::skip]
const PAGING: [&str; 14] = [
    "total", "next", "prev", "previous", "page", "pages", "paging", "pagination", "pageable",
    "cursor", "offset", "continuation", "more", "marker",
];
/// The last word of a member that describes the answer and not the resource.
#[rustfmt::skip]
const BOOKKEEPING: [&str; 27] = [
    "ok", "success", "status", "code", "message", "msg", "error", "errors", "warning", "warnings",
    "meta", "metadata", "links", "included", "count", "limit", "size", "order", "sort", "object",
    "kind", "version", "url", "uri", "time", "took", "etag",
];

/// What a JSON value is, as far as finding records goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Object,
    /// A list of objects.
    Records,
    /// A list that is empty, or whose schema does not say what it holds.
    UnknownList,
    /// A list of scalars.
    Values,
    /// A scalar, or a value whose schema does not say what it is.
    Other,
}

impl ValueKind {
    pub fn is_list(self) -> bool {
        matches!(self, Self::Records | Self::UnknownList | Self::Values)
    }
}

/// A JSON value or its schema.
pub trait Structure: Sized {
    fn kind(&self) -> ValueKind;
    /// An object's members, in order.
    fn members(&self) -> Vec<(String, Self)>;
}

/// The members that lead to the list of records or to the one record, and what is there.
pub fn locate<O: Structure>(answer: O) -> (Vec<String>, O) {
    let (mut path, mut here) = (Vec::new(), answer);
    while here.kind() == ValueKind::Object && path.len() < MOST_ENVELOPES {
        let mut members = here.members();
        let Some(position) = content(&members) else { break };
        let (name, inside) = members.swap_remove(position);
        path.push(name);
        here = inside;
    }
    (path, here)
}

/// The dotted name of the field that identifies a record with these members. `list` is the name
/// of the member that holds the records, if any: `orders` suggests `order_id`.
pub fn identity<O: Structure>(members: &[(String, O)], list: Option<&str>) -> Option<String> {
    let resource: Vec<_> = split(list.unwrap_or_default().trim_end_matches('s')).collect();
    let after_list = || {
        let mut names = members.iter().map(|(name, _)| name);
        names.find(|name| id_of(name).is_some_and(|of| of == resource)).cloned()
    };
    own_id(members)
        .or_else(after_list)
        .or_else(|| scalar(members, &NAMES))
        .or_else(|| leading_id(members))
}

/// Whether a field of this dotted name is an id, and not a name that several records may have.
pub fn is_id(field: &str) -> bool {
    split(field).last().is_some_and(|word| word == "gid" || IDS.contains(&word.as_str()))
}

/// The position of the member that this object is an envelope for.
fn content<O: Structure>(members: &[(String, O)]) -> Option<usize> {
    if is_identified(members) {
        return None;
    }
    let all = members.iter().enumerate().map(|(at, (name, value))| (at, name, value.kind()));
    let mut rest: Vec<_> = all.clone().filter(|(_, name, _)| !is_bookkeeping(name)).collect();
    if rest.is_empty() {
        // The resource itself may be called `errors`.
        rest.extend(all.filter(|(.., kind)| *kind == ValueKind::Records));
    }
    let small = rest.len() <= SMALL_ENVELOPE;
    let paged = rest.len() <= PAGED_ENVELOPE && members.iter().any(|(name, _)| is_paging(name));
    // A member such as `ok` shows that this object describes the call, and not a resource.
    let reports = scalar(members, &["ok", "success"]).is_some();
    if !paged && leading_id(members).is_some() {
        return None;
    }

    let of_kind =
        |wanted| rest.iter().filter(move |(.., kind)| *kind == wanted).map(|(at, ..)| *at);
    let only = |kind| of_kind(kind).next().filter(|_| of_kind(kind).count() == 1);
    let conventional = |kinds: &[ValueKind]| {
        CONTENT.iter().find_map(|content| {
            let mut named = rest.iter().filter(|(_, name, _)| name.eq_ignore_ascii_case(content));
            named.find(|(.., kind)| kinds.contains(kind)).map(|(at, ..)| *at)
        })
    };
    let wraps_list = |at: usize| {
        let inner = members[at].1.members();
        !is_identified(&inner)
            && inner.iter().any(|(name, value)| is_content(name) && value.kind().is_list())
    };
    conventional(&[ValueKind::Records, ValueKind::UnknownList])
        .or_else(|| conventional(&[ValueKind::Object]).filter(|&at| small || wraps_list(at)))
        .or_else(|| of_kind(ValueKind::Records).next().filter(|_| paged))
        .or_else(|| only(ValueKind::Records).filter(|_| small || reports))
        .or_else(|| only(ValueKind::Object).filter(|_| rest.len() == 1 || reports))
        .or_else(|| only(ValueKind::UnknownList).filter(|_| small || paged))
        .or_else(|| only(ValueKind::Values).filter(|_| rest.len() == 1 || paged))
}

/// Whether an envelope may call its content so, whatever the resource.
pub(crate) fn is_content(name: &str) -> bool {
    CONTENT.iter().any(|content| name.eq_ignore_ascii_case(content))
}

/// Whether an object with these members has an id or a name, as a record has.
fn is_identified<O: Structure>(members: &[(String, O)]) -> bool {
    has_id(members) || scalar(members, &NAMES).is_some()
}

pub(crate) fn has_id<O: Structure>(members: &[(String, O)]) -> bool {
    own_id(members).is_some()
}

fn own_id<O: Structure>(members: &[(String, O)]) -> Option<String> {
    scalar(members, &IDS).or_else(|| {
        let (_, metadata) = members.iter().find(|(name, _)| name == "metadata")?;
        scalar(&metadata.members(), &["name"]).map(|name| format!("metadata.{name}"))
    })
}

/// A first member such as `order_id`.
fn leading_id<O>(members: &[(String, O)]) -> Option<String> {
    let (name, _) = members.first()?;
    let of = id_of(name)?;
    let about_call = ["request", "trace", "correlation", "first", "last", "next"];
    (!of.iter().any(|word| about_call.contains(&word.as_str()))).then(|| name.clone())
}

/// The words before the last, if that is `id`.
fn id_of(name: &str) -> Option<Vec<String>> {
    let mut words: Vec<_> = split(name).collect();
    words.pop().is_some_and(|last| last == "id").then_some(words)
}

/// The first of these names, in any case, that a scalar member has.
fn scalar<O: Structure>(members: &[(String, O)], names: &[&str]) -> Option<String> {
    names.iter().find_map(|wanted| {
        let mut named = members.iter().filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
        named.find(|(_, value)| value.kind() == ValueKind::Other).map(|(name, _)| name.clone())
    })
}

fn is_paging(name: &str) -> bool {
    // A namespace may come first: `hydra:totalItems`.
    let mut words = split_borrowed(name.rsplit(':').next().unwrap_or(name));
    let mut ends = words.next().into_iter().chain(words.last());
    name == "count" || ends.any(|word| PAGING.contains(&&*word))
}

/// Whether a member of this name describes the answer and not the resource.
pub fn is_bookkeeping(name: &str) -> bool {
    is_paging(name)
        || name.starts_with('@')
        || split_borrowed(name).last().is_some_and(|word| BOOKKEEPING.contains(&&*word))
}
