//! How many requests are sent, and when the run ends early.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::response::IntoResponse;

use super::*;
use crate::site::{ok, status};

fn gauges(count: usize) -> Value {
    let names: Vec<_> =
        (0..count).map(|n| (format!("/gauge{n}"), format!("gauge{n}.get"))).collect();
    let record = record();
    document(&Vec::from_iter(names.iter().map(|(path, name)| (&**path, &**name, &record, ""))))
}

#[test]
fn the_limit_holds_and_no_list_uses_it_up() {
    let (report, asked) =
        verify(&gauges(30), &Site::start(|_| ok(&json!({}))), "--max-requests 20", 0);
    assert_eq!([asked.len(), with_outcome(&report, "not-tried").len()], [20, 10]);

    let endless = Site::start(|seen| {
        let start = seen.number("offset", 0);
        ok(&json!({"items": rows(start..start + 10), "total": 1_000_000}))
    });
    let document = document(&[
        ("/a", "a.list", &envelope(), "offset:integer"),
        ("/b", "b.list", &envelope(), "offset:integer"),
    ]);
    let asked = verify(&document, &endless, "--max-requests 100", 0).1;
    assert_eq!(
        ["/a", "/b"].map(|path| asked.iter().filter(|one| one.starts_with(path)).count()),
        [21, 21]
    );
}

#[test]
fn a_busy_api_is_asked_again_unless_it_wants_a_long_wait() {
    let busy = |wait: &'static str| {
        let count = Arc::new(AtomicUsize::new(0));
        Site::start(move |_| match count.fetch_add(1, Ordering::Relaxed) {
            0 => ([("retry-after", wait)], status(429)).into_response(),
            _ => ok(&json!({})),
        })
    };
    for wait in ["0", "Sun, 06 Nov 1994 08:49:37 GMT"] {
        assert_eq!(verify(&gauges(1), &busy(wait), "", 0).1.len(), 2);
    }
    let (report, asked) = verify(&gauges(1), &busy("3600"), "", 1);
    assert_eq!(report["tools"][0]["reason"], "the API asks to wait for over a minute");
    assert_eq!(asked.len(), 1);
}

#[test]
fn a_refused_key_or_a_wrong_path_ends_the_run_with_the_diagnosis() {
    let wants_basic = |open: usize| {
        Site::start(move |seen| {
            let is_open = seen.path()["/gauge".len()..].parse::<usize>().unwrap() < open;
            match is_open || seen.header("authorization").starts_with("Basic ") {
                true => ok(&json!({})),
                false => ([("www-authenticate", "Basic")], status(401)).into_response(),
            }
        })
    };
    let help = r#"give --set 'credential.scheme="basic"'"#;
    let (report, asked) = verify(&gauges(40), &wants_basic(0), "", 1);
    assert_eq!((&report["diagnosis"]["help"], asked.len()), (&json!(help), 5));
    assert_eq!(verify(&gauges(6), &wants_basic(3), "", 1).0["diagnosis"]["help"], help);

    let site = Site::start(|seen| match seen.target.starts_with("/api/") {
        true => ok(&json!({})),
        false => (axum::http::StatusCode::NOT_FOUND, axum::Json(PRIVATE)).into_response(),
    });
    let (report, asked) = verify(&gauges(40), &site, "", 1);
    assert_eq!(report["diagnosis"]["help"], format!("give --base-url {}/api", site.url));
    assert!(findings(&report).is_empty() && asked.len() < 30, "{report}");
}

#[test]
fn an_api_that_is_down_or_never_answers_ends_the_run_after_the_first_reads() {
    let folder = Folder::with(&gauges(40));
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let verify = || {
        folder
            .run(&format!("verify openapi.json --base-url http://{address} --timeout-seconds 1"), 1)
    };
    verify().prints("the API is too slow").prints("Tried 4 of 40 reads");
    drop(silent);
    verify().prints("cannot be reached").prints("Tried 4 of 40 reads");
}
