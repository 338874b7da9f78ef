use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Map;

use super::*;

fn key() -> impl Strategy<Value = String> {
    proptest::sample::select(&["a", "b", "c", "id", "data", "next", "\"é"][..])
        .prop_map(str::to_owned)
}

fn object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    vec((key(), values), 0..6).prop_map(|members| Value::Object(Map::from_iter(members)))
}

fn value() -> impl Strategy<Value = Value> {
    let text = ("[a \\\\\"\n,:\\]}é😀\u{1}]{0,5}", prop_oneof![Just(1), 1..300_usize]);
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        text.prop_map(|(text, times)| text.repeat(times).into()),
    ];
    scalar.prop_recursive(3, 24, 6, |inner| {
        prop_oneof![vec(inner.clone(), 0..6).prop_map(Value::from), object(inner)]
    })
}

fn records(most: usize) -> impl Strategy<Value = Vec<Value>> {
    vec(object(value()), 0..most)
}

fn only(record: &Value, kept: impl Fn(&str) -> bool) -> Value {
    let members = record.as_object().unwrap().clone().into_iter();
    members.filter(|(name, _)| kept(name)).collect()
}

/// Whether `part` is `whole` with ends and members taken away, and nothing changed or added.
fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Array(part), Value::Array(whole)) => {
            part.len() <= whole.len()
                && part.iter().zip(whole).all(|(part, whole)| is_part_of(part, whole))
        }
        (Value::Object(part), Value::Object(whole)) => part
            .iter()
            .all(|(name, part)| whole.get(name).is_some_and(|whole| is_part_of(part, whole))),
        (Value::String(part), Value::String(whole)) if part != whole => {
            part.strip_suffix('…').is_some_and(|start| whole.starts_with(start))
        }
        _ => part == whole,
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fields_keeps_exactly_those_and_the_id(records in records(5), fields in vec(key(), 1..3)) {
        let fields: Vec<_> = fields.iter().map(String::as_str).collect();
        let (text, note) = run(&READ, &format!("{:#}", json!({"rows": records, "next": 1})), &fields, None);
        let kept = records.iter().map(|record| only(record, |name| name == "id" || fields.contains(&name)));
        prop_assert_eq!(text, json!({"rows": Value::from_iter(kept), "next": 1}).to_string());
        let missing = fields.iter().any(|name| *name != "next" && records.iter().all(|record| record.get(name).is_none()));
        prop_assert_eq!(!note.is_empty(), missing && !records.is_empty());
    }

    #[test]
    fn a_long_list_loses_only_what_it_names(records in records(16)) {
        let shaped = parsed(&run(&READ, &json!({"rows": records}).to_string(), &[], None).0);
        let omitted = shaped["omittedFields"].as_array().cloned().unwrap_or_default();
        let kept = records.iter().map(|record| only(record, |name| !omitted.contains(&name.into())));
        prop_assert_eq!(&shaped["rows"], &Value::from_iter(kept));
        prop_assert!(!omitted.contains(&"id".into()));
    }

    #[test]
    fn a_result_fits_the_budget_and_says_if_it_was_cut(answer in value(), budget in 0..3000_usize) {
        let whole = answer.to_string();
        let (text, note) = run(&Definition::EMPTY, &whole, &[], Some(budget));
        prop_assert!(text.len() <= budget);
        prop_assert_eq!(note.is_empty(), text == whole);
        if !whole.starts_with(&text) {
            prop_assert!(is_part_of(&parsed(&text), &answer));
        }
    }

    #[test]
    fn damaged_json_is_never_changed_in_silence(answer in value(), at: prop::sample::Index) {
        let mut text = answer.to_string();
        text.remove(text.floor_char_boundary(at.index(text.len())));
        let (shaped, note) = run(&READ, &text, &["a.b"], None);
        if serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err() {
            prop_assert_eq!(shaped, text);
            prop_assert!(note.contains("not valid JSON"));
        }
    }
}
