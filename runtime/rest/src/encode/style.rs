//! OpenAPI's `style` and `explode`.

use std::borrow::Cow;

use super::scalar::text;
use super::{Escape, refuse};
use toolsmith_engine::Refusal;
use toolsmith_engine::json::Raw;
use toolsmith_tables::{Parameter, Style};

/// The styles of a path or a header, which give one string.
pub(super) fn expand<'v>(
    parameter: &Parameter,
    value: Raw<'v>,
    escape: Escape,
) -> Result<Cow<'v, str>, Refusal> {
    let explode = parameter.explode && parameter.style != Style::Plain;
    match parameter.style {
        Style::Label => {
            let delimiter = if explode { "." } else { "," };
            Ok(format!(".{}", join(parameter, value, delimiter, explode, escape)?).into())
        }
        Style::Matrix => {
            let mut expanded = String::new();
            let mut add = |name: &str, text: &str| {
                expanded.extend([";", name, if text.is_empty() { "" } else { "=" }, text]);
            };
            Pairs::new(escape, &mut add).write(parameter, value)?;
            Ok(expanded.into())
        }
        style => join(parameter, value, delimiter(style), explode, escape),
    }
}

/// Writes the names and values of a query, a cookie or a form.
pub(super) struct Pairs<'s> {
    escape: Escape,
    /// Takes a name and a value, both escaped.
    sink: &'s mut dyn FnMut(&str, &str),
}

impl<'s> Pairs<'s> {
    pub(super) fn new(escape: Escape, sink: &'s mut dyn FnMut(&str, &str)) -> Self {
        Self { escape, sink }
    }

    pub(super) fn add(&mut self, name: &str, text: &str) {
        (self.sink)(&self.escape.name(name), &self.escape.apply(text));
    }

    /// Writes a parameter in its style.
    pub(super) fn write(&mut self, parameter: &Parameter, value: Raw<'_>) -> Result<(), Refusal> {
        let name = parameter.name.as_str();
        let explode = parameter.explode || parameter.style == Style::Plain;
        if value.is_null() || value.0 == "{}" || value.is_list() && value.items().all(Raw::is_null)
        {
            // RFC 6570 calls these undefined, and leaves them out.
        } else if parameter.style == Style::DeepObject {
            self.brackets(name, value);
        } else if !explode {
            let joined = join(parameter, value, delimiter(parameter.style), false, self.escape)?;
            (self.sink)(&self.escape.name(name), &joined);
        } else if value.is_object() {
            value.entries().for_each(|(key, member)| self.repeated(&key.name(), member));
        } else if value.is_list() && !parameter.inner_delimiters.is_empty() {
            for item in value.items().filter(|item| !item.is_null()) {
                self.add(name, &flattened(parameter, item, &parameter.inner_delimiters)?);
            }
        } else {
            self.repeated(name, value);
        }
        Ok(())
    }

    /// A list of scalars repeats its name, and anything deeper takes brackets.
    pub(super) fn repeated(&mut self, name: &str, value: Raw<'_>) {
        if value.is_list() && !value.items().any(|item| item.is_list() || item.is_object()) {
            value
                .items()
                .filter(|item| !item.is_null())
                .for_each(|item| self.add(name, &text(item)));
        } else {
            self.brackets(name, value);
        }
    }

    /// `items[0][price]=5`. The depth of arguments is bounded.
    fn brackets(&mut self, name: &str, value: Raw<'_>) {
        if value.is_list() {
            for (position, item) in value.items().enumerate() {
                self.brackets(&format!("{name}[{position}]"), item);
            }
        } else if value.is_object() {
            for (key, member) in value.entries() {
                self.brackets(&format!("{name}[{}]", key.name()), member);
            }
        } else if !value.is_null() {
            self.add(name, &text(value));
        }
    }
}

fn delimiter(style: Style) -> &'static str {
    match style {
        Style::SpaceDelimited => " ",
        Style::PipeDelimited => "|",
        Style::TabDelimited => "\t",
        _ => ",",
    }
}

