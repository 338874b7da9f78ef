//! Decides what follows a page: the next one, the end, or a doubt. The end needs evidence.

use super::page::Holds;
use super::walk::{Lead, Walk};
use crate::continuation::{Step, Way};

/// A filter may empty some pages, but a feed names a next one for ever.
const MOST_EMPTY_PAGES: u64 = 10;

pub(super) const SAME: &str = "the API gave the same records for the next page";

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

pub(super) async fn decide(walk: &Walk<'_>) -> Step {
    let lead = walk.lead();
    let claim = claim(walk, &lead);
    let trail = walk.trail.unwrap_or_default();
    let step = match (walk.page.holds, &claim, lead) {
        // Past their end, some APIs give the last page or the first one again.
        (Holds::Repeats, ..) if trail.was_short || walk.has_met_total() => Step::End,
        (Holds::Repeats, ..) => doubt(SAME),
        (Holds::Nothing, ..) if trail.way == Way::Token => doubt("a guessed cursor gave none"),
        (_, Claim::Last, _) | (Holds::Nothing, Claim::Ended, _) => Step::End,
        (Holds::Nothing, ..) if trail.empty >= MOST_EMPTY_PAGES => {
            doubt("the API keeps giving pages with no records")
        }
        (_, _, Lead::To(followed)) => walk.next(Way::Told, followed),
        (Holds::NoList, ..) | (Holds::Nothing, Claim::Short | Claim::Silent, _) => Step::End,
        // Some APIs give the page's size as the total, or no cursor unless they are asked for one.
        (_, Claim::Ended, _) if walk.trail.is_some() || !walk.looks_full() => Step::End,
        _ => match walk.find_next(&claim).await {
            Some(Step::Doubt(_)) if claim == Claim::Ended => Step::End,
            Some(Step::End) if matches!(claim, Claim::More(_)) => without_a_way(walk, &claim),
            Some(step) => step,
            None => without_a_way(walk, &claim),
        },
    };
    match (step, walk.seen(), walk.page.signs.total) {
        (Step::End, Some(seen), Some(total)) if seen < total => Step::Doubt(format!(
            "The API gave {seen} of its total of {total}, and no way to get the rest."
        )),
        (step, ..) => step,
    }
}

fn claim(walk: &Walk<'_>, lead: &Lead) -> Claim {
    let (signs, rule) = (&walk.page.signs, walk.rule);
    let way = walk.trail.map(|trail| trail.way);
    let pages_left = signs.pages.map(|pages| walk.page_number() < pages);
    let is_counted_out =
        walk.has_met_total() || pages_left == Some(false) && !walk.goes_by_offset();
    // An API that leads the way stops doing so at the end.
    let would_lead = signs.is_ended || rule.link || rule.declares_next;
    let more = |how: &str| Claim::More(format!("There are more records. {how}"));
    match (signs.has_more, lead) {
        (Some(false), _) => Claim::Last,
        (_, Lead::Unusable(why)) => more(why),
        (Some(true), _) => more("The API says so, but not how to get them."),
        (None, Lead::To(_)) if is_counted_out => Claim::Ended,
        (None, Lead::To(_)) => more(""),
        _ if way == Some(Way::Told) => Claim::Ended,
        _ if walk.has_met_total() => Claim::Ended,
        _ if pages_left == Some(true) && !walk.goes_by_offset() => {
            more("The API counts more pages, and this tool cannot ask for them.")
        }
        _ if walk.seen().zip(signs.total).is_some_and(|(seen, all)| seen < all) => Claim::Short,
        _ if is_counted_out || way.is_none() && would_lead => Claim::Ended,
        _ => Claim::Silent,
    }
}

/// No next page was found. The list has ended only if nothing could mean one.
fn without_a_way(walk: &Walk<'_>, claim: &Claim) -> Step {
    let (page, rule) = (walk.page, walk.rule);
    let seen = walk.seen().unwrap_or(page.count());
    match claim {
        Claim::More(why) => return Step::Doubt(why.clone()),
        Claim::Ended => return Step::End,
        _ if page.holds == Holds::Unread && rule.has_rule() => {
            return doubt("they were not found in the answer");
        }
        _ if page.holds == Holds::Unread => return Step::End,
        _ => {}
    }
    let is_unfilled = walk.size().is_some() && !walk.looks_full();
    if page.signs.total.is_some_and(|total| total > seen) && walk.seen().is_some() {
        // `decide` gives the figures.
        Step::End
    } else if page.signs.vague_total.max(page.signs.total.unwrap_or(0)) > seen {
        doubt("the answer has a count that is larger than theirs")
    } else if walk.has_unused_token() {
        doubt("the answer has a link or a token that this tool cannot use")
    } else if walk.is_full() {
        doubt("the answer has as many as were asked for")
    } else if let Some(slot) = rule.unruled.first().filter(|_| !is_unfilled) {
        doubt(&format!("nothing says how to page with `{}`", slot.name()))
    } else if walk.looks_full() && rule.cursor.is_some() {
        doubt("no cursor was found in the answer")
    } else if walk.looks_full() && !rule.sizes.is_empty() {
        doubt("the API may have cut the list at a round number")
    } else {
        Step::End
    }
}

pub(super) fn doubt(why: &str) -> Step {
    Step::Doubt(format!("There may be more records: {why}."))
}
