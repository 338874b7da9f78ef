//! Looks for a paging rule that gives the whole list, where the tool's own does not.
//!
//! A filter can look like paging, so a rule is kept only if it is proved: the engine walks the list
//! by it, and gets every record once.

use std::collections::HashSet;

use serde_json::Value;
use toolsmith_engine::json::{Raw, compact};
use toolsmith_runtime::Arguments;
use toolsmith_runtime::tables::records::Structure;
use toolsmith_runtime::tables::{Paging, Slot, pointer};

use super::meter::Caller;
use super::read::Read;
use super::report::PagingKeys;
use super::walk::{End, FirstPage, Walk};
use crate::lower::paging::{Scalar, restated};

/// How many members of an answer are tried as its cursor, and how deep they may lie.
const MOST_TOKENS: usize = 6;
const DEEPEST_TOKEN: usize = 4;
/// The largest page that is asked for, if the document sets no bound.
const LARGEST_PAGE: u64 = 1000;

/// One way in which an argument might page.
enum Way<'a> {
    Offset,
    Page,
    /// It takes the last record's id.
    After,
    /// It takes this member of the answer.
    Cursor(&'a Token),
}

/// A string or a number beside an answer's records.
struct Token {
    pointer: String,
    /// As JSON text.
    value: String,
}

pub(super) enum Verdict {
    Proved(PagingKeys),
    /// This argument led to new records, but the requests ran out before the end of the list.
    Unfinished(String),
    Nothing,
}

pub(super) struct Experiments<'a> {
    pub read: &'a Read<'a>,
    pub caller: &'a Caller,
    pub first: &'a FirstPage,
    pub scalars: &'a [Scalar],
    /// How many records the list has, if that is known.
    pub count: Option<u64>,
}

