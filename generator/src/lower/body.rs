//! A request body: its media type, and the inputs that it is made of.

use indexmap::IndexMap;
use openapiv3::{MediaType, RequestBody};
use toolsmith_runtime::tables::{Body, BodyFormat, Parameter};

use super::media::{self, Kind};
use super::parts;
use super::schema::{Edge, Member, Role, Schemas, Types};
use super::wire::{self, Input, Place};
use crate::normalise::{Beyond, Version};

/// The body's row and its inputs. Members that are inputs are not in the row yet. `is_filled` knows
/// the members that the server fills, which are inputs even where the body is one argument.
pub(super) fn lower(
    body: &RequestBody,
    (name, media): (&str, &MediaType),
    is_filled: impl Fn(&str) -> bool,
    schemas: &mut Schemas<'_>,
) -> (Body, Vec<Input>) {
    let (format, mut edge) = format_and_schema(name, media, schemas);
    let mut row = Body {
        media_type: content_type(body, name, format, schemas).into(),
        format,
        required: body.required,
        nests_json: format == BodyFormat::Form && schemas.version >= Version::OpenApi304,
        ..Body::EMPTY
    };
    if let Some(members) = plain_members(body, media, format, &edge, schemas) {
        let mut inputs: Vec<_> =
            members.into_iter().map(|member| input(member, media, format, schemas)).collect();
        // A form's fields are parameters in all but name. An optional body might not be sent.
        for field in inputs.iter_mut().filter(|_| format != BodyFormat::Json && body.required) {
            field.settle(None, schemas);
        }
        return (row, inputs);
    }

    let mut possible = IndexMap::new();
    for (name, edge) in schemas.possible_members(&edge) {
        let member = Member { name: name.clone(), edge, required: false };
        let member = input(member, media, format, schemas);
        if member.row.file || !possible.contains_key(&name) {
            possible.insert(name, member);
        }
    }
    let (mut inputs, given): (Vec<_>, Vec<_>) =
        possible.into_values().partition(|member| is_filled(&member.name));
    let rows = given.into_iter().map(|member| member.row);
    row.members =
        rows.filter(|row| *row != wire::member(&row.name, None, schemas.version)).collect();
    if format == BodyFormat::Xml {
        row.xml = schemas.xml_layout(&edge, None).unwrap_or(Body::EMPTY.xml);
    } else if format == BodyFormat::Multipart && is_positional(media) {
        row.members = parts::by_position(&edge, media, schemas);
    }
    if !inputs.is_empty() {
        edge =
            schemas.without(edge, &inputs.iter().map(|one| one.name.as_str()).collect::<Vec<_>>());
    }
    // XML that the model writes itself would go as it is, with no pin in it.
    if format == BodyFormat::Xml && inputs.is_empty() {
        let (description, text) = (std::mem::take(&mut edge.notes.description), schemas.string());
        edge = schemas.either(edge, text);
        edge.notes.description = description;
    }
    edge.notes.describe(body.description.as_deref());
    if matches!(format, BodyFormat::Text | BodyFormat::Xml) && &*row.media_type != "text/plain" {
        edge.notes.remark(&format!("Sent as {}.", row.media_type));
    }
    if is_positional(media) && row.members.iter().any(|part| part.file) {
        edge.notes.remark(r#"A file is {"filename", "content_base64" or "text"}."#);
    }
    let (name, required) = ("body".into(), body.required);
    inputs.push(Input { name, place: Place::WholeBody, required, edge, row: Parameter::EMPTY });
    (row, inputs)
}

/// A file of this media type, for an operation whose document forgot its body.
pub(super) fn undeclared(media_type: &str, schemas: &mut Schemas<'_>) -> (Body, Vec<Input>) {
    let body = RequestBody { required: true, ..RequestBody::default() };
    let bytes = ("application/octet-stream", &MediaType::default());
    let (row, inputs) = lower(&body, bytes, |_| false, schemas);
    (Body { media_type: media_type.into(), ..row }, inputs)
}

/// The members of a body that is a plain object, each of which is then an argument.
fn plain_members(
    body: &RequestBody,
    media: &MediaType,
    format: BodyFormat,
    edge: &Edge,
    schemas: &mut Schemas<'_>,
) -> Option<Vec<Member>> {
    match format {
        BodyFormat::Json | BodyFormat::Form => {
            let mut members = schemas.plain_members(edge)?;
            let needless = Beyond::of(&media.extensions).needless;
            members.iter_mut().for_each(|one| one.required &= !needless.contains(&one.name));
            let offers_multipart =
                body.content.keys().any(|name| Kind::of(name) == Kind::Multipart);
            parts::allow_files(&mut members, offers_multipart, schemas);
            Some(members)
        }
        BodyFormat::Multipart if !is_positional(media) => parts::members(edge, media, schemas),
        _ => None,
    }
}

fn input(
    member: Member,
    media: &MediaType,
    format: BodyFormat,
    schemas: &mut Schemas<'_>,
) -> Input {
    let Member { name, edge, required } = member;
    let is_form = matches!(format, BodyFormat::Form | BodyFormat::Multipart);
    let mut row =
        wire::member(&name, media.encoding.get(&name).filter(|_| is_form), schemas.version);
    row.required = required && is_form;
    row.file = schemas.holds_files(&edge);
    if let Some(rows) = schemas.nested_files(&edge) {
        row.members = rows.iter().cloned().collect();
    } else if row.file && row.members.is_empty() {
        // The server must know whether an object that the member takes too could pass for a file.
        let one = schemas.items(&edge).unwrap_or_else(|| edge.clone());
        let has_text = schemas.possible_members(&one).iter().any(|(name, _)| name == "text");
        row.members = has_text.then(|| Parameter::EMPTY.name("text")).into_iter().collect();
    }
    if format == BodyFormat::Multipart {
        parts::describe(&mut row, &edge, schemas);
    }
    Input { name, place: Place::Member, required, edge, row }
}

/// Whether a multipart body is a list of parts with no names.
fn is_positional(media: &MediaType) -> bool {
    Beyond::of(&media.extensions).is_positional
}

/// For a file it may be a list or a range, among which the file's name chooses.
fn content_type(
    body: &RequestBody,
    chosen: &str,
    format: BodyFormat,
    schemas: &mut Schemas<'_>,
) -> String {
    if format == BodyFormat::Binary {
        let mut alike = Vec::new();
        for (name, media) in body.content.iter().filter(|(name, _)| media::is_sendable(name)) {
            if format_and_schema(name, media, schemas).0 == format {
                alike.push(name.as_str());
            }
        }
        // The first is for a file whose name says nothing.
        alike.sort_by_key(|name| (*name != "application/octet-stream", Kind::of(name).is_json()));
        return alike.join(", ");
    }
    match (format, media::concrete(chosen)) {
        (_, Some(name)) => name,
        (BodyFormat::Form, None) => "application/x-www-form-urlencoded",
        (BodyFormat::Multipart, None) => "multipart/form-data",
        (BodyFormat::Text, None) => "text/plain",
        (BodyFormat::Xml, None) => "application/xml",
        (_, None) => "application/json",
    }
    .into()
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
    let role = match kind {
        Kind::Multipart if is_positional(media) => Role::Part,
        Kind::Multipart => Role::Multipart,
        _ => Role::Input,
    };
    let edge = schemas.edge(media.schema.as_ref(), role);
    let types = edge.types.without_null();
    let is_binary = schemas.keyword(&edge, "format").as_deref() == Some("binary");
    let is_structured = types.allows(Types::OBJECT) || types.allows(Types::ARRAY);
    let format = match kind {
        Kind::Multipart => BodyFormat::Multipart,
        // Azure's documents call a file an object.
        _ if is_binary && (types.allows(Types::STRING) || types == Types::OBJECT) => {
            BodyFormat::Binary
        }
        _ if media::is_xml(name) && is_structured && schemas.xml_layout(&edge, None).is_some() => {
            BodyFormat::Xml
        }
        Kind::Binary => BodyFormat::Binary,
        _ if kind.is_json() => BodyFormat::Json,
        Kind::Unknown if types != Types::STRING => BodyFormat::Binary,
        Kind::Form if types.allows(Types::OBJECT) => BodyFormat::Form,
        Kind::JsonLines if types != Types::STRING => BodyFormat::JsonLines,
        _ => BodyFormat::Text,
    };
    let notes = edge.notes.description.clone();
    let mut edge = match format {
        BodyFormat::Binary => schemas.file(),
        // JSON is YAML, but nothing makes CSV of it, or XML with no name for its root.
        BodyFormat::Text if is_structured && kind != Kind::Yaml => schemas.string(),
        BodyFormat::JsonLines if types != Types::ARRAY => return (format, schemas.list_of(edge)),
        BodyFormat::Multipart if is_positional(media) => edge.typed(Types::ARRAY),
        BodyFormat::Form | BodyFormat::Multipart if types == Types::ANY => {
            edge.typed(Types::OBJECT)
        }
        _ => edge,
    };
    edge.notes.description = notes;
    (format, edge)
}
