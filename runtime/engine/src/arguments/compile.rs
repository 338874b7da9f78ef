//! Compiles a schema's JSON into rules. A keyword that cannot be read is skipped and reported.

use std::cmp::Ordering::{Greater, Less};
use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use super::decimal::Decimal;
use super::document::{Document, Value, kind};
use super::explain::MOST_NAMES;
use super::schema::{Choices, Id, Node, Pattern, Rule, Threshold, Upload};
use toolsmith_tables::{pointer, uploads};

/// Bounds the time that a document's pattern can spend on a caller's text.
const BACKTRACK_LIMIT: usize = 100_000;

/// What `relaxed` leaves to the API.
#[rustfmt::skip]
const LIMITS: [&str; 14] = [
    "enum", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
    "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "uniqueItems",
];

/// The nodes of a schema in compact JSON, and its first fault.
pub(super) fn compile(schema: &str, is_relaxed: bool) -> (Vec<Node>, Option<String>) {
    let Some(document) = Document::new(schema) else {
        let anything = Node { kinds: kind::ANY, ..Node::default() };
        return (vec![anything], Some("it is too large".into()));
    };
    let (ids, queue) = Default::default();
    let mut compiler = Compiler { document: &document, ids, queue, anchors: None, is_relaxed };
    compiler.id(document.root());
    let (mut nodes, mut fault) = (Vec::new(), None);
    // Compiling a node may queue more. Unlike recursion, a queue is safe at any depth.
    while let Some(&(schema, is_relaxed)) = compiler.queue.get(nodes.len()) {
        compiler.is_relaxed = is_relaxed;
        nodes.push(compiler.node(schema, &mut fault));
    }
    narrow_kinds(&mut nodes);
    (nodes, fault)
}

struct Compiler<'a> {
    document: &'a Document<'a>,
    /// Each node's number, by where its schema starts and whether it is relaxed.
    ids: HashMap<(usize, bool), Id>,
    queue: Vec<(Value<'a>, bool)>,
    /// The schemas that a reference may name by `$id` or `#anchor`, once one does.
    anchors: Option<HashMap<String, Value<'a>>>,
    /// Whether the node that is being compiled is relaxed.
    is_relaxed: bool,
}

/// The keywords of one schema.
type Keywords<'a> = HashMap<String, Value<'a>>;

impl<'a> Compiler<'a> {
    fn id(&mut self, schema: Value<'a>) -> Id {
        self.id_as(schema, self.is_relaxed)
    }

    fn id_as(&mut self, schema: Value<'a>, is_relaxed: bool) -> Id {
        *self.ids.entry((self.document.offset(schema), is_relaxed)).or_insert_with(|| {
            self.queue.push((schema, is_relaxed));
            self.queue.len() - 1
        })
    }

    fn node(&mut self, schema: Value<'a>, fault: &mut Option<String>) -> Node {
        let mut rules = Vec::new();
        if schema.text == "false" {
            rules.push(Rule::Kinds(0));
        } else if !schema.is(kind::OBJECT | kind::BOOLEAN) {
            fault.get_or_insert("a schema is neither an object nor a boolean".into());
        }
        let keywords: Keywords<'a> =
            schema.members().map(|(name, value)| (name.into(), value)).collect();
        for (name, value) in schema.members() {
            if self.is_relaxed && LIMITS.contains(&&*name) {
                continue;
            }
            let read = assertion(&name, value, &mut rules)
                .and_then(|()| self.applicator(&name, value, &keywords, &mut rules));
            if read.is_none() {
                let shown = &value.text[..value.text.floor_char_boundary(100)];
                fault.get_or_insert(format!("`{name}` cannot be {shown}"));
            }
        }
        if self.members(&keywords, &mut rules).is_none() {
            fault.get_or_insert("a key of `patternProperties` is no pattern".into());
        }
        self.items(&keywords, &mut rules);
        rules.sort_by_key(cost);
        Node { rules, kinds: kind::ANY, upload: upload(&keywords) }
    }

