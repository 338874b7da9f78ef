//! Writes nodes out as JSON Schema.

use serde_json::{Map, Value, json};

use super::plan::Plan;
use super::{Edge, Node, NodeId, Schemas, Slot, Types};

/// The schemas of one tool.
pub(crate) struct Rendered {
    /// One for each edge.
    pub schemas: Vec<Value>,
    /// What they refer to as `#/$defs/NAME`.
    pub definitions: Map<String, Value>,
    /// The budget ran out, so the deepest parts state only their type.
    pub is_cut: bool,
}

impl Schemas<'_> {
    pub(crate) fn render(&mut self, edges: &[&Edge]) -> Rendered {
        let plan = Plan::new(self, edges);
        let define = |(id, name): (&NodeId, &String)| {
            let node = plan.nodes.get(id)?;
            Some((name.clone(), plan.node(*id, node, node.types).into()))
        };
        Rendered {
            schemas: edges.iter().map(|edge| plan.edge(edge)).collect(),
            definitions: plan.definitions.iter().filter_map(define).collect(),
            is_cut: plan.is_cut,
        }
    }
}

impl Plan {
    fn edge(&self, edge: &Edge) -> Value {
        let mut schema = match (self.definitions.get(&edge.node), self.nodes.get(&edge.node)) {
            (Some(name), _) => Map::from_iter([("$ref".into(), format!("#/$defs/{name}").into())]),
            (None, Some(node)) => self.node(edge.node, node, edge.types),
            (None, None) => self.node(edge.node, &Node::default(), edge.types),
        };
        if edge.nullable {
            allow_null(&mut schema, edge.types);
        }
        // The notes go after the type, where a reader looks for them.
        let mut noted = Map::from_iter(schema.shift_remove_entry("type"));
        edge.notes.write(&mut noted);
        noted.extend(schema);
        noted.into()
    }

    fn node(&self, id: NodeId, node: &Node, types: Types) -> Map<String, Value> {
        let mut schema = Map::from_iter(types.keyword().map(|types| ("type".into(), types)));
        let is_whole = |keyword| {
            let link = node.links.iter().find(|(slot, _)| *slot == Slot::One(keyword));
            !self.is_cut && link.is_some_and(|(_, edge)| !self.endless.contains(&(id, edge.node)))
        };
        for (slot, edge) in &node.links {
            let inner = match slot {
                Slot::One("not") if !is_whole("not") => continue,
                Slot::One("if" | "then" | "else") if !is_whole("if") => continue,
                _ if slot.is_in_place() && self.endless.contains(&(id, edge.node)) => json!({}),
                _ => self.edge(edge),
            };
            match slot {
                Slot::One(keyword) => drop(schema.insert((*keyword).into(), inner)),
                Slot::Listed(keyword) => {
                    if let Value::Array(list) = schema.entry(*keyword).or_insert(json!([])) {
                        list.push(inner);
                    }
                }
                Slot::Named(keyword, name) => {
                    schema.entry(*keyword).or_insert(json!({}))[name] = inner;
                }
            }
        }
        schema.extend(node.keywords.clone());
        if types != Types::ANY && types.allows(Types::ARRAY) {
            schema.entry("items").or_insert(json!({}));
        }
        schema
    }
}

fn allow_null(schema: &mut Map<String, Value>, types: Types) {
    let null_type = json!({"type": "null"});
    if ["$ref", "allOf", "oneOf", "not", "if"].iter().any(|key| schema.contains_key(*key)) {
        let inner = Value::from(std::mem::take(schema));
        schema.insert("anyOf".into(), json!([inner, null_type]));
        return;
    }
    schema.extend(types.or(Types::NULL).keyword().map(|types| ("type".into(), types)));
    for (keyword, addition) in [("enum", Value::Null), ("anyOf", null_type)] {
        if let Some(Value::Array(list)) = schema.get_mut(keyword)
            && !list.contains(&addition)
        {
            list.push(addition);
        }
    }
}
