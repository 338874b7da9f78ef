//! Converts a document's schemas to JSON Schema 2020-12 that strict hosts accept.
//!
//! The schemas form a graph, built on demand and shared by all tools. A [`Node`] is all that must
//! hold of one value, merged across `$ref` and `allOf`; an [`Edge`] is one use of a node, with what
//! is said there. `gather` finds a node's parts, `build` merges them, and `plan` and `render` write
//! out what one tool reaches.

mod branches;
mod build;
mod files;
mod gather;
mod keywords;
mod listed;
mod members;
mod notes;
mod pattern;
mod plan;
mod render;
mod subtypes;
mod types;
mod uncut;
mod xml;

use std::collections::HashMap;
use std::rc::Rc;

use openapiv3::{ReferenceOr, Schema};
use serde_json::{Map, Value, json};
use toolsmith_runtime::tables::Parameter;

use crate::diagnostic::Diagnostic;
use crate::load::Document;
use crate::normalise::{Outline, Version};
use gather::{Recipe, RecipeKey};
pub(super) use keywords::distinct;
pub(super) use members::Member;
use notes::Notes;
pub(super) use pattern::with_literal_hyphens;
pub(super) use types::Types;
pub(super) use uncut::Cut;

/// The bytes that the schemas of all tools may share.
const TOTAL_BUDGET: usize = 256 << 20;
/// The least and the most that one tool's share may be.
const TOOL_BUDGET: (usize, usize) = (8 << 10, 256 << 10);

/// What a schema describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// Has no `readOnly` properties.
    Input,
    /// An input whose properties are parts.
    Multipart,
    /// An input in which a binary string is a file.
    Part,
    /// Has no `writeOnly` properties.
    Answer,
}

/// A position in [`Schemas::entries`].
type NodeId = usize;

#[derive(Clone, Debug)]
pub(super) struct Edge {
    node: NodeId,
    pub types: Types,
    pub notes: Notes,
    nullable: bool,
    /// A property that is not for this role.
    hidden: bool,
    /// The node is the one branch of a `oneOf` or an `anyOf`.
    sole_branch: bool,
    markup: Option<Rc<xml::Markup>>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// Its name under `$defs`, should it go there.
    name: String,
    types: Types,
    /// Those that hold no schema, but for `type`.
    keywords: Map<String, Value>,
    links: Vec<(Slot, Edge)>,
    /// It names properties, even if all are hidden.
    names_properties: bool,
    /// It stands for any of its subtypes.
    has_subtypes: bool,
    is_file: bool,
    /// Roughly its bytes as JSON, without the nodes that it links to.
    weight: usize,
}

