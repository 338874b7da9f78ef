//! From the tables, which change with the generator, to the contract, which does not.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use toolsmith_runtime::tables::{self, Json, Location, Operation, Source, Texts};

use super::contract::{
    Contract, Http, Implication, Job, Limits, Lookup, OAuth, Prompt, PromptArgument, Resource, Tool,
};
use super::contract_file::FORMAT;
use crate::inspect::caller_kind;
use crate::{Diagnostic, Model};

impl Contract {
    /// The server that this model would give.
    pub fn of_model(model: &Model) -> Result<Self, Diagnostic> {
        let api = &model.api;
        let implication = |rule: &tables::Implication| Implication {
            scope: rule.scope.to_string(),
            implies: texts(&rule.implies),
        };
        Ok(Self {
            format: FORMAT,
            name: api.name.to_string(),
            instructions: api.instructions.to_string(),
            implied_scopes: api.implied_scopes.iter().map(implication).collect(),
            search_above: api.search_above,
            relaxed: api.relaxed,
            scripts: api.scripts,
            confirm: api.confirm.to_vec(),
            http: Http {
                path: api.http.path.to_string(),
                public_url: api.http.public_url.to_string(),
                former_hosts: texts(&api.http.former_hosts),
            },
            limits: Limits {
                reads_per_minute: api.limits.reads_per_minute,
                writes_per_minute: api.limits.writes_per_minute,
            },
            lookup: api
                .lookup
                .as_ref()
                .map(|lookup| Lookup { operations: lookup.operations.to_string() }),
            oauth: api.oauth.as_ref().map(|oauth| OAuth {
                issuer: oauth.issuer.to_string(),
                audience: oauth.audience.to_string(),
                organization_claim: oauth.organization_claim.to_string(),
            }),
            sign_in: api.sign_in.as_ref().map(|sign_in| sign_in.with),
            prompts: api.prompts.iter().map(prompt).collect(),
            resources: api.resources.iter().map(resource).collect(),
            tools: api.tools.iter().map(tool).collect::<Result<_, _>>()?,
            jobs: api.jobs.iter().map(job).collect(),
            uncut: model.uncut.clone(),
        })
    }
}

fn tool(row: &tables::Tool) -> Result<Tool, Diagnostic> {
    let (definition, access) = (&row.definition, &row.access);
    let schema = |schema: &Json| {
        let raw = schema.0.get().map(|text| RawValue::from_string(text.to_owned())).transpose();
        raw.map_err(|error| {
            Diagnostic::new(&*definition.name, format!("a schema is no JSON: {error}"))
        })
    };
    Ok(Tool {
        name: definition.name.to_string(),
        title: definition.title.to_string(),
        description: definition.description.to_string(),
        operation_id: access.operation_id.to_string(),
        method: row.operation.method.to_string(),
        path: row.operation.path.to_string(),
        effect: definition.effect,
        idempotent: definition.idempotent,
        destructive: definition.destructive,
        security: access.security.iter().map(|scopes| texts(&scopes.all)).collect(),
        callers: access.callers.map(|kind| caller_kind(kind).to_owned()),
        integration: access.integration.to_string(),
        places: places(&row.operation),
        null_omits: texts(&definition.null_omits),
        input_schema: schema(definition.enforced_schema())?,
        output_schema: schema(&definition.output_schema)?,
    })
}

fn places(operation: &Operation) -> BTreeMap<String, String> {
    let mut places = BTreeMap::new();
    let mut add = |place: &str, parameter: &tables::Parameter| {
        if parameter.source == Source::Argument {
            places.insert(parameter.key().to_owned(), format!("{place} {}", parameter.name));
        }
    };
    for parameter in operation.parameters.iter() {
        let place = match parameter.location {
            Location::Query => "query",
            Location::QueryString => "querystring",
            Location::Path => "path",
            Location::Header => "header",
            Location::Cookie => "cookie",
        };
        add(place, parameter);
    }
    if let Some(body) = &operation.body {
        match body.argument.get() {
            Some(argument) => drop(places.insert(argument.to_owned(), "the body".to_owned())),
            None => body.members.iter().for_each(|member| add("body", member)),
        }
    }
    places
}

fn job(row: &tables::Job) -> Job {
    let definition = &row.definition;
    Job {
        name: definition.name.to_string(),
        description: definition.description.to_string(),
        effect: definition.effect,
        reads: texts(&row.reads),
        writes: row.writes.iter().map(|it| (it.tool.to_string(), it.most_calls)).collect(),
        script: Sha256::digest(&*row.script).iter().map(|byte| format!("{byte:02x}")).collect(),
        input_schema: definition.enforced_schema().parse().unwrap_or_default(),
    }
}

fn prompt(row: &tables::Prompt) -> Prompt {
    let argument = |argument: &tables::PromptArgument| PromptArgument {
        name: argument.name.to_string(),
        required: argument.required,
    };
    Prompt {
        name: row.name.to_string(),
        description: row.description.to_string(),
        text: row.text.to_string(),
        arguments: row.arguments.iter().map(argument).collect(),
    }
}

fn resource(row: &tables::Resource) -> Resource {
    Resource {
        uri: row.uri.to_string(),
        description: row.description.to_string(),
        media_type: row.media_type.to_string(),
        tool: row.tool.to_string(),
    }
}

fn texts(texts: &Texts) -> Vec<String> {
    texts.iter().map(str::to_owned).collect()
}
