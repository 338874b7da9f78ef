//! What a schema tells a model without limiting the value.

use serde_json::{Map, Value};

use super::Types;
use super::listed::{JOINED, Listing, is_long, listing, told};
use crate::diagnostic::Diagnostic;
use crate::load::Site;
use crate::lower::prose;

/// The characters of an argument's description.
const MAX_DESCRIPTION: usize = 600;
/// The bytes of an example that is worth its tokens, and of a default.
const MAX_EXAMPLE: usize = 64;
const MAX_DEFAULT: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    pub description: String,
    /// What the keywords cannot say of the value. It follows the description.
    pub(super) rule: String,
    pub deprecated: bool,
    /// Only a branch has one, where it tells the shapes apart.
    pub(super) title: Option<String>,
    pub default: Option<Value>,
    pub(super) example: Option<Value>,
}

impl Notes {
    /// What these schemas say of one value. A later one wins.
    pub(super) fn read(sites: &[Site<'_>], types: Types, warnings: &mut Vec<Diagnostic>) -> Self {
        let latest = || sites.iter().rev();
        let mut notes =
            Self { deprecated: latest().any(|site| site.is("deprecated")), ..Self::default() };
        notes.describe(latest().find_map(|site| site.text("description")).as_deref());
        let listing = latest().find_map(|site| listing(site, types));
        match listing {
            Some(Listing::Flags(_)) => notes.rule = JOINED.into(),
            Some(Listing::Long(values)) => {
                let values: Vec<_> = values.iter().map(told).collect();
                notes.rule = format!("One of {}.", values.join(", "));
            }
            _ => {}
        }
        let default = latest().find_map(|site| site.get("default"));
        if let Some(digits) = default.as_ref().filter(|one| is_long(one.value, types)) {
            let sentence = format!("Default: {}.", told(digits.value));
            notes.rule = prose::followed_by(&notes.rule, &sentence);
        } else if let Some(default) = default {
            notes.default = types.admit(default.value);
            if notes.default.as_ref() != Some(default.value) {
                let message = "a default is not of its schema's type, and is converted or left out";
                warnings.push(default.problem(message));
            }
            notes.default.take_if(|default| default.to_string().len() > MAX_DEFAULT);
        }
        // An example earns its place by showing how a free string is laid out.
        if types.without_null() == Types::STRING && listing.is_none() && notes.default.is_none() {
            let example = latest()
                .find_map(|site| site.value.get("example").or(site.value.pointer("/examples/0")));
            let is_short = |text: &str| (1..=MAX_EXAMPLE).contains(&text.len());
            notes.example = example.filter(|one| one.as_str().is_some_and(is_short)).cloned();
        }
        notes
    }

    /// Replaces the description, if there is a text.
    pub(crate) fn describe(&mut self, text: Option<&str>) {
        let plain = text.map(|text| prose::plain(text, MAX_DESCRIPTION));
        if let Some(plain) = plain.filter(|plain| !plain.is_empty()) {
            self.description = plain;
        }
    }

    /// Puts a sentence before the description.
    pub(crate) fn remark(&mut self, sentence: &str) {
        self.description = format!("{sentence} {}", self.description).trim_end().into();
    }

    pub(super) fn weight(&self) -> usize {
        let values = self.default.iter().chain(&self.example).map(|value| value.to_string().len());
        self.description.len() + self.rule.len() + values.sum::<usize>()
    }

    pub(super) fn write(&self, schema: &mut Map<String, Value>) {
        let description = match self.deprecated {
            true => prose::deprecated(&self.description),
            false => self.description.clone(),
        };
        let description = prose::followed_by(&description, &self.rule);
        let notes = [
            ("title", self.title.clone().map(Value::from)),
            ("description", (!description.is_empty()).then(|| description.into())),
            ("default", self.default.clone()),
            ("examples", self.example.clone().map(|example| vec![example].into())),
            ("deprecated", self.deprecated.then_some(true.into())),
        ];
        schema.extend(notes.into_iter().filter_map(|(key, note)| Some((key.into(), note?))));
    }
}
