//! `readFile` and `writeFile`.

use serde_json::json;

use super::{message, read, serve};
use crate::support::{Desk, assert_has};

const SCRIPTS: &str = "scripts = true";

#[tokio::test]
async fn a_script_reads_a_file_in_each_form_and_writes_new_ones() {
    let desk = Desk::start(SCRIPTS).await;
    desk.write("in.json", "\u{feff}{\"id\": 18446744073709551617}\r\n");
    desk.write("in.png", b"\x89PNG");
    let script = "
        await writeFile('out/copy.json', [await readFile('in.json', 'json')]);
        await writeFile('out/text', 'Größe\\n');
        await writeFile('out/decoded', 'iVBO\\nR_8', 'base64');
        await writeFile('out/bytes', Uint8Array.of(0, 255));
        return [await readFile('in.json'), await readFile('in.png', 'base64')]";
    let answer = read(&desk.server.client(), script).await.answer();
    assert_eq!(answer, json!(["{\"id\": 18446744073709551617}\r\n", "iVBORw=="]));
    assert_eq!(desk.read("out/copy.json"), br#"[{"id":18446744073709551617}]"#);
    assert_eq!(
        [desk.read("out/decoded"), desk.read("out/bytes")],
        [&b"\x89PNG\xff"[..], b"\0\xff"]
    );
    assert_eq!(desk.read("out/text"), "Größe\n".as_bytes());
}

#[tokio::test]
async fn a_mistake_throws_with_its_cause() {
    let desk = Desk::start(SCRIPTS).await;
    desk.write("old", b"\xff");
    for (script, cause) in [
        ("await writeFile('old', 'x')", "Line 1: writeFile: \"old\" is taken"),
        ("await readFile('old', 'text')", "is not UTF-8 text, at line 1"),
        ("await readFile('none', 'json')", "names no file"),
        ("await readFile('old', 'latin1')", "'text', 'json' or 'base64'"),
        ("await writeFile('new', undefined)", "is undefined"),
        ("await writeFile('new', 'a', 'latin1')", "can only be 'base64'"),
        ("await writeFile('new', 'a*b', 'base64')", "SyntaxError"),
        ("await all('orders_list', {_save: 'new'})", "`all` saves no page"),
    ] {
        assert_has(&message(&read(&desk.server.client(), script).await), cause);
    }
    assert_eq!((desk.names(""), desk.read("old")), (vec!["old".to_owned()], vec![0xff]));

    let (_api, plain) = serve("").await;
    for script in ["await readFile('shop.yaml')", "await writeFile('new', 'x')"] {
        assert_has(&message(&read(&plain.client(), script).await), "shares no folder");
    }
}

#[tokio::test]
async fn no_path_leaves_the_folder() {
    let desk = Desk::start(SCRIPTS).await;
    for start in desk.ways_out() {
        let reading = format!("await readFile('{start}private.txt')");
        assert_has(&message(&read(&desk.server.client(), &reading).await), "shared folder");
        let writing = format!("await writeFile('{start}new.txt', 'x')");
        let cause = if start == "link-" { "is taken" } else { "which stays inside it" };
        assert_has(&message(&read(&desk.server.client(), &writing).await), cause);
    }
    assert_eq!(desk.names(".."), ["private.txt", "shared"]);
}

#[tokio::test]
async fn a_scripts_files_share_file_bytes_and_not_request_bytes() {
    let limits = "limits = { file_bytes = 5000, request_bytes = 2000 }";
    let desk = Desk::start(&format!("{SCRIPTS}\n{limits}")).await;
    let script = "for (const name of 'ab') await writeFile(name, 'x'.repeat(3000))";
    let failed = read(&desk.server.client(), script).await;
    assert_has(&message(&failed), "\"b\" is past the limit");
    assert_eq!(
        (failed.note()["files_written"].take(), desk.names("")),
        (json!(["a"]), vec!["a".into()])
    );
    let twice = read(&desk.server.client(), "await readFile('a');\nawait readFile('a')").await;
    assert_has(&message(&twice), "Line 2: readFile: \"a\" is past the limit");
}

#[tokio::test]
async fn a_write_that_fails_halfway_leaves_nothing() {
    let desk = Desk::start("").await;
    let script = json!({"script": "await writeFile('new/big', 'x'.repeat(100000))"});
    let output = desk.call_on_a_full_disk("run_read_script", script).await;
    assert_has(&String::from_utf8_lossy(&output.stdout), "cannot be written (file too large)");
    assert_eq!(desk.names(""), [""; 0]);
}
