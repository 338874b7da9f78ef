use super::*;

fn keep(answer: &str, fields: &[&str]) -> String {
    let (text, note) = run(&READ, answer, fields, None);
    assert_eq!(note, "");
    text
}

#[test]
fn records_are_found_in_the_envelopes_that_apis_use() {
    for envelope in [
        "%",
        "[%]",
        r#"{"object":"list","data":[%],"has_more":true,"url":"/v1/things"}"#,
        r#"{"total_count":1,"workflow_runs":[%]}"#,
        r#"{"order":[{"by":"name"}],"entries":[%],"limit":1}"#,
        r#"{"kind":"List","metadata":{"continue":"c"},"items":[%]}"#,
        r#"{"calls":[%],"end":0,"next_page_uri":null,"start":0,"uri":"/"}"#,
        r#"{"threads":[%],"members":[{"b":2}],"has_more":false}"#,
        r#"{"build_warnings":[%],"total_entries":1}"#,
        r#"{"Volumes":[%],"Warnings":[]}"#,
        r#"{"ok":true,"channel":%}"#,
        r#"{"ok":true,"messages":[%],"pin_count":0,"response_metadata":{"next_cursor":"c"}}"#,
        r#"{"success":true,"errors":[],"messages":[],"result":%}"#,
        r#"{"request_id":"r","code":0,"data":{"total":1,"rows":[%]}}"#,
        r#"{"took":1,"hits":{"total":{"value":1},"hits":[%]}}"#,
        r#"{"_embedded":{"orders":[%]},"_links":{},"page":{"size":1}}"#,
        r#"{"@odata.context":"c","value":[%]}"#,
    ] {
        let around = |record| envelope.replace('%', record);
        assert_eq!(keep(&around(r#"{"id":1,"a":2,"b":3}"#), &["a"]), around(r#"{"id":1,"a":2}"#));
    }
}

#[test]
fn an_object_with_an_identity_is_a_record_and_keeps_it() {
    for identity in
        [r#""id":1"#, r#""sid":"C1""#, r#""Id":"c""#, r#""name":"n""#, r#""order_id":7"#]
    {
        let record = format!(r#"{{{identity},"tag":"v1","items":[{{"id":2,"tag":"x"}}]}}"#);
        assert_eq!(keep(&record, &["tag"]), format!(r#"{{{identity},"tag":"v1"}}"#));
    }
    assert_eq!(
        keep(
            r#"{"items":[{"metadata":{"name":"web","uid":"u"},"spec":{},"phase":"up"}]}"#,
            &["phase"]
        ),
        r#"{"items":[{"metadata":{"name":"web"},"phase":"up"}]}"#
    );
    assert_eq!(
        keep(r#"{"job_runs":[{"job_id":1,"job_run_id":2,"state":"up"}]}"#, &["state"]),
        r#"{"job_runs":[{"job_run_id":2,"state":"up"}]}"#
    );
}

#[test]
fn a_record_with_many_members_is_no_page_though_one_is_called_next() {
    let job = r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"next_run":6,"tags":[{"a":7}]}"#;
    assert_eq!(keep(job, &["b"]), r#"{"b":2}"#);
}

#[test]
fn the_declared_place_wins_unless_the_answer_has_nothing_there() {
    let tool = Definition::EMPTY.shaping(Shaping::EMPTY.records("#/b").list(true).identity(&["k"]));
    let keep = |answer| run(&tool, answer, &["x"], None).0;
    assert_eq!(
        keep(r#"{"data":[{"y":1}],"b":[{"k":1,"x":2,"y":3}]}"#),
        r#"{"data":[{"y":1}],"b":[{"k":1,"x":2}]}"#
    );
    assert_eq!(keep(r#"{"data":[{"x":2,"y":3}]}"#), r#"{"data":[{"x":2}]}"#);
}

#[test]
fn digits_escapes_and_order_survive() {
    let answer = "[ {\"z\": 1.10, \"gone\": 0, \"\\u0061\": \"a \\\" \\ud800\",\r\n \"id\": 123456789012345678901234567890} ]";
    assert_eq!(
        keep(answer, &["a", "z"]),
        r#"[{"z":1.10,"\u0061":"a \" \ud800","id":123456789012345678901234567890}]"#
    );
}

#[test]
fn a_dot_reaches_into_objects_and_lists() {
    let answer = r#"{"items":[{"id":1,"user":{"login":"a","x":1},"labels":[{"name":"b","x":1}],"@odata.etag":2},{"id":2,"user":null}]}"#;
    assert_eq!(
        keep(answer, &["user.login", "items.labels.name", "@odata.etag"]),
        r#"{"items":[{"id":1,"user":{"login":"a"},"labels":[{"name":"b"}],"@odata.etag":2},{"id":2,"user":null}]}"#
    );
}

#[test]
fn a_name_that_no_record_has_is_reported_with_those_that_it_has() {
    let answer = r#"[{"id":1,"user":{"login":"a"}},{"id":2,"rare":true}]"#;
    let (_, note) = run(&READ, answer, &["rare", "titel", "user.name"], None);
    assert_eq!(
        note,
        "No record has: titel, user.name. The records have: id, user.login, user, rare."
    );
    assert_eq!(keep("[]", &["title"]), "[]");
}

#[test]
fn what_is_not_json_comes_back_whole_with_the_reason() {
    let (text, note) = run(&READ, r#"[{"id":1} {"id":2}]"#, &["id"], None);
    assert_eq!(text, r#"[{"id":1} {"id":2}]"#);
    assert!(note.contains("not valid JSON") && note.contains("column 11"), "{note}");
}

#[test]
fn nesting_of_any_depth_is_safe() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    assert_eq!(run(&READ, &deep, &["a"], None).0, deep);
    let (text, note) = run(&READ, &deep, &[], Some(1000));
    assert!(text.len() <= 1000 && note.contains("was cut"), "{note}");
}

#[test]
fn an_answer_that_needs_no_shaping_is_not_even_copied() {
    for answer in ["{ not JSON".to_owned(), format!("{:#}", visits(100, 300))] {
        let address = answer.as_ptr();
        let mut output = Output::from(Content::Json(answer));
        apply(&mut output, &READ, None, Some(65_536));
        assert_eq!((output.as_text().unwrap().as_ptr(), output.content.len()), (address, 1));
    }
}

#[test]
fn a_long_list_loses_the_fields_that_average_over_512_bytes() {
    let omitted = |notes| parsed(&run(&READ, &visits(40, notes).to_string(), &[], None).0);
    assert_eq!(omitted(510), visits(40, 510));
    assert_eq!(omitted(511)["omittedFields"], json!(["notes"]));
    assert_eq!(omitted(511)["data"][39], json!({"id": 39, "status": "open"}));
}

#[test]
fn a_large_field_that_holds_the_identity_loses_only_its_large_members() {
    let large = "x".repeat(900);
    let pod = |n| {
        let name = format!("{large}{n}");
        json!({"metadata": {"name": name, "namespace": "a", "managed": large}, "spec": large})
    };
    let shaped = parsed(
        &run(&READ, &json!({"items": Value::from_iter((0..10).map(pod))}).to_string(), &[], None).0,
    );
    assert_eq!(shaped["items"][9], json!({"metadata": {"name": large + "9", "namespace": "a"}}));
    assert_eq!(shaped["omittedFields"], json!(["metadata.managed", "spec"]));
}

#[test]
fn nothing_is_omitted_from_records_with_no_identity_or_from_one_thing() {
    let series = |identity: &str| -> Value {
        (0..30).map(|_| json!({identity: "cpu", "values": "1,".repeat(500)})).collect()
    };
    let mut one_lacks_it = visits(30, 900);
    one_lacks_it[29]["id"] = Value::Null;
    for answer in [
        json!({"result": series("metric")}),
        series("sensor_id"),
        one_lacks_it,
        json!({"title": "Ops", "panels": visits(30, 900)}),
        json!({"data": {"title": "Ops", "items": visits(30, 900)}}),
    ] {
        assert!(run(&READ, &answer.to_string(), &[], None) == (answer.to_string(), String::new()));
    }
    let written = visits(30, 900).to_string();
    assert!(run(&READ.effect(toolsmith_tables::Effect::Write), &written, &[], None).0 == written);
}

#[test]
fn fields_can_name_an_envelopes_member() {
    let answer = r#"{"meta":{"total":9},"items":[{"id":1,"a":2,"b":3}]}"#;
    assert_eq!(keep(answer, &["meta.total"]), r#"{"meta":{"total":9},"items":[{"id":1}]}"#);
    assert_eq!(keep(answer, &["meta", "a"]), r#"{"meta":{"total":9},"items":[{"id":1,"a":2}]}"#);
    assert_eq!(keep(answer, &["items"]), answer);
}

#[test]
fn an_envelopes_own_omitted_fields_is_left_alone() {
    let answer = json!({"data": visits(30, 900), "omittedFields": true});
    let (text, note) = run(&READ, &answer.to_string(), &[], None);
    assert_eq!(parsed(&text)["omittedFields"], true);
    assert!(note.starts_with("Large fields left out: notes."), "{note}");
}

#[test]
fn errors_are_not_shaped() {
    let failure = Output::json(&json!({"id": 1, "message": "no"})).into_error();
    let mut output = failure.clone();
    apply(&mut output, &READ.output_schema("{}"), Some(&["id".to_owned()]), None);
    assert_eq!(output, failure);
}

#[test]
fn structured_content_is_the_shaped_answer_as_an_object() {
    let structured = |mut output| {
        apply(&mut output, &READ.output_schema("{}"), Some(&["a".to_owned()]), None);
        output.structured
    };
    assert_eq!(structured(Output::json(&json!({"a": 1, "b": 2}))), Some(json!({"a": 1})));
    assert_eq!(
        structured(Output::json(&json!([{"a": 1, "b": 2}]))),
        Some(json!({"data": [{"a": 1}]}))
    );
    assert_eq!(structured(Output::text("done")), Some(json!({})));
}
