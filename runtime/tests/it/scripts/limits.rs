//! Scripts that are endless or greedy, and APIs that ask them to wait.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;

use super::{message, note, read, serve, write};
use crate::support::{assert_has, json_reply};

#[tokio::test]
async fn each_limit_stops_a_script_and_is_named() {
    let config = "[limits]\nscript_cpu_seconds = 1\nscript_memory_bytes = 16_000_000\n\
                  script_calls = 20\nrequest_bytes = 100_000";
    let (api, server) = serve(config).await;
    for (script, limit) in [
        ("for (;;) {}", "script_cpu_seconds"),
        ("for (;;) try { await null; for (;;) {} } catch {}", "script_cpu_seconds"),
        ("const a = []; for (;;) a.push(new Uint8Array(1e6))", "script_memory_bytes"),
        (
            "let a; for (;;) a = [a, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8]",
            "script_memory_bytes",
        ),
        (
            "function fill() { let a; for (;;) a = {a} } try { fill() } catch (e) { throw e }",
            "script_memory_bytes",
        ),
        ("for (;;) await call('status_get').catch(() => {})", "script_calls"),
        ("for (;;) await call('none').catch(() => {})", "script_calls"),
        ("return 'x'.repeat(200000)", "request_bytes"),
    ] {
        let reply = read(&server.client(), script).await;
        assert_eq!(reply.refusal()["data"]["limit"], limit, "{script}: {}", reply.text(0));
        reply.assert_refused("SCRIPT_STOPPED", false);
    }
    assert_eq!(api.count("/status"), 20);
    assert_has(
        &message(&read(&server.client(), "let a;\n(() => { for (;;) a = Math.abs(1) })()").await),
        "Line 2",
    );
}

#[tokio::test]
async fn a_script_outlasts_the_time_of_one_call_and_each_call_has_that_time() {
    let (api, server) = serve("limits.timeout_seconds = 2").await;
    api.hold("/things/slow");
    let script = "const late = await call('things_get', {id: 'slow'}).catch(e => e.code); \
                  return [late, await call('status_get')]";
    assert_eq!(
        read(&server.client(), script).await.answer(),
        json!(["UPSTREAM_TIMEOUT", {"ok": true}])
    );
}

#[tokio::test]
async fn calls_past_those_at_once_wait_their_turn() {
    let (api, server) = serve("").await;
    api.hold("/status");
    let client = server.client();
    let script =
        "return (await Promise.all(Array.from({length: 30}, () => call('status_get')))).length";
    let (reply, ()) = tokio::join!(read(&client, script), async {
        api.until_holding(8).await;
        client.read("a").await.assert_ok();
        assert_eq!(api.count("/status"), 8);
        api.release();
    });
    assert_eq!(reply.answer(), 30);
}

#[tokio::test]
async fn a_call_waits_on_a_429_that_says_how_long() {
    let (api, server) = serve("").await;
    let busy = |wait: &'static str| {
        (StatusCode::TOO_MANY_REQUESTS, [("retry-after", wait)]).into_response()
    };
    let tries = AtomicUsize::new(0);
    api.on("/things/soon", move |_| match tries.fetch_add(1, Ordering::Relaxed) {
        0 => busy("2"),
        1 => busy("Wed, 21 Oct 2015 07:28:00 GMT"),
        _ => json_reply(200, &json!(1)),
    });
    let began = Instant::now();
    let reply = write(&server.client(), 1, "return call('things_change', {id: 'soon'})").await;
    assert!(began.elapsed() >= Duration::from_secs(3));
    assert_eq!(note(&reply)["writes"], json!({"done": 1, "failed": [], "unknown": []}));
    assert_eq!(api.take().len(), 3);

    api.on("/things/late", move |_| busy("3600"));
    api.on("/things/mute", |_| json_reply(429, &json!({})));
    let script = "return Promise.all(['late', 'mute'].map(id => call('things_get', {id}).catch(e => e.status)))";
    assert_eq!(read(&server.client(), script).await.answer(), json!([429, 429]));
    assert_eq!(api.take().len(), 2);
}

