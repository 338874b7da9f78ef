//! Which members of a body may be files, and how each is written as a part.

use heck::ToSnakeCase;
use openapiv3::MediaType;
use toolsmith_runtime::tables::{Header, List, Parameter};

use super::media::{self, Kind};
use super::schema::{Edge, Member, Schemas, Types};
use super::wire;

/// The parts of a multipart body, if they are all known.
pub(super) fn members(
    edge: &Edge,
    media: &MediaType,
    schemas: &mut Schemas<'_>,
) -> Option<Vec<Member>> {
    if !edge.types.allows(Types::OBJECT) {
        // The document describes one part, and does not name it.
        let file = schemas.file();
        let edge = if edge.types.allows(Types::ARRAY) { schemas.list_of(file) } else { file };
        return Some(vec![Member { name: "file".into(), edge, required: true }]);
    }
    let mut members = schemas.plain_members(edge)?;
    let is_sole = members.len() == 1;
    let lacks_file = !members.iter().any(|member| schemas.holds_files(&member.edge));
    for Member { name, edge, .. } in &mut members {
        let stated = media.encoding.get(name).and_then(|encoding| encoding.content_type.clone());
        let stated = stated.or_else(|| schemas.keyword(edge, "contentMediaType"));
        let is_raw = stated.as_deref().is_some_and(|name| Kind::of(name) >= Kind::Text);
        let is_bytes = is_raw || stated.is_none() && schemas.is_json_schema();
        // A body is multipart for the sake of a file, so one that declares none has one in disguise.
        let is_suspect = lacks_file && (is_sole || speaks_of_file(name, &edge.notes.description));
        let is_like_a_file = matches!(&*name.to_ascii_lowercase(), "file" | "files" | "files[]")
            || is_raw && stated.as_deref() != Some("text/plain");
        schemas.replace_each(edge, |schemas, one| {
            let format = schemas.keyword(one, "format").or(schemas.keyword(one, "contentEncoding"));
            match format.as_deref() {
                // Since 3.1 that is all it takes to say that a part is a file.
                None if is_bytes && schemas.says_nothing(one) => Some(schemas.file_for(one)),
                _ if one.types.without_null() != Types::STRING => None,
                // Many documents forget `format: binary`.
                None if is_like_a_file => Some(schemas.or_file(one.clone())),
                None if is_suspect && is_free_text(one, schemas) => {
                    Some(schemas.or_file(one.clone()))
                }
                // Django REST framework describes a file by the URL that it answers with.
                Some("uri") => Some(schemas.or_file(one.clone())),
                _ => None,
            }
        });
        // A part with a media type of its own is one piece.
        if stated.is_none() {
            schemas.allow_nested_files(edge);
        }
    }
    Some(members)
}

/// Whether a field's name or description calls it a file, and not a fact about one.
fn speaks_of_file(name: &str, description: &str) -> bool {
    const FILE: [&str; 5] = ["file", "upload", "attachment", "image", "document"];
    const FACT: [&str; 9] =
        ["name", "filename", "id", "type", "url", "path", "title", "description", "caption"];
    let is_among = |word: &str, words: &[&str]| words.contains(&word.trim_end_matches('s'));
    let (name, description) = (name.to_snake_case(), description.to_snake_case());
    let last = name.rsplit('_').next().unwrap_or_default();
    let mut words = description.split('_');
    is_among(last, &FILE) || !is_among(last, &FACT) && words.any(|word| is_among(word, &FILE))
}

fn is_free_text(string: &Edge, schemas: &mut Schemas<'_>) -> bool {
    !["enum", "const", "pattern", "maxLength"].iter().any(|key| schemas.has_keyword(string, key))
}

/// Lets the members of a JSON body or a form be files, where the document hints at an upload. The
/// server sends a body that is given one as multipart.
pub(super) fn allow_files(
    members: &mut [Member],
    offers_multipart: bool,
    schemas: &mut Schemas<'_>,
) {
    for Member { edge, .. } in members {
        schemas.replace_each(edge, |schemas, one| {
            let may_be_file = match schemas.keyword(one, "format").as_deref() {
                // springdoc lists an upload under JSON unless its method says what it consumes.
                Some("binary") => true,
                // In Django REST framework a true URL has a length, and a file has none.
                Some("uri") => offers_multipart && !schemas.has_keyword(one, "maxLength"),
                _ => false,
            };
            (may_be_file && one.types.allows(Types::STRING)).then(|| schemas.or_file(one.clone()))
        });
        if offers_multipart {
            schemas.allow_nested_files(edge);
        }
    }
}

/// The rows of parts that have no names: one for each leading position, and `*` for the others.
pub(super) fn by_position(
    list: &Edge,
    media: &MediaType,
    schemas: &mut Schemas<'_>,
) -> List<Parameter> {
    let mut rows = wire::members(&media.encoding, schemas.version).to_vec();
    let leading = (0..).map(|at: usize| at.to_string()).zip(schemas.leading_items(list));
    for (name, edge) in leading.chain(schemas.items(list).map(|each| ("*".into(), each))) {
        let position = rows.iter().position(|row| *row.name == *name);
        let mut row = position.map_or_else(
            || wire::member(&name, media.encoding.get("*"), schemas.version),
            |position| rows.remove(position),
        );
        row.file = schemas.holds_files(&edge) || row.file && schemas.says_nothing(&edge);
        describe(&mut row, &edge, schemas);
        rows.push(row);
    }
    rows.into()
}

/// Adds to a part's row what its schema says of it.
pub(super) fn describe(row: &mut Parameter, edge: &Edge, schemas: &mut Schemas<'_>) {
    let one = schemas.items(edge).unwrap_or_else(|| edge.clone());
    if media::is_xml(&row.media_type) && !row.file {
        row.xml = schemas.xml_layout(&one, Some(&row.name)).unwrap_or(Parameter::EMPTY.xml);
    }
    let Some(encoding) = schemas.keyword(&one, "contentEncoding") else { return };
    let name = "Content-Transfer-Encoding";
    if row.headers.iter().all(|header| !header.name.eq_ignore_ascii_case(name)) {
        let header = Header { name: name.into(), value: encoding.into() };
        row.headers = row.headers.iter().cloned().chain([header]).collect();
    }
    if row.media_type.is_empty() {
        row.media_type = "application/octet-stream".into();
    }
}
