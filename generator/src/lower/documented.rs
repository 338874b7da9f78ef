//! What the document says of each read beyond its tool's row, for `verify` to hold the API to.

use std::collections::HashMap;

use openapiv3::{MediaType, ReferenceOr, Response};
use serde_json::Value;
use toolsmith_runtime::Effect;
use toolsmith_runtime::tables::records::Structure;

use super::answers::Schema;
use super::media::Kind;
use super::schema::{Role, Schemas};
use super::select::{self, Candidate};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::load::Site;
use crate::normalise::{Outline, Version};

#[derive(Debug, Default)]
pub(crate) struct Documented {
    /// The key of `[tools]` whose settings win for this operation.
    pub config_key: String,
    /// Its successful answers, in the order of their statuses.
    pub answers: Vec<DocumentedAnswer>,
    /// Every status that it lists, errors too.
    pub statuses: Vec<String>,
    /// By the name of a parameter or of a member of the body.
    pub examples: HashMap<String, Vec<Value>>,
    /// Swagger 2.0 has no way to say that a member may be null.
    pub can_say_null: bool,
}

#[derive(Debug)]
pub(crate) struct DocumentedAnswer {
    /// Such as `200`, `2XX` or `default`.
    pub status: String,
    pub media_types: Vec<String>,
    /// The JSON Schema of its JSON form, with nothing loosened.
    pub schema: Option<String>,
}

/// By the name of each tool that reads.
pub(crate) fn documented(
    outline: &Outline<'_>,
    config: &Config,
) -> Result<HashMap<String, Documented>, Diagnostic> {
    let candidates = select::candidates(outline, config)?;
    let mut schemas = Schemas::new(outline);
    let mut all = HashMap::new();
    for candidate in candidates.iter().filter(|one| one.left_out.is_none()) {
        let (Ok(request), Effect::Read) = (&candidate.operation.request, candidate.effect) else {
            continue;
        };
        let responses = &request.typed.responses;
        let listed =
            responses.responses.iter().map(|(status, answer)| (status.to_string(), answer));
        let listed =
            listed.chain(responses.default.iter().map(|answer| ("default".into(), answer)));
        let answers = listed.filter_map(|(status, answer): (_, &ReferenceOr<Response>)| {
            Some(documented_answer(status, answer.as_item()?, &mut schemas))
        });
        let site = &candidate.operation.site;
        let operation = site.follow().unwrap_or_else(|_| site.clone());
        let documented = Documented {
            config_key: config_key(candidate, &candidates, config),
            answers: answers.collect(),
            statuses: operation.members_of("responses").map(|(status, _)| status.into()).collect(),
            examples: examples(site, &operation),
            can_say_null: outline.version != Version::Swagger,
        };
        all.insert(candidate.name.clone(), documented);
    }
    Ok(all)
}

/// "METHOD /path" wins over an operationId, which two operations may share.
fn config_key(candidate: &Candidate<'_, '_>, all: &[Candidate<'_, '_>], config: &Config) -> String {
    let label = candidate.operation.label();
    let is_own =
        |id: &&str| all.iter().filter(|one| one.operation.id.as_deref() == Some(id)).count() == 1;
    let id = candidate.operation.id.as_deref().filter(is_own);
    id.filter(|_| !config.tools.contains_key(&label)).map_or(label, str::to_owned)
}

fn documented_answer(
    status: String,
    answer: &Response,
    schemas: &mut Schemas<'_>,
) -> DocumentedAnswer {
    // In Swagger 2.0 the media types are the whole operation's, and only a schema promises a body.
    let is_swagger = schemas.version == Version::Swagger;
    let has_body = |(_, media): &(&String, &MediaType)| !is_swagger || media.schema.is_some();
    let content = || answer.content.iter().filter(has_body);
    let json = content().filter(|(name, _)| Kind::of(name).is_json());
    let json =
        json.min_by_key(|(name, _)| Kind::of(name)).and_then(|(_, media)| media.schema.as_ref());
    let schema = json.map(|schema| {
        let edge = schemas.edge(Some(schema), Role::Answer);
        let mut rendered = schemas.render(&[&edge]);
        let mut schema = rendered.schemas.pop().unwrap_or_default();
        schema["$defs"] = rendered.definitions.into();
        schema.to_string()
    });
    DocumentedAnswer {
        status,
        media_types: content().map(|(name, _)| name.clone()).collect(),
        schema,
    }
}

/// A tool's schema keeps few examples, to save tokens, so they are read from the document.
fn examples(written: &Site<'_>, operation: &Site<'_>) -> HashMap<String, Vec<Value>> {
    let root = &operation.document.root;
    let of_schema = |schema: &Schema<'_>| {
        let listed = schema.keyword("examples").and_then(Value::as_array).into_iter().flatten();
        Vec::from_iter(schema.keyword("example").into_iter().chain(listed).cloned())
    };
    let mut found = HashMap::<String, Vec<Value>>::new();
    let owners = [operation.clone()].into_iter().chain(written.ancestors().nth(1));
    let parameters = owners.flat_map(|owner| owner.items_of("parameters"));
    let mut bodies =
        Vec::from_iter(operation.get("requestBody").and_then(|body| body.follow().ok()));
    bodies =
        bodies.iter().flat_map(|body| body.members_of("content")).map(|(_, media)| media).collect();
    for parameter in parameters.filter_map(|parameter| parameter.follow().ok()) {
        if parameter.text("in").as_deref() == Some("body") {
            bodies.push(parameter);
        } else if let Some(name) = parameter.text("name") {
            let schema = Schema::new(parameter.value.get("schema"), root);
            found
                .entry(name.into())
                .or_default()
                .extend(own_examples(&parameter).chain(of_schema(&schema)));
        }
    }
    for body in bodies {
        let schema = Schema::new(body.value.get("schema"), root);
        for whole in own_examples(&body).chain(of_schema(&schema)) {
            for (name, value) in whole.as_object().into_iter().flatten() {
                found.entry(name.clone()).or_default().push(value.clone());
            }
        }
        for (name, member) in schema.members() {
            found.entry(name).or_default().extend(of_schema(&member));
        }
    }
    found
}

/// The examples of a parameter or of a media type.
fn own_examples(site: &Site<'_>) -> impl Iterator<Item = Value> {
    let single = ["example", "x-example"].into_iter().filter_map(|key| site.get(key));
    let named = site.members_of("examples").filter_map(|(_, example)| {
        let example = example.follow().ok()?;
        example.get("value").or_else(|| example.get("dataValue"))
    });
    single.chain(named).map(|example| example.value.clone())
}
