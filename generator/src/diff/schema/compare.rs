//! Whether each alternative of one schema fits an alternative of another.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::finding::{Finding, Loss};
use super::kinds::Kind;
use super::node::Node;
use super::shape::Shape;
use super::{disjoint, limits};

/// Past either of these, what is left counts as too complex to compare.
const MAX_DEPTH: usize = 128;
const MAX_STEPS: usize = 200_000;
/// A definition that many paths lead to would otherwise be reported once for each.
const MAX_FINDINGS: usize = 200;

/// Keywords that are only known to be harmless while they do not change.
const OPAQUE: [(Kind, &str); 6] = [
    (Kind::Array, "contains"),
    (Kind::Array, "minContains"),
    (Kind::Array, "maxContains"),
    (Kind::Array, "unevaluatedItems"),
    (Kind::Object, "dependentSchemas"),
    (Kind::Object, "unevaluatedProperties"),
];

type Pair = (Vec<*const Value>, Vec<*const Value>, bool);

enum Progress {
    /// Being compared further up the stack. `assumed` once a recursive schema has met it again.
    Open {
        assumed: bool,
    },
    Done(Rc<[Finding]>),
}

#[derive(Default)]
pub(super) struct Comparer {
    /// Whether every valid value counts. Otherwise only those that an agent would make do: a
    /// record has no property that its schema does not name, and each that it names is wanted.
    pub(super) exact: bool,
    pairs: HashMap<Pair, Progress>,
    /// The pairs that lose nothing, in the order in which that was found.
    passed: Vec<Pair>,
    depth: usize,
    steps: usize,
}

impl Comparer {
    /// How a value that satisfies `from` can fail `to`.
    pub(super) fn compare(&mut self, from: &Node<'_>, to: &Node<'_>) -> Rc<[Finding]> {
        let pair = (from.identity(), to.identity(), self.exact);
        match self.pairs.get_mut(&pair) {
            Some(Progress::Done(findings)) => return Rc::clone(findings),
            Some(Progress::Open { assumed }) => {
                *assumed = true;
                return Rc::default();
            }
            None if from.is_copy_of(to) => {
                self.pairs.insert(pair, Progress::Done(Rc::default()));
                return Rc::default();
            }
            None if self.depth >= MAX_DEPTH || self.steps >= MAX_STEPS => {
                return Rc::new([Loss::TooComplex.into()]);
            }
            None => {}
        }

        self.pairs.insert(pair.clone(), Progress::Open { assumed: false });
        let passed_before = self.passed.len();
        self.depth += 1;
        let mut findings = self.alternatives(from, to);
        self.depth -= 1;
        findings.sort_by_key(|finding| !finding.is_loss());
        findings.truncate(MAX_FINDINGS);

        if !findings.iter().any(Finding::is_loss) {
            self.passed.push(pair.clone());
        } else if matches!(self.pairs.get(&pair), Some(Progress::Open { assumed: true })) {
            // What passed in the meantime may have relied on this pair's passing.
            for doubtful in self.passed.split_off(passed_before) {
                self.pairs.remove(&doubtful);
            }
        }
        let findings: Rc<[Finding]> = findings.into();
        self.pairs.insert(pair, Progress::Done(Rc::clone(&findings)));
        findings
    }

    fn alternatives(&mut self, from: &Node<'_>, to: &Node<'_>) -> Vec<Finding> {
        let (Some(old), Some(new)) = (from.shapes(), to.shapes()) else {
            return vec![Loss::TooComplex.into()];
        };
        let kinds = |shapes: &[Shape<'_>]| -> Vec<_> {
            Kind::ALL.into_iter().filter(|kind| shapes.iter().any(|s| s.admits(*kind))).collect()
        };
        let (old_kinds, new_kinds) = (kinds(&old), kinds(&new));
        let mut findings = Vec::new();
        if old_kinds.iter().any(|kind| !new_kinds.contains(kind)) {
            findings.push(Loss::Kinds { from: old_kinds.clone(), to: new_kinds.clone() }.into());
        }

        let mut listed = Vec::new();
        for kind in old_kinds.into_iter().filter(|kind| new_kinds.contains(kind)) {
            let candidates: Vec<_> = new.iter().filter(|shape| shape.admits(kind)).collect();
            let branches: Vec<_> = old.iter().filter(|shape| shape.admits(kind)).collect();
            for shape in &branches {
                if let Some(values) = shape.values(kind) {
                    listed.extend(values.into_iter().cloned());
                    continue;
                }
                let found = self.best_fit(shape, &candidates, kind, branches.len() > 1);
                // A short range and a list of its members are the same thing.
                let is_listable = kind == Kind::Integer && !found.is_empty();
                let members = limits::few_integers(shape).filter(|_| is_listable);
                if members.is_none_or(|members| refused(members, from, to).is_some()) {
                    add_new(&mut findings, found);
                }
            }
        }
        findings.extend(refused(listed, from, to).map(Finding::from));
        if let ([old], [new]) = (old.as_slice(), new.as_slice()) {
            findings.extend(limits::notes(old, new).into_iter().map(Finding::from));
        }
        findings
    }

