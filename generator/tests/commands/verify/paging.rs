//! Lists that cannot be walked, the rules that are proved for them, and `--fix`.

use super::*;
use crate::site::{ok, status};

const ALL: usize = 23;
const PAGE: usize = 10;

fn from(start: usize) -> Value {
    rows((start..ALL).take(PAGE))
}

fn orders(query: &str) -> Value {
    document(&[("/orders", "orders.list", &envelope(), query)])
}

/// `hop` is an offset that no name gives away.
fn hopping() -> Site {
    Site::start(|seen| ok(&json!({"items": from(seen.number("hop", 0)), "total": ALL})))
}

#[test]
fn each_way_to_page_is_proved_under_any_name() {
    let by_page = |first: usize| {
        Site::start(move |seen| {
            let start = seen.number("leaf", first).saturating_sub(first) * PAGE;
            ok(&json!({"items": from(start), "total": ALL}))
        })
    };
    let by_cursor = Site::start(|seen| {
        let start =
            seen.query("spot").and_then(|spot| spot.strip_prefix("at-")?.parse().ok()).unwrap_or(0);
        let mark = (start + PAGE < ALL).then(|| format!("at-{}", start + PAGE));
        ok(
            &json!({"items": from(start), "total": ALL, "meta": {"region": "north", "onward": mark}}),
        )
    });
    let by_id = Site::start(|seen| {
        let last = seen.query("beyond").and_then(|id| id.rsplit_once('-')?.1.parse::<usize>().ok());
        ok(&json!({"items": from(last.map_or(0, |last| last + 1)), "total": ALL}))
    });
    let with_a_flag = Site::start(|seen| {
        let start = seen.number("hop", 0);
        ok(&json!({"items": from(start), "has_more": start + PAGE < ALL}))
    });
    for (site, query, rule) in [
        (hopping(), "colour:string weight:integer hop:integer", "offset = \"hop\""),
        (with_a_flag, "weight:integer hop:integer", "offset = \"hop\""),
        (by_page(0), "leaf:integer", "page = \"leaf\""),
        (by_page(1), "leaf:integer", "page = \"leaf\""),
        (
            by_cursor,
            "colour:string spot:string",
            "cursor = \"spot\"\nnext_cursor = \"/meta/onward\"",
        ),
        (by_id, "colour:string beyond:string", "after = \"beyond\""),
    ] {
        let folder = Folder::with(&orders(query));
        let config = &run(&folder, &site, "openapi.json --json", 1).json()["findings"][0]["config"];
        assert_eq!(*config, format!("[tools.\"orders.list\".paging]\n{rule}\n"));
        folder.write(
            "toolsmith.toml",
            format!("spec = 'openapi.json'\n{}", config.as_str().unwrap()),
        );
        let printed = run(&folder, &site, "toolsmith.toml", 0);
        assert!(printed.stdout.starts_with("Tried 1 of 1 read"), "{printed:?}");
    }
}

#[test]
fn a_filter_is_no_rule_with_or_without_a_total() {
    for has_total in [true, false] {
        let site = Site::start(move |seen| match (seen.number("floor", 0), has_total) {
            (0, true) => ok(&json!({"items": from(0), "total": ALL})),
            (0, false) => ok(&json!({"items": from(0), "has_more": true})),
            (1..=PAGE, _) => ok(&json!({"items": from(20)})),
            _ => ok(&json!({"items": []})),
        });
        let report = verify(&orders("floor:integer"), &site, "", 1).0;
        assert!(
            findings(&report)[0]
                .starts_with("paging orders_list: the list stops after 10 records.")
        );
        assert!(!findings(&report)[0].contains(&ALL.to_string()), "{report}");
        assert_eq!(report["findings"][0]["config"], Value::Null);
    }
}

#[test]
fn a_list_that_fits_one_page_is_walked_in_small_ones() {
    let list = |counts_pages: bool| {
        Site::start(move |seen| {
            let size = seen.number("limit", 100);
            let start = seen.number("offset", 0) * if counts_pages { size } else { 1 };
            ok(&json!({"items": rows((start..9).take(size)), "total": 9}))
        })
    };
    let document = orders("offset:integer limit:integer");
    let asked = verify(&document, &list(false), "", 0).1;
    assert_eq!(
        asked,
        ["/orders", "/orders?limit=3", "/orders?offset=3&limit=3", "/orders?offset=6&limit=3"]
    );
    let report = verify(&document, &list(true), "", 1).0;
    assert_eq!(
        report["findings"][0]["config"],
        "[tools.\"orders.list\".paging]\npage = \"offset\"\nsize = \"limit\"\n"
    );
    // With only a size, there are no pages to get wrong.
    verify(&orders("limit:integer"), &list(false), "", 0);
}

#[test]
fn a_list_that_changes_or_is_refused_midway_is_no_finding() {
    let added = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let growing = Site::start(move |seen| {
        let total = ALL + added.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        ok(
            &json!({"items": rows((0..total).rev().skip(seen.number("offset", 0)).take(PAGE)), "total": total}),
        )
    });
    let failing = |code| {
        Site::start(move |seen| match seen.number("offset", 0) {
            0 => ok(&json!({"items": from(0), "total": ALL})),
            _ => status(code),
        })
    };
    let document = orders("offset:integer");
    let reason = |site| verify(&document, &site, "", 0).0["tools"][0]["reason"].clone();
    assert_eq!(reason(growing), "its list changed during the walk");
    assert_eq!(reason(failing(403)), "its list was not walked to the end");
    assert_eq!(
        findings(&verify(&document, &failing(500), "", 1).0),
        [
            "paging orders_list: the list stops after 10 records. The request for the next page gets 500."
        ]
    );
}

#[test]
fn fix_writes_the_rule_and_keeps_every_comment() {
    let (folder, site) = (Folder::with(&orders("hop:integer leaf:integer")), hopping());
    run(&folder, &site, "openapi.json --fix", 2).reports("toolsmith init");
    assert!(site.take().is_empty());
    let rule = "[tools.\"orders.list\".paging]\noffset = \"hop\"\n";
    for (before, after) in [
        ("# scripts = true\n", format!("# scripts = true\n\n{rule}")),
        ("name = 'shop' # ours\r\n", format!("name = 'shop' # ours\n\n{rule}").replace('\n', "\r\n")),
        (
            "[tools.'GET /orders'.paging]\n# Above\npage = 'leaf' # beside\n[limits]\n",
            "[tools.'GET /orders'.paging]\n# Above\n# beside\noffset = \"hop\"\n[limits]\n".to_owned(),
        ),
        (
            "tools = { 'orders.list' = { title = 'Orders' } } # all\n",
            "tools = { 'orders.list' = { title = 'Orders' , paging = { offset = \"hop\" } } } # all\n".to_owned(),
        ),
    ] {
        let first = if before.contains('\r') { "spec = 'openapi.json'\r\n" } else { "spec = 'openapi.json'\n" };
        folder.write("toolsmith.toml", format!("{first}{before}"));
        run(&folder, &site, "toolsmith.toml --fix", 0).prints("fixed: orders_list");
        assert_eq!(folder.read("toolsmith.toml"), format!("{first}{after}"));
        run(&folder, &site, "toolsmith.toml", 0);
    }
}
