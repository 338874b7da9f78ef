//! What an object or an array can lose through its members.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::compare::Comparer;
use super::finding::{Finding, Loss};
use super::limits;
use super::node::Node;
use super::shape::Shape;

impl Comparer {
    pub(super) fn arrays(&mut self, from: &Shape<'_>, to: &Shape<'_>) -> Vec<Finding> {
        let prefix = from.prefix_length().max(to.prefix_length());
        let mut findings = Vec::new();
        for position in (0..=prefix).take_while(|position| limits::can_hold(from, position + 1)) {
            let step = if position < prefix { format!("[{position}]") } else { "[]".to_owned() };
            findings.extend(self.under(&step, &from.item(position), &to.item(position)));
        }
        findings
    }

    pub(super) fn objects(&mut self, from: &Shape<'_>, to: &Shape<'_>) -> Vec<Finding> {
        let (named, is_map) = (from.named(), self.exact || from.is_map());
        let can_have =
            |name: &str| (is_map || named.contains(name)) && !admits_nothing(&from.property(name));
        let (declared, kept) = (from.keys("properties"), to.keys("properties"));
        // A record that became a map, or any value at all, still has a place for each property.
        let takes_all = kept.is_empty()
            && (to.all("type").next().is_none()
                || to.all("additionalProperties").any(|others| others != false));

        let mut findings = Vec::new();
        for name in named.union(&kept).filter(|name| can_have(name)) {
            if !self.exact && declared.contains(name) && !kept.contains(name) && !takes_all {
                findings.push(at(name, Loss::Gone));
            } else {
                let step = format!(".{name}");
                findings.extend(self.under(&step, &from.property(name), &to.property(name)));
            }
        }

        let (required, was_required) = (to.required(), from.certain(None));
        findings.extend(required.difference(&was_required).map(|name| at(name, Loss::Required)));
        let mut triggers = IndexMap::<_, Vec<_>>::new();
        for (given, needed) in to.dependencies() {
            if !from.certain(Some(given)).contains(needed) && can_have(given) {
                triggers.entry(needed).or_default().push(given.to_owned());
            }
        }
        findings.extend(triggers.into_iter().map(|(name, by)| at(name, Loss::RequiredWith(by))));

        findings.extend(self.other_properties(from, to));
        if to.all("propertyNames").next().is_some() {
            findings.extend(self.under(".(names)", &property_names(from), &property_names(to)));
        }
        findings
    }

    /// The properties that neither side names.
    fn other_properties(&mut self, from: &Shape<'_>, to: &Shape<'_>) -> Vec<Finding> {
        let (old, new) = (from.other_property(None), to.other_property(None));
        let mut findings = if admits_nothing(&new) && !admits_nothing(&old) {
            vec![Loss::Closed.into()]
        } else {
            self.under(".*", &old, &new)
        };

        let (before, after) = (from.keys("patternProperties"), to.keys("patternProperties"));
        for pattern in before.union(&after) {
            let (step, new) = (format!("./{pattern}/"), to.other_property(Some(pattern)));
            findings.extend(self.under(&step, &from.other_property(Some(pattern)), &new));
            // A new pattern may also match the names that an old one let in.
            for other in before.iter().filter(|_| !before.contains(pattern)) {
                findings.extend(self.under(&step, &from.other_property(Some(other)), &new));
            }
        }
        findings
    }

    fn under(&mut self, step: &str, from: &Node<'_>, to: &Node<'_>) -> Vec<Finding> {
        self.compare(from, to).iter().map(|finding| finding.under(step)).collect()
    }
}

fn at(property: &str, loss: Loss) -> Finding {
    Finding { path: format!(".{property}"), loss }
}

fn admits_nothing(node: &Node<'_>) -> bool {
    node.shapes().is_some_and(|shapes| shapes.is_empty())
}

fn property_names<'a>(shape: &Shape<'a>) -> Node<'a> {
    static STRING: LazyLock<Value> = LazyLock::new(|| json!({"type": "string"}));
    shape.node(shape.all("propertyNames").chain([&*STRING]))
}
