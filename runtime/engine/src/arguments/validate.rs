//! Whether a value fits a node, at a cost that follows the value's size.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use foldhash::HashMap;

use super::convert;
use super::decimal::Decimal;
use super::document::{Value, kind};
use super::schema::{Id, Node, Pattern, Rule};

/// A verdict that took more steps than this is remembered, so that the branches of a recursive union
/// do not each walk the same value.
const WORTH_REMEMBERING: u64 = 64;
/// A check may take this many steps, and this many more for each byte.
const BASE_STEPS: u64 = 2_000_000;
const STEPS_A_BYTE: u64 = 64;
/// The deepest nesting of nodes, which bounds the stack.
const DEEPEST_NODES: u32 = 640;
/// So many nodes in a row on one value are a cycle of references, which says nothing of the value.
const MOST_HOPS: u8 = 24;

/// One check of one document.
pub(super) struct Validator<'s> {
    pub nodes: &'s [Node],
    /// A value of the wrong type fits if it would once it is converted.
    is_lenient: bool,
    /// The remembered verdicts, by node and container.
    verdicts: RefCell<HashMap<(Id, u32), bool>>,
    steps: Cell<u64>,
    /// The steps that no remembered verdict covers.
    fresh_steps: Cell<u64>,
    most_steps: u64,
    depth: Cell<u32>,
}

/// One segment of the path from a list or an object to a value in it.
#[derive(Clone, Copy)]
pub(super) enum Segment<'a> {
    Member(&'a str),
    Item(usize),
}

/// A node to check a value against, and how many nodes led to it on that same value.
#[derive(Clone, Copy)]
pub(super) struct NodeRef {
    pub id: Id,
    hops: u8,
}

impl NodeRef {
    pub(super) fn new(id: Id) -> Self {
        Self { id, hops: 0 }
    }

    /// Another node on the same value.
    pub(super) fn then(self, id: Id) -> Self {
        Self { id, hops: self.hops + 1 }
    }
}

/// Is called with each member or item, and the node that it must fit. It returns whether to go on.
pub(super) type Visit<'f, 'a> = &'f mut dyn FnMut(Segment<'_>, Id, Value<'a>) -> bool;

impl<'s> Validator<'s> {
    pub(super) fn new(nodes: &'s [Node], bytes: usize, is_lenient: bool) -> Self {
        Self {
            nodes,
            is_lenient,
            verdicts: RefCell::default(),
            steps: Cell::new(0),
            fresh_steps: Cell::new(0),
            most_steps: BASE_STEPS + STEPS_A_BYTE * bytes as u64,
            depth: Cell::new(0),
        }
    }

    /// Whether the check was given up, so that its verdicts mean nothing.
    pub(super) fn is_exhausted(&self) -> bool {
        self.steps.get() > self.most_steps
    }

    fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps as u64);
        self.fresh_steps.set(self.fresh_steps.get() + steps as u64);
    }

    /// Runs `work` on a node's rules, unless the check is given up or the node is in a cycle.
    pub(super) fn enter<T>(&self, at: NodeRef, work: impl FnOnce(&'s [Rule]) -> T) -> Option<T> {
        self.spend(1);
        if self.depth.get() >= DEEPEST_NODES {
            self.steps.set(self.steps.get().max(self.most_steps + 1));
        }
        if self.is_exhausted() || at.hops > MOST_HOPS {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let outcome = work(&self.nodes[at.id].rules);
        self.depth.set(self.depth.get() - 1);
        Some(outcome)
    }

    pub(super) fn fits(&self, at: NodeRef, value: Value<'_>) -> bool {
        let key = value.container_number().map(|number| (at.id, number));
        if let Some(verdict) = key.and_then(|key| self.verdicts.borrow().get(&key).copied()) {
            self.spend(1);
            return verdict;
        }
        let before = self.fresh_steps.get();
        let verdict = self.enter(at, |rules| rules.iter().all(|rule| self.holds(at, rule, value)));
        let verdict = verdict.unwrap_or(!self.is_exhausted());
        if let Some(key) = key.filter(|_| self.fresh_steps.get() - before > WORTH_REMEMBERING) {
            self.verdicts.borrow_mut().insert(key, verdict);
            self.fresh_steps.set(before + 1);
        }
        verdict
    }

    /// [`fits`](Self::fits), for a member or an item.
    pub(super) fn fits_inside(&self, id: Id, value: Value<'_>) -> bool {
        if !self.is_lenient {
            return self.fits(NodeRef::new(id), value);
        }
        if convert::upload(self.nodes, id, value).is_some() {
            return true;
        }
        match convert::converted(self.nodes[id].kinds, value) {
            // What JSON text holds is judged once it has been put in its place.
            Some(text) if text.starts_with(['[', '{']) => true,
            Some(text) => self.fits(NodeRef::new(id), Value::scalar(&text)),
            None => self.fits(NodeRef::new(id), value),
        }
    }

    pub(super) fn holds(&self, at: NodeRef, rule: &Rule, value: Value<'_>) -> bool {
        let fits = |id: &Id| self.fits(at.then(*id), value);
        match rule {
            Rule::Members { .. } | Rule::Items { .. } | Rule::Unevaluated { .. } => {
                self.each_inside(at, rule, value, &mut |_, id, inner| self.fits_inside(id, inner))
            }
            Rule::Also(_) | Rule::DependentSchema(..) | Rule::If { .. } => {
                self.also(at, rule, value).as_ref().is_none_or(fits)
            }
            Rule::Union { branches, is_exclusive: true } if !self.is_lenient => {
                branches.iter().filter(|id| fits(id)).take(2).count() == 1
            }
            Rule::Union { branches, .. } => branches.iter().any(fits),
            Rule::Not(id) => self.is_lenient || !fits(id),
            Rule::Names(id) => value.entries().all(|(key, _)| self.fits(NodeRef::new(*id), key)),
            Rule::Contains { item, least, most } if value.is(kind::ARRAY) => {
                let count = value.items().filter(|inner| self.fits_inside(*item, *inner)).count();
                (*least..=*most).contains(&count)
            }
            _ => self.asserts(rule, value),
        }
    }

    /// Checks a rule that needs no other node. A rule for another type of value always holds.
    fn asserts(&self, rule: &Rule, value: Value<'_>) -> bool {
        let reads = |kinds: u8| {
            let applies = value.is(kinds);
            self.spend(if applies { value.text.len() / 16 } else { 0 });
            applies
        };
        match rule {
            Rule::Kinds(kinds) => value.is(*kinds),
            Rule::Enum(choices) => {
                reads(choices.kinds) && choices.canonical.contains(&*value.canonical())
            }
            Rule::Required(names) if value.is(kind::OBJECT) => {
                self.missing(names, value).is_empty()
            }
            Rule::DependentRequired(given, names) if self.has(value, given) => {
                self.missing(names, value).is_empty()
            }
            Rule::Bound { side, is_inclusive, limit } if reads(kind::NUMBER) => {
                let order = Decimal::parse(value.text).compare(&limit.number);
                order == *side || order.is_eq() && *is_inclusive
            }
            Rule::MultipleOf(limit) if reads(kind::NUMBER) => {
                Decimal::parse(value.text).is_multiple_of(&limit.number)
            }
            Rule::Size { kind, side, limit } if value.is(*kind) => {
                let size = match value.as_str() {
                    Some(text) => text.chars().count(),
                    None => value.items().count() + value.entries().count(),
                };
                self.spend(size / 16);
                size.cmp(limit) != side.reverse()
            }
            Rule::Pattern(pattern) => {
                value.as_str().is_none_or(|text| self.matches(pattern, &text))
            }
            Rule::Unique if reads(kind::ARRAY) => {
                let mut seen = HashSet::new();
                value.items().all(|item| seen.insert(item.canonical()))
            }
            _ => true,
        }
    }

    /// A match that backtracks past its limit gives the check up.
    fn matches(&self, pattern: &Pattern, text: &str) -> bool {
        self.spend(text.len() / 16);
        pattern.regex.is_match(text).unwrap_or_else(|_| {
            self.steps.set(self.steps.get().max(self.most_steps + 1));
            false
        })
    }

    fn has(&self, object: Value<'_>, name: &str) -> bool {
        object.members().inspect(|_| self.spend(1)).any(|(given, _)| given == name)
    }

    pub(super) fn missing<'n>(&self, names: &'n [String], object: Value<'_>) -> Vec<&'n str> {
        let mut missing: Vec<&str> = names.iter().map(String::as_str).collect();
        for (given, _) in object.members() {
            self.spend(1 + missing.len() / 16);
            missing.retain(|name| *name != given);
            if missing.is_empty() {
                break;
            }
        }
        missing
    }

    /// The further node that a `$ref`, `allOf`, `if` or dependent schema applies to this same
    /// value.
    pub(super) fn also(&self, at: NodeRef, rule: &Rule, value: Value<'_>) -> Option<Id> {
        match rule {
            Rule::Also(id) => Some(*id),
            Rule::DependentSchema(given, id) if self.has(value, given) => Some(*id),
            Rule::If { condition, then, otherwise } => {
                let is_met = self.fits(at.then(*condition), value);
                if is_met { *then } else { *otherwise }
            }
            _ => None,
        }
    }

    /// Visits each member or item that a rule gives a node. False if the visit was stopped.
    pub(super) fn each_inside<'a>(
        &self,
        at: NodeRef,
        rule: &Rule,
        value: Value<'a>,
        visit: Visit<'_, 'a>,
    ) -> bool {
        match rule {
            Rule::Members { named, patterned, others } => value.members().all(|(name, inner)| {
                self.spend(1);
                let matched = patterned.iter().filter(|(pattern, _)| self.matches(pattern, &name));
                let mut ids =
                    named.get(&*name).into_iter().chain(matched.map(|(_, id)| id)).peekable();
                let other = others.as_ref().filter(|_| ids.peek().is_none());
                ids.chain(other).all(|id| visit(Segment::Member(&name), *id, inner))
            }),
            Rule::Items { leading, rest } => {
                let ids = leading.iter().chain(rest.iter().cycle());
                let mut items = value.items().zip(ids).enumerate();
                items.all(|(position, (inner, id))| visit(Segment::Item(position), *id, inner))
            }
            Rule::Unevaluated { kind, rest } if value.is(*kind) => {
                let mut seen = HashSet::new();
                self.evaluated(at, value, true, &mut seen);
                let is_left = |inner: Value<'_>| !seen.contains(&inner.text.as_ptr().addr());
                let mut items = value.items().enumerate().filter(|(_, inner)| is_left(*inner));
                let mut members = value.members().filter(|(_, inner)| is_left(*inner));
                items.all(|(position, inner)| visit(Segment::Item(position), *rest, inner))
                    && members.all(|(name, inner)| visit(Segment::Member(&name), *rest, inner))
            }
            _ => true,
        }
    }

    /// Gathers, by their addresses, the members or items that a node and its parts have rules for.
    fn evaluated(
        &self,
        at: NodeRef,
        value: Value<'_>,
        is_outermost: bool,
        seen: &mut HashSet<usize>,
    ) {
        self.enter(at, |rules| {
            for rule in rules {
                let parts: Vec<Id> = match rule {
                    Rule::Unevaluated { .. } if is_outermost => continue,
                    Rule::Contains { item, .. } => {
                        let found = value.items().filter(|inner| self.fits_inside(*item, *inner));
                        seen.extend(found.map(|inner| inner.text.as_ptr().addr()));
                        continue;
                    }
                    Rule::Union { branches, .. } => branches.clone(),
                    Rule::If { condition, .. } => vec![*condition],
                    _ => Vec::new(),
                };
                let fitting = parts.into_iter().filter(|id| self.fits(at.then(*id), value));
                for id in fitting.chain(self.also(at, rule, value)) {
                    self.evaluated(at.then(id), value, false, seen);
                }
                self.each_inside(at, rule, value, &mut |_, _, inner| {
                    seen.insert(inner.text.as_ptr().addr());
                    true
                });
            }
        });
    }
}