    /// Reads a keyword that leads to other schemas. `None` if it is malformed.
    fn applicator(
        &mut self,
        name: &str,
        value: Value<'a>,
        keywords: &Keywords<'a>,
        rules: &mut Vec<Rule>,
    ) -> Option<()> {
        let mut beside = |name: &str| Some(self.id(*keywords.get(name)?));
        let count = |name: &str| keywords.get(name).and_then(|count| size(*count));
        let rule = match name {
            "$ref" | "$dynamicRef" => {
                let target = self.resolve(&value.as_str()?)?;
                Rule::Also(self.id(target))
            }
            "allOf" => {
                rules.extend(list(value)?.map(|part| Rule::Also(self.id(part))));
                return Some(());
            }
            "anyOf" | "oneOf" => Rule::Union {
                branches: list(value)?.map(|branch| self.id(branch)).collect(),
                // Without their limits, several branches may match.
                is_exclusive: name == "oneOf" && !self.is_relaxed,
            },
            // `not` and `if` stay strict: relaxing them would refuse more.
            "not" => Rule::Not(self.id_as(value, false)),
            "if" => Rule::If {
                then: beside("then"),
                otherwise: beside("else"),
                condition: self.id_as(value, false),
            },
            "dependentSchemas" => {
                for (member, schema) in value.members() {
                    rules.push(Rule::DependentSchema(member.into(), self.id(schema)));
                }
                return Some(());
            }
            "propertyNames" => Rule::Names(beside(name)?),
            "contains" => Rule::Contains {
                item: beside(name)?,
                least: count("minContains").unwrap_or(1),
                most: count("maxContains").unwrap_or(usize::MAX),
            },
            "unevaluatedProperties" => {
                Rule::Unevaluated { kind: kind::OBJECT, rest: beside(name)? }
            }
            "unevaluatedItems" => Rule::Unevaluated { kind: kind::ARRAY, rest: beside(name)? },
            "properties" | "patternProperties" => return value.is(kind::OBJECT).then_some(()),
            _ => return Some(()),
        };
        rules.push(rule);
        Some(())
    }

    fn members(&mut self, keywords: &Keywords<'a>, rules: &mut Vec<Rule>) -> Option<()> {
        let under = |name: &str| keywords.get(name).copied().into_iter().flat_map(Value::members);
        let named = under("properties").map(|(name, schema)| (name.into(), self.id(schema)));
        let named: super::IndexMap<_, _> = named.collect();
        let others = keywords.get("additionalProperties").map(|schema| self.id(*schema));
        let patterned: Option<Vec<_>> = under("patternProperties")
            .map(|(name, schema)| Some((pattern(&name)?, self.id(schema))))
            .collect();
        // If a pattern cannot be read, its members must not be taken for additional properties.
        let is_read = patterned.is_some();
        let (patterned, others) = (patterned.unwrap_or_default(), others.filter(|_| is_read));
        if !named.is_empty() || !patterned.is_empty() || others.is_some() {
            rules.push(Rule::Members { named, patterned, others });
        }
        is_read.then_some(())
    }

    fn items(&mut self, keywords: &Keywords<'a>, rules: &mut Vec<Rule>) {
        // Before 2020-12, a list under `items` was what `prefixItems` is now.
        let (leading, rest) = match keywords.get("items") {
            Some(items) if items.is(kind::ARRAY) => (Some(items), keywords.get("additionalItems")),
            items => (keywords.get("prefixItems"), items),
        };
        let leading = leading.into_iter().flat_map(|all| all.items());
        let leading: Vec<_> = leading.map(|schema| self.id(schema)).collect();
        let rest = rest.map(|schema| self.id(*schema));
        if !leading.is_empty() || rest.is_some() {
            rules.push(Rule::Items { leading, rest });
        }
    }

