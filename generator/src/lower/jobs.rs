//! The config's saved jobs, each checked against the tools that it names.

use serde_json::{Map, Value, json};
use toolsmith_runtime::tables::{
    Column, Definition, Job, JobWrite, Json, List, OWN_TOOLS, Paging, Text, resume_name,
};
use toolsmith_runtime::{Api, Effect};

use super::deployment::text;
use super::{names, shown};
use crate::config::{self, Config};
use crate::diagnostic::Diagnostic;

/// With any of these, the schema itself says what other arguments there may be.
const OPENING: [&str; 8] = [
    "additionalProperties",
    "patternProperties",
    "unevaluatedProperties",
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
    "if",
];

/// Sorted by name.
pub(super) fn all(config: &Config, api: &Api) -> Result<List<Job>, Diagnostic> {
    let lower = |(position, job)| Entry { config, api, position, job }.lower();
    let mut jobs: Vec<_> = config.jobs.iter().enumerate().map(lower).collect::<Result<_, _>>()?;
    jobs.sort_by(|a: &Job, b| a.definition.name.as_str().cmp(&b.definition.name));
    Ok(jobs.into())
}

/// One `[[jobs]]` of the config.
struct Entry<'a> {
    config: &'a Config,
    api: &'a Api,
    position: usize,
    job: &'a config::Job,
}

impl<'a> Entry<'a> {
    fn lower(&self) -> Result<Job, Diagnostic> {
        let job = self.job;
        self.check_name()?;
        if job.description.trim().is_empty() {
            return Err(self.problem(&["description"], "needs a description"));
        }
        let (reads, writes) = (self.reads()?, self.writes()?);
        let effect = writes.iter().map(|tool| tool.effect).max().unwrap_or(Effect::Read);
        let enforced = self.input()?;
        let shown = shown::schema(&enforced, self.config.schemas);
        let only_adds = writes.iter().all(|tool| tool.destructive == Some(false));
        let definition = Definition {
            name: job.name.as_str().into(),
            title: text(job.title.as_deref()),
            description: job.description.trim().into(),
            service: writes
                .iter()
                .chain(&reads)
                .next()
                .map_or(Text::EMPTY, |it| it.service.clone()),
            effect,
            idempotent: effect == Effect::Read,
            destructive: (effect == Effect::Write && only_adds).then_some(false),
            listed: true,
            null_omits: omitted_by_null(&enforced).collect(),
            // What a job returns is its own, and no page of the API's.
            paging: Some(Paging::EMPTY.disabled(true)),
            resume: if effect == Effect::Read { resume_name(&enforced) } else { Text::EMPTY },
            full_schema: if shown == enforced { Json::EMPTY } else { Json::from(&enforced) },
            input_schema: Json::from(&shown),
            ..Definition::EMPTY
        };
        let write = |(tool, most): (&String, &std::num::NonZeroU64)| JobWrite {
            tool: tool.as_str().into(),
            most_calls: most.get(),
        };
        Ok(Job {
            definition,
            script: self.script()?.into(),
            reads: reads.iter().map(|tool| tool.name.as_str()).collect(),
            writes: job.writes.iter().map(write).collect(),
        })
    }

    /// A problem at these keys of the entry. `fault` completes a sentence about the job.
    fn problem(&self, keys: &[&str], fault: &str) -> Diagnostic {
        let position = self.position.to_string();
        let keys = [&["jobs", &position], keys].concat();
        self.config.problem(&keys, format!("the job `{}` {fault}", self.job.name))
    }

    fn check_name(&self) -> Result<(), Diagnostic> {
        let name = &self.job.name;
        let fault = if !names::is_tool_name(name) {
            "needs a name of 1 to 64 of A-Z a-z 0-9 _ -"
        } else if names::styled(name.clone(), self.config.schemas) != *name {
            "needs a name that starts with a letter or `_`, since `schemas` is strict"
        } else if self.api.position(name).is_some() || OWN_TOOLS.contains(&name.as_str()) {
            "has the name of a tool"
        } else if self.config.jobs[..self.position].iter().any(|other| other.name == *name) {
            "has the name of another job"
        } else {
            return Ok(());
        };
        Err(self.problem(&["name"], fault))
    }

