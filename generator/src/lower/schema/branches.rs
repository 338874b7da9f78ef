//! `oneOf`, `anyOf` and discriminators.

use indexmap::IndexMap;
use serde_json::Value;

use super::build::name_of;
use super::gather::{Part, Recipe, Tag, branches};
use super::keywords::distinct;
use super::{Edge, Node, Role, Schemas, Slot, Types};
use crate::load::Site;

impl<'a> Schemas<'a> {
    pub(super) fn link_branches(&mut self, recipe: &Recipe<'a>, node: &mut Node) {
        let open_parts = recipe.parts.iter().filter(|part| !part.is_chosen);
        let choices = open_parts.flat_map(|part| [(&part.site, "oneOf"), (&part.site, "anyOf")]);
        let mut is_first = true;
        for (site, keyword) in choices {
            let mut sites = branches(site, keyword).0;
            if sites.len() < 2 {
                continue;
            }
            sites.retain(|branch| *branch.value != false);
            // The shapes under a real `oneOf` often overlap, and then it refuses what the API takes.
            // Only branches that say which properties are given are sure to be meant as exclusive.
            let only_requires =
                |branch: &Site<'_>| branch.members().map(|(key, _)| key).eq(["required"]);
            let keyword = if sites.iter().all(only_requires) { keyword } else { "anyOf" };
            let links = sites
                .iter()
                .map(|branch| (Slot::Listed(keyword), self.branch(site, branch, recipe.role)));
            let links: Vec<_> = links.collect();
            if std::mem::take(&mut is_first) {
                node.links.extend(links);
            } else {
                let choice = self.made(Types::ANY, Node { links, ..Node::default() });
                node.links.push((Slot::Listed("allOf"), choice));
            }
        }
    }

    fn branch(&mut self, parent: &Site<'a>, branch: &Site<'a>, role: Role) -> Edge {
        let mut edge = self.gather(std::slice::from_ref(branch), role, tag_of(parent, branch));
        let title = branch.text("title").or_else(|| branch.follow().ok()?.text("title"));
        edge.notes.title = title.map(|title| crate::lower::prose::title(&title));
        edge
    }

    /// A parent whose discriminator maps to its subtypes is any one of them, or one not mapped.
    pub(super) fn link_subtypes(&mut self, recipe: &Recipe<'a>, node: &mut Node) {
        let [Part { site, .. }] = recipe.parts.as_slice() else { return };
        let has_branches = node.links.iter().any(|(slot, _)| slot.is_in_place());
        let discriminator =
            site.get("discriminator").filter(|_| recipe.tag.is_none() && !has_branches);
        let Some(discriminator) = discriminator else { return };
        let Some(property) = discriminator.text("propertyName") else { return };
        let mut subtypes: IndexMap<String, (Site<'a>, Vec<String>)> = IndexMap::new();
        for (value, mapped) in discriminator.members_of("mapping") {
            let Some(Ok(target)) = mapped.value.as_str().map(|to| site.resolve(to)) else {
                continue;
            };
            subtypes
                .entry(target.pointer.clone())
                .or_insert((target, Vec::new()))
                .1
                .push(value.into());
        }
        if subtypes.is_empty() {
            return;
        }
        let mapped = self.one_of_strings(subtypes.values().flat_map(|(_, values)| values));
        for (target, values) in subtypes.into_values() {
            let tag = Tag { property: property.to_string(), values, is_mapped: true };
            let edge = self.gather(&[site.clone(), target], recipe.role, Some(tag));
            node.links.push((Slot::Listed("anyOf"), edge));
        }
        let other_value = self.holding(Types::ANY, Slot::One("not"), mapped);
        let other =
            self.holding(Types::ANY, Slot::Named("properties", property.into()), other_value);
        node.links.push((Slot::Listed("anyOf"), other));
    }

    fn one_of_strings<'s>(&mut self, values: impl IntoIterator<Item = &'s String>) -> Edge {
        let keywords =
            [("enum".into(), distinct(values.into_iter().cloned()))].into_iter().collect();
        self.made(Types::STRING, Node { keywords, ..Node::default() })
    }

    /// The discriminating property of one branch, with the values that choose that branch.
    pub(super) fn tagged(&mut self, mut edge: Edge, tag: &Tag) -> Edge {
        let node = self.node(edge.node);
        let listed = node.keywords.get("enum").and_then(Value::as_array);
        let fits = listed
            .is_none_or(|all| tag.values.iter().all(|one| all.contains(&one.as_str().into())));
        if tag.is_mapped && fits && edge.types.allows(Types::STRING) {
            let made = self.one_of_strings(&tag.values);
            (edge.node, edge.types) = (made.node, made.types);
            (edge.notes.default, edge.notes.example) = (None, None);
        } else if listed.is_none() && edge.types.allows(Types::STRING) {
            edge.notes.example =
                edge.notes.example.or(tag.values.first().cloned().map(Value::from));
        }
        edge
    }
}

/// What the discriminator of `parent`, if it has one, says of a branch.
fn tag_of(parent: &Site<'_>, branch: &Site<'_>) -> Option<Tag> {
    let discriminator = parent.get("discriminator")?;
    let property = discriminator.text("propertyName")?.into_owned();
    // Before 3.1 a reference that is to have a description is wrapped in `allOf`.
    let written = branch.reference().or_else(|| branch.value.pointer("/allOf/0/$ref")?.as_str())?;
    let target = branch.resolve(written).ok()?;
    let leads_here = |reference: &str| {
        // Most mappings spell a reference as the branch does, and need no look-up.
        reference == written
            || !reference.starts_with('#')
                && parent.resolve(reference).is_ok_and(|mapped| mapped.pointer == target.pointer)
    };
    let mapping =
        discriminator.value.get("mapping").and_then(Value::as_object).into_iter().flatten();
    let mapped = mapping.filter(|(_, reference)| reference.as_str().is_some_and(leads_here));
    let values: Vec<_> = mapped.map(|(value, _)| value.clone()).collect();
    let is_mapped = !values.is_empty();
    Some(Tag {
        property,
        values: if is_mapped { values } else { vec![name_of(&target)] },
        is_mapped,
    })
}