    /// Only what lies within the schema: nothing is fetched.
    fn resolve(&mut self, reference: &str) -> Option<Value<'a>> {
        let reference = percent_decode_str(reference).decode_utf8().ok()?;
        let (base, fragment) = reference.split_once('#').unwrap_or((&reference, ""));
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self.anchor(&format!("#{fragment}"));
        }
        let mut here = if base.is_empty() { self.document.root() } else { self.anchor(base)? };
        for step in pointer::keys(fragment) {
            here = match here.kind() {
                kind::ARRAY => here.items().nth(step.parse().ok()?)?,
                _ => here.get(&step)?,
            };
        }
        Some(here)
    }

    fn anchor(&mut self, name: &str) -> Option<Value<'a>> {
        let anchors = self.anchors.get_or_insert_with(|| {
            let (mut anchors, mut pending) = (HashMap::new(), vec![self.document.root()]);
            while let Some(schema) = pending.pop() {
                pending.extend(schema.items());
                for (keyword, value) in schema.members() {
                    match (&*keyword, value.as_str()) {
                        ("$id", Some(id)) => drop(anchors.insert(id.into_owned(), schema)),
                        ("$anchor" | "$dynamicAnchor", Some(name)) => {
                            anchors.insert(format!("#{name}"), schema);
                        }
                        _ => pending.push(value),
                    }
                }
            }
            anchors
        });
        anchors.get(name).copied()
    }
}

/// Reads a keyword that judges a value by itself. `None` if it is malformed.
fn assertion(name: &str, value: Value<'_>, rules: &mut Vec<Rule>) -> Option<()> {
    let bound = |side, is_inclusive| Some(Rule::Bound { side, is_inclusive, limit: limit(value)? });
    let sized = |kind, side| Some(Rule::Size { kind, side, limit: size(value)? });
    let rule = match name {
        "type" if value.is(kind::ARRAY) => {
            Rule::Kinds(value.items().try_fold(0, |kinds, name| Some(kinds | kinds_named(name)?))?)
        }
        "type" => Rule::Kinds(kinds_named(value)?),
        "enum" => Rule::Enum(choices(list(value)?)),
        "const" => Rule::Enum(choices([value].into_iter())),
        "required" => Rule::Required(names(value)?),
        "dependentRequired" => {
            for (member, others) in value.members() {
                rules.push(Rule::DependentRequired(member.into(), names(others)?));
            }
            return Some(());
        }
        "minimum" => bound(Greater, true)?,
        "maximum" => bound(Less, true)?,
        "exclusiveMinimum" => bound(Greater, false)?,
        "exclusiveMaximum" => bound(Less, false)?,
        "multipleOf" => Rule::MultipleOf(limit(value).filter(|limit| limit.number.is_positive())?),
        "minLength" => sized(kind::STRING, Greater)?,
        "maxLength" => sized(kind::STRING, Less)?,
        "minItems" => sized(kind::ARRAY, Greater)?,
        "maxItems" => sized(kind::ARRAY, Less)?,
        "minProperties" => sized(kind::OBJECT, Greater)?,
        "maxProperties" => sized(kind::OBJECT, Less)?,
        "pattern" => Rule::Pattern(pattern(&value.as_str()?)?),
        "uniqueItems" if value.text == "true" => Rule::Unique,
        _ => return Some(()),
    };
    rules.push(rule);
    Some(())
}

fn kinds_named(name: Value<'_>) -> Option<u8> {
    Some(match &*name.as_str()? {
        "null" => kind::NULL,
        "boolean" => kind::BOOLEAN,
        "integer" => kind::INTEGER,
        "number" => kind::NUMBER,
        "string" => kind::STRING,
        "array" => kind::ARRAY,
        "object" => kind::OBJECT,
        _ => return None,
    })
}