    fn reads(&self) -> Result<Vec<&'a Definition>, Diagnostic> {
        let mut reads: Vec<&Definition> = Vec::new();
        for (position, name) in self.job.reads.iter().enumerate() {
            let keys = ["reads", &position.to_string()];
            let tool = self.tool(&keys, name)?;
            if tool.effect != Effect::Read {
                let fault = format!("has `{name}`, a {}, among its `reads`", tool.effect.as_str());
                let help = format!("give its most calls, as in `writes = {{ {name} = 10 }}`");
                return Err(self.problem(&keys, &fault).help(help));
            }
            if !reads.iter().any(|earlier| earlier.name == tool.name) {
                reads.push(tool);
            }
        }
        Ok(reads)
    }

    fn writes(&self) -> Result<Vec<&'a Definition>, Diagnostic> {
        let write = |name: &String| match self.tool(&["writes", name], name)? {
            // Its number would bound nothing.
            tool if tool.effect == Effect::Read => {
                let fault = format!("has `{name}`, a read, among its `writes`");
                Err(self.problem(&["writes", name], &fault).help("name it in `reads`"))
            }
            tool => Ok(tool),
        };
        self.job.writes.keys().map(write).collect()
    }

    fn tool(&self, keys: &[&str], name: &str) -> Result<&'a Definition, Diagnostic> {
        let tools = &self.api.tools;
        if let Some(position) = self.api.position(name) {
            return Ok(&tools[position].definition);
        }
        let problem = self.problem(keys, &format!("names `{name}`, which is no tool of this API"));
        if self.config.jobs.iter().any(|job| job.name == name) {
            return Err(problem.help("a job cannot call a job"));
        }
        Err(problem.suggest(name, tools.iter().map(|tool| tool.definition.name.as_str())))
    }

    fn script(&self) -> Result<&'a str, Diagnostic> {
        // Loading has moved a lone file's content to `script`.
        let (Some(script), None) = (&self.job.script, &self.job.file) else {
            return Err(self.problem(&["name"], "needs either `script` or `file`"));
        };
        let Err((line, why)) = toolsmith_runtime::check_syntax(script) else { return Ok(script) };
        let problem = self.problem(&["script"], &format!("does not parse at line {line}: {why}"));
        Err(match &self.job.read_from {
            Some(file) => Diagnostic::new(format!("{}:{line}", file.display()), problem.message),
            None => problem,
        })
    }

    /// The schema that its arguments are checked against.
    fn input(&self) -> Result<Value, Diagnostic> {
        let mut schema = Map::from_iter([("type".to_owned(), json!("object"))]);
        schema.extend(self.job.input.clone());
        // A misspelt argument would else be passed over in silence, and the job would run without it.
        if schema.contains_key("properties") && !OPENING.iter().any(|it| schema.contains_key(*it)) {
            schema.insert("additionalProperties".into(), false.into());
        }
        schema.entry("properties").or_insert(json!({}));
        let schema = Value::from(schema);
        let problem =
            |fault: &str| self.problem(&["input"], &format!("has an `input` that {fault}"));
        if schema["type"] != "object" {
            return Err(problem("is no object's schema"));
        }
        if let Err(error) = jsonschema::draft202012::new(&schema) {
            let place = error.instance_path().to_string();
            return Err(problem(&format!("is no JSON Schema, at `{place}`: {error}")));
        }
        if let Some(name) = shown::mend::input(&schema).1.first().map(|(_, own)| own) {
            return Err(problem(&format!("names an argument `{name}`, which hosts refuse")));
        }
        Ok(schema)
    }
}

/// The optional arguments whose type has no null, for which models send null to mean none.
fn omitted_by_null(schema: &Value) -> impl Iterator<Item = &String> {
    let is_required = |name: &String| {
        schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name))
    };
    let has_no_null =
        |property: &Value| property["type"].as_str().is_some_and(|kind| kind != "null");
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.filter(move |(name, it)| !is_required(name) && has_no_null(it)).map(|(name, _)| name)
}
