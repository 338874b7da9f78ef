//! Filters, sorts and pages.

use std::cmp::Ordering;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::app::{App, column, in_tenders, values};

through_rest_and_mcp!(
    each_operator_keeps_what_it_says,
    a_wrong_query_is_refused,
    pages_join_up_in_any_order,
    writes_between_pages_move_no_other_document,
    a_full_page_is_never_cut,
);

fn filter(field: &str, operator: &str, value: Value) -> Value {
    json!({"filters": [{"field_id": field, "operator": operator, "value": value}]})
}

/// One page's names. Leaves the next page's cursor in the query.
async fn next_page(app: &App, query: &mut Value) -> Vec<String> {
    let page = app.call("documents_query", query.clone()).await;
    query["cursor"] = page["meta"]["next_cursor"].clone();
    column(&page["data"], "name")
}

async fn each_operator_keeps_what_it_says(app: App) {
    app.add("A", json!({"Due": "2031-01-01", "Budget": 9, "Won": true, "Note": "50% Off"})).await;
    app.add("B", json!({"Due": "2031-01-02", "Budget": 10.5, "Won": false, "Note": "500"})).await;
    app.add("C", json!({"Due": "2031-01-03", "Budget": 100})).await;
    app.add("D", json!({})).await;
    for (query, names) in [
        (filter("Name", "equals", json!("B")), "B"),
        (filter("Name", "equals", json!("' OR 1 = 1 --")), ""),
        (filter("Won", "equals", json!(false)), "B"),
        (filter("Budget", "equals", json!(9.0)), "A"),
        (filter("Note", "contains", json!("0% off")), "A"),
        (filter("Note", "contains", json!("_")), ""),
        (filter("Budget", "greater_than", json!(9)), "BC"),
        (filter("Due", "less_than", json!("2031-01-02")), "A"),
        (filter("Due", "between", json!({"start": "2031-01-02", "end": "2031-01-03"})), "BC"),
        (filter("Won", "is_empty", json!(false)), "AB"),
        (json!({"filters": [{"field_id": "Won", "operator": "is_empty"}]}), "CD"),
    ] {
        for tool in ["documents_query", "documents_list"] {
            let found = column(&app.tenders(tool, query.clone()).await, "name");
            assert_eq!(found.concat(), names, "{tool} {query}");
        }
    }
    for tool in ["documents_query", "documents_list"] {
        let page = app.tenders(tool, json!({"fields": ["Won", "Budget"], "limit": 1})).await;
        assert_eq!(values(&page[0]), json!({"Won": true, "Budget": 9}));
    }
}

async fn a_wrong_query_is_refused(app: App) {
    app.add("A", json!({})).await;
    app.add("B", json!({})).await;
    let mut first = in_tenders(json!({"limit": 1}));
    next_page(&app, &mut first).await;
    let empty = json!({"field_id": "Due", "operator": "is_empty"});
    for query in [
        json!({"limit": 0}),
        json!({"limit": 501}),
        json!({"cursor": "nonsense"}),
        json!({"cursor": first["cursor"], "filters": [empty]}),
        json!({"filters": [empty, empty]}),
        filter("Budget", "contains", json!("1")),
        filter("Won", "greater_than", json!(true)),
        filter("Due", "equals", json!(2031)),
        filter("Due", "between", json!("2031-01-01")),
    ] {
        assert_eq!(app.refusal("documents_query", in_tenders(query)).await, "invalid_input");
    }
}

/// The documented order, worked out apart from SQL.
fn compare(left: &Value, right: &Value, descending: bool) -> Ordering {
    let order = match (left, right) {
        (Value::Null, _) | (_, Value::Null) => return left.is_null().cmp(&right.is_null()),
        (Value::String(left), Value::String(right)) => {
            left.to_lowercase().cmp(&right.to_lowercase())
        }
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        _ => left.as_f64().partial_cmp(&right.as_f64()).unwrap(),
    };
    if descending { order.reverse() } else { order }
}

async fn pages_join_up_in_any_order(app: App) {
    let mut random = StdRng::seed_from_u64(1);
    let choices = [
        ("Budget", json!([null, -1, 2, 2.0, 10, 0.3, 0.1 + 0.2])),
        ("Note", json!([null, "a", "A", "b", "B", "10", "9"])),
        ("Won", json!([null, true, false])),
        ("Due", json!([null, "2031-01-02", "2031-10-01"])),
    ];
    let mut rows = Vec::new();
    for number in 0..40 {
        let fields = choices.iter().map(|(field, values)| {
            (*field, values.as_array().unwrap().choose(&mut random).unwrap().clone())
        });
        rows.push(json!({"name": number.to_string(), "fields": fields.collect::<Value>()}));
    }
    app.tenders("documents_upsert", json!({"match_fields": ["Name"], "rows": rows})).await;

    for round in 0..16 {
        let fields: Vec<_> = choices.sample(&mut random, round % 4).collect();
        let sorts: Vec<(&str, bool)> =
            fields.iter().map(|(field, _)| (*field, random.random())).collect();
        let mut wanted = rows.clone();
        for &(field, descending) in sorts.iter().rev() {
            wanted.sort_by(|a, b| compare(&a["fields"][field], &b["fields"][field], descending));
        }
        let sorts = sorts.iter().map(|&(field, descending)| {
            json!({"field_id": field, "direction": if descending { "desc" } else { "asc" }})
        });
        let limit = random.random_range(2..=10);
        let mut query = in_tenders(json!({"sorts": sorts.collect::<Value>(), "limit": limit}));
        for page in column(&wanted.into(), "name").chunks(limit) {
            assert_eq!(next_page(&app, &mut query).await, page, "{query}");
        }
        assert!(query["cursor"].is_null(), "{query}");
    }
}

async fn writes_between_pages_move_no_other_document(app: App) {
    let mut documents = Vec::new();
    for name in ["B", "C", "D", "E"] {
        documents.push(app.add(name, json!({})).await);
    }
    let mut query = in_tenders(json!({"sorts": [{"field_id": "Name"}], "limit": 2}));
    assert_eq!(next_page(&app, &mut query).await, ["B", "C"]);
    app.add("A", json!({})).await;
    for seen in documents.drain(..2) {
        app.data("documents_trash", seen).await;
    }
    assert_eq!(next_page(&app, &mut query).await, ["D", "E"]);
}

async fn a_full_page_is_never_cut(app: App) {
    let row =
        |number: u32| json!({"name": number.to_string(), "fields": {"Note": "n".repeat(600)}});
    let rows: Value = (0..500).map(row).collect();
    app.tenders("documents_upsert", json!({"match_fields": ["Name"], "rows": rows})).await;
    assert_eq!(app.names(json!({})).await.len(), 100);
    for tool in ["documents_query", "documents_list"] {
        let page = app.tenders(tool, json!({"limit": 500})).await;
        assert_eq!(values(&page[499])["Note"], "n".repeat(600));
    }
}
