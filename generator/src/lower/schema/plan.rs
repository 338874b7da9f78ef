//! Decides, for one tool, which nodes are written out and which of those go under `$defs`.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::{Edge, Node, NodeId, Schemas, Slot};
use crate::lower::names::joined;

/// Past this many bytes with everything inlined, what is used twice is written once.
const MAX_INLINED: usize = 16 << 10;
/// A lighter node is not worth a reference.
const MIN_SHARED: usize = 200;
/// How many schemas may be written one inside the other.
const MAX_HEIGHT: usize = 24;

pub(super) struct Plan {
    /// Those within the budget, nearest first. Of any other only the type is written.
    pub nodes: IndexMap<NodeId, Rc<Node>>,
    /// The names of those under `$defs`.
    pub definitions: IndexMap<NodeId, String>,
    /// Links by which a value would be checked against the same node for ever.
    pub endless: HashSet<(NodeId, NodeId)>,
    pub is_cut: bool,
}

impl Plan {
    pub(super) fn new(schemas: &mut Schemas<'_>, roots: &[&Edge]) -> Self {
        let mut nodes = IndexMap::new();
        let mut uses: HashMap<NodeId, usize> = HashMap::new();
        let mut queue: VecDeque<_> = roots.iter().map(|edge| edge.node).collect();
        let mut budget = schemas.budget;
        let mut is_cut = false;
        while let Some(id) = queue.pop_front() {
            if *uses.entry(id).and_modify(|count| *count += 1).or_insert(1) > 1 {
                continue;
            }
            let node = schemas.node(id);
            match budget.checked_sub(node.weight) {
                Some(left) => budget = left,
                None if node.weight < MIN_SHARED && node.links.is_empty() => {}
                None => {
                    is_cut = true;
                    continue;
                }
            }
            queue.extend(node.links.iter().map(|(_, edge)| edge.node));
            nodes.insert(id, node);
        }
        let endless = walk(&nodes, Slot::is_in_place).1;
        let definitions = definitions(&nodes, &uses, roots);
        Self { nodes, definitions, endless, is_cut }
    }
}

fn definitions(
    nodes: &IndexMap<NodeId, Rc<Node>>,
    uses: &HashMap<NodeId, usize>,
    roots: &[&Edge],
) -> IndexMap<NodeId, String> {
    let (children_first, back_links) = walk(nodes, |_| true);
    let recursive: HashSet<_> = back_links.iter().map(|&(_, to)| to).collect();
    let choose = |shares: bool| {
        let (mut defined, mut defined_weight) = (recursive.clone(), 0);
        // The weight and the height of each node that is inlined.
        let mut sizes: HashMap<NodeId, (usize, usize)> = HashMap::new();
        for (id, node) in children_first.iter().filter_map(|id| nodes.get_key_value(id)) {
            let children = node.links.iter().filter_map(|(_, edge)| sizes.get(&edge.node));
            let (weight, height) = children.fold((node.weight, 1), |all, child| {
                (all.0.saturating_add(child.0), all.1.max(child.1 + 1))
            });
            let is_shared = shares && weight >= MIN_SHARED && uses.get(id).is_some_and(|&n| n > 1);
            if is_shared || height >= MAX_HEIGHT || defined.contains(id) {
                defined.insert(*id);
                defined_weight = weight.saturating_add(defined_weight);
            } else {
                sizes.insert(*id, (weight, height));
            }
        }
        let inlined = roots.iter().filter_map(|edge| Some(sizes.get(&edge.node)?.0));
        (defined, inlined.fold(defined_weight, usize::saturating_add))
    };
    let defined = match choose(false) {
        (defined, weight) if weight <= MAX_INLINED => defined,
        _ => choose(true).0,
    };

    let mut names = IndexSet::new();
    let mut next_number: HashMap<String, usize> = HashMap::new();
    let name = |(&id, node): (&NodeId, &Rc<Node>)| {
        let base = Some(joined(&node.name, "_.-")).filter(|name| !name.is_empty());
        let base = base.unwrap_or_else(|| "Schema".into());
        let mut name = base.clone();
        while !names.insert(name.clone()) {
            let number = next_number.entry(base.clone()).and_modify(|n| *n += 1).or_insert(2);
            name = format!("{base}_{number}");
        }
        (id, name)
    };
    nodes.iter().filter(|(id, _)| defined.contains(id)).map(name).collect()
}

/// Walks depth first along the links that `follows` accepts. Gives the nodes, each after those that
/// it leads to, and the links that lead back and so break that order.
fn walk(
    nodes: &IndexMap<NodeId, Rc<Node>>,
    follows: impl Fn(&Slot) -> bool,
) -> (Vec<NodeId>, HashSet<(NodeId, NodeId)>) {
    let (mut order, mut back_links) = (Vec::new(), HashSet::new());
    // For each node that was entered: whether the walk is still inside it.
    let mut is_open = HashMap::new();
    for (&start, node) in nodes {
        if is_open.contains_key(&start) {
            continue;
        }
        is_open.insert(start, true);
        let mut stack = vec![(start, node.links.iter())];
        while let Some((id, links)) = stack.last_mut() {
            let id = *id;
            let Some((_, edge)) = links.find(|(slot, _)| follows(slot)) else {
                is_open.insert(id, false);
                order.push(id);
                stack.pop();
                continue;
            };
            match (is_open.get(&edge.node), nodes.get(&edge.node)) {
                (Some(true), _) => drop(back_links.insert((id, edge.node))),
                (None, Some(next)) => {
                    is_open.insert(edge.node, true);
                    stack.push((edge.node, next.links.iter()));
                }
                _ => {}
            }
        }
    }
    (order, back_links)
}
