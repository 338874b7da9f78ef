//! The types of schemas that allow values of several shapes.

use std::cmp::Reverse;

use serde_json::Value;

use super::infer::{Inference, Name};
use super::schema::{self, text};
use super::{Form, Type};
use crate::emit::names::{Scope, variant_name};

impl<'a> Inference<'a> {
    /// The type of a `oneOf` or an `anyOf`, unless `parts`, which hold it, say as much alone.
    pub(super) fn union_of_branches(
        &mut self,
        branches: &'a [Value],
        parts: &[&'a Value],
        name: &Name,
    ) -> Option<Type> {
        let only = |branch: &Value, json_type: &str| {
            schema::stated_types(branch)
                .is_some_and(|types| types.iter().all(|&t| t == json_type || t == "null"))
        };
        let mut branches: Vec<_> = branches.iter().filter(|branch| !only(branch, "null")).collect();
        if branches.iter().all(|branch| only(branch, "string")) {
            let lists: Option<Vec<_>> = branches.iter().map(|b| schema::values(b)).collect();
            let values = lists.into_iter().flatten().flatten();
            return (!branches.is_empty()).then(|| self.enumeration(values, parts, name));
        }
        if let Some(scalar) = ["boolean", "integer", "number"]
            .into_iter()
            .find(|scalar| branches.len() > 1 && branches.iter().all(|branch| only(branch, scalar)))
        {
            return Some(self.of_json_type(scalar, parts, name));
        }
        if branches.iter().any(|branch| self.says_no_type(branch)) {
            return None;
        }
        if let [only] = branches.as_slice() {
            return Some(self.type_of(only, name));
        }
        // The first variant that fits is taken, so the most demanding go first.
        branches.sort_by_cached_key(|branch| Reverse(self.demands(branch)));
        Some(self.define(name, parts, |this| {
            let mut scope = Scope::default();
            let mut variants: Vec<(_, Type)> = Vec::new();
            for branch in branches {
                let label = scope.claim(&variant_name(&this.label(branch), "Value"));
                let kind = this.type_of(branch, &name.join(&label.to_string()));
                if variants.iter().all(|(_, earlier)| *earlier != kind) {
                    variants.push((label, kind));
                }
            }
            Form::Union(variants)
        }))
    }

    /// The type of a schema whose `type` is a list.
    pub(super) fn union_of_json_types(
        &mut self,
        json_types: &[&str],
        parts: &[&'a Value],
        name: &Name,
    ) -> Type {
        self.define(name, parts, |this| {
            let mut scope = Scope::default();
            let variants = json_types.iter().map(|json_type| {
                let label = scope.claim(&variant_name(json_type, "Value"));
                (label, this.of_json_type(json_type, parts, &name.join(json_type)))
            });
            Form::Union(variants.collect())
        })
    }

    /// Whether a branch only adds rules, such as which members are required.
    fn says_no_type(&self, branch: &'a Value) -> bool {
        let shapes = ["type", "const", "enum", "properties", "items", "oneOf", "anyOf"];
        !self
            .defs
            .parts(branch)
            .iter()
            .any(|part| shapes.iter().any(|word| part.get(word).is_some()))
    }

    /// Ranks a branch by whether it lists its values, then by the members it requires and names.
    fn demands(&self, branch: &'a Value) -> (bool, usize, bool) {
        let parts = self.defs.parts(branch);
        (
            parts.iter().any(|part| schema::values(part).is_some()),
            parts.iter().map(|part| schema::list(part, "required").len()).sum(),
            parts.iter().any(|part| schema::properties(part).count() > 0),
        )
    }

    /// What to call a branch: its tag's value, its definition's name, its title, the one member it
    /// requires, or its JSON type.
    fn label(&self, branch: &'a Value) -> String {
        let parts = self.defs.parts(branch);
        let sole_text = |values: &'a [Value]| match values {
            [Value::String(only)] if !only.is_empty() => Some(only.as_str()),
            _ => None,
        };
        let mut members = parts.iter().flat_map(|part| schema::properties(part));
        let tag = members.find_map(|(_, member)| sole_text(schema::values(member)?));
        let json_type = || {
            let types = parts.iter().find_map(|part| schema::stated_types(part))?;
            let is_listed = parts.iter().any(|part| schema::values(part).is_some());
            if is_listed { Some("listed") } else { types.into_iter().find(|&name| name != "null") }
        };
        tag.or(self.defs.target(branch).map(|(name, _)| name))
            .or(text(branch, "title"))
            .or(sole_text(schema::list(branch, "required")))
            .or_else(json_type)
            .unwrap_or_default()
            .to_owned()
    }
}