fn holds_delimiter(parameter: &Parameter, delimiter: &str) -> Refusal {
    refuse(parameter, &format!("is joined with {delimiter:?}, so no item can hold that"))
}

/// An item's text. Swagger 2.0 gives each level of a list within a list its own delimiter.
fn flattened<'v>(
    parameter: &Parameter,
    item: Raw<'v>,
    delimiters: &str,
) -> Result<Cow<'v, str>, Refusal> {
    let Some((delimiter, deeper)) = delimiters.split_at_checked(1).filter(|_| item.is_list())
    else {
        return Ok(text(item));
    };
    let mut pieces = Vec::new();
    for inner in item.items().filter(|inner| !inner.is_null()) {
        if inner.as_str().is_some_and(|text| text.contains(delimiter)) {
            return Err(holds_delimiter(parameter, delimiter));
        }
        pieces.push(flattened(parameter, inner, deeper)?);
    }
    Ok(pieces.join(delimiter).into())
}

fn join<'v>(
    parameter: &Parameter,
    value: Raw<'v>,
    delimiter: &str,
    explode: bool,
    escape: Escape,
) -> Result<Cow<'v, str>, Refusal> {
    if !value.is_list() && !value.is_object() {
        return Ok(match text(value) {
            Cow::Borrowed(text) => escape.apply(text),
            Cow::Owned(text) => escape.apply(&text).into_owned().into(),
        });
    }
    let is_escaped = !matches!(delimiter, "," | ".");
    let between = if is_escaped { escape.apply(delimiter) } else { delimiter.into() };
    // Where an item's own character looks like the delimiter, the API would read two.
    let is_ambiguous = escape.apply(delimiter) == between;
    let mut joined = String::new();
    let mut is_first = true;
    let mut push = |link: &str, piece: &str| {
        if is_ambiguous && piece.contains(delimiter) {
            return Err(holds_delimiter(parameter, delimiter));
        }
        let link = if std::mem::take(&mut is_first) { "" } else { link };
        joined.extend([link, &escape.apply(piece)]);
        Ok(())
    };
    for item in value.items().filter(|item| !item.is_null()) {
        push(&between, &flattened(parameter, item, &parameter.inner_delimiters)?)?;
    }
    for (key, member) in value.entries().filter(|(_, member)| !member.is_null()) {
        push(&between, &key.name())?;
        push(if explode { "=" } else { &between }, &text(member))?;
    }
    Ok(joined.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(style: Style, explode: bool, value: &str) -> Result<Cow<'_, str>, Refusal> {
        expand(&Parameter::EMPTY.name("c").style(style).explode(explode), Raw(value), Escape::All)
    }

    #[test]
    fn matrix_follows_rfc_6570() {
        let matrix = |explode, value| expanded(Style::Matrix, explode, value).unwrap();
        assert_eq!(matrix(false, r#""a b""#), ";c=a%20b");
        assert_eq!(matrix(false, "[1,2]"), ";c=1,2");
        assert_eq!(matrix(true, "[1,2]"), ";c=1;c=2");
        assert_eq!(matrix(false, r#"{"x":1,"y":2}"#), ";c=x,1,y,2");
        assert_eq!(matrix(true, r#"{"x":1,"y":2}"#), ";x=1;y=2");
    }

    #[test]
    fn an_item_that_holds_its_delimiter_is_refused() {
        let refusal = expanded(Style::PipeDelimited, false, r#"["a|b"]"#).unwrap_err();
        assert_eq!(refusal.message, "`c` is joined with \"|\", so no item can hold that.");
        let header = |value| expand(&Parameter::EMPTY.name("c"), Raw(value), Escape::Nothing);
        let refusal = header(r#"["a,b"]"#).unwrap_err();
        assert_eq!(refusal.message, "`c` is joined with \",\", so no item can hold that.");
        assert_eq!(expanded(Style::Simple, false, r#"["a,b","c"]"#).unwrap(), "a%2Cb,c");
    }
}
