//! The name under which an agent sees a tool. It is chosen when the tool is granted, and then stays.

use std::collections::{BTreeMap, HashMap, HashSet};

use toolsmith_runtime::Catalog;

use super::comparison::Shared;
use crate::catalogs::SEARCH_NAMES;
use crate::secrets::keys;
use crate::store::{GrantedTool, Grantee, Holdings, Naming};
use crate::text::{LONGEST_TOOL_NAME, suits_tool_name};

const LONGEST_SUFFIX: usize = 24;

/// Works out agents' namings after a change. Nearly every tool has a plain name that nothing else
/// claims, and so goes by it for every agent. Only the others are looked at.
pub(super) struct Namer<'a> {
    before: &'a Holdings,
    after: &'a Holdings,
    /// The ids of the tools that some agent may know by another name than the catalog's.
    contested: HashSet<&'a String>,
    /// The names of all the other tools.
    plain: HashSet<&'a str>,
}

impl<'a> Namer<'a> {
    pub(super) fn new(before: &'a Holdings, after: &'a Holdings) -> Self {
        let mut contested = HashSet::new();
        let mut claims = HashMap::<String, usize>::new();
        let mut claim = |name: &str| *claims.entry(name.to_owned()).or_default() += 1;
        Catalog::OWN_TOOLS.iter().for_each(|name| claim(name));
        for (id, name) in before.namings.values().flatten() {
            contested.insert(id);
            name.iter().for_each(|name| claim(name));
        }
        for tool in after.tools.values() {
            claim(&mended(&tool.name));
            if let Some(old) = before.tools.get(&tool.id).filter(|old| old.name != tool.name) {
                contested.insert(&tool.id);
                claim(&old.name);
            }
        }
        let mut plain = HashSet::new();
        for GrantedTool { id, name, in_catalog, .. } in after.tools.values() {
            let is_plain = *in_catalog && *name == mended(name) && claims.get(name) == Some(&1);
            if is_plain && !contested.contains(id) {
                plain.insert(name.as_str());
            } else {
                contested.insert(id);
            }
        }
        Self { before, after, contested, plain }
    }

    /// Each naming that is not the shared one, with the ids of the agents that now have it.
    pub(super) fn changed_namings<'b>(
        &self,
        shared: &Shared<'a>,
        agents: impl Iterator<Item = &'b (&'a Grantee, &'a Grantee)>,
    ) -> Vec<(Naming, Vec<String>)>
    where
        'a: 'b,
    {
        let is_contested = |id: &&String| self.contested.contains(id);
        let mut alike = BTreeMap::<_, Vec<String>>::new();
        for (old, new) in agents {
            let [had, has] = [old, new]
                .map(|agent| agent.connections.iter().filter(is_contested).collect::<Vec<_>>());
            let others = new.connections.iter().filter(|id| !shared.has.contains(id));
            let has_search = shared.has.len() + others.count() > Catalog::SEARCH_ABOVE;
            alike.entry((had, has, has_search)).or_default().push(new.id.clone());
        }
        let members: Vec<_> = shared.members.iter().copied().filter(is_contested).collect();
        let namings = alike.into_iter().map(|((had, has, has_search), ids)| {
            let mut tools = [&members[..], &has].concat();
            tools.sort_unstable();
            tools.dedup();
            let is_known = |id: &String| shared.had.contains(id) || had.binary_search(&id).is_ok();
            (self.naming(shared.naming, &tools, is_known, has_search), ids)
        });
        namings.filter(|(naming, _)| naming != shared.naming).collect()
    }

    fn naming(
        &self,
        old: &Naming,
        tools: &[&String],
        is_known: impl Fn(&String) -> bool,
        has_search: bool,
    ) -> Naming {
        let (mut naming, mut new) = (Naming::new(), Vec::new());
        for tool in tools.iter().filter_map(|id| self.after.tools.get(*id)) {
            match self.before.tools.get(&tool.id).filter(|_| is_known(&tool.id)) {
                Some(known) => {
                    let name = old.get(&tool.id).cloned().flatten();
                    naming.insert(tool.id.clone(), name.or_else(|| Some(known.name.clone())));
                }
                None if tool.in_catalog => new.push(tool),
                None => drop(naming.insert(tool.id.clone(), None)),
            }
        }
        name_newcomers(&mut naming, new, has_search, &self.plain);
        without_defaults(naming, &self.after.tools)
    }
}

/// Gives each the catalog's name if that is free, else that with its connector's name after it, else
/// that with a digest of its id. No name that is made up is one of `plain`.
fn name_newcomers(
    naming: &mut Naming,
    mut tools: Vec<&GrantedTool>,
    has_search: bool,
    plain: &HashSet<&str>,
) {
    let reserved =
        Catalog::OWN_TOOLS.iter().filter(|own| has_search || !SEARCH_NAMES.contains(own));
    let mut taken: HashSet<String> =
        naming.values().flatten().cloned().chain(reserved.map(|&own| own.into())).collect();
    // A tool whose name needs no mending has the first claim to it.
    tools.sort_by_cached_key(|tool| mended(&tool.name) != tool.name);

    let mut clashing = Vec::new();
    for tool in tools {
        let name = mended(&tool.name);
        if taken.insert(name.clone()) {
            naming.insert(tool.id.clone(), Some(name));
        } else {
            clashing.push(tool);
        }
    }
    for tool in clashing {
        let digests = (0_u32..).map(|attempt| short_digest(&format!("{}{attempt}", tool.id)));
        let suffixes = [tool.connector_name.clone()].into_iter().chain(digests);
        let mut names = suffixes.map(|suffix| with_suffix(&mended(&tool.name), &suffix));
        let free = names.find(|name| !plain.contains(name.as_str()) && taken.insert(name.clone()));
        naming.insert(tool.id.clone(), free);
    }
}

