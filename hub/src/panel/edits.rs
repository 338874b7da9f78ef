//! A form that edits something stored. It carries the version and the values that it was shown
//! with, so that a save changes only what the person changed, and overwrites nobody unseen.

use std::collections::{BTreeSet, HashMap, VecDeque};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::{Fields, Visit};
use crate::error::Result;
use crate::secrets::REDACTED;
use crate::store::{Directory, LastSave, Version};

/// The hidden field with the version that the form was shown for.
pub(super) const VERSION: &str = "_version";
/// The hidden field with the values that it was shown with.
pub(super) const SHOWN: &str = "_shown";

/// The version of an agent, a connector or a toolset that a page shows.
pub(crate) struct Revision {
    pub(super) version: Version,
    pub(super) last_save: Option<LastSave>,
}

impl Revision {
    /// Read it before the thing itself. A save between the two then costs a refusal, and no edit.
    pub(super) async fn read(visit: &Visit, directory: Directory, id: &str) -> Result<Self> {
        let (version, last_save) = visit.admin.version(directory, id).await?;
        Ok(Self { version, last_save })
    }
}

/// The value of [`SHOWN`]. A browser changes the line breaks of plain text.
pub(super) fn encode(shown: &Fields) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(shown.values).to_string())
}

/// The values that a form was shown with.
pub(super) fn shown(form: &Fields) -> Fields {
    let json = BASE64_URL_SAFE_NO_PAD.decode(form.get(SHOWN)).unwrap_or_default();
    let mut fields = Fields::default();
    fields.values = serde_json::from_slice(&json).unwrap_or_default();
    fields
}

/// A text area forgets which line breaks its text had. This gives each line its own again.
pub(super) fn restore_line_breaks(form: &mut Fields) {
    for (name, was) in shown(form).values {
        if let ([was], Some([typed])) =
            (&was[..], form.values.get_mut(&name).map(|one| &mut one[..]))
            && was.contains('\r')
        {
            *typed = with_breaks_of(was, typed);
        }
    }
}

/// A new line gets the break of the line before it.
fn with_breaks_of(old: &str, typed: &str) -> String {
    let (mut breaks, mut rest) = (HashMap::<_, VecDeque<_>>::new(), old);
    let mut last = None;
    while let Some(at) = rest.find(['\r', '\n']) {
        let end = at + if rest[at..].starts_with("\r\n") { 2 } else { 1 };
        breaks.entry(&rest[..at]).or_default().push_back(&rest[at..end]);
        last.get_or_insert(&rest[at..end]);
        rest = &rest[end..];
    }
    let mut restored = String::new();
    for line in typed.split_inclusive('\n') {
        let Some(text) = line.strip_suffix('\n') else { return restored + line };
        last = breaks.get_mut(text).and_then(VecDeque::pop_front).or(last);
        restored.extend([text, last.unwrap_or("\n")]);
    }
    restored
}

/// What a form shows after another save came first: what the person typed, and the other's changes
/// wherever the person changed nothing.
pub(super) fn merged(typed: &Fields, now: &Fields) -> Fields {
    let (was, mut merged) = (shown(typed), typed.clone());
    let touched: BTreeSet<_> = differing(&was, typed).map(group).collect();
    for theirs in differing(&was, now).map(group).collect::<BTreeSet<_>>() {
        if [&was, typed, now].iter().any(|fields| fields.all(theirs).len() > 1) {
            merged.values.insert(theirs.to_owned(), merged_ticks(theirs, &was, typed, now));
        } else if !touched.contains(theirs) {
            merged.values.retain(|name, _| group(name) != theirs);
            let values = now.values.iter().filter(|(name, _)| group(name) == theirs);
            merged.values.extend(values.map(|(name, value)| (name.clone(), value.clone())));
        }
    }
    merged
}

/// A box is as the person left it if they changed it, and else as it is now.
fn merged_ticks(name: &str, was: &Fields, typed: &Fields, now: &Fields) -> Vec<String> {
    let [was, typed, now] = [was, typed, now].map(|one| BTreeSet::from_iter(one.all(name)));
    let is_ticked =
        |one: &&&String| !was.contains(*one) || typed.contains(*one) && now.contains(*one);
    typed.union(&now).filter(is_ticked).map(|one| (*one).clone()).collect()
}

/// The fields whose values differ. A secret that was left empty is the one that is stored.
pub(super) fn differing<'a>(was: &'a Fields, is: &'a Fields) -> impl Iterator<Item = &'a str> {
    let names: BTreeSet<_> = was.values.keys().chain(is.values.keys()).collect();
    names.into_iter().map(String::as_str).filter(move |name| {
        let given = |fields: &'a Fields| -> BTreeSet<_> {
            fields.all(name).iter().filter(|value| !value.is_empty()).collect()
        };
        let is_kept = was.raw(name) == REDACTED && is.secret(name) == REDACTED;
        !name.starts_with('_')
            && !name.ends_with(".kept")
            && !is_kept
            && !is_of_blank_row(name, was, is)
            && given(was) != given(is)
    })
}

/// The blank row at the end of a list sends the first choice of each of its menus.
fn is_of_blank_row(name: &str, was: &Fields, is: &Fields) -> bool {
    let Some((row, _)) = name.rsplit_once('.').filter(|_| list_of(name).is_some()) else {
        return false;
    };
    [was, is].iter().all(|fields| !fields.has(&format!("{row}.name")))
}

/// Fields that make sense only together: a credential's, or the rows of one list.
fn group(name: &str) -> &str {
    let name = name.strip_suffix(".kept").unwrap_or(name);
    if name.starts_with("auth.") { "auth" } else { list_of(name).unwrap_or(name) }
}

/// `headers` for `headers.0.name`.
pub(super) fn list_of(name: &str) -> Option<&str> {
    let (list, number) = name.rsplit_once('.')?.0.rsplit_once('.')?;
    number.parse::<u32>().is_ok().then_some(list)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_keeps_its_own_break() {
        let cases = [
            ("a\r\nb\nc\rd", "a\nb\nc\nd", "a\r\nb\nc\rd"),
            ("a\r\nb\r\n", "new\na\nB\nc", "new\r\na\r\nB\r\nc"),
            ("a\r\n\n\r\nb\n", "a\n\n\nb\nc\n", "a\r\n\n\r\nb\nc\n"),
        ];
        for (old, typed, wanted) in cases {
            assert_eq!(with_breaks_of(old, typed), wanted);
        }
    }

    #[test]
    fn a_merge_takes_theirs_only_where_nothing_was_typed() {
        let fields = |text: &str| Fields::parse(text.as_bytes());
        let was = fields("name=a&url=u&both=0&h.0.name=x&h.0.value=[REDACTED]&t=1&t=2&t=3");
        let typed =
            fields("name=mine&url=u&both=1&h.0.name=x&h.0.value.kept=yes&h.1.type=a&t=1&t=2&t=4");
        let now = fields("name=a&url=theirs&both=2&h.0.name=y&h.0.value=1&t=2&t=3&t=5");
        let mut merged = merged(&typed.with(SHOWN, &encode(&was)), &now);
        merged.values.remove(SHOWN);
        let wanted = fields("name=mine&url=theirs&both=1&h.0.name=y&h.0.value=1&t=2&t=4&t=5");
        assert_eq!(merged.values, wanted.values);
    }
}
