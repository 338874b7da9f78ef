//! Plain headers and query parameters.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use toolsmith_runtime::Refusal;

use super::auth::parse_header;
use crate::error::Result;
use crate::placeholders::{self, Values};
use crate::secrets::{Place, Visitor, visit_text};

/// Names with values. They are given as an object, or as a list of `{name, value}` in which a name
/// may be repeated, and are shown as they were given.
#[derive(Clone, Default)]
pub(crate) struct Pairs {
    items: Vec<(String, String)>,
    is_list: bool,
}

impl Pairs {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.items.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(_, value)| value)
    }

    pub(crate) fn check_as_headers(&self, field: &str) -> Result<()> {
        self.iter().try_for_each(|(name, value)| parse_header(field, name, value).map(drop))
    }

    /// One value for each name, in lower case. HTTP reads a repeated header as the joined one.
    pub(crate) fn joined(&self) -> Vec<(String, String)> {
        let mut joined: Vec<(String, String)> = Vec::new();
        for (name, value) in self.iter() {
            let name = name.to_ascii_lowercase();
            let separator = if name == "cookie" { "; " } else { ", " };
            match joined.iter_mut().find(|(known, _)| *known == name) {
                Some((_, values)) => values.extend([separator, value]),
                None => joined.push((name, value.to_owned())),
            }
        }
        joined
    }

    /// The headers of one call.
    pub(super) fn filled(&self, values: Values<'_>) -> Result<Self, Refusal> {
        let fill = |(name, text): (&str, _)| Ok((name.to_owned(), values.fill_header(name, text)?));
        self.iter().map(fill).collect()
    }

    /// The headers of a request that is no agent's call.
    pub(super) fn without_placeholders(&self) -> Self {
        self.items.iter().filter(|(_, text)| !placeholders::has_any(text)).cloned().collect()
    }

    pub(crate) fn visit(&mut self, field: &str, visitor: &mut Visitor<'_>) {
        let place = Place::plain(field);
        for (name, value) in &mut self.items {
            visit_text(&place.member(name), value, visitor);
        }
    }
}

impl PartialEq for Pairs {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items
    }
}

impl FromIterator<(String, String)> for Pairs {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(items: I) -> Self {
        Self { items: items.into_iter().collect(), is_list: true }
    }
}

impl Serialize for Pairs {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        if self.is_list {
            output
                .collect_seq(self.iter().map(|(name, value)| json!({"name": name, "value": value})))
        } else {
            output.collect_map(self.iter())
        }
    }
}

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let listed = |item: &Value| {
            let has_no_more = item.as_object()?.len() == 2;
            text(&item["name"]).zip(text(&item["value"])).filter(|_| has_no_more)
        };
        let given = Value::deserialize(input)?;
        let items: Option<Vec<_>> = match &given {
            Value::Object(members) => {
                members.iter().map(|(name, value)| Some((name.clone(), text(value)?))).collect()
            }
            Value::Array(items) => items.iter().map(listed).collect(),
            _ => None,
        };
        let wrong = || D::Error::custom("must be an object of strings, or a list of {name, value}");
        let mut pairs = Self { items: items.ok_or_else(wrong)?, is_list: given.is_array() };
        if !pairs.is_list {
            pairs.items.sort();
        }
        Ok(pairs)
    }
}
