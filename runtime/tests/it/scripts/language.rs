//! What a script is given, and what comes back from it.

use serde_json::json;

use super::{message, note, read, serve, write};
use crate::support::{Launch, assert_has, json_reply, typed};

#[tokio::test]
async fn script_tools_are_off_unless_asked_for_and_do_not_count_toward_search() {
    let plain = Launch::new("http://127.0.0.1:9", "").start().await;
    let tools = plain.client().tools().await;
    assert!(!tools.iter().any(|name| name.contains("script")));

    let config = format!("search_above = {}", tools.len());
    let server =
        Launch::new("http://127.0.0.1:9", &config).args(&["--scripts", "true"]).start().await;
    let scripts = ["run_read_script", "run_write_script", "run_delete_script"].map(String::from);
    assert_eq!(server.client().tools().await, [tools, scripts.into()].concat());
}

#[tokio::test]
async fn each_kind_of_answer_becomes_a_value() {
    let (api, server) = serve("").await;
    api.on("/things/text", |_| typed(200, "text/plain", "[1] é"));
    api.on("/things/empty", |_| typed(204, "application/json", ""));
    api.on("/things/picture", |_| typed(200, "image/png", vec![0, 255]));
    api.on("/things/torn", |_| typed(200, "application/json", "{\"a\":"));
    let script = "return Promise.all(['json', 'text', 'empty', 'picture', 'torn'].map(id => call('things_get', {id})))";
    let picture = json!({"media_type": "image/png", "content_base64": "AP8="});
    let wanted = json!([{"ok": true}, "[1] é", {"status": 204}, picture, "{\"a\":"]);
    assert_eq!(read(&server.client(), script).await.answer(), wanted);
}

#[tokio::test]
async fn a_failure_throws_its_status_code_and_body() {
    let (api, server) = serve("").await;
    api.on("/things/gone", |_| json_reply(404, &json!({"why": "gone"})));
    api.on("/things/down", |_| typed(503, "text/html", "<h1>Down</h1>"));
    let script = "return Promise.all(['gone', 'down', undefined].map(id => \
                  call('things_get', {id}).catch(e => [e.status, e.code, e.status && e.body])))";
    let wanted = json!([
        [404, "UPSTREAM_ERROR", {"why": "gone"}],
        [503, "UPSTREAM_ERROR", "<h1>Down</h1>"],
        [null, "INVALID_INPUT", null],
    ]);
    assert_eq!(read(&server.client(), script).await.answer(), wanted);

    let uncaught = read(&server.client(), "let a;\n\nawait call('things_get', {id: 'gone'})").await;
    assert_has(&message(&uncaught), "Line 3: things_get: The API answered 404");
    assert_eq!(uncaught.refusal()["data"]["call"]["body"], json!({"why": "gone"}));
}

#[tokio::test]
async fn a_mistake_is_named_with_its_line() {
    let (api, server) = serve("").await;
    for (script, wanted) in [
        ("let a;\nlet a;", "Line 2: SyntaxError"),
        ("if (true) {\nreturn 1", "Line 2: SyntaxError"),
        ("await sleep(1);\n[1].map(n =>\nn.a.b)", "Line 3: TypeError"),
        ("await fetch('/')", "Line 1: ReferenceError: fetch is not defined"),
        ("const f = () => f() + 1;\nf()", "Line 1: RangeError"),
        ("const all = await all('status_get')", "it hides the function"),
        ("throw 'no luck'", "no luck"),
        ("throw null", "It threw null."),
        ("const a = Array(1e5).fill().map(Object); await Promise.reject(null)", "It threw null."),
        ("queueMicrotask(() => { throw null }); await sleep(1)", "It threw null."),
        ("queueMicrotask(() => { throw 7 }); await sleep(1)", "7"),
        ("throw new Error('out of memory')", "Error: out of memory"),
        ("await call('things_get', {id: 'a', size: new Date('')})", "`size` is NaN"),
        ("await call('things_get', {id: 'a', size: Math.abs})", "`size` is [function abs]"),
        ("await call('things_get', {id: 'a', size: [1, undefined]})", "item `1` is undefined"),
        ("await import('os')", "could not load module"),
        ("return [call('status_get')]", "lacks an `await`"),
        ("const a = {}; a.a = a; return a", "circular"),
        ("await new Promise(() => {})", "nothing will settle"),
        ("\ncall('thing_get'); return 1", "Line 2: This was not awaited, and failed: thing_get"),
        ("await call('things_get', {id: 'a', size: 0 / 0})", "`size` is NaN"),
        ("await call('things_get', {id: 'a', size: 9007199254740993})", "must be a BigInt"),
        ("await call('run_read_script', {script: ''})", "Tool run_read_script not found"),
    ] {
        let reply = read(&server.client(), script).await;
        reply.assert_refused("SCRIPT_FAILED", false);
        assert_has(&message(&reply), wanted);
    }
    assert_eq!(api.count("/things/a"), 0);
}

