//! `_body_file`: a file in the shared folder as a request's whole body.

use serde_json::{Value, json};

use crate::support::{Desk, assert_has, json_reply};

const PINNED: &str = "pins.account = 'acme'";

fn contact(desk: &Desk, content: impl AsRef<[u8]>) -> Value {
    desk.write("c.json", content);
    json!({"id_path": "7", "_body_file": "c.json"})
}

#[tokio::test]
async fn it_is_listed_where_it_applies_and_frees_the_bodys_arguments() {
    let desk = Desk::start("").await;
    let listed = desk.server.client().rpc("tools/list", json!({})).await;
    let shown = |name: &str| {
        let mut tools = listed.result()["tools"].as_array().unwrap().iter();
        let schema = &tools.find(|tool| tool["name"] == name).unwrap()["inputSchema"];
        let has = |name: &str| schema["properties"].get(name).is_some();
        (has("_body_file"), has("_save"), schema["required"].clone())
    };
    assert_eq!(shown("contacts_replace"), (true, true, json!(["id_path"])));
    assert_eq!(shown("imports_create"), (true, true, Value::Null));
    assert_eq!(shown("uploads_create"), (false, true, Value::Null));
    assert_eq!(shown("contacts_delete"), (false, false, json!(["id"])));
}

#[tokio::test]
async fn a_signature_shows_each_way_to_a_file() {
    let desk = Desk::start("search_above = 1").await;
    for (name, signature) in [
        ("imports_create", "(body: string, _body_file?: string, _save?: string)"),
        ("uploads_create", "(file?: {path}|{filename, text}, _save?: string)"),
        ("report_get", "(_save?: string)"),
    ] {
        let found = desk.call("search_tools", json!({"query": name})).await.answer();
        assert_eq!(found["tools"][0]["signature"], signature);
    }
}

#[tokio::test]
async fn json_keeps_its_digits_however_an_editor_saved_it() {
    let desk = Desk::start(PINNED).await;
    let text = "\u{feff}{\r\n  \"id\": 18446744073709551617,\r\n  \"name\": \"Zoë\"\r\n}\r\n";
    let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.as_bytes(), &wide] {
        desk.call("contacts_replace", contact(&desk, saved)).await.assert_ok();
        let seen = desk.api.last();
        assert_eq!(seen.path, "/contacts/7");
        assert_eq!(seen.body, r#"{"id":18446744073709551617,"name":"Zoë","account":"acme"}"#);
    }
}

#[tokio::test]
async fn text_goes_byte_for_byte_and_is_checked_if_its_schema_has_a_rule() {
    let desk = Desk::start("").await;
    desk.write("rows.csv", b"name\r\nZo\xeb\r\n");
    desk.call("imports_create", json!({"_body_file": "rows.csv"})).await.assert_ok();
    let seen = desk.api.last();
    assert_eq!(seen.header("content-type"), Some("text/csv"));
    assert_eq!(seen.body, b"name\r\nZo\xeb\r\n"[..]);

    let replace = async |name| desk.refusal("imports_replace", json!({"_body_file": name})).await;
    assert_has(&replace("rows.csv").await, "\"rows.csv\" is not UTF-8 text, at line 2");
    desk.write("long.txt", "123456");
    assert_eq!(replace("long.txt").await, "`body` must have at most 5 characters.");

    // Only a file that the call attached stands behind such a text.
    desk.call("imports_create", json!({"body": "file:rows.csv"})).await.assert_ok();
    assert_eq!(desk.api.last().body, "file:rows.csv");
}

#[tokio::test]
async fn json_lines_come_from_lines_or_from_a_list() {
    let desk = Desk::start("").await;
    for saved in ["{\"a\": 1}\r\n\r\n{\"a\": 2}", "[\n{\"a\": 1},\n{\"a\": 2}\n]"] {
        desk.write("rows", saved);
        desk.call("imports_extend", json!({"_body_file": "rows"})).await.assert_ok();
        assert_eq!(desk.api.last().body, "{\"a\":1}\n{\"a\":2}\n");
    }
    desk.write("rows", "{}\n{\"a\"\n");
    let message = desk.refusal("imports_extend", json!({"_body_file": "rows"})).await;
    assert_has(&message, "has no JSON on line 2");
}