/// Where in a schema another one stands.
#[derive(Clone, Debug, PartialEq)]
enum Slot {
    One(&'static str),
    Listed(&'static str),
    Named(&'static str, String),
}

impl Slot {
    /// Whether the other schema is about the same value.
    fn is_in_place(&self) -> bool {
        use Slot::{Listed, One};
        matches!(self, Listed("anyOf" | "oneOf" | "allOf") | One("not" | "if" | "then" | "else"))
    }
}

enum Entry<'a> {
    Waiting(Recipe<'a>),
    Built(Rc<Node>),
}

pub(super) struct Schemas<'a> {
    document: &'a Document,
    pub version: Version,
    budget: usize,
    entries: Vec<Entry<'a>>,
    ids: HashMap<RecipeKey, NodeId>,
    /// For each object with files in it, the rows of the members that lead to them.
    nested_files: HashMap<NodeId, Vec<Parameter>>,
    patterns: pattern::Patterns,
    children: subtypes::Children<'a>,
    pub cuts: Vec<Cut>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Schemas<'a> {
    pub(super) fn new(outline: &Outline<'a>) -> Self {
        // In steps, so that one more operation seldom changes the others.
        let share = TOTAL_BUDGET / outline.operations.len().next_power_of_two();
        Self {
            document: outline.document,
            version: outline.version,
            budget: share.clamp(TOOL_BUDGET.0, TOOL_BUDGET.1),
            entries: Vec::new(),
            ids: HashMap::new(),
            nested_files: HashMap::new(),
            patterns: pattern::Patterns::default(),
            children: subtypes::children(outline.document),
            cuts: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The edge for a schema of a normalised operation. With none, any value will do.
    pub(super) fn edge(&mut self, schema: Option<&ReferenceOr<Schema>>, role: Role) -> Edge {
        self.lifted(&serde_json::to_value(schema).unwrap_or_default(), role)
    }

    /// The edge for the schema of an input at a pointer.
    pub(super) fn edge_at(&mut self, pointer: &str) -> Edge {
        self.lifted(&json!({"$ref": pointer}), Role::Input)
    }

    /// Reads a pointer into the document, or one of the few schemas that normalising makes of such.
    fn lifted(&mut self, schema: &Value, role: Role) -> Edge {
        let pointer = schema["$ref"].as_str();
        let Some(kind) = schema["type"].as_str() else {
            let site = pointer.and_then(|pointer| self.document.at(pointer));
            return self.gather(site.as_slice(), role, None);
        };
        let mut node = Node { names_properties: true, ..Node::default() };
        node.keywords
            .extend(schema.get("required").map(|names| ("required".into(), names.clone())));
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let edge = self.lifted(property, role.of_properties());
            node.links.push((Slot::Named("properties", name.clone()), edge));
        }
        for keyword in ["items", "additionalProperties"] {
            if let Some(inner) = schema.get(keyword) {
                node.links.push((Slot::One(keyword), self.lifted(inner, role)));
            }
        }
        self.made(Types::named(kind).unwrap_or(Types::ANY), node)
    }

    /// An edge to a node that the document does not have.
    fn made(&mut self, types: Types, node: Node) -> Edge {
        self.entries.push(Entry::Built(Rc::new(Node { types, ..node }.weighed())));
        Edge::new(self.entries.len() - 1, types)
    }

    pub(super) fn string(&mut self) -> Edge {
        self.made(Types::STRING, Node::default())
    }

    pub(super) fn file(&mut self) -> Edge {
        self.made(Types::OBJECT, Node::file())
    }

    pub(super) fn list_of(&mut self, item: Edge) -> Edge {
        self.holding(Types::ARRAY, Slot::One("items"), item)
    }

    fn holding(&mut self, types: Types, slot: Slot, inner: Edge) -> Edge {
        self.made(types, Node { links: vec![(slot, inner)], ..Node::default() })
    }

    fn node(&mut self, id: NodeId) -> Rc<Node> {
        let Some(entry) = self.entries.get_mut(id) else { return Rc::default() };
        let node = match std::mem::replace(entry, Entry::Built(Rc::default())) {
            Entry::Built(node) => node,
            Entry::Waiting(recipe) => Rc::new(self.build(&recipe).weighed()),
        };
        if let Some(entry) = self.entries.get_mut(id) {
            *entry = Entry::Built(Rc::clone(&node));
        }
        node
    }
}

impl Role {
    fn of_properties(self) -> Self {
        match self {
            Self::Multipart => Self::Part,
            Self::Part => Self::Input,
            other => other,
        }
    }
}

impl Edge {
    #[must_use]
    pub(super) fn typed(self, types: Types) -> Self {
        Self { types, ..self }
    }

    /// For a place that has no way to say null.
    #[must_use]
    pub(super) fn without_null(self) -> Self {
        Self { types: self.types.without_null(), nullable: false, ..self }
    }

    fn new(node: NodeId, types: Types) -> Self {
        Self {
            node,
            types,
            notes: Notes::default(),
            nullable: false,
            hidden: false,
            sole_branch: false,
            markup: None,
        }
    }
}

impl Node {
    fn file() -> Self {
        let properties = json!({
            "filename": {"type": "string"},
            "content_base64": {"type": "string", "description": "The file's bytes. Give this or text."},
            "text": {"type": "string"},
        });
        let keywords = [("properties", properties), ("additionalProperties", false.into())];
        let keywords = keywords.into_iter().map(|(key, value)| (key.into(), value)).collect();
        Self {
            name: "File".into(),
            types: Types::OBJECT,
            keywords,
            is_file: true,
            ..Self::default()
        }
    }

    fn weighed(self) -> Self {
        let link = |(slot, edge): &(Slot, Edge)| {
            let name = if let Slot::Named(_, name) = slot { name.len() } else { 0 };
            name + edge.notes.weight() + r#""":{"type":"string"},"#.len()
        };
        let keywords = serde_json::to_string(&self.keywords).map_or(0, |text| text.len());
        Self { weight: keywords + self.links.iter().map(link).sum::<usize>(), ..self }
    }

    fn properties(&self) -> impl Iterator<Item = (&str, &Edge)> {
        self.links.iter().filter_map(|(slot, edge)| match slot {
            Slot::Named("properties", name) => Some((name.as_str(), edge)),
            _ => None,
        })
    }

    fn required(&self) -> impl Iterator<Item = &str> {
        let names = self.keywords.get("required").and_then(Value::as_array);
        names.into_iter().flatten().filter_map(Value::as_str)
    }
}
