//! Files that lie within an object of a body, such as a shop's logo.

use std::collections::HashMap;

use toolsmith_runtime::tables::Parameter;

use super::{Edge, Node, NodeId, Schemas, Slot, Types};

/// A schema may hold itself. Past this many steps into it, a binary string stays a string.
const DEEPEST: usize = 8;

/// For a node at a depth: its copy with files in it, and the row that says where they are.
type Copies = HashMap<(NodeId, usize), Option<(NodeId, Parameter)>>;

impl Schemas<'_> {
    /// Lets the binary strings within an object be files.
    pub(crate) fn allow_nested_files(&mut self, edge: &mut Edge) {
        if let Some((node, row)) = self.with_files(edge.node, 0, false, &mut Copies::new()) {
            edge.node = node;
            self.nested_files.insert(node, row.members.to_vec());
        }
    }

    /// The rows of the members that lead to those files.
    pub(crate) fn nested_files(&self, edge: &Edge) -> Option<&[Parameter]> {
        self.nested_files.get(&edge.node).map(Vec::as_slice)
    }

    /// `None` if the node has no such file. `is_inside` says that it is a member's, or within one.
    fn with_files(
        &mut self,
        id: NodeId,
        depth: usize,
        is_inside: bool,
        copies: &mut Copies,
    ) -> Option<(NodeId, Parameter)> {
        if let Some(known) = copies.get(&(id, depth)).filter(|_| is_inside) {
            return known.clone();
        }
        let mut node = Node::clone(&*Some(self.node(id)).filter(|_| depth < DEEPEST)?);
        let mut row = Parameter::EMPTY;
        for (slot, edge) in &mut node.links {
            let member = match slot {
                Slot::Named("properties", name) => Some(name.as_str()),
                Slot::One("additionalProperties") => Some("*"),
                Slot::One("items") | Slot::Listed("anyOf" | "oneOf" | "allOf") => None,
                _ => continue,
            };
            let is_inside = is_inside || member.is_some();
            let is_binary = self.keyword(edge, "format").as_deref() == Some("binary");
            let inner = if is_inside && is_binary && edge.types.allows(Types::STRING) {
                *edge = self.or_file(edge.clone());
                Parameter::EMPTY.file(true)
            } else if let Some((copy, inner)) =
                self.with_files(edge.node, depth + 1, is_inside, copies)
            {
                edge.node = copy;
                inner
            } else {
                continue;
            };
            let more = match member {
                Some(name) => vec![Parameter { name: name.into(), ..inner }],
                None => {
                    row.file |= inner.file;
                    inner.members.to_vec()
                }
            };
            row.members = row.members.iter().cloned().chain(more).collect();
        }
        let copy = (row != Parameter::EMPTY).then(|| (self.made(node.types, node).node, row));
        if is_inside {
            copies.insert((id, depth), copy.clone());
        }
        copy
    }
}
