//! Writing documents: one, many, twice, and at once.

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::app::{ALL, App, column, in_tenders, key_with, values};

through_rest_and_mcp!(
    values_come_back_as_written,
    a_wrong_value_writes_nothing,
    an_update_touches_only_what_it_names,
    the_trash_hides_and_gives_back,
    upsert_takes_rows_in_order_and_reports_the_bad,
    fill_empty_keeps_what_is_there,
    a_repeated_write_gets_the_stored_answer,
    writes_at_once_neither_fail_nor_double,
);

fn upsert(rows: Value) -> Value {
    in_tenders(json!({"match_fields": ["Name"], "rows": rows}))
}

async fn values_come_back_as_written(app: App) {
    for budget in [json!(u64::MAX), json!(i64::MIN), json!(0.1 + 0.2), json!(1e300), json!(0)] {
        let fields = json!({
            "Name": "\"A\"\n本", "Due": "2032-02-29", "Budget": budget, "Won": false, "Note": "[1]",
        });
        let document = app.add("\"A\"\n本", fields.clone()).await;
        assert_eq!(values(&app.data("documents_get", document).await), fields);
    }
}

async fn a_wrong_value_writes_nothing(app: App) {
    for (fields, code) in [
        (json!({"Due": "2031-02-29"}), "invalid_input"),
        (json!({"Due": "20310101"}), "invalid_input"),
        (json!({"Budget": "12"}), "invalid_input"),
        (json!({"Won": 1}), "invalid_input"),
        (json!({"Note": "x".repeat(10_001)}), "invalid_input"),
        (json!({"Name": "Not A"}), "invalid_input"),
        (json!({"Name": null}), "invalid_input"),
        (json!({"Colour": "red"}), "unknown_field"),
    ] {
        let arguments = in_tenders(json!({"name": "A", "fields": fields}));
        assert_eq!(app.refusal("documents_create", arguments).await, code);
    }
    assert_eq!(app.refusal("documents_create", in_tenders(json!({}))).await, "invalid_input");
    assert!(app.names(json!({})).await.is_empty());
}

async fn an_update_touches_only_what_it_names(app: App) {
    let mut change = app.add("A", json!({"Budget": 1, "Won": true, "Note": "n"})).await;
    change["name"] = "B".into();
    change["fields"] = json!({"Budget": 2, "Won": null});
    let changed = app.data("documents_update", change.clone()).await;
    let wanted = json!({"Name": "B", "Due": null, "Budget": 2, "Won": null, "Note": "n"});
    assert_eq!((values(&changed), &changed["name"]), (wanted, &json!("B")));
    assert_eq!(app.data("documents_update", change).await, changed, "no change, no new time");
}

async fn the_trash_hides_and_gives_back(app: App) {
    let document = app.add("A", json!({})).await;
    let trashed = app.data("documents_trash", document.clone()).await;
    assert_eq!(app.data("documents_trash", document.clone()).await, trashed);
    assert!(app.names(json!({})).await.is_empty());
    assert_eq!(app.names(json!({"trashed": true})).await, ["A"]);
    assert_eq!(app.refusal("documents_update", document.clone()).await, "trashed");
    assert_eq!(app.data("documents_upsert", upsert(json!([{"name": "A"}]))).await["created"], 1);

    app.data("documents_restore", document).await;
    assert_eq!(app.names(json!({})).await, ["A", "A"]);
}

async fn upsert_takes_rows_in_order_and_reports_the_bad(app: App) {
    for budget in [1, 2] {
        app.add("Twin", json!({"Budget": budget})).await;
    }
    let mut arguments = upsert(json!([
        {"name": "New", "fields": {"Budget": 1}},
        {"name": "Twin"},
        {"name": "Bad", "fields": {"Due": "soon"}},
        {"fields": {"Budget": 3}},
        {"name": "New", "fields": {"Budget": 4}},
    ]));
    arguments["dry_run"] = true.into();
    let dry = app.data("documents_upsert", arguments.clone()).await;
    assert_eq!(app.names(json!({})).await, ["Twin", "Twin"]);

    arguments["dry_run"] = false.into();
    let report = app.data("documents_upsert", arguments).await;
    assert_eq!(report, dry);
    assert_eq!([&report["created"], &report["updated"], &report["errors"][2]["row"]], [1, 1, 3]);
    let codes = ["ambiguous_match", "invalid_input", "invalid_input"];
    assert_eq!(column(&report["errors"], "code"), codes);
    assert_eq!(values(&app.tenders("documents_query", json!({})).await[2])["Budget"], 4);

    let row = json!({"name": "Twin", "fields": {"Budget": 2.0}});
    let narrower = json!({"match_fields": ["Name", "Budget"], "rows": [row]});
    assert_eq!(app.tenders("documents_upsert", narrower).await["updated"], 1);
}

async fn fill_empty_keeps_what_is_there(app: App) {
    let document = app.add("A", json!({"Budget": 0, "Won": false, "Note": ""})).await;
    let mut arguments =
        upsert(json!([{"name": "A", "fields": {"Budget": 9, "Won": null, "Note": "n"}}]));
    arguments["update_mode"] = "fill_empty".into();
    app.data("documents_upsert", arguments).await;
    let wanted = json!({"Name": "A", "Due": null, "Budget": 0, "Won": false, "Note": "n"});
    assert_eq!(values(&app.data("documents_get", document).await), wanted);
}

async fn a_repeated_write_gets_the_stored_answer(mut app: App) {
    app.idempotency_key = Some("once");
    let failing = in_tenders(json!({"name": "A", "fields": {"Won": 1}}));
    assert_eq!(app.refusal("documents_create", failing).await, "invalid_input");

    let first = app.add("A", json!({"Budget": 1, "Won": true})).await;
    assert_eq!(app.add("A", json!({"Won": true, "Budget": 1})).await, first);
    let other = in_tenders(json!({"name": "B"}));
    assert_eq!(app.refusal("documents_create", other).await, "idempotency_conflict");

    app.as_key(key_with(&ALL)).await.add("C", json!({})).await;
    assert_eq!(app.names(json!({})).await, ["A", "C"]);
}

async fn writes_at_once_neither_fail_nor_double(app: App) {
    let mut writers = JoinSet::new();
    for _ in 0..20 {
        let upserter = app.clone();
        writers.spawn(async move {
            upserter.data("documents_upsert", upsert(json!([{"name": "Matched"}]))).await
        });
        let mut repeater = app.clone();
        repeater.idempotency_key = Some("once");
        writers.spawn(async move { repeater.add("Repeated", json!({})).await });
    }
    writers.join_all().await;
    assert_eq!(app.names(json!({"sorts": [{"field_id": "Name"}]})).await, ["Matched", "Repeated"]);
}
