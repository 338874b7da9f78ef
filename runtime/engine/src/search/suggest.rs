//! What to try after a name that the caller has no tool or service for.

use std::collections::BTreeSet;

use crate::View;
use toolsmith_tables::words::within;

const MOST_SUGGESTIONS: usize = 3;
const LEAST_LIKENESS: f64 = 0.45;
/// No more of a wrong name is compared.
const MOST_LETTERS: usize = 200;
/// Keeps `tools/list` short however many services there are.
const SERVICES_BYTES: usize = 2400;

/// The names of the caller's tools that are most like `name`, best first.
pub fn similar_tools<'a>(view: View<'a>, name: &str) -> Vec<&'a str> {
    similar(view.tools().map(|tool| tool.name()), name)
}

/// The names most like `wanted`, best first, whatever the case and the order of its words.
pub(super) fn similar<'a>(names: impl Iterator<Item = &'a str>, wanted: &str) -> Vec<&'a str> {
    // The Sørensen-Dice coefficient of the pairs of letters. The wanted name's are counted once,
    // since there may be many thousand names, and other callers wait meanwhile.
    let mut unmatched = vec![0_u8; 1 << 16];
    let mut matched = Vec::new();
    let wanted = &wanted[..wanted.floor_char_boundary(MOST_LETTERS)];
    let wanted_pairs = each_pair(wanted, |pair| unmatched[pair] += 1);
    let likeness = names.map(|name| {
        let pairs = each_pair(name, |pair| {
            if unmatched[pair] > 0 {
                unmatched[pair] -= 1;
                matched.push(pair);
            }
        });
        let likeness = (2 * matched.len()) as f64 / (pairs + wanted_pairs).max(1) as f64;
        matched.drain(..).for_each(|pair| unmatched[pair] += 1);
        (likeness, name)
    });
    let mut alike: Vec<_> = likeness.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS).collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    alike.into_iter().take(MOST_SUGGESTIONS).map(|(_, name)| name).collect()
}

/// Visits each two letters that stand together, as one number, and counts them.
fn each_pair(name: &str, mut visit: impl FnMut(usize)) -> usize {
    let (mut count, mut last) = (0, None);
    for byte in name.bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b'.' | b'/' | b' ')) {
        let letter = usize::from(byte.to_ascii_lowercase());
        if let Some(last) = last.replace(letter) {
            visit(last << 8 | letter);
            count += 1;
        }
    }
    count
}

fn services<'a>(view: View<'a>) -> BTreeSet<&'a str> {
    view.tools().filter_map(|tool| tool.definition().service.get()).collect()
}

/// One that is named after its only tool narrows no search, and is left out.
fn connectors<'a>(view: View<'a>) -> BTreeSet<&'a str> {
    view.tools().filter_map(|tool| tool.connector().filter(|name| *name != tool.name())).collect()
}

/// What `service` may be.
pub(super) fn scopes<'a>(view: View<'a>) -> BTreeSet<&'a str> {
    &services(view) | &connectors(view)
}

/// Sentences that name the caller's services and connectors, each after a space. Empty if there are
/// none.
pub(super) fn services_sentence(view: View<'_>) -> String {
    listing("Services", &services(view))
        + &listing("Connectors, which `service` also takes", &connectors(view))
}

fn listing(what: &str, names: &BTreeSet<&str>) -> String {
    let shown: Vec<_> = within(SERVICES_BYTES, names.iter().copied()).collect();
    match names.len() - shown.len() {
        _ if shown.is_empty() => String::new(),
        0 => format!(" {what}: {}.", shown.join(", ")),
        more => format!(" {what}: {} and {more} more.", shown.join(", ")),
    }
}
