use serde_json::{Value, json};

use crate::support::large_shop::{Shop, first_block};

fn orders(count: usize, notes: usize) -> Value {
    (0..count).map(|id| json!({"id": id, "status": "open", "notes": "n".repeat(notes)})).collect()
}

#[tokio::test]
async fn a_long_list_names_the_fields_that_it_lost_and_gives_them_on_request() {
    let page = json!({"orders": orders(30, 900), "next": "c2"});
    let client = Shop::start("", page).await.client("read").await;
    let short = client.answer("orders_list", json!({})).await;
    assert_eq!(short["orders"][29], json!({"id": 29, "status": "open"}));
    assert_eq!((&short["next"], &short["omittedFields"]), (&json!("c2"), &json!(["notes"])));
    let asked = client.answer("orders_list", json!({"fields": short["omittedFields"]})).await;
    assert_eq!(asked["orders"][29], json!({"id": 29, "notes": "n".repeat(900)}));
}

#[tokio::test]
async fn a_document_may_say_where_its_records_are_and_what_identifies_them() {
    let shelf = json!({"aisle": "a", "level": 2, "product": "tea", "count": 9});
    let client = Shop::start("", json!({"id": 1, "shelves": [shelf]})).await.client("read").await;
    assert_eq!(
        client.answer("stock_get", json!({"fields": ["count"]})).await,
        json!({"id": 1, "shelves": [{"aisle": "a", "level": 2, "count": 9}]})
    );
}

#[tokio::test]
async fn an_operation_with_its_own_fields_is_not_shaped() {
    let shop = Shop::start("", orders(30, 900)).await;
    let client = shop.client("read").await;
    assert_eq!(client.answer("reports_list", json!({"fields": "status"})).await, orders(30, 900));
    assert_eq!(shop.requests(), ["GET /reports?fields=status"]);
}

#[tokio::test]
async fn the_budget_is_64_kib_unless_set() {
    for (config, kept) in [("", 63), ("result_bytes = 4000", 3), ("result_bytes = 0", 100)] {
        let shop = Shop::start(&format!("[limits]\n{config}"), orders(100, 1000)).await;
        let result = shop.client("read").await.call("reports_list", json!({})).await;
        assert_eq!(first_block(&result), orders(kept, 1000));
        let note = result["content"][1]["text"].as_str().unwrap_or_default();
        assert_eq!(note.contains(&format!("first {kept} of 100 records")), kept < 100, "{note}");
    }
}

#[tokio::test]
async fn structured_content_is_opt_in() {
    let client = Shop::start("", orders(1, 1)).await.client("read").await;
    assert_eq!(client.tools().await["archive_list"].get("outputSchema"), None);
    assert_eq!(client.call("archive_list", json!({})).await.get("structuredContent"), None);
}

#[tokio::test]
async fn structured_content_is_the_shaped_answer_and_meets_the_output_schema() {
    let config = "output_schemas = true\n[limits]\nresult_bytes = 2000";
    for (tool, answer, list) in [
        ("archive_list", orders(9, 3000), "data"),
        ("orders_list", json!({"orders": orders(9, 3000)}), "orders"),
    ] {
        let client = Shop::start(config, answer).await.client("read").await;
        let schema = client.tools().await[tool]["outputSchema"].take();
        assert!(!jsonschema::is_valid(&schema, &json!({list: [{"id": "text"}]})));
        for arguments in [json!({}), json!({"fields": ["status"]}), json!({"fields": ["notes"]})] {
            let result = client.call(tool, arguments).await;
            let (text, structured) = (first_block(&result), &result["structuredContent"]);
            assert_eq!(&structured[list], text.get(list).unwrap_or(&text));
            jsonschema::validate(&schema, structured).unwrap();
        }
    }
}

#[tokio::test]
async fn under_strict_schemas_the_servers_own_tools_show_no_additional_properties() {
    for (config, is_shown) in [("", true), ("schemas = 'strict'", false)] {
        let shop = Shop::start(&format!("search_above = 0\n{config}"), orders(1, 1)).await;
        let client = shop.client("read").await;
        let tools = Value::from(client.tools().await);
        assert_eq!(tools["run_read_tool"]["inputSchema"]["required"], json!(["name"]));
        assert_eq!(tools.to_string().contains("additionalProperties"), is_shown);
        let refusal = client.refusal("search_tools", json!({"query": "a", "other": 1})).await;
        assert!(refusal.to_string().contains("other"), "{refusal}");
    }
}
