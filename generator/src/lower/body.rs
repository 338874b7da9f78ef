//! A request body: its media type, and the inputs that it is made of.

use indexmap::IndexMap;
use openapiv3::{MediaType, RequestBody};
use toolsmith_runtime::tables::{Body, BodyFormat, Parameter};

use super::media::{self, Kind};
use super::schema::{Edge, Member, Role, Schemas, Types};
use super::wire::{self, Input, Place};

/// The body's row and its inputs. Members that are inputs are not in the row yet. `is_filled` knows
/// the members that the server fills, which are inputs even where the body is one argument.
pub(super) fn lower(
    body: &RequestBody,
    (name, media): (&str, &MediaType),
    is_filled: impl Fn(&str) -> bool,
    schemas: &mut Schemas<'_>,
) -> (Body, Vec<Input>) {
    let (format, mut edge) = format_and_schema(name, media, schemas);
    let media_type = content_type(body, name, format);
    let mut row =
        Body { media_type: media_type.into(), format, required: body.required, ..Body::EMPTY };
    let input = |Member { name, edge, required }, schemas: &mut Schemas<'_>| {
        let is_form = matches!(format, BodyFormat::Form | BodyFormat::Multipart);
        let mut row = wire::member(&name, media.encoding.get(&name).filter(|_| is_form));
        row.file = format == BodyFormat::Multipart && schemas.holds_files(&edge);
        Input { name, place: Place::Member, required, edge, row }
    };
    let members = match format {
        BodyFormat::Json | BodyFormat::Form => schemas.plain_members(&edge),
        BodyFormat::Multipart => parts(&edge, media, schemas),
        _ => None,
    };
    if let Some(members) = members {
        return (row, members.into_iter().map(|member| input(member, schemas)).collect());
    }

    let mut possible = IndexMap::new();
    for (name, edge) in schemas.possible_members(&edge) {
        let member = input(Member { name: name.clone(), edge, required: false }, schemas);
        if member.row.file || !possible.contains_key(&name) {
            possible.insert(name, member);
        }
    }
    let (mut inputs, given): (Vec<_>, Vec<_>) =
        possible.into_values().partition(|member| is_filled(&member.name));
    let rows = given.into_iter().map(|member| member.row);
    row.members = rows.filter(|row| *row != wire::member(&row.name, None)).collect();
    if !inputs.is_empty() {
        edge =
            schemas.without(edge, &inputs.iter().map(|one| one.name.as_str()).collect::<Vec<_>>());
    }
    edge.notes.describe(body.description.as_deref());
    if format == BodyFormat::Text && row.media_type.as_str() != "text/plain" {
        edge.notes.remark(&format!("Sent as {}.", row.media_type));
    }
    let (name, required) = ("body".into(), body.required);
    inputs.push(Input { name, place: Place::WholeBody, required, edge, row: Parameter::EMPTY });
    (row, inputs)
}

/// For a file it may be a list or a range, among which the file's name chooses.
fn content_type(body: &RequestBody, chosen: &str, format: BodyFormat) -> String {
    match (format, media::concrete(chosen)) {
        (BodyFormat::Binary, _) if Kind::of(chosen) == Kind::Binary => {
            let alike = body.content.keys().filter(|name| Kind::of(name) == Kind::Binary);
            alike.filter(|name| media::is_sendable(name)).cloned().collect::<Vec<_>>().join(", ")
        }
        // The boundary is the server's to add.
        (BodyFormat::Multipart, Some(name)) => media::essence(name),
        (_, Some(name)) => name.into(),
        (BodyFormat::Json, None) => "application/json".into(),
        (BodyFormat::Form, None) => "application/x-www-form-urlencoded".into(),
        (BodyFormat::Multipart, None) => "multipart/form-data".into(),
        (BodyFormat::Text, None) => "text/plain".into(),
        (_, None) => "application/octet-stream".into(),
    }
}

