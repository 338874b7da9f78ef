//! A JSON value as XML, laid out as its schema says.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::scalar::text;
use toolsmith_engine::Refusal;
use toolsmith_engine::json::Raw;
use toolsmith_tables::{XmlContent, XmlKind, XmlNode};

const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";
static PLAIN_NODE: XmlNode = XmlNode::EMPTY;
static PLAIN_CONTENT: XmlContent = XmlContent::EMPTY;

pub(super) fn encode(
    layout: &[XmlContent],
    argument: &str,
    value: Raw<'_>,
) -> Result<String, Refusal> {
    let root = layout.first().and_then(|first| first.item.as_ref()).unwrap_or(&PLAIN_NODE);
    let mut document = Element::default();
    write_node(layout, root, argument, value, &mut document)
        .map_err(|problem| Refusal::invalid(format!("`{argument}` is sent as XML, {problem}.")))?;
    Ok(document.content)
}

/// What stands in an element's tag and between its tags, escaped.
#[derive(Default)]
struct Element {
    attributes: IndexMap<String, String>,
    content: String,
}

impl Element {
    fn declare(&mut self, prefix: Option<&str>, namespace: &str) -> Result<(), String> {
        let name = prefix.map_or_else(|| "xmlns".into(), |prefix| format!("xmlns:{prefix}"));
        self.attributes.insert(name, escaped(namespace, true)?);
        Ok(())
    }

    fn append_to(self, parent: &mut Self, name: &str) {
        parent.content.extend(["<", name]);
        for (name, value) in &self.attributes {
            parent.content.extend([" ", name, "=\"", value, "\""]);
        }
        parent.content.extend([">", &self.content, "</", name, ">"]);
    }
}

fn write_node(
    layout: &[XmlContent],
    node: &XmlNode,
    outer_name: &str,
    value: Raw<'_>,
    parent: &mut Element,
) -> Result<(), String> {
    let position = usize::try_from(node.content).ok().filter(|position| *position > 0);
    let content = position.and_then(|position| layout.get(position)).unwrap_or(&PLAIN_CONTENT);
    let name = node.name.get().unwrap_or(outer_name);
    match node.kind {
        XmlKind::Attribute | XmlKind::Inline if value.is_null() => {}
        XmlKind::Attribute => {
            if let (Some(prefix), Some(namespace)) = (node.prefix.get(), node.namespace.get()) {
                parent.declare(Some(prefix), namespace)?;
            }
            let items: Vec<_> = value.items().map(text).collect();
            let text = if value.is_list() { items.join(" ").into() } else { text(value) };
            parent.attributes.insert(qualified(node, name)?.into(), escaped(&text, true)?);
        }
        XmlKind::Text => parent.content.push_str(&escaped(&text(value), false)?),
        XmlKind::Cdata => {
            let text = checked(&text(value))?.replace("]]>", "]]]]><![CDATA[>");
            parent.content.extend(["<![CDATA[", &text, "]]>"]);
        }
        XmlKind::Inline => write_content(layout, content, outer_name, value, parent)?,
        XmlKind::Usual if value.is_list() => {
            write_content(layout, content, outer_name, value, parent)?
        }
        XmlKind::Usual | XmlKind::Element => {
            let mut element = Element::default();
            if let Some(namespace) = node.namespace.get() {
                element.declare(node.prefix.get(), namespace)?;
            }
            if value.is_null() {
                element.declare(Some("xsi"), XSI)?;
                element.attributes.insert("xsi:nil".into(), "true".into());
            }
            write_content(layout, content, name, value, &mut element)?;
            element.append_to(parent, &qualified(node, name)?);
        }
    }
    Ok(())
}

fn write_content(
    layout: &[XmlContent],
    content: &XmlContent,
    name: &str,
    value: Raw<'_>,
    element: &mut Element,
) -> Result<(), String> {
    if value.is_object() {
        let mut given: IndexMap<_, _> =
            value.entries().map(|(key, member)| (key.name(), Some(member))).collect();
        // In the schema's order, which an XML schema's `sequence` insists on.
        for node in content.members.iter() {
            if let Some(member) = given.get_mut(node.member.as_str()).and_then(Option::take) {
                write_node(layout, node, &node.member, member, element)?;
            }
        }
        for (name, member) in given.iter().filter_map(|(name, member)| Some((name, (*member)?))) {
            write_node(layout, &PLAIN_NODE, name, member, element)?;
        }
    } else if value.is_list() {
        for (position, item) in value.items().enumerate() {
            let node = content.leading.get(position).or(content.item.as_ref());
            write_node(layout, node.unwrap_or(&PLAIN_NODE), name, item, element)?;
        }
    } else {
        element.content.push_str(&escaped(&text(value), false)?);
    }
    Ok(())
}

fn qualified<'n>(node: &XmlNode, name: &'n str) -> Result<Cow<'n, str>, String> {
    let name: Cow<'_, str> =
        node.prefix.get().map_or(name.into(), |prefix| format!("{prefix}:{name}").into());
    let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|one| one.is_alphanumeric() || "_-.:".contains(one));
    if is_name { Ok(name) } else { Err(format!("in which {name:?} cannot be a name")) }
}

/// XML has no way to write most control characters, escaped or not.
fn checked(text: &str) -> Result<&str, String> {
    let is_allowed = |one| matches!(one, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    match text.chars().find(|one| !is_allowed(*one)) {
        Some(character) => Err(format!("which cannot hold the character {character:?}")),
        None => Ok(text),
    }
}

fn escaped(text: &str, is_attribute: bool) -> Result<String, String> {
    let mut escaped = String::with_capacity(text.len());
    for character in checked(text)?.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            // A parser would turn these into other white space.
            '\r' => escaped.push_str("&#13;"),
            '\n' if is_attribute => escaped.push_str("&#10;"),
            '\t' if is_attribute => escaped.push_str("&#9;"),
            '"' if is_attribute => escaped.push_str("&quot;"),
            other => escaped.push(other),
        }
    }
    Ok(escaped)
}