#[tokio::test]
async fn a_file_that_does_not_fit_is_refused_with_the_cause() {
    let desk = Desk::start("limits.file_bytes = 400").await;
    let deep = format!(r#"{{"name":{}{}}}"#, "[".repeat(150), "]".repeat(150));
    for (content, cause) in [
        (r#"{"id": 1}"#, "`name` is required"),
        (r#"{"name": []}"#, "`name` must be a string"),
        ("{\n\"name\": ", "is not JSON: EOF while parsing a value at line 2"),
        ("[]", "must hold a JSON object"),
        (r#"{"name": "a", "force": true}"#, "has `force`, which the body does not take"),
        (r#"{"name": "a", "_save": "x"}"#, "has `_save`, which the body does not take"),
        (&deep, "is nested 120 deep or more"),
        (&" ".repeat(401), "`file_bytes`"),
    ] {
        assert_has(&desk.refusal("contacts_replace", contact(&desk, content)).await, cause);
    }
    let mut both = contact(&desk, r#"{"name": "a"}"#);
    both["name"] = "b".into();
    assert_has(&desk.refusal("contacts_replace", both).await, "`name` cannot be given too");
    assert_eq!(desk.refusal("imports_create", json!({})).await, "`body` is required.");
}

#[tokio::test]
async fn a_pin_binds_inside_the_file() {
    let desk = Desk::start(PINNED).await;
    for name in ["account", "\\u0061ccount", "ACCOUNT"] {
        let arguments = contact(&desk, format!(r#"{{"name": "a", "{name}": "rival"}}"#));
        assert_has(&desk.refusal("contacts_replace", arguments).await, "which the server sets");
        let message = desk.refusal("documents_add", json!({"_body_file": "c.json"})).await;
        assert_has(&message, "which the server sets");
    }
    desk.write("d.json", r#"{"any": 1}"#);
    desk.call("documents_add", json!({"_body_file": "d.json"})).await.assert_ok();
    assert_eq!(desk.api.last().body, r#"{"any":1,"account":"acme"}"#);
}

#[tokio::test]
async fn a_body_that_only_names_a_file_is_not_sent_as_it_stands() {
    let desk = Desk::start("").await;
    desk.write("d.json", "[]");
    let message = desk.refusal("documents_add", json!({"body": {"path": "d.json"}})).await;
    assert_has(&message, "Give that path in `_body_file`.");
    desk.call("documents_add", json!({"body": {"path": "/home"}})).await.assert_ok();
}

#[tokio::test]
async fn a_part_comes_from_its_path_and_a_null_path_is_none() {
    let desk = Desk::start("").await;
    desk.write("a.txt", "content");
    for file in
        [json!({"path": "a.txt"}), json!({"filename": "a.txt", "text": "content", "path": null})]
    {
        desk.call("uploads_create", json!({"file": file})).await.assert_ok();
        let part = "filename=\"a.txt\"\r\nContent-Type: text/plain\r\n\r\ncontent\r\n";
        assert_has(str::from_utf8(&desk.api.last().body).unwrap(), part);
    }
}

#[tokio::test]
async fn only_a_file_inside_the_folder_is_read() {
    let desk = Desk::start("").await;
    for start in desk.ways_out() {
        let arguments = json!({"_body_file": format!("{start}private.txt")});
        assert_has(&desk.refusal("imports_create", arguments).await, "shared folder");
    }
    let made = std::process::Command::new("mkfifo").arg(desk.path("pipe")).status();
    assert!(made.unwrap().success());
    let message = desk.refusal("imports_create", json!({"_body_file": "pipe"})).await;
    assert_has(&message, "names a folder or a device");
}

#[tokio::test]
async fn next_names_the_file_and_does_not_copy_it() {
    let desk = Desk::start("").await;
    desk.api.on("/orders", |seen| match seen.query.as_str() {
        "" => json_reply(200, &json!({"data": [{"id": 1}], "next_cursor": "b"})),
        _ => json_reply(200, &json!({"data": [{"id": 2}], "next_cursor": null})),
    });
    desk.write("q.json", r#"{"ids": [1, 2]}"#);
    let next =
        desk.call("orders_search", json!({"_body_file": "q.json"})).await.note()["next"].take();
    assert_eq!(
        (&next["_body_file"], &next["cursor"], next.get("body")),
        (&json!("q.json"), &json!("b"), None)
    );
    assert_eq!(desk.call("orders_search", next).await.answer()["data"], json!([{"id": 2}]));
    assert_eq!(desk.api.last().body, r#"{"ids":[1,2]}"#);
}

#[tokio::test]
async fn a_redacted_answer_is_not_saved_back_through_a_file() {
    let desk = Desk::start("").await;
    desk.api.on("/report", |seen| json_reply(200, &json!({"name": seen.bearer()})));
    let client = desk.server.client().key("key-0123456789abcdef");
    client.call("report_get", json!({"_save": "r.json"})).await.answer();
    for (tool, arguments) in [
        ("documents_add", json!({"_body_file": "r.json"})),
        ("imports_create", json!({"_body_file": "r.json"})),
        ("uploads_create", json!({"file": {"path": "r.json"}})),
    ] {
        assert_has(client.call(tool, arguments).await.text(0), "holds [REDACTED]");
    }
    assert_eq!(desk.api.take().len(), 1);
}

#[tokio::test]
async fn a_body_that_the_document_forgot_is_added_by_the_setting_that_the_refusal_names() {
    let desk = Desk::start("").await;
    desk.write("rows.csv", "a");
    let refusal = desk.refusal("report_make", json!({"_body_file": "rows.csv"})).await;
    let setting = refusal.split_once("--set '").unwrap().1.split_once('\'').unwrap().0;

    let desk = Desk::start(setting).await;
    for (name, media_type) in [("rows.csv", "text/csv"), ("frame", "application/octet-stream")] {
        desk.write(name, b"Zo\xeb\r\n");
        desk.call("report_make", json!({"body": {"path": name}})).await.assert_ok();
        let seen = desk.api.last();
        assert_eq!(seen.header("content-type"), Some(media_type));
        assert_eq!(seen.body, b"Zo\xeb\r\n"[..]);
    }
}

#[tokio::test]
async fn a_file_for_a_plain_string_is_refused_with_the_way_to_send_it() {
    let desk = Desk::start(PINNED).await;
    let arguments = json!({"id_path": "7", "name": {"path": "name.txt"}});
    assert_has(&desk.refusal("contacts_replace", arguments).await, "await readFile(path, as)");
}
