//! Every style of parameter, exploded or not, for a scalar, a list and an object.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{as_text, exchanges, read_brackets};
use crate::support::recorder::Seen;

/// Characters that must survive wherever values are percent-encoded.
const RESERVED: &str = r#"a-z0-9&=+%#?/,;:'"\[\]é東"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Scalar,
    List,
    Object,
}

#[derive(Debug)]
struct Encoding {
    place: &'static str,
    style: &'static str,
    explode: bool,
    shape: Shape,
}

impl Encoding {
    /// Leaves out what the style itself cannot tell from its delimiter or from no value.
    fn schema(&self) -> Value {
        let alphabet = match (self.place, self.style) {
            ("header", _) | (_, "cookie") => "a-z0-9&+%#?/:.|".to_owned(),
            (_, "spaceDelimited") => format!("{RESERVED}|."),
            (_, "pipeDelimited") => format!("{RESERVED} ."),
            ("path", _) => format!("{RESERVED} |"),
            _ => format!("{RESERVED} |."),
        };
        // A label's dot, with a slash or a `;` after it, would be a dot segment.
        let start = if self.style == "label" { "[a-z]" } else { "" };
        let text = json!({"type": "string", "pattern": format!("^{start}[{alphabet}]{{1,6}}$")});
        match self.shape {
            Shape::Scalar => json!({"anyOf": [text, {"type": "integer"}, {"type": "boolean"}]}),
            Shape::List => json!({"type": "array", "items": text, "minItems": 1}),
            Shape::Object => json!({
                "type": "object",
                "properties": {"first": text, "second": text, "count": {"type": "integer"}},
                "required": ["first"],
                "additionalProperties": false,
            }),
        }
    }

    /// Reads the parameter `id` as the OpenAPI specification's table of styles says.
    fn read(&self, seen: &Seen) -> Value {
        let sent = match self.place {
            "path" => seen.path.strip_prefix("/things/").unwrap(),
            "query" => &seen.query,
            "header" => seen.header("id"),
            _ => seen.header("cookie"),
        };
        assert!(self.place != "path" || !sent.contains('/'), "{sent} is not one segment");
        let (prefix, between_pairs) = match self.style {
            "deepObject" => return read_brackets(sent, &[])["id"].take(),
            "simple" => ("", ","),
            "label" => (".", "."),
            "matrix" => (";", ";"),
            _ if self.place == "cookie" => ("", "; "),
            _ => ("", "&"),
        };
        let sent = sent.strip_prefix(prefix).unwrap();
        let is_named = !matches!(self.style, "simple" | "label");
        let value = |pair| if is_named { str::strip_prefix(pair, "id=").unwrap() } else { pair };
        let pieces: Vec<&str> = match (self.shape, self.explode) {
            (Shape::Scalar, _) => return self.decode(value(sent)).into(),
            (Shape::List, true) => sent.split(between_pairs).map(value).collect(),
            (Shape::Object, true) => {
                sent.split(between_pairs).flat_map(|pair| pair.split('=')).collect()
            }
            (_, false) => match self.style {
                "spaceDelimited" => value(sent).split("%20").collect(),
                "pipeDelimited" => value(sent).split('|').flat_map(|p| p.split("%7C")).collect(),
                _ => value(sent).split(',').collect(),
            },
        };
        let pieces: Vec<String> = pieces.into_iter().map(|piece| self.decode(piece)).collect();
        match self.shape {
            Shape::Object => pieces.chunks(2).map(|pair| (&pair[0], &*pair[1])).collect(),
            _ => pieces.into(),
        }
    }

    fn decode(&self, piece: &str) -> String {
        let piece = match (self.place, self.style) {
            ("header", _) | (_, "cookie") => return piece.to_owned(),
            ("query", _) => piece.replace('+', " "),
            _ => piece.to_owned(),
        };
        percent_decode_str(&piece).decode_utf8().unwrap().into_owned()
    }
}

async fn round_trips(
    place: &'static str,
    style: &'static str,
    explodes: &[bool],
    shapes: &[Shape],
) {
    for (&explode, &shape) in explodes.iter().flat_map(|e| shapes.iter().map(move |s| (e, s))) {
        let encoding = Encoding { place, style, explode, shape };
        let parameter = json!({
            "name": "id", "in": place, "required": true, "style": style, "explode": explode,
            "schema": encoding.schema(),
        });
        let path = if place == "path" { "/things/{id}" } else { "/things" };
        for (arguments, seen) in exchanges(path, json!({"parameters": [parameter]})).await {
            assert_eq!(encoding.read(&seen), as_text(&arguments["id"]), "{encoding:?} {seen:?}");
        }
    }
}

const EITHER: &[bool] = &[false, true];
const ALL: &[Shape] = &[Shape::Scalar, Shape::List, Shape::Object];

#[tokio::test]
async fn in_a_path() {
    for style in ["simple", "label", "matrix"] {
        round_trips("path", style, EITHER, ALL).await;
    }
}

#[tokio::test]
async fn in_a_query() {
    round_trips("query", "form", EITHER, ALL).await;
    round_trips("query", "deepObject", &[true], &[Shape::Object]).await;
    for style in ["spaceDelimited", "pipeDelimited"] {
        round_trips("query", style, &[false], &[Shape::List, Shape::Object]).await;
    }
}

#[tokio::test]
async fn in_a_header() {
    round_trips("header", "simple", EITHER, ALL).await;
}

#[tokio::test]
async fn in_a_cookie() {
    for style in ["form", "cookie"] {
        round_trips("cookie", style, EITHER, ALL).await;
    }
}

#[tokio::test]
async fn as_json_content() {
    let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    let content = json!({"application/json": {"schema": schema}});
    let parameter = json!({"name": "id", "in": "query", "required": true, "content": content});
    for (arguments, seen) in exchanges("/things", json!({"parameters": [parameter]})).await {
        let sent = read_brackets(&seen.query, &[]);
        assert_eq!(sent["id"].as_str().unwrap().parse::<Value>().unwrap(), arguments["id"]);
    }
}

#[tokio::test]
async fn as_the_whole_query_string() {
    let properties = json!({"text": {"type": "string"}, "count": {"type": "integer"}});
    let schema = json!({"type": "object", "properties": properties, "required": ["text"], "additionalProperties": false});
    let content = json!({"application/x-www-form-urlencoded": {"schema": schema}});
    let parameter =
        json!({"name": "id", "in": "querystring", "required": true, "content": content});
    for (arguments, seen) in exchanges("/things", json!({"parameters": [parameter]})).await {
        assert_eq!(read_brackets(&seen.query, &[]), as_text(&arguments["id"]));
    }
}
