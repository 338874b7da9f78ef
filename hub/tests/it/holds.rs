//! What holds a tool, what its hold shows, and when that needs no approval.

use serde_json::{Value, json};

use crate::support::*;

async fn held(admin: &Admin) -> Value {
    let held = admin.run("GET /tool-changes").await;
    assert_eq!(admin.run("GET /overview").await["heldChangeCount"], held.as_array().unwrap().len());
    held
}

async fn pinned(admin: &Admin, tool: &str) -> Agent {
    let agent = admin.agent(&json!([])).await;
    let pinned = json!({"toolId": admin.tool_id(tool).await, "pins": {"owner": "acme"}});
    admin.ok(&format!("POST /agents/{}/tools", agent.id), pinned).await;
    agent
}

/// `save` at this path, with these parameters, each a name and a location.
fn saving(path: &str, parameters: &[(&str, &str)]) -> Value {
    let mut document = document_of(&[&format!("POST {path} save")]);
    let parameter = |(name, place): &(&str, &str)| json!({"name": name, "in": place, "required": true, "schema": {"type": "string"}});
    document["paths"][path]["post"]["parameters"] = parameters.iter().map(parameter).collect();
    document
}

#[tokio::test]
async fn a_pinned_argument_of_an_app_that_moves_holds_its_tool_until_it_moves_back() {
    let ((hub, _), api) = (Hub::start().await, Mock::echo().await);
    let (query, both) =
        (saving("/a", &[("owner", "query")]), [("owner", "path"), ("repo", "path")]);
    let mut body = saving("/a", &[]);
    let schema = json!({"type": "object", "properties": {"owner": {"type": "string"}}});
    body["paths"]["/a"]["post"]["requestBody"] =
        json!({"content": {"application/json": {"schema": schema}}});
    for (workspace, before, after, wanted) in [
        ("a", query.clone(), body, "body owner instead of query owner"),
        ("b", query, saving("/a", &[("owner", "cookie")]), "cookie owner instead of query owner"),
        (
            "c",
            saving("/{owner}/{repo}", &both),
            saving("/{repo}/{owner}", &both),
            "path value 2 instead of path value 1",
        ),
    ] {
        let admin = hub.admin(workspace).await;
        let app = admin
            .ok("POST /apps", json!({"name": "A", "document": before, "baseUrl": api.url}))
            .await;
        let (agent, update) =
            (pinned(&admin, "save").await, format!("PATCH /apps/{}", text(&app, "id")));
        // It leaves the document in between, so only its entry tells where the pin went.
        admin.ok(&update, json!({"document": document(1)})).await;
        admin.ok(&update, json!({"document": after})).await;
        let reason = format!("The pinned argument `owner` is now sent as {wanted}");
        assert_eq!(
            (&held(&admin).await[0]["reasons"], agent.names().await),
            (&json!([reason]), json!([]))
        );
        admin.ok(&update, json!({"document": before})).await;
        assert_eq!((held(&admin).await, agent.names().await), (json!([]), json!(["save"])));
    }
}

#[tokio::test]
async fn a_pinned_variable_of_a_custom_api_that_moves_holds_it() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let request = json!({"method": "POST", "url": api.url.clone() + "/?owner={{owner}}"});
    let path = admin.enable(request, json!([{"name": "owner", "description": "Whose."}])).await;
    let (agent, update) = (pinned(&admin, "fetch").await, format!("PATCH {path}"));
    for (mut request, is_held) in [
        (json!({"params": {"owner": "{{owner}}"}, "body": null}), false),
        (json!({"params": {"author": "{{owner}}"}, "body": null}), true),
        (json!({"params": {}, "body": {"owner": "{{owner}}"}}), true),
        (json!({"params": {}, "body": null}), true),
    ] {
        request["url"] = (api.url.clone() + "/").into();
        admin.ok(&update, json!({"request": request})).await;
        assert_eq!(agent.names().await == json!([]), is_held, "{request}");
    }
}

#[tokio::test]
async fn a_hold_shows_what_differs_from_what_was_granted_and_when_it_was_approved() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /a a", "GET /b b"]).await;
    admin.agent(&json!([admin.tool_id("a").await])).await;
    let changes = admin.reinstall(&app, &["DELETE /a a force", "DELETE /b b"]).await;
    let endpoint = |message| json!({"breaking": true, "path": null, "message": message});
    let of_b = changes[1]["differences"].as_array().unwrap();
    assert!(
        of_b.contains(&endpoint("now has the endpoint DELETE /b instead of GET /b")),
        "{of_b:?}"
    );
    assert_eq!(changes[1]["differences"].to_string().matches("the endpoint").count(), 1);

    admin.reinstall(&app, &["POST /a a"]).await;
    let change = held(&admin).await[0].take();
    assert_eq!(
        column(&change["differences"], "message"),
        json!([
            "now has the effect write instead of read",
            "is no longer safe to repeat",
            "now has the endpoint POST /a instead of GET /a",
            "has a new description",
        ])
    );
    assert_eq!(change["approvedAt"], Value::Null);
    let approved = admin.run(&format!("POST /tool-changes/{}/approve", text(&change, "id"))).await;
    assert!(text(&approved, "approvedAt") > text(&change, "createdAt"), "{approved}");
}

#[tokio::test]
async fn no_approval_is_asked_for_that_would_give_nothing_back() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /a a", "GET /b b"]).await;
    let (tool, reader) = (admin.tool_id("a").await, admin.agent(&json!([])).await);
    admin.toolset(&reader, json!({"rules": [{"connectorId": app, "effects": ["read"]}]})).await;
    let agent = admin.agent(&json!([tool])).await;

    // Only a rule for reads gave `b`, so nobody is waiting for it.
    let changes = admin.reinstall(&app, &["DELETE /a a", "DELETE /b b"]).await;
    assert_eq!(changes[1]["heldChangeId"], Value::Null);
    assert_eq!(column(&held(&admin).await, "name"), json!(["a"]));

    admin.reinstall(&app, &["DELETE /b b"]).await;
    assert_eq!(held(&admin).await, json!([]));
    let withdrawn = admin.run("GET /tool-changes?status=withdrawn").await;
    assert_eq!(column(&withdrawn, "id"), json!([changes[0]["heldChangeId"]]));
    let approve = format!("POST /tool-changes/{}/approve", text(&withdrawn[0], "id"));
    assert_says(admin.refused(409, &approve, Value::Null).await, "nothing to approve");

    admin.reinstall(&app, &["DELETE /a a"]).await;
    assert_eq!(
        (column(&held(&admin).await, "name"), agent.names().await),
        (json!(["a"]), json!([]))
    );
    admin.run(&format!("DELETE /agents/{}", agent.id)).await;
    assert_eq!(held(&admin).await, json!([]));
    assert_eq!(admin.run(&format!("GET /tools/{tool}")).await["held"], false);
}
