//! Adds to a tool's schema the other forms in which a file may be given. They depend on the
//! server's settings, so they are not in the tables. Validation converts them to the schema's own
//! form.

use serde_json::{Map, Value, json};

use toolsmith_tables::uploads;

/// Changes a tool's definition, as `tools/list` shows it.
pub(crate) fn show_file_forms(definition: &mut Value, has_folder: bool) {
    let mut pending: Vec<&mut Value> = definition.get_mut("inputSchema").into_iter().collect();
    while let Some(schema) = pending.pop() {
        let Some(keywords) = schema.as_object_mut() else { continue };
        let is_string =
            keywords.get("type").is_some_and(|named| named.to_string().contains("\"string\""));
        if is_string && uploads::is_base64(|keyword| keywords.get(keyword)?.as_str()) {
            offer_file(keywords, has_folder);
            continue;
        }
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("properties", Value::Object(properties))
                    if uploads::is_file(properties.keys()) =>
                {
                    properties.extend(has_folder.then(path));
                }
                ("properties" | "$defs", Value::Object(named)) => {
                    pending.extend(named.values_mut())
                }
                ("allOf" | "anyOf" | "oneOf", Value::Array(listed)) => pending.extend(listed),
                ("items" | "additionalProperties", inner) => pending.push(inner),
                _ => {}
            }
        }
    }
}

fn path() -> (String, Value) {
    (
        "path".into(),
        json!({"type": "string", "description": "Instead: a file in the shared folder."}),
    )
}

/// Makes a base64 string one of two forms.
fn offer_file(keywords: &mut Map<String, Value>, has_folder: bool) {
    let text = json!({"type": "string", "description": "Plain text, which is encoded for you."});
    let mut properties = Map::from_iter([("text".into(), text)]);
    properties.extend(has_folder.then(path));
    let description = keywords.shift_remove("description");
    let string = Value::Object(std::mem::take(keywords));
    keywords.insert("anyOf".into(), json!([string, {"type": "object", "properties": properties}]));
    keywords.extend(description.map(|text| ("description".into(), text)));
}
