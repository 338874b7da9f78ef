//! A request's body, in its media type.

use std::borrow::Cow;

use bytes::Bytes;
use serde_json::Value;

use super::file::{self, File};
use super::style::Pairs;
use super::{Escape, Inputs, Joined, empty, multipart, scalar, xml};
use toolsmith_engine::json::{self, Raw};
use toolsmith_engine::{Refusal, buffer};
use toolsmith_tables::{Body, BodyFormat, Parameter, Source, Style, media};

pub(super) struct Encoded {
    pub media_type: String,
    pub bytes: Bytes,
}

/// A member of an object body: how it is encoded, and its JSON text.
pub(super) type Member<'a> = (Cow<'a, Parameter>, Cow<'a, str>);

/// `None` if no body is to be sent.
pub(super) fn encode(body: &Body, inputs: Inputs<'_>) -> Result<Option<Encoded>, Refusal> {
    let given = |member| Some((Cow::Borrowed(member), inputs.value(member)?));
    let Some(argument) = body.argument.get() else {
        // An optional body is not sent for the sake of a pin alone.
        let is_wanted = body.required
            || body.members.iter().any(|member| match member.source {
                Source::Argument => inputs.arguments.contains(member.key()),
                Source::Credential => inputs.credential.is_some(),
                _ => false,
            });
        let members: Vec<_> = body.members.iter().filter_map(given).collect();
        return is_wanted.then(|| of_members(body, "body", &members, inputs)).transpose();
    };
    let Some(value) = inputs.arguments.get(argument) else { return Ok(None) };
    let filled = body.members.iter().filter(|member| member.source != Source::Argument);
    let filled: Vec<_> = filled.filter_map(given).collect();
    let is_form = matches!(body.format, BodyFormat::Form | BodyFormat::Multipart);
    if !value.is_object() || !is_form && filled.is_empty() {
        return of_value(body, argument, value, inputs).map(Some);
    }
    let mut members = members_of(value, &body.members);
    members.retain(|(member, _)| filled.iter().all(|(other, _)| other.name != member.name));
    members.extend(filled);
    of_members(body, argument, &members, inputs).map(Some)
}

/// The value of a `querystring` parameter, escaped.
pub(super) fn query_string(
    parameter: &Parameter,
    value: Raw<'_>,
    inputs: Inputs<'_>,
) -> Result<String, Refusal> {
    if !value.is_object() || media::is_json(&parameter.media_type) {
        return Ok(Escape::All.apply(&scalar::in_media_type(&parameter.media_type, value)).into());
    }
    if value.0 == "{}" {
        empty::guard(parameter, value, inputs)?;
    }
    let mut members = members_of(value, &parameter.members);
    if parameter.required {
        members.iter_mut().for_each(|(member, _)| member.to_mut().required = true);
    }
    form(&members, true, inputs)
}

/// An object's members, each with its row among `rows` or else a plain one.
pub(super) fn members_of<'a>(object: Raw<'a>, rows: &'a [Parameter]) -> Vec<Member<'a>> {
    let member = |(key, value): (Raw<'a>, Raw<'a>)| {
        let name = key.name();
        let row = match rows.iter().find(|row| *row.name == *name) {
            Some(row) => Cow::Borrowed(row),
            None => Cow::Owned(Parameter { name: (*name).into(), ..Parameter::EMPTY }),
        };
        (row, Cow::Borrowed(value.0))
    };
    object.entries().map(member).collect()
}