fn without_defaults(mut naming: Naming, tools: &HashMap<String, GrantedTool>) -> Naming {
    naming.retain(|id, name| name.as_ref() != tools.get(id).map(|tool| &tool.name));
    naming
}

/// The names that version 0.1.0 worked out for an agent's `active` tools on each request, and that
/// the agent therefore knows. There, every party to a clash got a suffix. The rest of `all` its
/// tools are named as newcomers.
pub(in crate::manage) fn of_first_version(
    active: &[&GrantedTool],
    all: &HashMap<String, GrantedTool>,
) -> Naming {
    let reserved = if active.len() > 40 { &SEARCH_NAMES[..] } else { &[] };
    let mut names: Vec<String> = active.iter().map(|tool| tool.name.clone()).collect();
    let suffixes: [fn(&GrantedTool) -> String; 2] =
        [|tool| tool.connector_name.clone(), |tool| short_digest(&tool.id)];
    for suffix in suffixes {
        let mut uses = HashMap::<String, usize>::new();
        for name in names.iter().map(String::as_str).chain(reserved.iter().copied()) {
            *uses.entry(name.to_owned()).or_default() += 1;
        }
        for (name, tool) in names.iter_mut().zip(active) {
            if uses.get(name).is_some_and(|&uses| uses > 1) {
                *name = with_suffix(&tool.name, &suffix(tool));
            }
        }
    }
    let ids = active.iter().map(|tool| tool.id.clone());
    let mut naming: Naming = ids.zip(names.into_iter().map(Some)).collect();
    let mut rest: Vec<_> = all.values().filter(|tool| !naming.contains_key(&tool.id)).collect();
    rest.sort_by_key(|tool| &tool.id);
    name_newcomers(&mut naming, rest, all.len() > Catalog::SEARCH_ABOVE, &HashSet::new());
    without_defaults(naming, all)
}

/// A name that every host takes.
fn mended(name: &str) -> String {
    let mend = |character| if suits_tool_name(character) { character } else { '_' };
    let name = if name.is_empty() { "_" } else { name };
    name.chars().map(mend).take(LONGEST_TOOL_NAME).collect()
}

fn short_digest(id: &str) -> String {
    keys::digest(id).chars().take(8).collect()
}

fn with_suffix(name: &str, suffix: &str) -> String {
    let words = suffix.split(|character| !suits_tool_name(character));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let suffix: String = words.join("_").chars().take(LONGEST_SUFFIX).collect();
    let name: String = name.chars().take(LONGEST_TOOL_NAME - 1 - suffix.len()).collect();
    format!("{name}_{suffix}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(taken: &[&str], tools: &[(&str, &str)]) -> Vec<String> {
        let tool = |(id, &(name, connector)): (usize, &(&str, &str))| GrantedTool {
            id: id.to_string(),
            name: name.into(),
            connector_id: String::new(),
            connector_name: connector.into(),
            in_catalog: true,
            held: false,
        };
        let tools: Vec<_> = tools.iter().enumerate().map(tool).collect();
        let known = taken.iter().map(|&name| (format!("known {name}"), Some(name.into())));
        let (mut naming, has_search) = (known.collect(), taken.len() >= Catalog::SEARCH_ABOVE);
        name_newcomers(&mut naming, tools.iter().collect(), has_search, &HashSet::new());
        naming.into_values().take(tools.len()).flatten().collect()
    }

    #[test]
    fn only_a_newcomer_that_clashes_gets_a_suffix() {
        assert_eq!(
            names(&["find"], &[("find", "Docs (EU)"), ("get", "Wiki")]),
            ["find_Docs_EU", "get"]
        );
        assert_eq!(names(&[], &[("a.b", "X"), ("a_b", "X")]), ["a_b_X", "a_b"]);
    }

    #[test]
    fn names_differ_and_fit_whatever_the_tools_and_connectors_are_called() {
        let long = "n".repeat(70);
        let tools = [("a", "東"), ("a", "京"), ("a", "都"), ("", "X"), ("東", "Y"), ("a_", "Z")];
        let found = names(&[], &[&tools[..], &[(&*long, &*long); 3]].concat());
        assert_eq!(found.iter().collect::<HashSet<_>>().len(), 9);
        let fits =
            |name: &String| (1..=64).contains(&name.len()) && name.chars().all(suits_tool_name);
        assert!(found.iter().all(fits), "{found:?}");
    }

    #[test]
    fn a_remote_search_tool_gives_way_only_to_the_hubs_own() {
        assert_eq!(names(&[], &[("search_tools", "Big")]), ["search_tools"]);
        let many = ["other"; Catalog::SEARCH_ABOVE];
        assert_eq!(names(&many, &[("search_tools", "Big")]), ["search_tools_Big"]);
    }
}
