//! What a key may see and do.

use std::time::Duration;

use jiff::Timestamp;
use records::keys::{NewKey, Role, Scope};
use serde_json::json;

use crate::app::{ALL, App, Door, column, in_tenders, key_with};
use crate::document::Operation;

through_rest_and_mcp!(
    a_key_reaches_only_its_team_and_its_collections,
    writes_are_limited_per_key_apart_from_reads,
);

async fn statuses(app: &App) -> [u16; 2] {
    let rest = app.send("GET", "/api/me", String::new()).await;
    [rest, app.rpc("tools/list", json!({})).await].map(|response| response.status().as_u16())
}

#[tokio::test]
async fn a_scope_opens_its_own_operations_and_no_other() {
    let owner = App::with_tenders(Door::Rest).await;
    for scope in ALL {
        let app = owner.as_key(key_with(&[scope])).await;
        let (own, others): (Vec<_>, Vec<_>) =
            Operation::all().partition(|operation| operation.scope == scope.as_str());
        let mut own: Vec<_> = own.into_iter().map(|operation| operation.tool).collect();
        own.sort();
        assert_eq!(app.tool_names().await, own);

        for Operation { tool, .. } in others {
            let ids = json!({"collection_id": "a", "field_id": "b", "document_id": "c"});
            assert_eq!(app.refusal(&tool, ids).await, "forbidden");
            let reply = app.rpc("tools/call", json!({"name": tool, "arguments": {}})).await;
            assert_eq!(reply.body()["error"]["message"], format!("Tool {tool} not found"));
        }
    }
}

#[tokio::test]
async fn the_creators_present_role_caps_a_key() {
    let owner = App::with_tenders(Door::Mcp).await;
    owner.database.set_role(None, "member", Role::Viewer).await.unwrap();
    let app = owner.as_key(NewKey { creator: Some("member".into()), ..key_with(&ALL) }).await;
    for (role, permissions, tools) in [
        (Role::Owner, json!(["data:read", "data:write", "schema:write"]), 18),
        (Role::Editor, json!(["data:read", "data:write"]), 12),
        (Role::Viewer, json!(["data:read"]), 6),
    ] {
        app.database.set_role(None, "member", role).await.unwrap();
        assert_eq!(app.data("me", json!({})).await["permissions"], permissions);
        assert_eq!(app.tool_names().await.len(), tools);
    }
    app.database.set_role(None, "member", Role::Removed).await.unwrap();
    assert_eq!(statuses(&app).await, [401, 401]);
}

#[tokio::test]
async fn a_key_that_is_not_live_is_401_and_one_that_cannot_be_checked_is_5xx() {
    let owner = App::with_tenders(Door::Rest).await;
    let expiring = |time: Timestamp| NewKey { expires: Some(time), ..key_with(&ALL) };
    let lasting = owner.as_key(expiring("2999-01-01T01:00:00+01:00".parse().unwrap())).await;
    assert_eq!(lasting.data("me", json!({})).await["expires_at"], "2999-01-01T00:00:00.000Z");

    let mut app = owner.as_key(expiring(Timestamp::now() + Duration::from_secs(1))).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(statuses(&app).await, [401, 401]);
    for key in ["", "rk_unknown"] {
        app.key = key.into();
        assert_eq!(statuses(&app).await, [401, 401]);
    }
    owner.database.close().await;
    assert_eq!(statuses(&owner).await, [500, 503]);
}

async fn a_key_reaches_only_its_team_and_its_collections(owner: App) {
    let document = owner.add("A", json!({})).await;
    let tenders = owner.data("documents_get", document.clone()).await["collection_id"].clone();
    let buyers = owner.data("collections_create", json!({"name": "Buyers"})).await;
    let limited = NewKey { collections: Some(vec!["Buyers".into()]), ..key_with(&ALL) };
    let limited = owner.as_key(limited).await;
    assert_eq!(limited.data("me", json!({})).await["collections"], json!([buyers["id"]]));
    assert_eq!(limited.refusal("collections_create", json!({"name": "C"})).await, "forbidden");

    owner.database.set_role(Some("other"), "owner", Role::Owner).await.unwrap();
    let foreign = owner.as_key(NewKey { team: Some("other".into()), ..key_with(&ALL) }).await;
    foreign.data("collections_create", json!({"name": "Buyers"})).await;

    let relation = json!({
        "collection_id": "Buyers", "name": "R", "field_type": "relation", "reference_id": tenders,
    });
    for app in [limited, foreign] {
        assert_eq!(column(&app.data("collections_list", json!({})).await, "name"), ["Buyers"]);
        for (tool, arguments) in [
            ("documents_query", in_tenders(json!({}))),
            ("collections_delete", json!({"collection_id": tenders})),
            ("documents_get", document.clone()),
            ("documents_trash", document.clone()),
            ("fields_create", relation.clone()),
        ] {
            assert_eq!(app.refusal(tool, arguments).await, "not_found");
        }
    }
}

async fn writes_are_limited_per_key_apart_from_reads(owner: App) {
    let busy = owner.as_key(key_with(&[Scope::DataRead, Scope::DataWrite])).await;
    let document = owner.add("A", json!({})).await;
    let mut allowed = 0;
    let error = loop {
        let mut answer = busy.call("documents_restore", document.clone()).await;
        if answer["error"].is_object() {
            break answer["error"].take();
        }
        allowed += 1;
        assert!(allowed < 600, "no limit");
    };
    assert!(allowed >= 120);
    assert_eq!(error["code"].as_str().unwrap().to_lowercase(), "rate_limited");
    assert!(error["details"]["retry_after_seconds"].as_u64() > Some(0));
    busy.data("documents_get", document.clone()).await;
    owner.data("documents_restore", document).await;
}

#[tokio::test]
async fn the_resource_is_the_callers_own_list() {
    let app = App::with_tenders(Door::Mcp).await;
    let uri = json!({"uri": "records://collections"});
    let read = app.rpc("resources/read", uri.clone()).await.into_body();
    let listed = app.call("collections_list", json!({})).await;
    assert_eq!(read["result"]["contents"][0]["text"], listed.to_string());

    let writer = app.as_key(key_with(&[Scope::DataWrite])).await;
    assert!(writer.rpc("resources/read", uri).await.body()["error"].is_object());
}
