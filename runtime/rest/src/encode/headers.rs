//! Parameters in headers and cookies.

use http::header::{HeaderMap, HeaderName, HeaderValue};

use super::style::{self, Pairs};
use super::{Escape, Inputs, Joined, is_framing, refuse};
use toolsmith_engine::Refusal;
use toolsmith_engine::json::Raw;
use toolsmith_tables::{Parameter, Source, Style};

pub(super) fn set(
    headers: &mut HeaderMap,
    parameter: &Parameter,
    value: Raw<'_>,
    inputs: Inputs<'_>,
) -> Result<(), Refusal> {
    if parameter.style != Style::Prefixed {
        return set_one(headers, &parameter.name, parameter, value, inputs);
    }
    value.entries().try_for_each(|(key, member)| {
        set_one(headers, &format!("{}{}", parameter.name, key.name()), parameter, member, inputs)
    })
}

fn set_one(
    headers: &mut HeaderMap,
    name: &str,
    parameter: &Parameter,
    value: Raw<'_>,
    inputs: Inputs<'_>,
) -> Result<(), Refusal> {
    let name = HeaderName::from_bytes(name.as_bytes())
        .map_err(|_| refuse(parameter, &format!("cannot be sent: {name:?} is no header's name")))?;
    if is_framing(&name) || value.is_null() || inputs.fixed_headers.contains_key(&name) {
        return Ok(());
    }
    let problem = "goes in a header, so it cannot hold a line break or a control character";
    let mut text = HeaderValue::from_str(&style::expand(parameter, value, Escape::Nothing)?)
        .map_err(|_| refuse(parameter, problem))?;
    text.set_sensitive(parameter.source != Source::Argument);
    headers.try_insert(name, text).map_err(|_| refuse(parameter, "makes too many headers"))?;
    Ok(())
}

pub(super) fn add_cookies(
    cookies: &mut Joined,
    parameter: &Parameter,
    value: Raw<'_>,
) -> Result<(), Refusal> {
    let escape = match parameter.style {
        Style::Cookie => Escape::Nothing,
        _ if parameter.allow_reserved => Escape::ReservedInCookie,
        _ => Escape::All,
    };
    let mut breaks_out = false;
    let mut add = |name: &str, text: &str| {
        breaks_out |= name.chars().chain(text.chars()).any(|c| c == ';' || c.is_control());
        cookies.pair(name, text);
    };
    Pairs::new(escape, &mut add).write(parameter, value)?;
    if breaks_out {
        let problem = "goes in a cookie, so it cannot hold `;` or a control character";
        return Err(refuse(parameter, problem));
    }
    Ok(())
}
