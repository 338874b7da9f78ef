//! Our verdicts are those of the `jsonschema` crate, for any schema and value.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::Map;

use super::*;

fn name() -> impl Strategy<Value = String> {
    select(&["a", "b", "ab", "é\""][..]).prop_map(str::to_owned)
}

fn named(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    vec((name(), values), 0..4).prop_map(|members| Map::from_iter(members).into())
}

/// No decimal is whole: such a one is converted, which `conversions` tests.
fn number() -> impl Strategy<Value = Value> {
    prop_oneof![
        (-2..7_i64).prop_map(Value::from),
        select(&[-0.5, 0.25, 1.5][..]).prop_map(Value::from)
    ]
}

fn scalar() -> impl Strategy<Value = Value> {
    prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        number(),
        name().prop_map(Value::from)
    ]
}

fn value() -> impl Strategy<Value = Value> {
    scalar().prop_recursive(3, 12, 3, |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::from), named(inner)]
    })
}

fn keyword(
    names: &'static [&str],
    values: impl Strategy<Value = Value> + 'static,
) -> BoxedStrategy<(String, Value)> {
    (select(names).prop_map(str::to_owned), values).boxed()
}

fn assertion() -> impl Strategy<Value = (String, Value)> {
    const TYPES: &[&str] = &["null", "boolean", "integer", "number", "string", "array", "object"];
    let names = || proptest::collection::btree_set(name(), 0..3).prop_map(Value::from_iter);
    prop_oneof![
        keyword(&["type"], proptest::sample::subsequence(TYPES, 1..4).prop_map(Value::from)),
        keyword(&["enum"], vec(value(), 1..4).prop_map(Value::from)),
        keyword(&["const"], value()),
        keyword(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], number()),
        keyword(&["multipleOf"], select(&[0.5, 2.0, 3.0][..]).prop_map(Value::from)),
        keyword(
            &[
                "minLength",
                "maxLength",
                "minItems",
                "maxItems",
                "minProperties",
                "maxProperties",
                "minContains",
                "maxContains"
            ],
            (0..3).prop_map(Value::from),
        ),
        keyword(&["pattern"], select(&["^a", "b$", "^(?!a)."][..]).prop_map(Value::from)),
        keyword(&["uniqueItems"], any::<bool>().prop_map(Value::from)),
        keyword(&["required"], names()),
        keyword(&["dependentRequired"], named(names())),
    ]
}

fn schema() -> impl Strategy<Value = Value> {
    let object = |keywords: Vec<(String, Value)>| Value::from(Map::from_iter(keywords));
    let leaf = prop_oneof![1 => any::<bool>().prop_map(Value::from), 8 => vec(assertion(), 0..3).prop_map(object)];
    leaf.prop_recursive(3, 24, 4, move |inner| {
        let again = prop_oneof![4 => inner.clone(), 1 => Just(json!({"$ref": "#/properties/x"}))];
        let applicator = prop_oneof![
            assertion(),
            keyword(&["not", "if", "then", "else"], inner.clone()),
            keyword(
                &[
                    "items",
                    "additionalProperties",
                    "contains",
                    "propertyNames",
                    "unevaluatedProperties",
                    "unevaluatedItems"
                ],
                again.clone(),
            ),
            keyword(
                &["allOf", "anyOf", "oneOf", "prefixItems"],
                vec(inner.clone(), 1..4).prop_map(Value::from)
            ),
            keyword(&["properties", "patternProperties"], named(again)),
            keyword(&["dependentSchemas"], named(inner)),
        ];
        vec(applicator, 1..4).prop_map(object)
    })
}

fn rule_for_arguments() -> impl Strategy<Value = (String, Value)> {
    let member = || vec(assertion(), 0..2).prop_map(|keywords| Map::from_iter(keywords).into());
    prop_oneof![
        assertion(),
        keyword(&["properties", "patternProperties"], named(member())),
        keyword(&["additionalProperties"], prop_oneof![Just(false.into()), member()]),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_fits_passes_unchanged_and_what_passes_fits(schema in schema(), values in vec(value(), 12)) {
        let schema = json!({"properties": {"x": schema}});
        let peer = jsonschema::draft202012::new(&schema).unwrap();
        let ours = checker(&schema.to_string(), Strictness::Strict);
        prop_assert_eq!(ours.fault(), None);
        for value in values {
            let given = json!({"x": value});
            match ours.check(Arguments::from_serialize(&given).unwrap(), None) {
                Ok(sent) => {
                    let sent: Value = serde_json::from_str(&sent.to_string()).unwrap();
                    prop_assert!(peer.is_valid(&sent), "{} passed", given);
                    prop_assert!(sent == given || !peer.is_valid(&given), "{} was changed", given);
                }
                Err(refusal) => {
                    prop_assert!(!peer.is_valid(&given), "{}: {}", given, refusal);
                    prop_assert!(refusal.message.starts_with("`x"), "{}: {}", given, refusal);
                }
            }
        }
    }

    #[test]
    fn the_same_holds_of_scalars_under_any_rules_for_the_arguments_as_a_whole(
        rules in vec(rule_for_arguments(), 0..4),
        all in vec(named(scalar()), 12),
    ) {
        let schema = Value::from(Map::from_iter(rules));
        let peer = jsonschema::draft202012::new(&schema).unwrap();
        let ours = checker(&schema.to_string(), Strictness::Strict);
        for given in all {
            match ours.check(Arguments::from_serialize(&given).unwrap(), None) {
                Ok(sent) => {
                    let sent: Value = serde_json::from_str(&sent.to_string()).unwrap();
                    prop_assert!(peer.is_valid(&sent), "{} passed", given);
                }
                Err(refusal) => prop_assert!(!peer.is_valid(&given), "{}: {}", given, refusal),
            }
        }
    }
}
