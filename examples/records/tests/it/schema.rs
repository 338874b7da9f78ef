//! Collections and fields.

use serde_json::json;

use crate::app::{App, column, in_tenders, values};

through_rest_and_mcp!(
    any_name_names_its_collection,
    a_shared_field_name_needs_an_id,
    the_title_field_stays,
    a_deleted_field_takes_its_values,
    a_relation_points_into_its_collection,
);

async fn any_name_names_its_collection(app: App) {
    let names = ["50% a/b?c#d", "Bücher 本", "x'); DROP TABLE fields; --"];
    for name in names {
        app.data("collections_create", json!({"name": name})).await;
        let fields = app.data("fields_list", json!({"collection_id": name})).await;
        assert_eq!(column(&fields, "name"), ["Name"]);
    }
    for (name, code) in [("Tenders", "name_taken"), ("..", "invalid_input"), (" ", "invalid_input")]
    {
        assert_eq!(app.refusal("collections_create", json!({"name": name})).await, code);
        let rename = json!({"collection_id": names[0], "name": name});
        assert_eq!(app.refusal("collections_update", rename).await, code);
    }
}

async fn a_shared_field_name_needs_an_id(app: App) {
    let twin = app.tenders("fields_create", json!({"name": "Due", "field_type": "text"})).await;
    let by_name = in_tenders(json!({"name": "A", "fields": {"Due": "soon"}}));
    assert_eq!(app.refusal("documents_create", by_name).await, "ambiguous_field");

    let id = twin["id"].as_str().unwrap();
    let document = app.data("documents_get", app.add("A", json!({id: "soon"})).await).await;
    let cell = json!({"value": "soon", "field_name": "Due", "field_type": "text"});
    assert_eq!(document["fields"][id], cell);
}

async fn the_title_field_stays(app: App) {
    for (tool, arguments) in [
        ("fields_delete", json!({"field_id": "Name"})),
        ("fields_update", json!({"field_id": "Name", "name": "Title"})),
        ("fields_update", json!({"field_id": "Due", "name": "Name"})),
        ("fields_create", json!({"name": "Name", "field_type": "text"})),
    ] {
        assert_eq!(app.refusal(tool, in_tenders(arguments)).await, "invalid_input");
    }
    app.tenders("fields_update", json!({"field_id": "Name", "description": "As printed"})).await;
    let title = &app.tenders("fields_list", json!({})).await[0];
    assert_eq!(
        [&title["primary_key"], &title["description"]],
        [&json!(true), &json!("As printed")]
    );
}

async fn a_deleted_field_takes_its_values(app: App) {
    let document = app.add("A", json!({"Note": "old"})).await;
    app.tenders("fields_delete", json!({"field_id": "Note"})).await;
    app.tenders("fields_create", json!({"name": "Note", "field_type": "text"})).await;
    assert_eq!(values(&app.data("documents_get", document).await)["Note"], json!(null));
}

async fn a_relation_points_into_its_collection(app: App) {
    let buyers = app.data("collections_create", json!({"name": "Buyers"})).await;
    let buyer = app.data("documents_create", json!({"collection_id": "Buyers", "name": "B"})).await;
    let mut field = in_tenders(json!({"name": "Buyer", "field_type": "relation"}));
    assert_eq!(app.refusal("fields_create", field.clone()).await, "invalid_input");
    field["reference_id"] = "Buyers".into();
    assert_eq!(app.data("fields_create", field).await["reference_id"], buyers["id"]);

    let tender = app.add("A", json!({"Buyer": buyer["id"]})).await;
    let astray = in_tenders(json!({"name": "B", "fields": {"Buyer": tender["document_id"]}}));
    assert_eq!(app.refusal("documents_create", astray).await, "invalid_input");

    let buyers = json!({"collection_id": "Buyers"});
    assert_eq!(app.refusal("collections_delete", buyers.clone()).await, "collection_in_use");
    let to_itself = json!({"name": "Follows", "field_type": "relation", "reference_id": "Tenders"});
    app.tenders("fields_create", to_itself).await;
    app.tenders("collections_delete", json!({})).await;
    app.data("collections_delete", buyers).await;
    assert_eq!(app.refusal("documents_get", tender).await, "not_found");
}
