//! Finds the next page when the answer names none: by a guessed cursor, a last id, an offset or a
//! page number. Where it is unsure, it probes the API with one more request, but never repeats a
//! write.

use super::page::{PageKind, is_past_the_end};
use super::page_info::{fits, is_url};
use super::pager::Pager;
use super::step::{Claim, SAME_RECORDS, doubt};
use super::{Continuation, Followed, Page, slots};
use crate::blocking;
use crate::continuation::{Change, Step, Via};
use crate::json::Raw;
use toolsmith_tables::{Effect, Slot};

/// What the API gave for a page that only the server asked for.
enum Probe {
    Records(Box<Page>),
    Nothing,
    /// It rejected the arguments.
    Refused,
    /// It failed, or the tool is a write and was not sent.
    Unknown,
}

impl Pager<'_> {
    /// Finds the step by the paging arguments that the tool has. `None` if it has none to try.
    pub(super) async fn find_next(&self, claim: &Claim) -> Option<Step> {
        let (rule, page) = (self.rule, self.page);
        let expects_more = matches!(claim, Claim::More(_) | Claim::Short);
        if let Some(step) = self.by_token(expects_more).await {
            return Some(step);
        }
        // A cursor and a count cannot be mixed.
        let is_by_id = self.history.is_some_and(|history| history.via.is_by_id());
        let is_by_cursor = self.is_given(&rule.cursor) && rule.after.is_none() && !is_by_id;
        if page.kind == PageKind::Unread || is_by_cursor || !self.query.is_empty() {
            return None;
        }
        // With no cursor in the answer, it may be a record's id. Another MCP server's never is.
        let is_rest_read = self.is_read() && self.tool.method_and_path().is_some();
        let is_open = *claim != Claim::Ended && (self.size().is_none() || self.looks_full());
        let may_be_id = is_by_id || is_rest_read && is_open && !self.has_unused_token();
        let takes_id = rule.cursor.as_ref().filter(|_| may_be_id);
        let wants_ids = self.is_given(&rule.after) || self.is_given(&rule.before);
        match (rule.after.as_ref().or(takes_id), &rule.offset, &rule.page) {
            (Some(after), ..) if wants_ids => self.by_id(after, expects_more).await,
            (_, Some(slot), _) if self.goes_by_offset() => self.by_offset(slot, expects_more).await,
            (.., Some(slot)) => self.by_number(slot, expects_more).await,
            (Some(after), ..) => self.by_id(after, expects_more).await,
            _ => self.by_size(expects_more).await,
        }
    }

    /// Tries a member that is named like an argument or, if there is more, the one unused token.
    async fn by_token(&self, expects_more: bool) -> Option<Step> {
        let (info, rule) = (&self.page.info, self.rule);
        let guess = match (&info.namesake, &info.unused[..]) {
            (Some(change), _) => self.only(vec![change.clone()]),
            (None, [(name, value)]) if expects_more => match Raw(value).as_str() {
                Some(url) if is_url(name, &url) => self.follow(&url).ok()?,
                _ => {
                    let only = rule.unruled.first().filter(|_| rule.unruled.len() == 1);
                    let slot = rule.cursor.as_ref().or(only).filter(|it| fits(it, Raw(value)))?;
                    self.only(vec![Change::to(slot, Raw(value))])
                }
            },
            _ => return None,
        };
        // A member that has an argument's name counts as a cursor once it has led to new records.
        let via = if info.namesake.is_some() { Via::ApiLink } else { Via::GuessedCursor };
        let leads_on = self.moves(&guess)
            && (self.came_by(Via::GuessedCursor)
                || !self.is_read()
                || matches!(self.probe(&guess).await, Probe::Records(it) if self.has_new_records(&it)));
        leads_on.then(|| self.next(via, guess))
    }

    async fn by_offset(&self, slot: &Slot, expects_more: bool) -> Option<Step> {
        let count = self.page.count();
        let given = slots::given(self.arguments, slot).map(slots::number);
        let start = self.page.info.offset.filter(|&echo| echo <= 1);
        let offset = given.unwrap_or(start.or(Some(self.rule.first_offset)))?;
        let stride = Some(count).filter(|&count| count > 0).or(self.size())?;
        let to = |skipped| Followed::to(Change::number(slot, offset.saturating_add(skipped)));
        // With no total, an "offset" that counts pages would skip most records unseen.
        let is_unproven = self.history.is_none() && self.page.info.total.is_none();
        if is_unproven && self.looks_full() && self.page.keys.are_ids && count > 1 {
            let is_elsewhere = match self.probe(&to(count - 1)).await {
                Probe::Records(overlap) => self.page.shared_with(&overlap) == 0,
                probe => matches!(probe, Probe::Nothing),
            };
            if is_elsewhere {
                return Some(doubt(&format!("`{}` does not count records", slot.name())));
            }
        }
        Some(self.if_any(to(stride), expects_more).await)
    }

    async fn by_number(&self, slot: &Slot, expects_more: bool) -> Option<Step> {
        let to = |number| Followed::to(Change::number(slot, number));
        let given = slots::given(self.arguments, slot).map(slots::number);
        let echo = self.page.info.number.filter(|&echo| echo == 1 && !self.is_read());
        let number = given.unwrap_or(echo.or(Some(0)))?;
        if number > 0 {
            return Some(self.if_any(to(number.saturating_add(1)), expects_more).await);
        }
        // Documents are often wrong about the first number, and many APIs read 0 as 1.
        let unknown =
            doubt(&format!("the API did not show whether `{}` starts at 0 or 1", slot.name()));
        let one = match self.probe(&to(1)).await {
            Probe::Records(one) => one,
            Probe::Nothing if !expects_more => return Some(Step::End),
            Probe::Refused => return Some(unknown),
            // The next call will tell: it leaves out a page that comes again.
            Probe::Nothing | Probe::Unknown => return Some(self.next(Via::PageOne, to(1))),
        };
        let (keys, shared) = (&self.page.keys, self.page.shared_with(&one));
        let is_within = shared == one.count() && shared < self.page.count();
        Some(if is_within && (keys.are_ids || keys.digests.starts_with(&one.keys.digests)) {
            // With no number, this API gives more than a page.
            if expects_more || self.is_full() { unknown } else { Step::End }
        } else if one.keys.digests == keys.digests || keys.are_ids && shared * 2 > one.count() {
            self.if_any(to(2), expects_more).await
        } else if keys.are_ids && shared == 0
            // Records with no id may differ from one moment to the next.
            || matches!(self.probe(&to(0)).await, Probe::Records(it) if it.keys.digests == keys.digests)
        {
            self.next(Via::KnownPosition, to(1))
        } else {
            unknown
        })
    }

    /// Goes on to `there` if it has records. A short page is not the end, as a server may clamp the
    /// size.
    async fn if_any(&self, there: Followed, expects_more: bool) -> Step {
        let info = &self.page.info;
        if expects_more {
            // A count of pages does not say whether they start at 0.
            let is_sure = info.total.is_some() || info.pages.is_none();
            return self
                .next(if is_sure { Via::KnownPosition } else { Via::GuessedPosition }, there);
        }
        if self.history.is_some_and(|history| self.page.count() >= history.count) {
            return self.next(Via::GuessedPosition, there);
        }
        let was_short = self.history.is_some();
        match self.probe(&there).await {
            Probe::Records(next) if self.has_new_records(&next) && !self.is_first(&next) => {
                self.next(Via::KnownPosition, there)
            }
            Probe::Nothing => Step::End,
            Probe::Records(_) | Probe::Refused if was_short => Step::End,
            Probe::Records(_) => doubt(SAME_RECORDS),
            Probe::Refused => doubt("the API refused the request for the next page"),
            Probe::Unknown => self.next(Via::GuessedPosition, there),
        }
    }

    /// `after` may mean later in the list or later in time, so the direction that repeats no record
    /// wins.
    async fn by_id(&self, after: &Slot, expects_more: bool) -> Option<Step> {
        let (first, last) = self.page.ends.as_ref()?;
        let (rule, count) = (self.rule, self.page.count());
        let to = |via| {
            let is_after = matches!(via, Via::AfterLast | Via::AfterFirst);
            let slot = if is_after { after } else { rule.before.as_ref()? };
            let id = if matches!(via, Via::AfterLast | Via::BeforeLast) { last } else { first };
            Some((via, Followed::to(Change::to(slot, Raw(id)))))
        };
        let known = self.history.filter(|history| history.via.is_by_id());
        let directions = match known {
            Some(history) => vec![history.via],
            None if self.is_given(&rule.before) => vec![Via::BeforeLast, Via::BeforeFirst],
            None if rule.forward => vec![Via::AfterLast],
            None if self.is_given(&rule.after) => vec![Via::AfterLast, Via::AfterFirst],
            None => vec![Via::AfterLast, Via::BeforeLast],
        };
        let is_sure = directions.len() == 1;
        let is_likely = expects_more || known.is_some_and(|history| count >= history.count);
        let mut outcome = None;
        for (via, there) in directions.into_iter().filter_map(to) {
            if is_sure && is_likely || !self.is_read() && (is_sure || is_likely) {
                return Some(self.next(via, there));
            }
            let found = match self.probe(&there).await {
                // Some APIs start at the record that they are given.
                Probe::Records(next) => match (self.page.shared_with(&next), next.count()) {
                    (1, 1) if count > 1 || !self.is_full() => Step::End,
                    (0 | 1, 2..) | (0, _) => return Some(self.next(via, there)),
                    _ => doubt(SAME_RECORDS),
                },
                Probe::Nothing => Step::End,
                // It takes a cursor and no id, and the answer had no cursor.
                Probe::Refused => continue,
                Probe::Unknown if is_sure => return Some(self.next(via, there)),
                Probe::Unknown => doubt(&format!("an id in `{}` did not give them", after.name())),
            };
            // One record does not show which way the list runs.
            if found == Step::End && count > 1 {
                return Some(found);
            }
            outcome = outcome.filter(|earlier| *earlier == Step::End).or(Some(found));
        }
        outcome
    }

    /// With a size and no position, the list has ended if a larger size gives no more.
    async fn by_size(&self, expects_more: bool) -> Option<Step> {
        let slot = self.rule.sizes.first().filter(|_| self.size().is_none() && !expects_more)?;
        let count = self.page.count();
        match self.probe(&Followed::to(Change::number(slot, count + 1))).await {
            Probe::Records(more) if more.count() > count => {
                Some(doubt(&format!("a larger `{}` gives more", slot.name())))
            }
            Probe::Records(_) if !self.looks_full() && self.rule.cursor.is_none() => {
                (!self.has_unused_token()).then_some(Step::End)
            }
            _ => None,
        }
    }

    /// Whether the page before this one now ends with another record. If so, paging by number or
    /// offset has skipped or repeated records, as when an agent has deleted those of that page.
    pub(super) async fn has_moved(&self) -> bool {
        let slot = self.counters().find(|slot| self.number(slot).is_some());
        let Some((history, slot)) = self.history.filter(|history| history.count > 0).zip(slot)
        else {
            return false;
        };
        let back = match history.position {
            None => return false,
            Some(0) => Change::without(slot),
            Some(position) => Change::number(slot, position - 1),
        };
        match self.probe(&Followed::to(back)).await {
            Probe::Records(before) => before.keys.digests.last() != history.last.as_ref(),
            probe => matches!(probe, Probe::Nothing),
        }
    }

    fn has_new_records(&self, next: &Page) -> bool {
        next.keys.digests != self.page.keys.digests
            && (!self.page.keys.are_ids || self.page.shared_with(next) < next.count())
    }

    fn is_first(&self, next: &Page) -> bool {
        self.history
            .is_some_and(|history| history.first_page == Some(super::digest(&next.keys.digests)))
    }

    fn is_read(&self) -> bool {
        self.tool.effect() == Effect::Read
    }

    async fn probe(&self, there: &Followed) -> Probe {
        if !self.is_read() {
            return Probe::Unknown;
        }
        let continuation = Continuation { query: there.query.clone(), ..Continuation::default() };
        let mut context = self.context.for_another_request();
        context.continuation = Some(continuation.into());
        let arguments = slots::changed(self.arguments, &there.changes);
        let Ok(answer) = context.send(self.tool, &arguments).await else { return Probe::Unknown };
        let (tool, size) = (self.tool.clone(), answer.size());
        let read = move || {
            let output = tool.read(answer);
            match output.status {
                _ if is_past_the_end(&output) => Probe::Nothing,
                Some(400 | 422) => Probe::Refused,
                _ if output.is_error => Probe::Unknown,
                _ => match Page::of(&output, tool.definition(), None).0 {
                    page if page.kind == PageKind::Records => Probe::Records(Box::new(page)),
                    // An empty page that names a next one is no end.
                    page if page.kind == PageKind::Nothing && page.info.has_more != Some(true) => {
                        Probe::Nothing
                    }
                    _ => Probe::Unknown,
                },
            }
        };
        blocking::if_large(size, read).await
    }
}
