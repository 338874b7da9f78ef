//! `_save`: an answer as a new file in the shared folder.

use serde_json::json;

use crate::support::{Desk, assert_has, json_reply, typed};

#[tokio::test]
async fn a_file_has_the_bytes_that_came() {
    let desk = Desk::start("").await;
    let long = b"1,caf\xc3\xa9\r\n".repeat(20_000);
    for (number, (media_type, bytes)) in [
        ("text/csv; charset=utf-8", &*long),
        ("text/csv; charset=iso-8859-1", b"caf\xe9\r\n"),
        ("text/csv", b"\xef\xbb\xbfa,b\n"),
        ("text/plain", b"\x89PNG\xff\x00"),
        ("application/json", b"{ \"id\": 18446744073709551617 }\n"),
        ("image/png", b"\x89PNG"),
        ("text/plain", b""),
    ]
    .into_iter()
    .enumerate()
    {
        let (path, answer) = (format!("new/folder/{number}"), bytes.to_vec());
        desk.api.on("/report", move |_| typed(200, media_type, answer.clone()));
        let saved = desk.call("report_get", json!({"_save": path})).await;
        let told = json!({"path": path, "bytes": bytes.len(), "media_type": media_type});
        assert_eq!((saved.answer(), saved.block(1).is_null()), (told, true));
        assert!(desk.read(&path) == bytes, "{media_type}");
    }
    assert_eq!(desk.names(""), ["new"]);
}

#[tokio::test]
async fn no_credential_is_saved_in_any_character_set() {
    const KEY: &str = "key-0123456789abcdef";
    let desk = Desk::start("").await;
    let wide = format!("\u{feff}a {KEY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [("narrow", format!("a {KEY}").into_bytes()), ("wide", wide)] {
        desk.api.on("/report", move |_| typed(200, "text/csv", bytes.clone()));
        let saved = desk.server.client().key(KEY).call("report_get", json!({"_save": name})).await;
        assert_has(saved.note()["redacted"].as_str().unwrap(), "held a credential");
        assert_eq!(desk.read(name), b"a [REDACTED]");
    }
}

#[tokio::test]
async fn a_saved_page_is_whole_and_says_that_the_list_goes_on() {
    let desk = Desk::start("limits.result_bytes = 1000\ntools.'orders.list'.fields = ['id']").await;
    let page = json!({"data": [{"id": 1, "notes": "n".repeat(20_000)}], "next_cursor": "b"});
    let answer = page.clone();
    desk.api.on("/orders", move |_| json_reply(200, &answer));
    let saved = desk.call("orders_list", json!({"_save": "1.json", "fields": ["id"]})).await;
    assert_eq!(desk.read("1.json"), page.to_string().as_bytes());
    assert_eq!(saved.answer()["path"], "1.json");
    let note = saved.note();
    assert_eq!((&note["next"]["cursor"], note["next"].get("_save")), (&json!("b"), None));
    assert_eq!(
        note["saved"],
        "`fields` was not applied: the file has every field. The file holds one page, and the \
         list may go on. Give the next call a new `_save`."
    );
}

