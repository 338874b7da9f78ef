//! What the server has to say about an answer.

use std::fmt;

use serde_json::{Map, Value};

use crate::Arguments;

/// The note's member that says why a list may have more records, which `next` cannot reach.
pub const INCOMPLETE: &str = "incomplete";
/// The note's member that says that the API's data changed between two calls.
pub const CHANGED: &str = "changed";
/// The note's member that says that the API has only accepted the request.
pub const PENDING: &str = "pending";
/// The note's member that says what a saved file lacks, or why there is none.
pub const SAVED: &str = "saved";

/// What the server has to say about an answer: its status, what was cut or redacted, how to go on.
/// A client gets it as one JSON object, in the text block after the answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Note {
    // Each is boxed: most answers have none, and an answer is moved many times.
    members: Option<Box<Map<String, Value>>>,
    /// The arguments that give the rest. They are apart so that their numbers keep every digit.
    pub(crate) next: Option<Box<Arguments>>,
    /// The arguments that give the rest of one record, which `next` goes past.
    pub(crate) rest: Option<Box<Arguments>>,
}

impl Note {
    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.members.is_none() && self.next.is_none() && self.rest.is_none()
    }

    /// One member.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.members.as_ref()?.get(name)
    }

    /// The arguments with which the same tool gives the rest, if there is more.
    pub fn next(&self) -> Option<&Arguments> {
        self.next.as_deref()
    }

    /// Sets a member.
    #[cold]
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.members.get_or_insert_default().insert(name.to_owned(), value.into());
    }

    /// Adds a sentence to a member that is text.
    #[cold]
    pub fn say(&mut self, name: &str, sentence: impl AsRef<str>) {
        match self.members.as_mut().and_then(|members| members.get_mut(name)) {
            Some(Value::String(said)) if said.contains(sentence.as_ref()) => {}
            Some(Value::String(said)) => said.extend([" ", sentence.as_ref()]),
            _ => self.set(name, sentence.as_ref()),
        }
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.members.iter_mut().flat_map(|members| members.values_mut())
    }
}

/// As JSON.
impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        let mut comma = "";
        for (name, value) in self.members.as_deref().into_iter().flatten() {
            write!(f, "{comma}{}:{value}", Value::from(name.as_str()))?;
            comma = ",";
        }
        for (name, arguments) in [("rest", &self.rest), ("next", &self.next)] {
            if let Some(arguments) = arguments {
                write!(f, "{comma}\"{name}\":{arguments}")?;
                comma = ",";
            }
        }
        f.write_str("}")
    }
}
