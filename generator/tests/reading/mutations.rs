//! Whatever is wrong with a document, reading it ends in an error or in sound tools.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::*;

const SOUND: &str = "
    servers: [{url: 'https://{r}.example.com', variables: {r: {default: eu}}}]
    security: [{key: [read]}]
    components:
      securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
      schemas:
        A:
          allOf: [{$ref: '#/components/schemas/B'}, {required: [n], not: {required: [z]}}]
          properties:
            n: {type: integer, minimum: 0, exclusiveMinimum: true, multipleOf: 2, default: 2, enum: [2]}
            s: {type: string, pattern: a, maxLength: 3, format: binary, nullable: true}
            l: {type: array, items: {$ref: '#/components/schemas/A'}, prefixItems: [{}]}
        B:
          oneOf: [{$ref: '#/components/schemas/A'}, {additionalProperties: {}, patternProperties: {a: {}}}]
          discriminator: {propertyName: s, mapping: {a: A}}
          dependentRequired: {a: [b]}
    paths:
      /a/{id}:
        parameters: [{name: id, in: path, style: label, schema: {$ref: '#/components/schemas/B'}}]
        get: {summary: S, responses: {'200': {content: {application/json: {schema: {$ref: '#/components/schemas/A'}}}}}}
        post:
          operationId: a
          requestBody:
            content: {multipart/form-data: {schema: {$ref: '#/components/schemas/A'}, encoding: {n: {style: form}}}}";

const WRONG: &str = "[null, true, false, -1, 1.5, '', é, '{', array, [], [null], [[1], 1, 1], {}, {type: [1]},
    {$ref: '#'}, {$ref: 3}, {$ref: '#/paths'}, {$ref: '#/components/schemas/A'}, {$ref: '#/components/schemas/B', nullable: true}]";

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    for (key, child) in value.as_object().into_iter().flatten() {
        pointers(child, format!("{at}/{}", key.replace('/', "~1")), all);
    }
    for (index, child) in value.as_array().into_iter().flatten().enumerate() {
        pointers(child, format!("{at}/{index}"), all);
    }
    all.push(at);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_document_gives_only_schemas_that_compile(
        version in select(&["3.0.3", "3.1.0", "2.0"][..]),
        damage in prop::collection::vec((any::<Index>(), select(yaml(WRONG).as_array().unwrap().clone())), 1..5),
    ) {
        let mut root = yaml(SOUND);
        for (place, wrong) in damage {
            let mut all = Vec::new();
            pointers(&root, String::new(), &mut all);
            all.pop();
            *root.pointer_mut(place.get::<String>(&all)).unwrap() = wrong;
        }
        root["openapi"] = version.into();
        if let Ok(model) = toolsmith::read_text("a.json", &root.to_string(), "a") {
            for tool in model.api.tools.iter() {
                prop_assert_eq!(&input(tool)["type"], "object");
            }
        }
    }
}