#[tokio::test]
async fn an_error_a_receipt_and_no_content_leave_no_file() {
    let desk = Desk::start("").await;
    desk.api.on("/report", |_| json_reply(404, &json!({"message": "none"})));
    let failed = desk.call("report_get", json!({"_save": "r"})).await;
    assert_eq!(failed.refusal(), json!({"message": "none"}));
    for (status, body, shown) in
        [(202, r#"{"id":1}"#, r#"{"id":1}"#), (204, "", r#"{"status":204}"#)]
    {
        desk.api.on("/report", move |_| typed(status, "application/json", body));
        let reply = desk.call("report_get", json!({"_save": "r"})).await;
        assert_eq!(reply.text(0), shown);
        assert_has(reply.note()["saved"].as_str().unwrap(), "Nothing was saved");
    }
    assert_eq!(desk.names(""), [""; 0]);
}

#[tokio::test]
async fn a_name_that_is_taken_or_leads_out_is_refused_before_anything_is_sent() {
    let desk = Desk::start("").await;
    desk.write("old", "old");
    let refusal = async |path: &str| desk.refusal("report_make", json!({"_save": path})).await;
    assert_has(&refusal("./old").await, "is taken");
    assert_has(&refusal("old/new").await, "cannot be written");
    for path in [".", "new/", "a\nb"] {
        assert_has(&refusal(path).await, "is no name for a file");
    }
    for start in desk.ways_out() {
        let cause = if start == "link-" { "is taken" } else { "which stays inside it" };
        assert_has(&refusal(&format!("{start}new.txt")).await, cause);
    }
    assert_has(&refusal("door/more/new.txt").await, "which stays inside it");
    assert_eq!(desk.names(".."), ["private.txt", "shared"]);
}

#[tokio::test]
async fn a_name_that_is_taken_during_the_call_keeps_its_file() {
    let desk = Desk::start("").await;
    for tool in ["report_get", "report_make"] {
        desk.api.hold("/report");
        let meanwhile = async {
            desk.api.until_holding(1).await;
            assert_has(&desk.refusal(tool, json!({"_save": tool})).await, "is taken");
            desk.write(tool, "the user's");
            desk.api.release();
        };
        let (reply, ()) = tokio::join!(desk.call(tool, json!({"_save": tool})), meanwhile);
        assert_eq!(desk.read(tool), b"the user's");
        if tool == "report_get" {
            assert_has(reply.refusal()["message"].as_str().unwrap(), "Nothing was saved");
        } else {
            reply.assert_ok();
            assert_has(reply.note()["saved"].as_str().unwrap(), "do not repeat it");
        }
    }
    assert_eq!(desk.names(""), ["report_get", "report_make"]);
}

#[tokio::test]
async fn a_link_that_appears_during_the_call_leads_nothing_out() {
    let desk = Desk::start("").await;
    desk.api.hold("/report");
    let meanwhile = async {
        desk.api.until_holding(1).await;
        std::os::unix::fs::symlink("..", desk.path("out")).unwrap();
        desk.api.release();
    };
    let (reply, ()) = tokio::join!(desk.call("report_get", json!({"_save": "out/r"})), meanwhile);
    assert_has(reply.refusal()["message"].as_str().unwrap(), "which stays inside it");
    assert_eq!(desk.names(".."), ["private.txt", "shared"]);
}

#[tokio::test]
async fn a_write_that_fails_halfway_or_passes_the_limit_leaves_nothing() {
    let desk = Desk::start("limits.file_bytes = 99_999").await;
    desk.api.on("/report", |_| typed(200, "text/plain", "x".repeat(100_000)));
    let arguments = json!({"_save": "new/r.txt"});
    assert_has(desk.call("report_get", arguments.clone()).await.text(0), "`file_bytes`");
    let output = desk.call_on_a_full_disk("report_get", arguments).await;
    assert_has(&String::from_utf8_lossy(&output.stderr), "cannot be written (file too large)");
    assert_eq!(desk.names(""), [""; 0]);
}

#[tokio::test]
async fn json_under_a_pictures_name_is_said_to_be_json() {
    let desk = Desk::start("").await;
    desk.api.on("/report", |_| typed(200, "application/json", br#"{"content":"iVBO"}"#.to_vec()));
    let saved = desk.call("report_get", json!({"_save": "photo.png"})).await;
    assert_has(saved.note()["saved"].as_str().unwrap(), "holds the answer's JSON");
    assert!(desk.call("report_get", json!({"_save": "photo.JSON"})).await.block(1).is_null());
}

#[tokio::test]
async fn only_a_harmless_call_is_told_how_to_name_the_root() {
    let desk = Desk::start("").await;
    assert_has(&desk.refusal("tree_get", json!({"path": ""})).await, r#"For the root, try "/""#);
    assert!(!desk.refusal("tree_delete", json!({"path": ""})).await.contains("root"));
    desk.call("tree_get", json!({"path": "/"})).await.assert_ok();
    assert_eq!(desk.api.last().path, "/tree/%2F");
}