fn of_members(
    body: &Body,
    argument: &str,
    members: &[Member<'_>],
    inputs: Inputs<'_>,
) -> Result<Encoded, Refusal> {
    let holds_file = |(member, value): &Member<'_>| file::is_within(member, Raw(value));
    // Neither JSON nor a form can carry a file.
    let is_multipart = body.format == BodyFormat::Multipart || members.iter().any(holds_file);
    if is_multipart || body.format == BodyFormat::Form {
        for (member, value) in members.iter().filter(|(member, _)| member.style != Style::Plain) {
            inputs.guard_spread(&body.members, member, Raw(value))?;
        }
    }
    match body.format {
        BodyFormat::Multipart => multipart::named(&body.media_type, members, inputs),
        _ if is_multipart => multipart::named("multipart/form-data", members, inputs),
        BodyFormat::Form => Ok(typed(body, form(members, body.nests_json, inputs)?)),
        format => {
            let size = members.iter().map(|(member, value)| member.name.len() + value.len() + 4);
            let mut object = String::with_capacity(buffer::capacity(size.sum::<usize>() + 2)) + "{";
            for (member, value) in members {
                json::push_key(&mut object, Raw(&Value::from(member.name.as_str()).to_string()));
                object.push_str(value);
            }
            object.push('}');
            match format {
                BodyFormat::Json => Ok(typed(body, object)),
                _ => of_value(body, argument, Raw(&object), inputs),
            }
        }
    }
}

fn of_value(
    body: &Body,
    argument: &str,
    value: Raw<'_>,
    inputs: Inputs<'_>,
) -> Result<Encoded, Refusal> {
    let text = match body.format {
        BodyFormat::Binary if value.is_object() => {
            let file = File::read(argument, value, inputs.arguments)?;
            let media_type = file.media_type(&body.media_type);
            return Ok(Encoded { media_type, bytes: file.bytes });
        }
        BodyFormat::Multipart if value.is_list() => {
            return multipart::ordered(&body.media_type, &body.members, value, inputs);
        }
        BodyFormat::Multipart => {
            let message = format!("`{argument}` must be an object, with a member for each part.");
            return Err(Refusal::invalid(message));
        }
        BodyFormat::Json => String::with_capacity(buffer::capacity(value.0.len())) + value.0,
        BodyFormat::JsonLines if value.is_list() => {
            let is_sequence = media::essence(&body.media_type).ends_with("json-seq");
            let start = if is_sequence { "\u{1e}" } else { "" };
            value.items().flat_map(|item| [start, item.0, "\n"]).collect()
        }
        BodyFormat::Xml if value.is_object() || value.is_list() => {
            xml::encode(&body.xml, argument, value)?
        }
        _ => {
            let text = scalar::text(value);
            if let Some(bytes) = inputs.arguments.attached(&text) {
                return Ok(Encoded {
                    media_type: body.media_type.to_string(),
                    bytes: bytes.clone(),
                });
            }
            text.into_owned()
        }
    };
    Ok(typed(body, text))
}

fn typed(body: &Body, text: String) -> Encoded {
    Encoded { media_type: body.media_type.to_string(), bytes: text.into() }
}

fn form(members: &[Member<'_>], nests_json: bool, inputs: Inputs<'_>) -> Result<String, Refusal> {
    let mut form = Joined::new("&");
    let mut add = |name: &str, text: &str| form.pair(name, text);
    for (member, value) in members {
        let (name, value) = (member.name.as_str(), Raw(value));
        let escape = if member.allow_reserved { Escape::KeepReserved } else { Escape::All };
        let mut pairs = Pairs::new(escape, &mut add);
        let is_json = media::is_json(&member.media_type);
        let is_styled = member.style != Style::Plain || !member.inner_delimiters.is_empty();
        let is_spread = value.is_list() && (!is_json || member.explode);
        if is_styled || !is_json && !nests_json {
            empty::guard(member, value, inputs)?;
            if is_styled { pairs.write(member, value)? } else { pairs.repeated(name, value) }
        } else if value.is_null() || is_spread && value.items().all(Raw::is_null) {
            empty::guard(member, value, inputs)?;
        } else if is_spread {
            for item in value.items().filter(|item| !item.is_null()) {
                pairs.add(name, &scalar::in_media_type(&member.media_type, item));
            }
        } else {
            pairs.add(name, &scalar::in_media_type(&member.media_type, value));
        }
    }
    Ok(form.text)
}
