//! Finds the next page where the answer does not name one: by a guessed cursor, a last id, an
//! offset or a number. What cannot be known is asked of the API, but never by a write.

use super::page::{Holds, is_past_the_end};
use super::signs::{fits, is_url};
use super::slots;
use super::step::{Claim, SAME, doubt};
use super::walk::Walk;
use super::{Continuation, Followed, Page};
use crate::blocking;
use crate::continuation::{Change, Step, Way};
use crate::json::Raw;
use toolsmith_tables::{Effect, Slot};

/// What the API gave for a page that only the server asked for.
enum Probe {
    Records(Box<Page>),
    Nothing,
    /// It took the arguments for wrong.
    Refused,
    /// It failed, or the tool is a write and was not sent.
    Unknown,
}

impl Walk<'_> {
    /// `None` if the tool has no way to try.
    pub(super) async fn find_next(&self, claim: &Claim) -> Option<Step> {
        let (rule, page) = (self.rule, self.page);
        let is_promised = matches!(claim, Claim::More(_) | Claim::Short);
        if let Some(step) = self.by_token(is_promised).await {
            return Some(step);
        }
        // A cursor and a count cannot be mixed.
        let is_by_id = self.trail.is_some_and(|trail| trail.way.is_by_id());
        let is_by_cursor = self.is_given(&rule.cursor) && rule.after.is_none() && !is_by_id;
        if page.holds == Holds::Unread || is_by_cursor || !self.query.is_empty() {
            return None;
        }
        // With no place for a cursor in the answer, it may be a record's id.
        let takes_id = rule.cursor.as_ref().filter(|_| page.is_bare && self.is_read());
        let wants_ids = self.is_given(&rule.after) || self.is_given(&rule.before);
        match (rule.after.as_ref().or(takes_id), &rule.offset, &rule.page) {
            (Some(after), ..) if wants_ids => self.by_id(after, is_promised).await,
            (_, Some(slot), _) if self.goes_by_offset() => self.by_offset(slot, is_promised).await,
            (.., Some(slot)) => self.by_number(slot, is_promised).await,
            (Some(after), ..) => self.by_id(after, is_promised).await,
            _ => self.by_size(is_promised).await,
        }
    }

    /// Tries a member that is named like an argument or, if there is more, the one unused token.
    async fn by_token(&self, is_promised: bool) -> Option<Step> {
        let (signs, rule) = (&self.page.signs, self.rule);
        let guess = match (&signs.namesake, &signs.unused[..]) {
            (Some(change), _) => self.only(vec![change.clone()]),
            (None, [(name, value)]) if is_promised => match Raw(value).as_str() {
                Some(url) if is_url(name, &url) => self.follow(&url).ok()?,
                _ => {
                    let only = rule.unruled.first().filter(|_| rule.unruled.len() == 1);
                    let slot = rule.cursor.as_ref().or(only).filter(|it| fits(it, Raw(value)))?;
                    self.only(vec![Change::to(slot, Raw(value))])
                }
            },
            _ => return None,
        };
        // A member that is named like an argument is as good as a cursor, once it has led on.
        let way = if signs.namesake.is_some() { Way::Told } else { Way::Token };
        let leads_on = self.moves(&guess)
            && (self.came_by(Way::Token)
                || !self.is_read()
                || matches!(self.probe(&guess).await, Probe::Records(next) if self.is_news(&next)));
        leads_on.then(|| self.next(way, guess))
    }

    async fn by_offset(&self, slot: &Slot, is_promised: bool) -> Option<Step> {
        let count = self.page.count();
        let given = slots::given(self.arguments, slot).map(slots::number);
        let start = self.page.signs.offset.filter(|&echo| echo <= 1);
        let offset = given.unwrap_or(start.or(Some(self.rule.first_offset)))?;
        let stride = Some(count).filter(|&count| count > 0).or(self.size())?;
        let to = |skipped| Followed::to(Change::number(slot, offset.saturating_add(skipped)));
        // With no total, an "offset" that counts pages would skip most records unseen.
        let is_unproven = self.trail.is_none() && self.page.signs.total.is_none();
        if is_unproven && self.looks_full() && self.page.keys.are_ids && count > 1 {
            let is_elsewhere = match self.probe(&to(count - 1)).await {
                Probe::Records(overlap) => self.page.shared_with(&overlap) == 0,
                probe => matches!(probe, Probe::Nothing),
            };
            if is_elsewhere {
                return Some(doubt(&format!("`{}` does not count records", slot.name())));
            }
        }
        Some(self.if_any(to(stride), is_promised).await)
    }

    async fn by_number(&self, slot: &Slot, is_promised: bool) -> Option<Step> {
        let to = |number| Followed::to(Change::number(slot, number));
        let given = slots::given(self.arguments, slot).map(slots::number);
        let echo = self.page.signs.number.filter(|&echo| echo == 1 && !self.is_read());
        let number = given.unwrap_or(echo.or(Some(0)))?;
        if number > 0 {
            return Some(self.if_any(to(number.saturating_add(1)), is_promised).await);
        }
        // Documents are often wrong about the first number, and many APIs read 0 as 1.
        let unknown =
            doubt(&format!("the API did not show whether `{}` starts at 0 or 1", slot.name()));
        let one = match self.probe(&to(1)).await {
            Probe::Records(one) => one,
            Probe::Nothing if !is_promised => return Some(Step::End),
            Probe::Refused => return Some(unknown),
            // The next call will tell: it leaves out a page that comes again.
            Probe::Nothing | Probe::Unknown => return Some(self.next(Way::PageOne, to(1))),
        };
        let (keys, shared) = (&self.page.keys, self.page.shared_with(&one));
        let is_within = shared == one.count() && shared < self.page.count();
        Some(if is_within && (keys.are_ids || keys.digests.starts_with(&one.keys.digests)) {
            // With no number, this API gives more than a page.
            if is_promised || self.is_full() { unknown } else { Step::End }
        } else if one.keys.digests == keys.digests || keys.are_ids && shared * 2 > one.count() {
            self.if_any(to(2), is_promised).await
        } else if keys.are_ids && shared == 0
            // Records with no id may differ from one moment to the next.
            || matches!(self.probe(&to(0)).await, Probe::Records(it) if it.keys.digests == keys.digests)
        {
            self.next(Way::Counted, to(1))
        } else {
            unknown
        })
    }

    /// Goes on if there are records there. A short page is not the end: a server may clamp its size.
    async fn if_any(&self, there: Followed, is_promised: bool) -> Step {
        let signs = &self.page.signs;
        if is_promised {
            // A count of pages does not say whether they start at 0.
            let is_sure = signs.total.is_some() || signs.pages.is_none();
            return self.next(if is_sure { Way::Counted } else { Way::Guessed }, there);
        }
        if self.trail.is_some_and(|trail| self.page.count() >= trail.count) {
            return self.next(Way::Guessed, there);
        }
        let was_short = self.trail.is_some();
        match self.probe(&there).await {
            Probe::Records(next) if self.is_news(&next) && !self.is_first(&next) => {
                self.next(Way::Counted, there)
            }
            Probe::Nothing => Step::End,
            Probe::Records(_) | Probe::Refused if was_short => Step::End,
            Probe::Records(_) => doubt(SAME),
            Probe::Refused => doubt("the API refused the request for the next page"),
            Probe::Unknown => self.next(Way::Guessed, there),
        }
    }

    /// `after` may mean later in the list or later in time, so the way that repeats no record wins.
    async fn by_id(&self, after: &Slot, is_promised: bool) -> Option<Step> {
        let (first, last) = self.page.ends.as_ref()?;
        let (rule, count) = (self.rule, self.page.count());
        let to = |way| {
            let is_after = matches!(way, Way::AfterLast | Way::AfterFirst);
            let slot = if is_after { after } else { rule.before.as_ref()? };
            let id = if matches!(way, Way::AfterLast | Way::BeforeLast) { last } else { first };
            Some((way, Followed::to(Change::to(slot, Raw(id)))))
        };
        let known = self.trail.filter(|trail| trail.way.is_by_id());
        let ways = match known {
            Some(trail) => vec![trail.way],
            None if self.is_given(&rule.before) => vec![Way::BeforeLast, Way::BeforeFirst],
            None if rule.forward => vec![Way::AfterLast],
            None if self.is_given(&rule.after) => vec![Way::AfterLast, Way::AfterFirst],
            None => vec![Way::AfterLast, Way::BeforeLast],
        };
        let is_sure = ways.len() == 1;
        let is_likely = is_promised || known.is_some_and(|trail| count >= trail.count);
        let mut outcome = None;
        for (way, there) in ways.into_iter().filter_map(to) {
            if is_sure && is_likely || !self.is_read() && (is_sure || is_likely) {
                return Some(self.next(way, there));
            }
            let found = match self.probe(&there).await {
                // Some APIs start at the record that they are given.
                Probe::Records(next) => match (self.page.shared_with(&next), next.count()) {
                    (1, 1) if count > 1 || !self.is_full() => Step::End,
                    (0 | 1, 2..) | (0, _) => return Some(self.next(way, there)),
                    _ => doubt(SAME),
                },
                Probe::Nothing => Step::End,
                // It takes a cursor and no id, and the answer had no cursor.
                Probe::Refused => continue,
                Probe::Unknown if is_sure => return Some(self.next(way, there)),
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
    async fn by_size(&self, is_promised: bool) -> Option<Step> {
        let slot = self.rule.sizes.first().filter(|_| self.size().is_none() && !is_promised)?;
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

    /// Whether the page before this one still ends as it did. If not, a number or an offset has
    /// skipped or repeated records: an agent may have worked that page off.
    pub(super) async fn has_moved(&self) -> bool {
        let slot = self.counters().find(|slot| self.number(slot).is_some());
        let Some((trail, slot)) = self.trail.filter(|trail| trail.count > 0).zip(slot) else {
            return false;
        };
        let back = match trail.position {
            None => return false,
            Some(0) => Change::without(slot),
            Some(position) => Change::number(slot, position - 1),
        };
        match self.probe(&Followed::to(back)).await {
            Probe::Records(before) => before.keys.digests.last() != trail.last.as_ref(),
            probe => matches!(probe, Probe::Nothing),
        }
    }

    fn is_news(&self, next: &Page) -> bool {
        next.keys.digests != self.page.keys.digests
            && (!self.page.keys.are_ids || self.page.shared_with(next) < next.count())
    }

    fn is_first(&self, next: &Page) -> bool {
        self.trail.is_some_and(|trail| trail.first_page == Some(super::digest(&next.keys.digests)))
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
                _ => match Page::probed(&output, tool.definition()) {
                    page if page.holds == Holds::Records => Probe::Records(Box::new(page)),
                    // An empty page that names a next one is no end.
                    page if page.holds == Holds::Nothing && page.signs.has_more != Some(true) => {
                        Probe::Nothing
                    }
                    _ => Probe::Unknown,
                },
            }
        };
        blocking::if_large(size, read).await
    }
}
