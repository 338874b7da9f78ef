//! What changed for an agent between two versions of a server, and whether it breaks one.

mod contract;
mod contract_file;
mod jobs;
mod of_model;
mod render;
mod schema;
mod server;
mod tools;
mod uncut;

pub use contract::Contract;
pub use contract_file::CONTRACT_FILE;
pub use render::Format;

/// Every change, grouped by what it is about. What breaks comes first.
#[derive(Debug, Default)]
pub struct Report {
    subjects: Vec<Subject>,
}

/// One tool, job, prompt or resource, or the server as a whole, with its changes.
#[derive(Debug)]
struct Subject {
    kind: &'static str,
    /// The name that agents know it by today.
    name: String,
    changes: Vec<Change>,
}

#[derive(Debug)]
struct Change {
    breaking: bool,
    /// Where in the arguments or the answer, such as `arguments.owner.tags[]`.
    path: Option<String>,
    message: String,
}

impl Report {
    /// Compares what agents use today with what is to replace it.
    pub fn new(old: &Contract, new: &Contract) -> Self {
        let mut subjects = vec![server::settings(old, new)];
        let tools = tools::compare(old, new);
        let jobs = jobs::compare(old, new, &tools);
        subjects.extend(tools.into_iter().chain(jobs));
        subjects.extend(server::prompts(old, new));
        subjects.extend(server::resources(old, new));
        subjects.retain(|subject| !subject.changes.is_empty());
        for subject in &mut subjects {
            subject.changes.sort_by_key(|change| !change.breaking);
        }
        subjects.sort_by_key(|subject| !subject.is_broken());
        Self { subjects }
    }

    /// Whether a call that works today may stop working.
    pub fn is_breaking(&self) -> bool {
        self.changes().any(|(_, change)| change.breaking)
    }

    /// Whether nothing changed for an agent.
    pub fn is_empty(&self) -> bool {
        self.subjects.is_empty()
    }

    fn changes(&self) -> impl Iterator<Item = (&Subject, &Change)> {
        let subjects = self.subjects.iter();
        subjects.flat_map(|subject| subject.changes.iter().map(move |change| (subject, change)))
    }
}

impl Subject {
    fn new(kind: &'static str, name: &str) -> Self {
        Self { kind, name: name.to_owned(), changes: Vec::new() }
    }

    fn is_broken(&self) -> bool {
        self.changes.iter().any(|change| change.breaking)
    }

    fn add(&mut self, breaking: bool, message: impl Into<String>) {
        self.changes.push(Change { breaking, path: None, message: message.into() });
    }

    /// Says that a named value changed, if it did. An empty one is absent.
    fn replaced(&mut self, breaking: bool, what: &str, old: &str, new: &str) {
        match (old, new) {
            _ if old == new => {}
            ("", _) => self.add(breaking, format!("now has the {what} {new}")),
            (_, "") => self.add(breaking, format!("no longer has the {what} {old}")),
            _ => self.add(breaking, format!("now has the {what} {new} instead of {old}")),
        }
    }

    /// Says that prose changed, if it did.
    fn reworded(&mut self, what: &str, old: &str, new: &str) {
        if old != new {
            self.add(false, format!("has a new {what}"));
        }
    }

    fn added(kind: &'static str, name: &str, message: impl Into<String>) -> Self {
        let mut subject = Self::new(kind, name);
        subject.add(false, message);
        subject
    }

    fn gone(kind: &'static str, name: &str) -> Self {
        let mut subject = Self::new(kind, name);
        subject.add(true, "is gone");
        subject
    }
}
