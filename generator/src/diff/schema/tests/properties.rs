//! The comparison against an independent judge: the validator.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use super::samples::{pick, rooted, subschema, values};
use crate::diff::schema::{Role, differences};

/// `PROPTEST_CASES` asks for more.
fn runner() -> TestRunner {
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() };
    TestRunner::new(ProptestConfig { cases: config.cases * 4, failure_persistence: None, ..config })
}

fn breaks(old: &Value, new: &Value) -> bool {
    differences(old, new, Role::Arguments).iter().any(|difference| difference.breaking)
}

fn edit(place: &mut Value, how: u8, other: Value, keyword: &Index) {
    let members = place.as_object_mut().unwrap();
    match how {
        0 => *place = other,
        1 => members.extend(other.as_object().unwrap().clone()),
        2 if !members.is_empty() => {
            let name = members.keys().nth(keyword.index(members.len())).unwrap().clone();
            members.remove(&name);
        }
        3 => *place = json!({"oneOf": [place, other]}),
        4 => *place = json!({"allOf": [place, other]}),
        _ => *place = json!({"anyOf": [other, place]}),
    }
}

#[test]
fn a_value_that_was_valid_and_is_not_means_a_break() {
    let (values, witnessed, passed) = (values(), Cell::new(0), Cell::new(0));
    let cases = (subschema(true), any::<[Index; 2]>(), 0..6_u8, subschema(true));
    let outcome = runner().run(&cases, |(schema, [place, keyword], how, other)| {
        let (old, mut new) = (rooted(schema.clone()), rooted(schema));
        edit(pick(&mut new, &place), how, other, &keyword);
        let [before, after] = [&old, &new].map(|schema| jsonschema::validator_for(schema).unwrap());
        match values.iter().find(|value| before.is_valid(value) && !after.is_valid(value)) {
            Some(witness) => {
                witnessed.set(witnessed.get() + 1);
                prop_assert!(breaks(&old, &new), "{witness} is lost from\n{old}\nto\n{new}");
            }
            None => passed.set(passed.get() + usize::from(!breaks(&old, &new))),
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    // Neither answer may be the only one that is ever given.
    assert!(witnessed.get() > 200 && passed.get() > 200, "{witnessed:?}, {passed:?}");
}

/// Writes the schema at one place in another way. Returns a definition that it then needs.
fn refactor(place: &mut Value, how: u8, name: &str) -> Option<Value> {
    let schema = place.take();
    let listed = |keyword: &str| schema[keyword].as_array().cloned();
    let each = |keyword: &str, values: Vec<Value>| {
        let branches = values.into_iter().rev().map(|value| {
            let mut branch = schema.clone();
            branch[keyword] = json!([value]);
            branch
        });
        json!({"anyOf": branches.collect::<Vec<_>>()})
    };
    *place = match (how, listed("type"), listed("enum")) {
        (0, ..) => {
            *place = json!({"$ref": format!("#/$defs/{name}"), "description": "Moved"});
            return Some(schema);
        }
        (1, Some(kinds), _) => each("type", kinds),
        (1, _, Some(values)) => each("enum", values),
        (2, ..) if schema.get("type").is_some() => {
            let mut rest = schema.clone();
            let kind = rest.as_object_mut().unwrap().remove("type");
            json!({"allOf": [rest, {"type": kind}]})
        }
        (3, ..) => json!({"anyOf": [schema, false]}),
        _ => json!({"oneOf": [schema]}),
    };
    None
}

#[test]
fn a_refactoring_changes_nothing() {
    let steps = prop::collection::vec((any::<Index>(), 0..5_u8), 1..4);
    let outcome = runner().run(&(subschema(true), steps), |(schema, steps)| {
        let (old, mut new) = (rooted(schema.clone()), rooted(schema));
        for (number, (place, how)) in steps.into_iter().enumerate() {
            let name = format!("Part{number}");
            if let Some(definition) = refactor(pick(&mut new, &place), how, &name) {
                new["$defs"][name] = definition;
            }
        }
        let found = differences(&old, &new, Role::Arguments);
        prop_assert!(found.is_empty(), "{found:?} from\n{old}\nto\n{new}");
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn one_more_alternative_breaks_nothing() {
    let outcome = runner().run(
        &(subschema(false), any::<Index>(), subschema(false)),
        |(schema, place, other)| {
            let (old, mut new) = (rooted(schema.clone()), rooted(schema));
            let place = pick(&mut new, &place);
            *place = json!({"anyOf": [other, place]});
            prop_assert!(!breaks(&old, &new), "{old}\nto\n{new}");
            Ok(())
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
