use super::*;
use toolsmith_tables::Effect;

#[test]
fn a_list_is_cut_to_whole_records_inside_its_envelope() {
    let answer = json!({"data": visits(100, 50), "next": "c2"});
    let (text, note) = run(&READ, &answer.to_string(), &[], Some(1000));
    assert_eq!(parsed(&text), json!({"data": visits(11, 50), "next": "c2"}));
    for said in ["first 11 of 100 records", "`fields`"] {
        assert!(note.contains(said), "{note}");
    }
}

#[test]
fn white_space_goes_before_any_record_does() {
    let compact = visits(10, 5).to_string();
    let pretty = format!("{:#}", visits(10, 5));
    assert_eq!(
        run(&Definition::EMPTY, &pretty, &[], Some(compact.len())),
        (compact, String::new())
    );
}

#[test]
fn one_large_record_keeps_its_small_fields_and_the_start_of_its_large_ones() {
    let answer =
        json!({"id": 1, "body": "é\n".repeat(5000), "files": visits(100, 50), "state": "open"});
    let (text, note) = run(&READ, &answer.to_string(), &[], Some(2000));
    let record = parsed(&text);
    assert_eq!((&record["id"], &record["state"]), (&json!(1), &json!("open")));
    assert_eq!(record["files"], visits(11, 50));
    assert!(record["body"].as_str().unwrap().ends_with('…'));
    assert!(
        note.contains("body (the first ") && note.contains("files (the first 11 of 100 items)"),
        "{note}"
    );
}

#[test]
fn text_is_cut_between_characters_and_the_headers_stay() {
    let mut output = Output::text("é".repeat(1000));
    output.note.set("headers", json!({"link": "<next>"}));
    apply(&mut output, &Definition::EMPTY, None, Some(101));
    assert_eq!(output.as_text(), Some(&*"é".repeat(50)));
    let notes = notes(&output);
    assert!(
        output.note.get("headers").is_some() && notes.contains("first 100 of 2000 bytes"),
        "{notes}"
    );
}

#[test]
fn a_write_is_not_asked_for_again() {
    let (_, note) = run(
        &Definition::EMPTY.effect(Effect::Write),
        &visits(100, 50).to_string(),
        &[],
        Some(1000),
    );
    assert!(note.contains("do not repeat it"), "{note}");
}
