//! The parameters of every version, restated as those of OpenAPI 3.0.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Version, content, dialects, is_token, swagger};
use crate::diagnostic::Diagnostic;
use crate::load::Site;

const LOCATIONS: [&str; 7] =
    ["path", "query", "header", "cookie", "querystring", "body", "formData"];

/// What OpenAPI 3.0 cannot say of a parameter, a body or an encoding. It travels as an extension.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Beyond {
    /// Of any version, in any location. None if the document states neither this nor `explode`.
    pub style: Option<String>,
    pub explode: Option<bool>,
    pub allow_reserved: bool,
    /// A path value keeps its slashes.
    pub multi_segment: bool,
    /// It may also start with one.
    pub is_rooted: bool,
    /// What joins the items of a list within a list, one character for each level.
    pub inner_delimiters: String,
    /// What to send for a required parameter that the caller leaves out.
    pub fallback: Option<Value>,
    /// The pointers of the schemas of the parameter's other declarations.
    pub twins: Vec<String>,
    /// The headers of a part whose values the document states.
    pub headers: Vec<(String, String)>,
    /// The encodings within a part that is itself a multipart body.
    pub nested: IndexMap<String, openapiv3::Encoding>,
    /// The body's parts have no names, and its encodings go by position: `0`, `1`, then `*`.
    pub is_positional: bool,
    /// The members that a body can do without, though its schema requires them.
    pub needless: Vec<String>,
    /// The parameter is the whole query string.
    pub whole_query: bool,
    /// The name on the wire, where a path key's own query spells it another way.
    pub wire_name: Option<String>,
}

impl Beyond {
    pub(super) const KEY: &str = "x-beyond";

    pub(crate) fn of(extensions: &IndexMap<String, Value>) -> Self {
        extensions
            .get(Self::KEY)
            .and_then(|value| Self::deserialize(value).ok())
            .unwrap_or_default()
    }

    /// The style of a parameter or an encoding, if `location` allows it.
    pub(super) fn read(site: &Site<'_>, location: &str, warnings: &mut Vec<Diagnostic>) -> Self {
        let allowed: &[&str] = match location {
            "path" => &["simple", "label", "matrix"],
            "header" => &["simple"],
            "cookie" => &["form", "cookie"],
            _ => &["form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject"],
        };
        let mut style = site.text("style").map(Cow::into_owned);
        let mut explode = site.flag("explode");
        if let Some(wrong) = style.take_if(|style| !allowed.contains(&style.as_str())) {
            let message = format!("a style does not fit its location, and is ignored: `{wrong}`");
            warnings.push(site.problem(message));
            // Whoever writes `simple` on a query means commas.
            explode = explode.or((wrong == "simple").then_some(false));
        }
        Self { style, explode, allow_reserved: site.is("allowReserved"), ..Self::default() }
    }
}

/// A parameter as the document has it.
pub(super) struct Declared<'a> {
    pub site: Site<'a>,
    pub name: Cow<'a, str>,
    pub location: &'static str,
    /// One that stands beside the `$ref` wins.
    pub description: Option<Cow<'a, str>>,
    /// Earlier declarations of it, whose values count too.
    twins: Vec<Site<'a>>,
}

/// A parameter on its way to `openapiv3`.
pub(super) struct Restated {
    pub name: String,
    pub location: &'static str,
    pub required: bool,
    pub description: Option<String>,
    pub deprecated: bool,
    /// `schema` or `content`, and its value.
    pub format: (&'static str, Value),
    pub beyond: Beyond,
}

impl Restated {
    /// A string that the path key needs and nothing declares.
    pub(super) fn undeclared(name: &str) -> Self {
        Self {
            name: name.into(),
            location: "path",
            required: true,
            description: None,
            deprecated: false,
            format: ("schema", json!({"type": "string"})),
            beyond: Beyond::default(),
        }
    }

