//! Decides what follows a page: a next page, the end, or a doubt. A list is said to have ended only
//! if there is evidence for it.

use super::page::PageKind;
use super::pager::{NextLink, Pager};
use crate::continuation::{Step, Via};

/// A filter may leave some pages empty, but a feed names a next page for ever, so there is a limit.
const MOST_EMPTY_PAGES: u64 = 10;

pub(super) const SAME_RECORDS: &str = "the API gave the same records for the next page";

/// What an answer says of the records after its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// A flag says that there are none.
    Last,
    /// It names no next page where it would, or its total or its last page is reached.
    Ended,
    /// There are more. This says how that is known, for when they cannot be reached.
    More(String),
    /// Its total is not reached.
    Short,
    Silent,
}

pub(super) async fn decide(pager: &Pager<'_>) -> Step {
    let next_link = pager.next_link();
    let claim = claim(pager, &next_link);
    let history = pager.history.unwrap_or_default();
    let step = match (pager.page.kind, &claim, next_link) {
        // Past their end, some APIs give the last page or the first one again.
        (PageKind::Repeats, ..) if history.was_short || pager.has_met_total() => Step::End,
        (PageKind::Repeats, ..) => doubt(SAME_RECORDS),
        (PageKind::Nothing, ..) if history.via == Via::GuessedCursor => {
            doubt("a guessed cursor gave none")
        }
        (_, Claim::Last, _) | (PageKind::Nothing, Claim::Ended, _) => Step::End,
        (PageKind::Nothing, ..) if history.empty >= MOST_EMPTY_PAGES => {
            doubt("the API keeps giving pages with no records")
        }
        (_, _, NextLink::To(followed)) => pager.next(Via::ApiLink, followed),
        (PageKind::NoList, ..) | (PageKind::Nothing, Claim::Short | Claim::Silent, _) => Step::End,
        // Some APIs give the page's size as the total, or no cursor unless they are asked for one.
        (_, Claim::Ended, _) if pager.history.is_some() || !pager.looks_full() => Step::End,
        _ => match pager.find_next(&claim).await {
            Some(Step::Doubt(_)) if claim == Claim::Ended => Step::End,
            Some(Step::End | Step::Doubt(_)) if matches!(claim, Claim::More(_)) => {
                end_or_doubt(pager, &claim)
            }
            Some(step) => step,
            None => end_or_doubt(pager, &claim),
        },
    };
    match (step, pager.seen(), pager.page.info.total) {
        (Step::End, Some(seen), Some(total)) if seen < total => Step::Doubt(format!(
            "The API gave {seen} of its total of {total}, and no way to get the rest."
        )),
        (step, ..) => step,
    }
}

fn claim(pager: &Pager<'_>, next_link: &NextLink) -> Claim {
    let (info, rule) = (&pager.page.info, pager.rule);
    let via = pager.history.map(|history| history.via);
    let pages_left = info.pages.map(|pages| pager.page_number() < pages);
    let is_counted_out =
        pager.has_met_total() || pages_left == Some(false) && !pager.goes_by_offset();
    // An API that names each next page shows the end by naming none.
    let would_lead = info.is_ended || rule.link || rule.declares_next;
    let more = |how: &str| Claim::More(format!("There are more records. {how}"));
    match (info.has_more, next_link) {
        (Some(false), _) => Claim::Last,
        (_, NextLink::Unusable(why)) => more(why),
        (Some(true), _) => more("The API says so, but not how to get them."),
        (None, NextLink::To(_)) if is_counted_out => Claim::Ended,
        (None, NextLink::To(_)) => more(""),
        _ if via == Some(Via::ApiLink) => Claim::Ended,
        _ if pager.has_met_total() => Claim::Ended,
        _ if pages_left == Some(true) && !pager.goes_by_offset() => {
            more("The API counts more pages, and this tool cannot ask for them.")
        }
        _ if pager.seen().zip(info.total).is_some_and(|(seen, all)| seen < all) => Claim::Short,
        _ if is_counted_out || via.is_none() && would_lead => Claim::Ended,
        _ => Claim::Silent,
    }
}

/// Decides when no next page was found. The list has ended only if nothing hints at more records.
fn end_or_doubt(pager: &Pager<'_>, claim: &Claim) -> Step {
    let (page, rule) = (pager.page, pager.rule);
    let seen = pager.seen().unwrap_or(page.count());
    match claim {
        Claim::More(why) => return Step::Doubt(why.clone()),
        Claim::Ended => return Step::End,
        _ if page.kind == PageKind::Unread && rule.has_rule() => {
            return doubt("they were not found in the answer");
        }
        _ if page.kind == PageKind::Unread => return Step::End,
        _ => {}
    }
    // An argument with no rule is a doubt unless the page is seen not to be full.
    let may_be_full = pager.looks_full() || pager.size().is_none() && !rule.sizes.is_empty();
    if page.info.total.is_some_and(|total| total > seen) && pager.seen().is_some() {
        // `decide` gives the figures.
        Step::End
    } else if page.info.vague_total.max(page.info.total.unwrap_or(0)) > seen {
        doubt("the answer has a count that is larger than theirs")
    } else if pager.has_unused_token() {
        doubt("the answer has a link or a token that this tool cannot use")
    } else if pager.is_full() {
        doubt("the answer has as many as were asked for")
    } else if let Some(slot) = rule.unruled.first().filter(|_| may_be_full) {
        doubt(&format!("nothing says how to page with `{}`", slot.name()))
    } else if pager.looks_full() && rule.cursor.is_some() {
        doubt("no cursor was found in the answer")
    } else if pager.looks_full() && !rule.sizes.is_empty() {
        doubt("the API may have cut the list at a round number")
    } else {
        Step::End
    }
}

pub(super) fn doubt(why: &str) -> Step {
    Step::Doubt(format!("There may be more records: {why}."))
}
