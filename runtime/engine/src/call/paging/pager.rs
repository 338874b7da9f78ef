//! A page together with the call that it answers, and with what is known of the pages before it.

use super::page::PageKind;
use super::page_info::is_url;
use super::{Followed, NO_LINKS, Page, Step, UNDECLARED, slots};
use crate::continuation::{Change, Continuation, History, Via, digest};
use crate::json::Raw;
use crate::{Arguments, Context, Tool};
use toolsmith_tables::{Paging, Slot};

pub(super) struct Pager<'a> {
    pub context: &'a Context,
    pub tool: &'a Tool,
    pub rule: &'a Paging,
    pub arguments: &'a Arguments,
    pub page: &'a Page,
    pub history: Option<History>,
    /// What the request had beside its arguments.
    pub query: &'a [(String, String)],
}

/// The next page, as the answer itself names it.
pub(super) enum NextLink {
    To(Followed),
    /// It names one that cannot be asked for, for this reason.
    Unusable(String),
    None,
}

impl<'a> Pager<'a> {
    pub(super) fn new(
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
        page: &'a Page,
    ) -> Self {
        let rule = tool.definition().paging.as_ref().unwrap_or(&UNDECLARED);
        let history = context.continuation.as_ref().and_then(|continuation| continuation.history);
        Self { context, tool, rule, arguments, page, history, query: context.next_query() }
    }

    pub(super) fn next_link(&self) -> NextLink {
        let info = &self.page.info;
        // A cursor for the end of a page is of no use to a caller who pages backwards.
        let goes_back = self.is_given(&self.rule.before);
        let is_echo = info.is_ended && info.has_more.is_none();
        let proven = info.namesake.as_ref().filter(|_| self.came_by(Via::ApiLink));
        let cursor = info.cursor.as_ref().or(proven).filter(|_| !goes_back && !is_echo);
        let followed = match (info.url.as_ref().map(|url| self.follow(url)), cursor) {
            _ if !info.next.is_empty() => self.only(info.next.clone()),
            (Some(Ok(followed)), _) => followed,
            (_, Some(cursor)) => self.only(vec![cursor.clone()]),
            (Some(Err(why)), None) => {
                return NextLink::Unusable(format!("The API's next URL {why}."));
            }
            (None, None) if info.has_stray_next => {
                return NextLink::Unusable(
                    "No argument of this tool takes the API's cursor.".into(),
                );
            }
            (None, None) => return NextLink::None,
        };
        // With records, the same cursor may still lead on: the API may keep the place itself.
        let is_stuck = self.page.kind == PageKind::Nothing && !self.moves(&followed);
        if is_stuck { NextLink::None } else { NextLink::To(followed) }
    }

    pub(super) fn follow(&self, url: &str) -> Result<Followed, String> {
        let links = self.tool.parts.links.as_ref().ok_or(NO_LINKS)?;
        links.follow(self.context, self.tool, self.arguments, url)
    }

    /// Moves by these changes alone, dropping any page number or offset.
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
    pub(super) fn next(&self, via: Via, Followed { changes, query }: Followed) -> Step {
        let (page, before) = (self.page, self.history.unwrap_or_default());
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
        let seen = self.seen();
        let history = History {
            via,
            pages,
            seen,
            page_count: page.info.pages.filter(|_| is_counted),
            total: page
                .info
                .total
                .filter(|&total| is_counted && total > seen.unwrap_or(page.count())),
            count: page.count(),
            was_short: page.count() < before.count,
            empty: if page.kind == PageKind::Nothing { before.empty.saturating_add(1) } else { 0 },
            head: keys.first().copied(),
            last: keys.last().copied(),
            first_page: before.first_page.or(this_page),
            // This is Brent's algorithm, which finds a cycle of any length with one saved page.
            marked_page: this_page.filter(|_| pages.is_power_of_two()).or(before.marked_page),
            position: counter
                .filter(|_| is_counted && query.is_empty() && page.keys.are_ids)
                .map(|slot| self.number(slot).map_or(0, |at| at.saturating_add(1))),
        };
        Step::Next(changes, Box::new(Continuation { query, history: Some(history), cut: None }))
    }

    pub(super) fn counters(&self) -> impl Iterator<Item = &'a Slot> + use<'a> {
        self.rule.page.iter().chain(&self.rule.offset)
    }

    pub(super) fn came_by(&self, via: Via) -> bool {
        self.history.is_some_and(|history| history.via == via)
    }

    pub(super) fn is_given(&self, slot: &Option<Slot>) -> bool {
        slot.iter().any(|slot| slots::given(self.arguments, slot).is_some())
    }

    pub(super) fn number(&self, slot: &Slot) -> Option<u64> {
        slots::number(slots::given(self.arguments, slot)?)
    }

    /// Whether to page by offset. If the tool also takes a page number, a size such as `per_page`
    /// that was given decides for the number.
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
        let counted = self.history.map_or(0, |history| history.pages).saturating_add(1);
        given.or(self.page.info.number).unwrap_or(counted)
    }

    /// How many records have come with this page, if the walk began at the list's start.
    pub(super) fn seen(&self) -> Option<u64> {
        let rule = self.rule;
        let given = rule.positions().find(|slot| slots::given(self.arguments, slot).is_some());
        let before = match (self.history, given) {
            _ if matches!(self.page.kind, PageKind::Unread | PageKind::NoList) => return None,
            (Some(history), _) => history.seen?,
            (None, None) => 0,
            (None, Some(slot)) if given == rule.offset.as_ref() => {
                self.number(slot)?.saturating_sub(rule.first_offset)
            }
            (None, Some(slot)) if given == rule.page.as_ref() && self.number(slot)? <= 1 => 0,
            (None, Some(_)) => return None,
        };
        Some(before.saturating_add(self.page.count() - self.page.repeated))
    }

    /// Only an exact match counts: a total that has been passed was not the list's total.
    pub(super) fn has_met_total(&self) -> bool {
        self.page.info.total.is_some() && self.page.info.total == self.seen()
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

    /// Whether an unused member may point to a next page: by its name, or as a link with a query.
    /// If the tool takes a cursor, any token may.
    pub(super) fn has_unused_token(&self) -> bool {
        let moves = |url: &str| self.follow(&Raw(url).name()).is_ok_and(|next| self.moves(&next));
        self.page.info.unused.iter().any(|(name, value)| {
            self.rule.cursor.is_some()
                || name.is_cursor()
                || name.has(&["next", "more", "after", "continue", "resume"])
                || name.has(&["token"]) && !name.has(&["sync", "delta", "access", "csrf", "auth"])
                || is_url(name, value) && value.contains('?') && (self.looks_full() || moves(value))
        })
    }
}