#[tokio::test]
async fn no_value_turns_into_nothing_in_silence() {
    let (_api, server) = serve("").await;
    let script = "return [new Map([['a', 1]]), new Set([2]), new Map([[3, 4]]).values(), 0 / 0, \
                  new Error('e'), '😀'.slice(0, 1), new Date(0)]";
    let wanted = json!([{"a": 1}, [2], [4], "NaN", {"message": "e"}, "\u{fffd}", "1970-01-01T00:00:00.000Z"]);
    assert_eq!(read(&server.client(), script).await.answer(), wanted);
    for (value, wanted) in [
        ("new Map([[{a: 1}, 2], [{a: 3}, 4]])", r#"[[{"a":1},2],[{"a":3},4]]"#),
        ("new Map([[1, 2], ['1', 3]])", r#"[[1,2],["1",3]]"#),
        ("new Map([[9, 'first'], [2, undefined]])", r#"{"9":"first","2":null}"#),
        ("Object.assign([], {a: 1})", r#"{"a":1}"#),
        ("'ab'.match(/a(b)/)", r#"["ab","b"]"#),
        (
            "[/a/g, Symbol('s'), Math.abs, new WeakSet()]",
            r#"["/a/g","Symbol(s)","[function abs]","[object WeakSet]"]"#,
        ),
        ("[Uint8Array.of(1, 2), Uint8Array.of(3).buffer, new Date('')]", r#"[[1,2],[3],"NaN"]"#),
        ("new Error('e', {cause: 1})", r#"{"message":"e","cause":1}"#),
    ] {
        assert_eq!(read(&server.client(), &format!("return {value}")).await.text(0), wanted);
    }
    assert_has(read(&server.client(), "1 + 1").await.text(1), "needs `return`");
    assert_has(read(&server.client(), "sleep(1e6); return 1").await.text(1), "not awaited");
}

#[tokio::test]
async fn a_script_can_use_a_timeout_and_turn_text_into_base64_and_back() {
    let (_api, server) = serve("").await;
    let script = "await new Promise(wake => setTimeout(wake, 1)); \
                  const encoded = new TextEncoder().encode('é東😀%').toBase64(); \
                  return [encoded, new TextDecoder().decode(Uint8Array.fromBase64(encoded))]";
    assert_eq!(
        read(&server.client(), script).await.answer(),
        json!(["w6nmnbHwn5iAJQ==", "é東😀%"])
    );
    let uncalled = write(&server.client(), 1, "async () => call('things_change', {id: 'a'})").await;
    assert_has(uncalled.text(1), "only the body of a function");
}

#[tokio::test]
async fn numbers_keep_their_digits() {
    const NUMBERS: &str = "[9007199254740991,9007199254740993,-123456789012345678901234567890,\
                           0.1,0.12345678901234567890123,1e400,2.5e-7]";
    let (api, server) = serve("").await;
    api.on("/things/n", |_| typed(200, "application/json", NUMBERS));
    let get = "const n = await call('things_get', {id: 'n'});";
    assert_eq!(read(&server.client(), &format!("{get} return n")).await.text(0), NUMBERS);
    let script = format!(
        "{get} return [typeof n[0], typeof n[1], (n[4] * 2).toFixed(3), JSON.stringify(n[1] + 2n)]"
    );
    let wanted = json!(["number", "bigint", "0.247", "9007199254740995"]);
    assert_eq!(read(&server.client(), &script).await.answer(), wanted);
}

#[tokio::test]
async fn the_log_keeps_its_start_and_its_end_and_outlives_an_error() {
    let (_api, server) = serve("").await;
    let short =
        read(&server.client(), "console.log('a', 1, {b: [2n]}); console.error(null); return 0")
            .await;
    assert_eq!(note(&short), json!({"log": ["a 1 {\"b\":[2]}", "null"]}));

    let script = "for (let n = 0; n < 2000; n++) console.log('line', n); throw new Error('late')";
    let long = read(&server.client(), script).await;
    assert!(long.is_error() && long.text(1).len() < 4500, "{long:?}");
    for part in ["[\"line 0\",", "lines left out", ",\"line 1999\"]"] {
        assert_has(long.text(1), part);
    }
    let endless =
        read(&server.client(), "for (let n = 0; n < 10050; n++) console.log(n); return 0").await;
    assert_has(endless.text(1), "later lines are not kept");
}

#[tokio::test]
async fn a_script_never_sees_the_credential() {
    let (api, server) = serve("").await;
    api.on("/things/echo", |seen| json_reply(200, &json!({"key": seen.bearer()})));
    let script = "return [...(await call('things_get', {id: 'echo'})).key].join('')";
    let reply = read(&server.client().key("sk-0123456789abcdefghij"), script).await;
    assert_eq!(reply.answer(), toolsmith_runtime::REDACTED);
}

#[tokio::test]
async fn what_was_redacted_is_not_saved_back_and_the_marker_is_otherwise_text() {
    let (api, server) = serve("").await;
    api.on("/things/echo", |seen| {
        json_reply(200, &json!({"url": format!("/?key={}", seen.bearer())}))
    });
    let [ann, bob, cat] =
        ["ann", "bob", "cat"].map(|name| server.client().key(&format!("{name}-0123456789abcdef")));
    for note in
        ["url", "encodeURIComponent(url)", "btoa(url)", "btoa('a' + url)", "btoa('ab' + url)"]
    {
        let script = format!(
            "const {{url}} = await call('things_get', {{id: 'echo'}}); await call('things_change', {{id: 'a', note: {note}}})"
        );
        assert_has(&message(&write(&ann, 1, &script).await), "`note` holds [REDACTED]");
    }
    let change = json!({"id": "a", "note": bob.read("echo").await.answer()["url"]});
    bob.call("things_change", change.clone()).await.assert_refused("INVALID_INPUT", false);
    assert_eq!(api.count("/things/a"), 0);

    cat.call("things_change", change).await.assert_ok();
    let script = "if ('[REDACTED]') return call('things_change', {id: 'a'})";
    write(&ann, 1, script).await.assert_ok();
}

/// This test program has no such line, and must not be started again.
#[tokio::test]
async fn a_program_that_lacks_the_sandbox_line_says_so() {
    use std::sync::Arc;

    use toolsmith_runtime::{
        Answering, Arguments, Backend, Caller, Catalog, Context, Engine, Output, Settings, Tool,
    };

    struct Idle;
    impl Backend for Idle {
        fn call<'a>(&'a self, _: &'a Context, _: &'a Tool, _: &'a Arguments) -> Answering<'a> {
            Box::pin(async { Ok(Output::text("").into()) })
        }
    }
    let tool =
        Tool::new(&json!({"name": "a", "annotations": {"readOnlyHint": true}}), Arc::new(Idle));
    let engine = Engine::new(&Settings::default()).unwrap();
    let scripts = toolsmith_runtime::script_tools(&engine, true.into()).unwrap();
    let catalog = Catalog::builder("app").tools([tool]).meta_tools(scripts).build().unwrap();
    let context = engine.context(&catalog, Caller::unrestricted());
    let output =
        context.call("run_read_script", Arguments::parse(r#"{"script": ""}"#).unwrap()).await;
    assert_has(&output.refusal().unwrap().message, "script_sandbox()");
}
