//! Says where in the config a problem is, and which key was meant.

use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::{Config, Override, overrides};
use crate::diagnostic::Diagnostic;
use crate::load::is_long_number;

/// The file that a config was read from, and the flags that changed it.
#[derive(Debug, Default)]
pub(crate) struct Origin {
    label: String,
    text: String,
    /// Each `--set`, by its key. Its line is indented past the end of all text before it, so that
    /// an offset from the parser also tells which of them it is in.
    flags: Vec<(String, String)>,
}

impl Origin {
    fn new(label: String, text: String, overrides: &[Override]) -> Self {
        let mut flags: Vec<(String, String)> = Vec::new();
        for flag in overrides {
            let end = flags.last().map_or(text.len(), |(_, line)| line.len());
            flags.push((flag.key().to_owned(), " ".repeat(end + 1) + &flag.line()));
        }
        Self { label, text, flags }
    }

    /// The file's keys, with those of the flags over them.
    fn tree(&self) -> Result<Spanned<DeTable<'_>>, toml::de::Error> {
        let mut root = DeTable::parse(&self.text)?;
        for (_, line) in &self.flags {
            overrides::apply(root.get_mut(), DeTable::parse(line)?.into_inner());
        }
        Ok(root)
    }

    fn read<'t, T: Deserialize<'t>>(&'t self) -> Result<T, Diagnostic> {
        self.tree().and_then(|tree| T::deserialize(Deserializer::from(tree))).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let problem = explain(self.place(offset), error.message());
            match offset > self.text.len() {
                true => problem,
                false => problem.pasted(&self.text, self.line_and_column(offset).0),
            }
        })
    }

    fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let before = self.text.get(..offset).unwrap_or_default();
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        (before.matches('\n').count() + 1, column)
    }

    /// A flag is named without its value, which may be a secret.
    fn place(&self, offset: usize) -> String {
        let flag = self
            .flags
            .iter()
            .find(|(_, line)| (self.text.len() + 1..=line.len()).contains(&offset));
        if let Some((key, _)) = flag {
            return format!("--set {key}");
        }
        let (line, column) = self.line_and_column(offset);
        format!("{}:{line}:{column}", self.label)
    }

    /// Where the value under these keys and positions starts, or the nearest one around it.
    fn offset(&self, keys: &[&str]) -> Option<usize> {
        let root = DeValue::Table(self.tree().ok()?.into_inner());
        let values = keys.iter().scan(&root, |parent, &key| {
            let child = parent.get(key).or_else(|| parent.get(key.parse::<usize>().ok()?))?;
            *parent = child.get_ref();
            Some(child)
        });
        values.last().map(|value| value.span().start)
    }
}

impl Config {
    pub(crate) fn parse(
        label: String,
        text: String,
        overrides: &[Override],
    ) -> Result<Self, Diagnostic> {
        let origin = Origin::new(label, text, overrides);
        let config = origin.read()?;
        Ok(Self { origin, ..config })
    }

    /// The keys that are set, as they were written, but with each job's script in place of its file.
    pub(crate) fn to_json(&self) -> Result<Value, Diagnostic> {
        let mut keys: Value = self.origin.read()?;
        let jobs = keys.get_mut("jobs").and_then(Value::as_array_mut).into_iter().flatten();
        for (written, job) in jobs.flat_map(Value::as_object_mut).zip(&self.jobs) {
            if job.read_from.is_some() {
                written.shift_remove("file");
                written.insert("script".to_owned(), job.script.clone().into());
            }
        }
        Ok(keys)
    }

    /// A pin's value as JSON, with every digit that the file gives it.
    pub(crate) fn pin_text(&self, name: &str, value: &Value) -> String {
        let root = self.origin.tree().ok();
        let pins = root.as_ref().and_then(|root| root.get_ref().get("pins"));
        json_text(value, pins.and_then(|pins| pins.get_ref().get(name)).map(Spanned::get_ref))
    }

    /// A problem with the value under these keys.
    pub(crate) fn problem(&self, keys: &[&str], message: impl Into<String>) -> Diagnostic {
        let offset = self.origin.offset(keys).unwrap_or(0);
        Diagnostic::new(self.origin.place(offset), message)
    }
}

fn json_text(value: &Value, written: Option<&DeValue<'_>>) -> String {
    match (value, written) {
        (_, Some(DeValue::Float(number))) if is_long_number(number.as_str().trim_matches('+')) => {
            number.as_str().trim_matches('+').into()
        }
        (Value::Array(items), Some(DeValue::Array(written))) => {
            let item = |(item, written): (_, &Spanned<_>)| json_text(item, Some(written.get_ref()));
            format!("[{}]", items.iter().zip(written).map(item).collect::<Vec<_>>().join(","))
        }
        (Value::Object(members), Some(DeValue::Table(written))) => {
            let member = |(name, member): (&String, _)| {
                let text = json_text(member, written.get(name.as_str()).map(Spanned::get_ref));
                format!("{}:{text}", Value::from(name.as_str()))
            };
            format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(","))
        }
        _ => value.to_string(),
    }
}

/// Rewords serde's complaint about a key or a value, and offers the nearest right one.
pub(crate) fn explain(place: String, complaint: &str) -> Diagnostic {
    let complaint = complaint.trim();
    if let Some(key) = complaint.strip_prefix("missing field ") {
        return Diagnostic::new(place, format!("the key {key} is missing"));
    }
    let unknown = [("unknown field `", "key"), ("unknown variant `", "value")]
        .into_iter()
        .find_map(|(start, noun)| Some((noun, complaint.strip_prefix(start)?)))
        .and_then(|(noun, rest)| Some((noun, rest.rsplit_once("`, expected ")?)));
    let Some((noun, (wrong, expected))) = unknown else {
        let plain = complaint
            .replace("a nonzero u64", "a whole number above 0")
            .replace("expected u64", "expected a whole number");
        return Diagnostic::new(place, plain.replace("expected a sequence", "expected a list"));
    };
    Diagnostic::new(place, format!("unknown {noun} `{wrong}`"))
        .help(format!("expected {expected}"))
        .suggest(wrong, expected.split('`').skip(1).step_by(2))
}