    /// The findings against the candidate that is most like `shape`.
    fn best_fit(
        &mut self,
        shape: &Shape<'_>,
        candidates: &[&Shape<'_>],
        kind: Kind,
        is_branch: bool,
    ) -> Vec<Finding> {
        let mut open: Vec<_> = candidates.iter().filter(|c| c.values(kind).is_none()).collect();
        if open.is_empty() {
            let values = candidates.iter().flat_map(|c| c.values(kind)).flatten();
            return vec![Loss::Only(values.cloned().collect()).into()];
        }
        if kind == Kind::Object
            && (is_branch || open.len() > 1)
            && let Some((name, value)) = disjoint::tag(shape)
        {
            open.retain(|candidate| disjoint::may_be_tagged(candidate, (name, value)));
            if open.is_empty() {
                return vec![Loss::Branch(format!("the object whose {name} is {value}")).into()];
            }
        }
        if open.len() > 1 {
            let (apart, near) = open.iter().partition(|other| disjoint::shapes(shape, other, kind));
            open = if Vec::is_empty(&near) { apart } else { near };
            open.sort_by_cached_key(|candidate| candidate.parts.last() != shape.parts.last());
        }

        let cost = |findings: &[Finding]| {
            (findings.iter().filter(|finding| finding.is_loss()).count(), findings.len())
        };
        let mut best: Option<Vec<Finding>> = None;
        for candidate in open {
            let findings = self.fit(shape, candidate, kind);
            if findings.is_empty() {
                return findings;
            }
            if best.as_ref().is_none_or(|best| cost(&findings) < cost(best)) {
                best = Some(findings);
            }
        }
        best.unwrap_or_default()
    }

    fn fit(&mut self, from: &Shape<'_>, to: &Shape<'_>, kind: Kind) -> Vec<Finding> {
        self.steps += 1;
        if self.steps >= MAX_STEPS {
            return vec![Loss::TooComplex.into()];
        }
        let mut findings = match kind {
            Kind::Object => self.objects(from, to),
            Kind::Array => self.arrays(from, to),
            _ => Vec::new(),
        };
        findings.extend(limits::stricter(from, to, kind).into_iter().map(Finding::from));
        for (_, keyword) in OPAQUE.into_iter().filter(|(applies_to, _)| *applies_to == kind) {
            let (old, new) = (from.node(from.all(keyword)), to.node(to.all(keyword)));
            if to.all(keyword).next().is_some() && !old.is_copy_of(&new) {
                let loss = Loss::Limit { from: None, to: format!("a different `{keyword}`") };
                findings.push(loss.into());
            }
        }
        // Exclusions are the dearest to work out, and matter only if all else fits.
        if !findings.iter().any(Finding::is_loss)
            && !to.excluded.iter().all(|excluded| self.avoids(from, &to.node([*excluded]), kind))
        {
            findings.push(Loss::Excluded.into());
        }
        findings
    }

    /// Whether no value of this shape and kind satisfies `excluded`.
    fn avoids(&mut self, shape: &Shape<'_>, excluded: &Node<'_>, kind: Kind) -> bool {
        let is_record = kind == Kind::Object && !self.exact && !shape.is_map();
        let named = shape.named();
        let is_apart = |other: &Shape<'_>| {
            is_record && !other.required().is_subset(&named) || disjoint::shapes(shape, other, kind)
        };
        let known: Vec<_> = shape.excluded.iter().map(|known| shape.node([*known])).collect();
        if known.iter().any(|known| known.is_copy_of(excluded))
            || excluded.shapes().is_some_and(|others| others.iter().all(is_apart))
        {
            return true;
        }
        let was_exact = std::mem::replace(&mut self.exact, true);
        let was_excluded =
            known.iter().any(|known| !self.compare(excluded, known).iter().any(Finding::is_loss));
        self.exact = was_exact;
        was_excluded
    }
}

/// Those of the values that satisfy `from` and not `to`, if there are any.
fn refused(mut values: Vec<Value>, from: &Node<'_>, to: &Node<'_>) -> Option<Loss> {
    if values.is_empty() {
        return None;
    }
    let Some(new) = to.validator() else { return Some(Loss::TooComplex) };
    values.retain(|value| !new.is_valid(value));
    if let Some(old) = values.first().and_then(|_| from.validator()) {
        values.retain(|value| old.is_valid(value));
    }
    values.dedup();
    (!values.is_empty()).then_some(Loss::Values(values))
}

fn add_new(findings: &mut Vec<Finding>, more: Vec<Finding>) {
    for finding in more.into_iter().take(MAX_FINDINGS) {
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
}
