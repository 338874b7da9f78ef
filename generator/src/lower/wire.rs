//! How each value goes into the request.

use openapiv3::ParameterSchemaOrContent;
use toolsmith_runtime::tables::{Location, Parameter, Style};

use super::media::{self, Kind};
use super::schema::{Edge, Role, Schemas};
use crate::normalise::Beyond;

/// Headers that the server or the HTTP client sets.
const MANAGED_HEADERS: [&str; 11] = [
    "accept",
    "accept-encoding",
    "authorization",
    "connection",
    "content-length",
    "content-type",
    "expect",
    "host",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// A parameter, a member of the body, or the whole body.
pub(super) struct Input {
    /// What its argument is named after.
    pub name: String,
    pub place: Place,
    pub required: bool,
    pub edge: Edge,
    pub row: Parameter,
}

/// In the order in which they keep a name that several have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    WholeBody,
    Member,
    Path,
    Query,
    Header,
    Cookie,
}

pub(super) fn is_managed_header(name: &str) -> bool {
    MANAGED_HEADERS.iter().any(|managed| managed.eq_ignore_ascii_case(name))
}

pub(super) fn parameter(parameter: &openapiv3::Parameter, schemas: &mut Schemas<'_>) -> Input {
    let data = parameter.parameter_data_ref();
    let beyond = Beyond::of(&data.extensions);
    let (place, location) = match parameter {
        openapiv3::Parameter::Query { .. } if beyond.whole_query => {
            (Place::Query, Location::QueryString)
        }
        openapiv3::Parameter::Query { .. } => (Place::Query, Location::Query),
        openapiv3::Parameter::Path { .. } => (Place::Path, Location::Path),
        openapiv3::Parameter::Header { .. } => (Place::Header, Location::Header),
        openapiv3::Parameter::Cookie { .. } => (Place::Cookie, Location::Cookie),
    };
    let name = beyond.wire_name.as_deref().unwrap_or(&data.name);
    let mut row =
        Parameter { name: name.into(), location, required: data.required, ..Parameter::EMPTY };
    row.allow_reserved = beyond.allow_reserved;
    let schema = match &data.format {
        ParameterSchemaOrContent::Schema(schema) => {
            let usual = if matches!(place, Place::Path | Place::Header) {
                Style::Simple
            } else {
                Style::Form
            };
            (row.style, row.explode) = match style(&beyond, usual) {
                (style, explode) if style == usual && explode == (usual == Style::Form) => {
                    (Style::Plain, false)
                }
                stated => stated,
            };
            Some(schema)
        }
        ParameterSchemaOrContent::Content(content) => {
            content.iter().min_by_key(|(name, _)| Kind::of(name)).and_then(|(name, media)| {
                row.media_type = media::concrete(name).unwrap_or("application/json").into();
                media.schema.as_ref()
            })
        }
    };
    let mut edge = schemas.edge(schema, Role::Input).without_null();
    edge.notes.describe(data.description.as_deref());
    edge.notes.deprecated |= data.deprecated == Some(true);
    Input { name: data.name.clone(), place, required: data.required, edge, row }
}

/// The row of a form's member, by its `encoding`.
pub(super) fn member(name: &str, encoding: Option<&openapiv3::Encoding>) -> Parameter {
    let mut row = Parameter { name: name.into(), ..Parameter::EMPTY };
    let Some(encoding) = encoding else { return row };
    let beyond = Beyond::of(&encoding.extensions);
    row.allow_reserved = beyond.allow_reserved;
    // A stated style wins over the media type.
    if beyond.style.is_some() || beyond.explode.is_some() {
        (row.style, row.explode) = style(&beyond, Style::Form);
    } else if let Some(media_type) =
        encoding.content_type.as_deref().filter(|name| media::is_sendable(name))
    {
        row.media_type = media_type.into();
    }
    row
}

/// The style, and whether it explodes.
fn style(beyond: &Beyond, usual: Style) -> (Style, bool) {
    let style = match beyond.style.as_deref() {
        Some("label") => Style::Label,
        Some("matrix") => Style::Matrix,
        Some("spaceDelimited") => Style::SpaceDelimited,
        Some("pipeDelimited") => Style::PipeDelimited,
        Some("tabDelimited") => Style::TabDelimited,
        Some("deepObject") => Style::DeepObject,
        Some("cookie") => Style::Cookie,
        _ => usual,
    };
    (
        style,
        beyond.explode.unwrap_or(matches!(style, Style::Form | Style::Cookie | Style::DeepObject)),
    )
}
