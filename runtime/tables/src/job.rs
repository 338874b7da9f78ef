//! A saved job: a script that the API's team wrote, which is served as a tool.

use super::{Definition, List, Text, Texts};

row! {
    struct Job {
        definition: Definition,
        /// The body of an async JavaScript function.
        script: Text,
        /// The names of the tools that it may read with.
        reads: Texts,
        writes: List<JobWrite>,
    }
}

row! {
    /// A tool with which a job may change things.
    struct JobWrite {
        tool: Text,
        most_calls: u64,
    }
}

impl Job {
    /// The name of each tool that it may call, with the most calls of one that changes things.
    pub fn tools(&self) -> impl Iterator<Item = (&str, Option<u64>)> {
        let writes = self.writes.iter().map(|write| (write.tool.as_str(), Some(write.most_calls)));
        self.reads.iter().map(|name| (name, None)).chain(writes)
    }
}