impl Experiments<'_> {
    pub(super) async fn run(&self) -> Verdict {
        let tokens = tokens(self.first);
        for token in tokens.iter().filter(|token| token.value.contains('?')) {
            let keys = self.keys([("next_url", token.pointer.clone())]);
            if self.walk(&keys).await.is_some_and(|walk| self.is_whole(&walk)) {
                return Verdict::Proved(keys);
            }
        }
        for (slot, way) in self.hypotheses(&tokens) {
            if self.caller.was_held_back() {
                break;
            }
            if !self.leads_on(slot, &way).await {
                continue;
            }
            let keys = match &way {
                Way::Offset => self.keys([("offset", slot.name())]),
                Way::Page => self.keys([("page", slot.name())]),
                Way::After => self.keys([("after", slot.name())]),
                Way::Cursor(token) => {
                    self.keys([("cursor", slot.name()), ("next_cursor", token.pointer.clone())])
                }
            };
            match self.walk(&keys).await {
                Some(walk)
                    if self.is_whole(&walk) && self.is_confirmed(slot, &way, &walk).await =>
                {
                    return Verdict::Proved(keys);
                }
                _ if self.caller.was_held_back() => return Verdict::Unfinished(slot.name()),
                _ => {}
            }
        }
        Verdict::Nothing
    }

    fn rule(&self) -> &Paging {
        static NO_RULE: Paging = Paging::EMPTY;
        self.read.paging().unwrap_or(&NO_RULE)
    }

    /// The likeliest first, since the requests may run out.
    fn hypotheses<'t>(&self, tokens: &'t [Token]) -> Vec<(&Slot, Way<'t>)> {
        let rule = self.rule();
        let may_page = |slot: &Slot| rule.positions().any(|known| known == slot);
        // An argument that was needed for the first page chooses the list, and does not page it.
        let is_free = |slot: &Slot| may_page(slot) || !self.first.arguments.contains(&slot.name());
        let mut scalars: Vec<_> = self.scalars.iter().collect();
        scalars.retain(|one| is_free(&one.slot) && !rule.sizes.contains(&one.slot));
        scalars.sort_by_key(|one| (!may_page(&one.slot), !one.counts));
        let mut hypotheses = Vec::new();
        for Scalar { slot, counts, .. } in scalars {
            let fitting = tokens.iter().filter(|token| slot.text || !token.value.starts_with('"'));
            let mut ways: Vec<_> = fitting.map(Way::Cursor).collect();
            if *counts || may_page(slot) {
                ways.splice(0..0, [Way::Offset, Way::Page]);
            }
            // Where ids count from one, an offset and an id look alike until a record is deleted.
            let sounds_like_an_id = slot.own_name().has(&["id", "after", "since"]);
            ways.insert(if sounds_like_an_id { 0 } else { ways.len() }, Way::After);
            hypotheses.extend(ways.into_iter().map(|way| (slot, way)));
        }
        hypotheses
    }

    /// Whether the second page, asked for in this way, has new records. It saves most walks.
    async fn leads_on(&self, slot: &Slot, way: &Way<'_>) -> bool {
        let values = match way {
            Way::Offset => vec![self.first.keys.len().to_string()],
            Way::Page => vec!["2".to_owned(), "1".to_owned()],
            Way::After => Vec::from_iter(self.first.last_id().map(str::to_owned)),
            Way::Cursor(token) => vec![token.value.clone()],
        };
        let earlier: HashSet<_> = self.first.keys.iter().collect();
        for value in values {
            let keys = self
                .first
                .peek(self.caller, self.first.with(slot, value))
                .await
                .unwrap_or_default();
            // Some APIs start at the record that they are given.
            let repeated = keys.iter().filter(|key| earlier.contains(key)).count();
            if repeated <= 1 && keys.len() > repeated {
                return true;
            }
        }
        false
    }

    /// A stated rule replaces the one before it, so it repeats what that one says of sizes and counts.
    fn keys<const N: usize>(&self, way: [(&'static str, String); N]) -> PagingKeys {
        let rule = self.rule();
        let size =
            rule.sizes.first().filter(|_| rule.sizes.len() == 1).map(|slot| ("size", slot.name()));
        let places = [
            ("has_more", &rule.has_more),
            ("total", &rule.total),
            ("total_pages", &rule.total_pages),
        ];
        let places = places
            .into_iter()
            .filter_map(|(key, place)| Some((key, place.strip_prefix('#')?.to_owned())));
        way.into_iter().chain(size).chain(places).collect()
    }

    async fn walk(&self, keys: &PagingKeys) -> Option<Walk> {
        let stated = serde_json::from_value(Value::from_iter(keys.iter().cloned())).ok()?;
        let caller = self.caller.paged_by(restated(self.read.row, &stated)?);
        let output = caller.call(self.arguments()).await;
        if output.is_error {
            return None;
        }
        Some(self.first.walk(&caller, output, |_| {}).await)
    }

    /// Those of the first page, with larger pages if the list would else take too many requests.
    fn arguments(&self) -> Arguments {
        let pages = (self.caller.allowance() as u64 / 2).max(1);
        let needed = self.count.unwrap_or(0).div_ceil(pages);
        let size = self.scalars.iter().find(|one| self.rule().sizes.contains(&one.slot));
        match size.filter(|_| needed > self.first.keys.len() as u64) {
            Some(size) => {
                self.first.with(&size.slot, needed.min(size.maximum.unwrap_or(LARGEST_PAGE)))
            }
            None => self.first.arguments.clone(),
        }
    }

    fn is_whole(&self, walk: &Walk) -> bool {
        let has_all = match self.count {
            Some(count) => walk.keys.len() as u64 == count,
            // A filter cuts a list into parts of any size, and paging into equal ones.
            None => walk.pages.split_last().is_some_and(|(last, others)| {
                others
                    .first()
                    .is_some_and(|size| last <= size && others.iter().all(|other| other == size))
            }),
        };
        walk.end == End::Whole && walk.has_each_once() && has_all && walk.pages.len() > 1
    }

    /// With no total to meet, a number must also do what only an offset or a page's number does.
    async fn is_confirmed(&self, slot: &Slot, way: &Way<'_>, walk: &Walk) -> bool {
        let peek =
            async |number: usize| self.first.peek(self.caller, self.first.with(slot, number)).await;
        match way {
            _ if self.count.is_some() => true,
            Way::Offset => peek(2).await.is_some_and(|keys| {
                keys.first().is_some_and(|key| {
                    walk.keys.iter().skip(1).take(2).any(|shifted| shifted == key)
                })
            }),
            Way::Page => {
                peek(walk.pages.len() + 1).await.is_none_or(|keys| keys.is_empty())
                    && !self.caller.was_held_back()
            }
            Way::After | Way::Cursor(_) => true,
        }
    }
}

/// The members of the answer that lie in no list.
fn tokens(first: &FirstPage) -> Vec<Token> {
    let Some(Ok(answer)) = first.output.as_text().map(compact) else { return Vec::new() };
    let mut tokens = Vec::new();
    let mut objects = vec![(String::new(), Raw(&answer))];
    for _ in 0..DEEPEST_TOKEN {
        for (outer, object) in std::mem::take(&mut objects) {
            for (name, value) in object.members() {
                let mut place = outer.clone();
                pointer::push(&mut place, &name);
                if value.is_object() {
                    objects.push((place, value));
                } else if value.as_str().is_some_and(|text| !text.is_empty())
                    || value.0.parse::<u128>().is_ok()
                {
                    tokens.push(Token { pointer: place, value: value.0.to_owned() });
                }
            }
        }
    }
    // A long string is more likely a cursor than a word or a count is.
    tokens.sort_by_key(|token| std::cmp::Reverse(token.value.len()));
    tokens.truncate(MOST_TOKENS);
    tokens
}
