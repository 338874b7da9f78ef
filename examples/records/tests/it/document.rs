//! The routes and the OpenAPI document agree.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::app::{App, Door};

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    yaml_serde::from_str(include_str!("../../../../specs/records/openapi.yaml")).unwrap()
});

pub(crate) struct Operation {
    pub(crate) tool: String,
    pub(crate) method: String,
    pub(crate) scope: &'static str,
    path: &'static str,
    responses: &'static Value,
}

impl Operation {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        DOCUMENT["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
            let members = item.as_object().unwrap().iter();
            members.filter(|(name, _)| *name != "parameters").map(|(method, operation)| Self {
                tool: operation["operationId"].as_str().unwrap().replace('.', "_"),
                method: method.to_uppercase(),
                scope: operation["security"][0]["key"][0].as_str().unwrap(),
                path,
                responses: &operation["responses"],
            })
        })
    }

    pub(crate) fn of(tool: &str) -> Self {
        Self::all().find(|operation| operation.tool == tool).unwrap()
    }

    /// The REST target and body for a tool's arguments.
    pub(crate) fn request(&self, arguments: Value) -> (String, String) {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let encoded = |value: &Value| -> String {
            text(value).bytes().map(|byte| format!("%{byte:02X}")).collect()
        };
        let mut target = self.path.to_owned();
        let Value::Object(mut rest) = arguments else { panic!("arguments are an object") };
        rest.retain(|name, value| {
            let part = format!("{{{name}}}");
            target = target.replace(&part, &encoded(value));
            !self.path.contains(&part)
        });
        if self.method != "GET" {
            return (target, Value::Object(rest).to_string());
        }
        let pairs = rest.iter().flat_map(|(name, value)| {
            let exploded = value.as_array().filter(|_| name == "fields");
            let values = exploded.map_or(std::slice::from_ref(value), Vec::as_slice);
            values.iter().map(move |value| format!("{name}={}", encoded(value)))
        });
        (format!("{target}?{}", pairs.collect::<Vec<_>>().join("&")), String::new())
    }

    pub(crate) fn success(&self) -> &'static str {
        self.responses.as_object().unwrap().keys().find(|status| status.starts_with('2')).unwrap()
    }

    pub(crate) fn assert_describes(&self, status: &str, answer: &Value) {
        let mut response = self.responses.get(status).unwrap_or(&self.responses["default"]);
        if let Some(reference) = response["$ref"].as_str() {
            response = DOCUMENT.pointer(reference.trim_start_matches('#')).unwrap();
        }
        let mut schema = response["content"]["application/json"]["schema"].clone();
        schema["components"] = DOCUMENT["components"].clone();
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
        if let Err(error) = validator.validate(answer) {
            panic!("{} answered {status}, against its document: {error}", self.tool);
        }
    }
}

#[test]
fn routes_and_operations_are_the_same_with_the_same_scopes() {
    let routes = records::api::routes().into_iter();
    let routes = routes.map(|route| (route.path, route.method.to_string(), route.scope.as_str()));
    let operations = Operation::all().map(|found| (found.path, found.method, found.scope));
    assert_eq!(routes.collect::<BTreeSet<_>>(), operations.collect::<BTreeSet<_>>());
}

#[tokio::test]
async fn every_operation_answers_as_its_document_says() {
    for door in [Door::Rest, Door::Mcp] {
        let app = App::with_tenders(door).await;
        let document = app.add("A", json!({"Due": "2031-01-01", "Budget": 1.5, "Won": true})).await;
        let tenders = json!({"collection_id": "Tenders"});
        let calls = [
            ("me", json!({})),
            ("collections_list", json!({})),
            ("collections_create", json!({"name": "Old"})),
            ("collections_update", json!({"collection_id": "Old", "name": "New"})),
            ("fields_create", json!({"collection_id": "New", "name": "N", "field_type": "text"})),
            ("fields_update", json!({"collection_id": "New", "field_id": "N", "name": "M"})),
            ("fields_delete", json!({"collection_id": "New", "field_id": "M"})),
            ("documents_create", json!({"collection_id": "New", "name": "B"})),
            (
                "documents_upsert",
                json!({"collection_id": "New", "match_fields": ["Name"], "rows": [{}]}),
            ),
            ("collections_delete", json!({"collection_id": "New"})),
            ("fields_list", tenders.clone()),
            ("documents_list", tenders.clone()),
            ("documents_query", tenders),
            ("documents_get", document.clone()),
            ("documents_update", document.clone()),
            ("documents_trash", document.clone()),
            ("documents_restore", document),
        ];
        let called: BTreeSet<_> = calls.iter().map(|(tool, _)| tool.to_string()).collect();
        assert_eq!(called, Operation::all().map(|operation| operation.tool).collect());
        let listed = app.tool_names().await.into_iter().filter(|name| name != "trash_matching");
        assert_eq!(called, listed.collect());
        for (tool, arguments) in calls {
            app.data(tool, arguments).await;
        }
    }
}

#[tokio::test]
async fn what_never_reaches_a_handler_is_refused_in_the_same_envelope() {
    let app = App::with_tenders(Door::Rest).await;
    for (method, target, body, status) in [
        ("GET", "/api/nothing", String::new(), 404),
        ("PUT", "/api/collections", String::new(), 405),
        ("POST", "/api/collections", "{".into(), 400),
        ("POST", "/api/collections", "[".repeat(100_000), 400),
        ("POST", "/api/collections", r#"{"name": "A", "team": "B"}"#.into(), 400),
        ("POST", "/api/collections", " ".repeat((16 << 20) + 1), 413),
        ("GET", "/api/collections/%FF/fields", String::new(), 400),
        ("GET", "/api/collections/Tenders/documents?filters=x", String::new(), 400),
    ] {
        let response = app.send(method, target, body).await;
        assert_eq!(response.status(), status, "{method} {target}");
        Operation::of("me").assert_describes("default", response.body());
    }
}