fn list(value: Value<'_>) -> Option<impl Iterator<Item = Value<'_>>> {
    value.is(kind::ARRAY).then(|| value.items())
}

fn names(value: Value<'_>) -> Option<Vec<String>> {
    list(value)?.map(|name| name.as_str().map(String::from)).collect()
}

fn limit(value: Value<'_>) -> Option<Threshold> {
    let number = value.is(kind::NUMBER).then(|| Decimal::parse(value.text).into_owned())?;
    Some(Threshold { number, written: value.text.to_owned() })
}

fn size(value: Value<'_>) -> Option<usize> {
    let digits = limit(value)?.number.as_integer(0).filter(|digits| !digits.starts_with('-'))?;
    Some(digits.parse().unwrap_or(usize::MAX))
}

fn choices<'a>(values: impl Iterator<Item = Value<'a>>) -> Choices {
    let mut choices = Choices { canonical: <_>::default(), shown: Vec::new(), count: 0, kinds: 0 };
    // No argument is nested deeper, and the canonical form recurses.
    for value in values.filter(|value| value.raw().depth() <= super::DEEPEST) {
        let canonical = value.canonical();
        choices.kinds |= if value.is(kind::NUMBER) { kind::NUMBER } else { value.kind() };
        choices.canonical.insert(canonical.into_owned());
        choices.shown.extend((choices.count < MOST_NAMES).then(|| value.text.to_owned()));
        choices.count += 1;
    }
    choices
}

fn pattern(written: &str) -> Option<Pattern> {
    let translated = jsonschema_regex::to_rust_regex(written).ok()?;
    let regex =
        fancy_regex::RegexBuilder::new(&translated).backtrack_limit(BACKTRACK_LIMIT).build();
    Some(Pattern { regex: Box::new(regex.ok()?), written: written.to_owned() })
}

fn upload(keywords: &Keywords<'_>) -> Option<Upload> {
    let properties = keywords.get("properties").into_iter().flat_map(|all| all.members());
    if uploads::is_file(properties.map(|(name, _)| name)) {
        return Some(Upload::Object);
    }
    let is_string = keywords.get("type").is_some_and(|named| named.text.contains("\"string\""));
    let is_base64 = is_string && uploads::is_base64(|keyword| keywords.get(keyword)?.as_str());
    is_base64.then_some(Upload::Base64)
}

/// Orders the rules, so that a value which fails a cheap one is never walked.
fn cost(rule: &Rule) -> u8 {
    match rule {
        Rule::Kinds(_) => 0,
        Rule::Members { .. } | Rule::Items { .. } | Rule::Names(_) | Rule::Contains { .. } => 2,
        Rule::Also(_) | Rule::DependentSchema(..) | Rule::Union { .. } => 3,
        Rule::Not(_) | Rule::If { .. } => 3,
        Rule::Unique | Rule::Unevaluated { .. } => 4,
        _ => 1,
    }
}

/// Works out each node's kinds from those that it leads to. Where references form a long chain or a
/// cycle, the set may stay wider than it need be, which only means that less is converted.
fn narrow_kinds(nodes: &mut [Node]) {
    const ROUNDS: usize = 8;
    for _ in 0..ROUNDS {
        let mut is_changed = false;
        for id in (0..nodes.len()).rev() {
            let allowed = nodes[id].rules.iter().map(|rule| match rule {
                Rule::Kinds(kinds) | Rule::Enum(Choices { kinds, .. }) => *kinds,
                Rule::Also(other) => nodes[*other].kinds,
                Rule::Union { branches, .. } => {
                    branches.iter().fold(0, |kinds, &branch| kinds | nodes[branch].kinds)
                }
                _ => kind::ANY,
            });
            let kinds = allowed.fold(kind::ANY, |all, kinds| all & kinds);
            is_changed |= std::mem::replace(&mut nodes[id].kinds, kinds) != kinds;
        }
        if !is_changed {
            break;
        }
    }
}