#[tokio::test]
async fn inner_calls_are_counted_and_logged() {
    let (api, server) = serve("limits.reads_per_minute = 2").await;
    let reply = read(&server.client(), "for (;;) await call('status_get')").await;
    assert_eq!(reply.refusal()["data"]["call"]["code"], "RATE_LIMITED");
    assert_eq!(api.count("/status"), 1);
    assert!(server.logged("tool", "status_get").await.is_some());
}

#[tokio::test]
async fn one_caller_that_asks_for_every_slot_gets_half() {
    let (api, server) = serve("limits.scripts_running = 4").await;
    api.hold("/status");
    let (greedy, other) = (server.client().key("greedy"), server.client().key("other"));
    let mut scripts = tokio::task::JoinSet::new();
    for _ in 0..6 {
        let greedy = greedy.clone();
        scripts.spawn(async move { read(&greedy, "return call('status_get')").await });
    }
    for _ in 0..4 {
        scripts.join_next().await.unwrap().unwrap().assert_refused("RATE_LIMITED", true);
    }
    api.until_holding(2).await;
    assert_eq!(read(&other, "return 1").await.answer(), 1);
    api.release();
    scripts.join_all().await.iter().for_each(|reply| reply.assert_ok());
    assert_eq!(read(&greedy, "return 2").await.answer(), 2);
}

#[tokio::test]
async fn only_the_first_wrong_names_are_compared_with_every_tool() {
    let (_api, server) = serve("").await;
    let script = "return Promise.all([1, 2, 3, 4].map(() => call('get_status').catch(e => e.body.similar?.[0])))";
    let wanted = json!(["status_get", "status_get", "status_get", null]);
    assert_eq!(read(&server.client(), script).await.answer(), wanted);
}

/// The servers inherit a filter under which they can set none of their own.
#[cfg(target_os = "linux")]
#[test]
fn with_no_sandbox_there_are_no_script_tools_unless_they_may_run_unconfined() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    use crate::support::Launch;

    let check = async {
        let launch = || Launch::new("http://127.0.0.1:9", "scripts = true");
        let server = launch().start().await;
        assert!(!server.client().tools().await.iter().any(|name| name.contains("script")));
        assert!(server.logged("message", "The script tools are left out").await.is_some());
        let server = launch().args(&["--scripts", "unconfined"]).start().await;
        assert_eq!(read(&server.client(), "return 1").await.answer(), 1);
    };
    let filtered = std::thread::spawn(|| {
        let (rules, refuse) =
            ([(libc::SYS_seccomp, vec![])], SeccompAction::Errno(libc::ENOSYS as u32));
        let architecture = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(rules.into(), SeccompAction::Allow, refuse, architecture);
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(check);
    });
    filtered.join().unwrap();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_sandbox_is_confined_and_ends_when_its_client_leaves() {
    use std::fs;

    use crate::support::eventually;

    let (api, server) = serve("").await;
    api.hold("/status");
    let client = server.client();
    let script = tokio::spawn(async move { read(&client, "await call('status_get')").await });
    api.until_holding(1).await;

    let parent = format!("PPid:\t{}\n", server.child.id().unwrap());
    let mut processes = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    let is_child = |status: String| status.contains(&parent);
    let sandbox =
        processes.find(|path| fs::read_to_string(path.join("status")).is_ok_and(is_child));
    let sandbox = sandbox.unwrap();
    let about = |file: &str| fs::read_to_string(sandbox.join(file)).unwrap();
    assert_eq!(about("environ"), "");
    assert_has(&about("status"), "Seccomp:\t2");
    assert_has(
        &about("limits").split_whitespace().collect::<Vec<_>>().join(" "),
        "Max cpu time 6 6",
    );

    script.abort();
    eventually("the sandbox's end", async || !sandbox.exists()).await;
}
