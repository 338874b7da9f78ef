//! Failed calls, answers that differ and pages that are too large.

use axum::response::IntoResponse;

use super::*;
use crate::site::{ok, page, status};

#[test]
fn a_failure_is_a_finding_only_if_the_call_should_have_worked() {
    let mut document = document(&[
        ("/items", "items.list", &list(), ""),
        ("/items/{id}", "lost.get", &record(), ""),
        ("/items/{id}/price", "broken.get", &record(), ""),
        ("/items/{id}/photo", "absent.get", &record(), ""),
        ("/items/{id}/owner", "forbidden.get", &record(), ""),
        ("/items/{id}/mirrors", "foreseen.list", &list(), ""),
        ("/items/{id}/notes", "strict.list", &list(), ""),
        ("/rates", "guessed.get", &record(), "code:string!"),
    ]);
    document["paths"]["/rates"]["get"]["parameters"][0]["example"] = "EUR".into();
    document["paths"]["/items/{id}/mirrors"]["get"]["responses"]["400"] =
        json!({"description": "Off"});
    let site = Site::start(|seen| match seen.path().rsplit('/').next().unwrap() {
        "items" => ok(&rows([1, 2])),
        "price" | "rates" => {
            (axum::http::StatusCode::INTERNAL_SERVER_ERROR, PRIVATE).into_response()
        }
        "owner" => status(403),
        "mirrors" | "notes" => status(400),
        _ => status(404),
    });
    let called = "with `id` from the API or from --with, it gets";
    assert_eq!(
        findings(&verify(&document, &site, "", 1).0),
        [
            format!("call-failed broken_get: {called} 500"),
            format!("call-failed lost_get: {called} 404"),
            format!("call-failed strict_list: {called} 400"),
        ]
    );
}

#[test]
fn an_answer_is_held_to_its_schema_and_its_media_type_on_every_page() {
    let closed = json!({"type": "object", "additionalProperties": false, "required": ["detail"]});
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    let document = document(&[
        ("/token", "a.get", &closed, ""),
        ("/sums", "b.get", &map, ""),
        ("/page", "c.get", &record(), ""),
        ("/empty", "d.get", &record(), ""),
        ("/items", "e.list", &list(), "page:integer"),
    ]);
    let site = Site::start(|seen| match (seen.path(), seen.number("page", 1)) {
        ("/token", _) => ok(&json!({"token": PRIVATE})),
        ("/sums", _) => ok(&json!({PRIVATE: PRIVATE})),
        ("/page", _) => page(),
        ("/empty", _) => ().into_response(),
        (_, ..2) => ok(&rows(0..10)),
        (_, 2) => ok(&json!([{"id": PRIVATE, "size": null}])),
        _ => ok(&json!([])),
    });
    let differences = [
        ("a_get", "`detail` is required"),
        ("b_get", "`*` must be an integer, not a string"),
        ("c_get", "it is text/html, and not application/json"),
        ("d_get", "it is empty, where JSON is documented"),
        ("e_list", "`[].size` must be an integer, not null"),
    ];
    assert_eq!(
        findings(&verify(&document, &site, "", 1).0),
        differences.map(|(tool, how)| format!(
            "answer-differs {tool}: its answer is not as documented: {how}"
        ))
    );
}

#[test]
fn a_null_member_differs_from_no_swagger_document() {
    let get = json!({"operationId": "item.get", "responses": {"200": {"description": "", "schema": record()}}});
    let document = json!({"swagger": "2.0", "info": {"title": "Shop", "version": "1"}, "paths": {"/item": {"get": get}}});
    verify(&document, &Site::start(|_| ok(&json!({"size": null}))), "", 0);
    verify(&document, &Site::start(|_| ok(&json!({"size": "large"}))), "", 1);
}

#[test]
fn a_page_past_the_budget_is_mended_by_its_declared_fields() {
    let folder = Folder::with(&document(&[("/items", "items.list", &list(), "")]));
    let site = Site::start(|_| {
        let mut items = rows(0..20);
        items
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|item| item[PRIVATE] = "x".repeat(300).into());
        ok(&items)
    });
    let report = run(&folder, &site, "openapi.json --result-bytes 4000 --json", 1).json();
    assert_eq!(
        findings(&report),
        ["too-large items_list: the page that a model gets by default is cut to fit 4000 bytes"]
    );
    let config = report["findings"][0]["config"].as_str().unwrap();
    assert_eq!(config, "[tools.\"items.list\"]\nfields = [\"id\", \"size\"]\n");
    folder.write("toolsmith.toml", format!("spec = 'openapi.json'\n{config}"));
    run(&folder, &site, "toolsmith.toml --result-bytes 4000", 0);
}