/// The media type to send: the one that is wanted, or else the best. None if it is not offered.
pub(super) fn choose<'b>(
    body: &'b RequestBody,
    wanted: Option<&str>,
    schemas: &mut Schemas<'_>,
) -> Option<(&'b str, &'b MediaType)> {
    let offered = || body.content.iter().map(|(name, media)| (name.as_str(), media));
    if let Some(wanted) = wanted {
        let same_essence =
            || offered().find(|(name, _)| media::essence(name) == media::essence(wanted));
        return offered().find(|(name, _)| *name == wanted).or_else(same_essence);
    }
    offered().min_by_key(|(name, media)| {
        let kind = Kind::of(name);
        // A form cannot carry a file.
        let has_files = kind == Kind::Multipart && {
            let edge = schemas.edge(media.schema.as_ref(), Role::Multipart);
            schemas.possible_members(&edge).iter().any(|(_, member)| schemas.holds_files(member))
        };
        (if has_files { Kind::Form } else { kind }, !has_files, media.schema.is_none())
    })
}

fn format_and_schema(
    name: &str,
    media: &MediaType,
    schemas: &mut Schemas<'_>,
) -> (BodyFormat, Edge) {
    let kind = Kind::of(name);
    let role = if kind == Kind::Multipart { Role::Multipart } else { Role::Input };
    let edge = schemas.edge(media.schema.as_ref(), role);
    let types = edge.types.without_null();
    let is_binary = schemas.keyword(&edge, "format").as_deref() == Some("binary");
    let format = match kind {
        Kind::Multipart => BodyFormat::Multipart,
        _ if types.allows(Types::STRING) && is_binary => BodyFormat::Binary,
        Kind::Binary => BodyFormat::Binary,
        _ if kind.is_json() => BodyFormat::Json,
        Kind::Unknown if types != Types::STRING => BodyFormat::Binary,
        Kind::Form if types.allows(Types::OBJECT) => BodyFormat::Form,
        Kind::JsonLines if types != Types::STRING => BodyFormat::JsonLines,
        _ => BodyFormat::Text,
    };
    let is_structured = types.allows(Types::OBJECT) || types.allows(Types::ARRAY);
    let notes = edge.notes.description.clone();
    let mut edge = match format {
        BodyFormat::Binary => schemas.file(),
        // JSON is YAML, but nothing makes XML or CSV of it.
        BodyFormat::Text if is_structured && kind != Kind::Yaml => schemas.string(),
        BodyFormat::JsonLines if types != Types::ARRAY => return (format, schemas.list_of(edge)),
        BodyFormat::Form | BodyFormat::Multipart if types == Types::ANY => {
            edge.typed(Types::OBJECT)
        }
        _ => edge,
    };
    edge.notes.description = notes;
    (format, edge)
}

/// The parts of a multipart body, if they are all known.
fn parts(edge: &Edge, media: &MediaType, schemas: &mut Schemas<'_>) -> Option<Vec<Member>> {
    if !edge.types.allows(Types::OBJECT) {
        // The document describes one part, and does not name it.
        let file = schemas.file();
        let edge = if edge.types.allows(Types::ARRAY) { schemas.list_of(file) } else { file };
        return Some(vec![Member { name: "file".into(), edge, required: true }]);
    }
    let mut members = schemas.plain_members(edge)?;
    for Member { name, edge, .. } in &mut members {
        let stated = media.encoding.get(name).and_then(|encoding| encoding.content_type.clone());
        let stated = stated.or_else(|| schemas.keyword(edge, "contentMediaType"));
        let is_raw = stated.as_deref().is_some_and(|name| Kind::of(name) >= Kind::Text);
        if schemas.says_nothing(edge) && (is_raw || stated.is_none() && schemas.is_json_schema()) {
            // Since 3.1 that is all it takes to say that a part is a file.
            let description = std::mem::take(&mut edge.notes.description);
            *edge = schemas.file();
            edge.notes.description = description;
        } else if edge.types.without_null() == Types::STRING
            && schemas
                .keyword(edge, "format")
                .or(schemas.keyword(edge, "contentEncoding"))
                .is_none()
            && (name.eq_ignore_ascii_case("file")
                || is_raw && stated.as_deref() != Some("text/plain"))
        {
            // Many documents forget `format: binary`.
            *edge = schemas.or_file(edge.clone());
        }
    }
    Some(members)
}