    pub(super) fn json(&self) -> Value {
        json!({
            "name": self.name,
            "in": self.location,
            "required": self.required,
            "description": self.description,
            "deprecated": self.deprecated,
            self.format.0: self.format.1,
            Beyond::KEY: self.beyond,
        })
    }
}

/// The path item's parameters and the operation's, which replace those of the same name and place.
pub(super) fn declared<'a>(
    path: &str,
    item: &Site<'a>,
    operation: &Site<'a>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Declared<'a>>, Diagnostic> {
    let mut all = IndexMap::new();
    for owner in [item, operation] {
        let mut own = IndexMap::new();
        for written in owner.items_of("parameters") {
            let Some(mut parameter) = declare(path, &written, operation, warnings)? else {
                continue;
            };
            let name = match parameter.location {
                "header" => parameter.name.to_ascii_lowercase(),
                "body" => String::new(),
                _ => parameter.name.to_string(),
            };
            let key = (parameter.location, name);
            match own.get_mut(&key) {
                Some(Declared { site, twins, .. })
                    if [&*site, &parameter.site].into_iter().all(lists_values) =>
                {
                    parameter.twins = std::mem::take(twins);
                    parameter.twins.push(site.clone());
                }
                // A header may be repeated, so one declaration does not narrow another.
                Some(twin) if twin.location == "header" && lists_values(&parameter.site) => {
                    continue;
                }
                Some(twin) => {
                    let message = "a parameter is declared twice, and the last one counts";
                    warnings.push(written.problem(format!("{message}: `{}`", twin.name)));
                }
                None => {}
            }
            own.insert(key, parameter);
        }
        all.extend(own);
    }
    Ok(all.into_values().filter(|one| !dialects::is_in_host(one, path)).collect())
}

fn lists_values(parameter: &Site<'_>) -> bool {
    let schema = swagger::schema_of(parameter);
    schema.get("enum").or_else(|| schema.get("const")).is_some()
}

fn is_in_body(name: &str, operation: &Site<'_>) -> bool {
    let body = operation.get("requestBody").and_then(|body| body.follow().ok());
    let mut offered = body.iter().flat_map(|body| body.members_of("content"));
    offered.any(|(_, media)| {
        swagger::schema_of(&media).members_of("properties").any(|(member, _)| member == name)
    })
}

/// None for a parameter that cannot be sent and that a request can do without.
fn declare<'a>(
    path: &str,
    written: &Site<'a>,
    operation: &Site<'a>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Declared<'a>>, Diagnostic> {
    let site = written.follow()?;
    let stated = site.text("in").unwrap_or_default();
    let mut location =
        LOCATIONS.into_iter().find(|known| known.eq_ignore_ascii_case(stated.trim()));
    // Some tools list a body's fields as parameters too, under a location of their own.
    let is_field =
        |name: Cow<'_, str>| !path.contains(&format!("{{{name}}}")) && is_in_body(&name, operation);
    if location.is_none() && site.text("name").is_some_and(is_field) {
        return Ok(None);
    }
    if location.is_none() && stated.trim().to_ascii_lowercase().starts_with("form") {
        location = Some("formData");
    }
    if location.is_none()
        && site.text("name").is_some_and(|name| path.contains(&format!("{{{name}}}")))
    {
        warnings.push(
            site.problem("a parameter has no known location, and is taken to be in the path"),
        );
        location = Some("path");
    }
    let fault = match (site.text("name"), location) {
        (Some(name), Some("header" | "cookie")) if !is_token(name.trim()) => {
            format!("`{name}` cannot be the name of a {stated}")
        }
        (name, Some(location)) if name.is_some() || matches!(location, "body" | "querystring") => {
            let name = name.unwrap_or(location.into());
            let name = if location == "header" { name.trim().to_owned().into() } else { name };
            let description = written.text("description").or_else(|| site.text("description"));
            return Ok(Some(Declared { site, name, location, description, twins: Vec::new() }));
        }
        (Some(name), _) => format!("`{name}` has no known location under `in`"),
        (None, _) => "it has no name".into(),
    };
    if site.is("required") && location != Some("path") {
        return Err(site.problem(format!("a required parameter cannot be sent: {fault}")));
    }
    warnings.push(site.problem(format!("a parameter cannot be sent, and is left out: {fault}")));
    Ok(None)
}

pub(super) fn restate(
    parameter: &Declared<'_>,
    version: Version,
    warnings: &mut Vec<Diagnostic>,
) -> Restated {
    let Declared { site, name, location, description, twins } = parameter;
    let mut beyond = match version {
        Version::Swagger => swagger::style(site, location),
        _ => Beyond::read(site, location, warnings),
    };
    beyond.whole_query = *location == "querystring";
    beyond.twins = twins.iter().map(|twin| swagger::schema_of(twin).pointer).collect();
    if *location == "path" {
        // No version lets a slash through, but that is what documents mean by it.
        beyond.multi_segment = beyond.allow_reserved;
        beyond.allow_reserved &= version >= Version::OpenApi32;
    }
    let media = site.get("content").map(|media| content::media_types(&media, warnings));
    let format = match (site.get("schema"), media) {
        (Some(schema), _) => ("schema", content::lifted(&schema)),
        (None, Some(media)) if !media.is_empty() => ("content", media.into()),
        // In Swagger 2.0 a parameter is its own schema.
        (None, _) => ("schema", content::lifted(site)),
    };
    let mut restated = Restated {
        name: name.to_string(),
        location: if beyond.whole_query { "query" } else { location },
        required: *location == "path" || site.is("required"),
        description: description.as_deref().map(Into::into),
        deprecated: site.is("deprecated"),
        format,
        beyond,
    };
    dialects::adjust(&mut restated, site);
    restated
}
