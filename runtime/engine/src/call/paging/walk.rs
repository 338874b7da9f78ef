//! A page, with the call that it answers and the pages before it.

use super::page::Holds;
use super::signs::is_url;
use super::slots;
use super::{Followed, NO_LINKS, Page, Step, UNDECLARED};
use crate::continuation::{Change, Continuation, Trail, Way, digest};
use crate::json::Raw;
use crate::{Arguments, Context, Tool};
use toolsmith_tables::{Paging, Slot};

pub(super) struct Walk<'a> {
    pub context: &'a Context,
    pub tool: &'a Tool,
    pub rule: &'a Paging,
    pub arguments: &'a Arguments,
    pub page: &'a Page,
    pub trail: Option<Trail>,
    /// What the request had beside its arguments.
    pub query: &'a [(String, String)],
}

/// The next page, as the answer itself names it.
pub(super) enum Lead {
    To(Followed),
    /// It names one that cannot be asked for, for this reason.
    Unusable(String),
    None,
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
        page: &'a Page,
    ) -> Self {
        let continuation = context.continuation.as_deref();
        let rule = tool.definition().paging.as_ref().unwrap_or(&UNDECLARED);
        let trail = continuation.and_then(|continuation| continuation.trail);
        let query = continuation.map_or(&[][..], |continuation| &continuation.query);
        Self { context, tool, rule, arguments, page, trail, query }
    }

    pub(super) fn lead(&self) -> Lead {
        let signs = &self.page.signs;
        // The end of a page says nothing of the way towards the list's start.
        let goes_back = self.is_given(&self.rule.before);
        let is_echo = signs.is_ended && signs.has_more.is_none();
        let proven = signs.namesake.as_ref().filter(|_| self.came_by(Way::Told));
        let cursor = signs.cursor.as_ref().or(proven).filter(|_| !goes_back && !is_echo);
        let followed = match (signs.url.as_ref().map(|url| self.follow(url)), cursor) {
            _ if !signs.next.is_empty() => self.only(signs.next.clone()),
            (Some(Ok(followed)), _) => followed,
            (_, Some(cursor)) => self.only(vec![cursor.clone()]),
            (Some(Err(why)), None) => return Lead::Unusable(format!("The API's next URL {why}.")),
            (None, None) if signs.has_stray_next => {
                return Lead::Unusable("No argument of this tool takes the API's cursor.".into());
            }
            (None, None) => return Lead::None,
        };
        // With records, the same cursor may still lead on: the API may keep the place itself.
        let is_stuck = self.page.holds == Holds::Nothing && !self.moves(&followed);
        if is_stuck { Lead::None } else { Lead::To(followed) }
    }

    pub(super) fn follow(&self, url: &str) -> Result<Followed, String> {
        let links = self.tool.parts.links.as_ref().ok_or(NO_LINKS)?;
        links.follow(self.context, self.tool, self.arguments, url)
    }

    /// A new position, in place of any number or offset.
    pub(super) fn only(&self, changes: Vec<Change>) -> Followed {
        let others = self.counters().map(Change::without);
        Followed { changes: others.chain(changes).collect(), query: Vec::new() }
    }

    pub(super) fn moves(&self, followed: &Followed) -> bool {
        let next = slots::changed(self.arguments, &followed.changes);
        followed.query != self.query
            || next.iter().count() != self.arguments.iter().count()
            || next.iter().any(|(name, value)| self.arguments.get(name) != Some(Raw(value)))
    }

    /// The step to another page, with what that one must know of the pages so far.
    pub(super) fn next(&self, way: Way, Followed { changes, query }: Followed) -> Step {
        let (page, before) = (self.page, self.trail.unwrap_or_default());
        let next = slots::changed(self.arguments, &changes);
        let counter = self.counters().find(|slot| slots::given(&next, slot).is_some());
        let tokens = [&self.rule.cursor, &self.rule.after, &self.rule.before];
        // A cursor keeps its place when records before it come or go, and a count does not.
        let is_counted = query.iter().all(|(_, value)| value.parse::<u32>().is_ok())
            && (counter.is_some() || !query.is_empty())
            && tokens.into_iter().flatten().all(|slot| slots::given(&next, slot).is_none());
        let keys = &page.keys.digests;
        let this_page = Some(digest(keys)).filter(|_| !keys.is_empty());
        let pages = before.pages.saturating_add(1);
        let trail = Trail {
            way,
            pages,
            seen: self.seen(),
            total: page
                .signs
                .total
                .filter(|&total| is_counted && Some(total) > self.seen().or(Some(page.count()))),
            count: page.count(),
            was_short: page.count() < before.count,
            empty: if page.holds == Holds::Nothing { before.empty.saturating_add(1) } else { 0 },
            head: keys.first().copied(),
            last: keys.last().copied(),
            first_page: before.first_page.or(this_page),
            // Brent's way to find a cycle of any length, with one mark.
            marked_page: this_page.filter(|_| pages.is_power_of_two()).or(before.marked_page),
            position: counter
                .filter(|_| is_counted && query.is_empty() && page.keys.are_ids)
                .map(|slot| self.number(slot).map_or(0, |at| at.saturating_add(1))),
        };
        Step::Next(changes, Box::new(Continuation { query, trail: Some(trail), cut: None }))
    }

    pub(super) fn counters(&self) -> impl Iterator<Item = &'a Slot> + use<'a> {
        self.rule.page.iter().chain(&self.rule.offset)
    }

    pub(super) fn came_by(&self, way: Way) -> bool {
        self.trail.is_some_and(|trail| trail.way == way)
    }

    pub(super) fn is_given(&self, slot: &Option<Slot>) -> bool {
        slot.iter().any(|slot| slots::given(self.arguments, slot).is_some())
    }

    pub(super) fn number(&self, slot: &Slot) -> Option<u64> {
        slots::number(slots::given(self.arguments, slot)?)
    }

    /// Where a tool has both, a size such as `per_page` goes with the page's number.
    pub(super) fn goes_by_offset(&self) -> bool {
        let Paging { page, offset, sizes, .. } = self.rule;
        let is_per_page =
            |slot: &Slot| self.number(slot).is_some() && slot.own_name().has(&["page"]);
        let wants_pages = self.is_given(page) || page.is_some() && sizes.iter().any(is_per_page);
        self.is_given(offset) || offset.is_some() && !wants_pages
    }

    /// This page's number, as the caller, the answer or the count of pages so far has it.
    pub(super) fn page_number(&self) -> u64 {
        let given = self.rule.page.as_ref().and_then(|slot| self.number(slot));
        let counted = self.trail.map_or(0, |trail| trail.pages).saturating_add(1);
        given.or(self.page.signs.number).unwrap_or(counted)
    }

    /// How many records have come with this page, if the walk began at the list's start.
    pub(super) fn seen(&self) -> Option<u64> {
        let rule = self.rule;
        let given = rule.positions().find(|slot| slots::given(self.arguments, slot).is_some());
        let before = match (self.trail, given) {
            _ if matches!(self.page.holds, Holds::Unread | Holds::NoList) => return None,
            (Some(trail), _) => trail.seen?,
            (None, None) => 0,
            (None, Some(slot)) if given == rule.offset.as_ref() => {
                self.number(slot)?.saturating_sub(rule.first_offset)
            }
            (None, Some(slot)) if given == rule.page.as_ref() && self.number(slot)? <= 1 => 0,
            (None, Some(_)) => return None,
        };
        Some(before.saturating_add(self.page.count() - self.page.repeated))
    }

    /// A total that has been passed was no total.
    pub(super) fn has_met_total(&self) -> bool {
        self.page.signs.total.is_some() && self.page.signs.total == self.seen()
    }

    /// The size that the caller asked for, or else the document's default.
    pub(super) fn size(&self) -> Option<u64> {
        let given = self.rule.sizes.iter().find_map(|slot| self.number(slot));
        Some(given.unwrap_or(self.rule.default_size)).filter(|&size| size > 0)
    }

    pub(super) fn is_full(&self) -> bool {
        self.size() == Some(self.page.count())
    }

    /// A server may clamp the size that was asked for, and then to a round number.
    pub(super) fn looks_full(&self) -> bool {
        let count = self.page.count();
        self.is_full() || count > 0 && (count.is_multiple_of(10) || count.is_multiple_of(25))
    }

    /// Whether a member that was not used is named like a way on, or is a link with a query. Beside
    /// an argument that wants a cursor, any token may be one.
    pub(super) fn has_unused_token(&self) -> bool {
        self.page.signs.unused.iter().any(|(name, value)| {
            self.rule.cursor.is_some()
                || name.is_cursor()
                || name.has(&["next", "more", "after", "continue", "resume"])
                || is_url(name, value) && value.contains('?') && self.looks_full()
        })
    }
}
