//! APIs that mislead.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

#[tokio::test]
async fn the_first_page_number_is_asked_for_whatever_the_document_says() {
    let operation =
        "get: {%, parameters: [{name: page, in: query, schema: {type: integer, default: 1}}]}";
    for (first, all) in [(0, 23), (1, 23), (0, 10), (1, 10), (0, 3), (1, 3), (0, 11), (1, 0)] {
        let rows = Rows::start(operation, "", move |asked| {
            ok(slice(asked.number("page").unwrap_or(0).saturating_sub(first) * 10, 10, all))
        })
        .await;
        rows.assert_gives(json!({}), 0..all).await;
        rows.assert_gives(json!({"page": 0}), 0..all).await;
    }
}

#[tokio::test]
async fn where_asking_cannot_tell_the_first_number_there_is_no_next() {
    let calls = AtomicUsize::new(0);
    let rows = Rows::start(&get("page#", ""), "", move |_| {
        ok(json!([{"load": calls.fetch_add(1, Ordering::Relaxed)}, {"load": 0}]))
    })
    .await;
    let part = rows.call(json!({})).await;
    part.assert_says("incomplete", "whether `page` starts at 0 or 1");
    assert_eq!(part.note().get("next"), None);
}

#[tokio::test]
async fn a_clamped_page_is_not_the_last() {
    let rows = Rows::start(&get("page# limit#", ""), "", |asked| {
        ok(slice((asked.number("page").unwrap_or(1) - 1) * 7, 7, 23))
    })
    .await;
    rows.assert_gives(json!({"limit": 100}), 0..23).await;
}

#[tokio::test]
async fn a_page_past_the_end_may_be_an_error_or_the_last_one_again() {
    for (all, is_error) in [(20, true), (23, true), (23, false), (20, false), (4, false)] {
        let rows = Rows::start(&get("page#", ""), "", move |asked| {
            let (page, last) = (asked.number("page").unwrap_or(1), usize::div_ceil(all, 10));
            if page > last && is_error {
                return json_reply(404, &json!({"detail": "No such page"}));
            }
            ok(slice((page.min(last) - 1) * 10, 10, all))
        })
        .await;
        if is_error || all == 23 {
            rows.assert_gives(json!({}), 0..all).await;
        } else {
            // With no shorter page, this cannot be told from an API that stops short.
            let parts = rows.follow(json!({})).await;
            assert_eq!(ids(&parts), Vec::from_iter(0..all));
            parts.last().unwrap().assert_says("incomplete", "the same records");
        }
    }
}

#[tokio::test]
async fn an_api_that_ignores_the_page_is_said_to() {
    let rows = Rows::start(&get("page# limit#", ""), "", |_| ok(slice(0, 10, 23))).await;
    let parts = rows.follow(json!({"limit": 10})).await;
    assert_eq!(ids(&parts), Vec::from_iter(0..10));
    parts[0].assert_says("incomplete", "the same records");
}

#[tokio::test]
async fn a_token_that_repeats_at_the_end_ends_the_list() {
    for repeats_records in [false, true] {
        let rows = Rows::start(&get("cursor", ""), "", move |asked| {
            let start = asked.number("cursor").unwrap_or(0);
            let next = if repeats_records { (start + 10).min(20) } else { (start + 10).min(23) };
            ok(json!({"data": slice(start, 10, 23), "next_cursor": format!("c{next}")}))
        })
        .await;
        rows.assert_gives(json!({}), 0..23).await;
    }
}

#[tokio::test]
async fn a_cursor_leads_past_empty_pages_but_not_for_ever() {
    let rows = Rows::start(&get("cursor", ""), "", |asked| {
        let step = asked.number("cursor").unwrap_or(0);
        let data = if step == 2 { slice(0, 3, 3) } else { json!([]) };
        ok(json!({"data": data, "next_cursor": format!("c{}", step + 1)}))
    })
    .await;
    let parts = rows.follow(json!({})).await;
    assert_eq!(ids(&parts), [0, 1, 2]);
    parts.last().unwrap().assert_says("incomplete", "no records");
}

#[tokio::test]
async fn a_list_that_runs_newest_first_goes_on_by_before() {
    let rows = Rows::start(&get("after# before# limit#", ""), "", |asked| {
        let (from, to) = match (asked.number("after"), asked.number("before")) {
            (Some(after), _) => (after + 1, (after + 11).min(23)),
            (None, before) => (before.unwrap_or(23).saturating_sub(10), before.unwrap_or(23)),
        };
        ok((from..to).rev().map(|id| json!({"id": id})).collect())
    })
    .await;
    rows.assert_gives(json!({}), (0..23).rev()).await;
}

#[tokio::test]
async fn an_id_that_is_inclusive_repeats_no_record() {
    let rows = Rows::start(&get("after_id# limit#", ""), "", |asked| {
        ok(slice(asked.number("after_id").unwrap_or(0), 10, 23))
    })
    .await;
    rows.assert_gives(json!({}), 0..23).await;
}

#[tokio::test]
async fn a_filter_by_time_is_not_given_an_id() {
    let operation = "get: {%, parameters: [{name: limit, in: query, schema: {type: integer}},
        {name: after, in: query, schema: {type: string, format: date-time}}, {name: since, in: query}]}";
    let rows = Rows::start(operation, "", |_| ok(slice(0, 10, 23))).await;
    rows.call(json!({"limit": 10})).await.assert_says("incomplete", "as many as were asked for");
    assert_eq!(rows.queries(), ["limit=10"]);
}

#[tokio::test]
async fn more_with_no_way_to_it_is_said() {
    for (member, words) in [("has_more", "not how to get them"), ("total", "10 of its total of 23")]
    {
        let value = if member == "total" { json!(23) } else { json!(true) };
        let answer = json!({"data": slice(0, 10, 23), member: value});
        let rows = Rows::start(&get("", ""), "", move |_| ok(answer.clone())).await;
        rows.call(json!({})).await.assert_says("incomplete", words);
    }
}

#[tokio::test]
async fn whatever_may_mean_more_is_a_doubt_and_nothing_else_is() {
    for (arguments, beside, header, is_doubt) in [
        ("", json!({"size": 25}), "", true),
        ("", json!({"remaining": 5}), "", true),
        ("", json!({"has_more": "True"}), "", true),
        ("", json!({"more": 1}), "", true),
        ("", json!({"resumptionToken": "c10"}), "", true),
        ("", json!({"older": "/rows?c=10"}), "", true),
        ("", json!({"timed_out": true}), "", true),
        ("", json!({}), r#"{"TotalPages": 3}"#, true),
        ("cursor", json!({}), "", true),
        ("start#", json!({}), "", true),
        ("year#", json!({"took": 31, "request_id": "abc123"}), "", false),
        ("", json!({"total": 150.0, "total_amount": 4200}), "", false),
        ("", json!({"next_run": "2027-01-01T00:00:00Z", "syncToken": "s1"}), "", false),
    ] {
        let mut answer = beside.clone();
        answer["data"] = slice(0, 10, 10);
        let answer = move |_: &Asked| with_header(ok(answer.clone()), "x-pagination", header);
        let note = Rows::start(&get(arguments, ""), "", answer).await.call(json!({})).await.note();
        assert_eq!(note.get("incomplete").is_some(), is_doubt, "{arguments} {beside}: {note}");
    }
}

#[tokio::test]
async fn a_records_own_total_and_next_are_not_a_lists() {
    let answer = json!({"id": 1, "total": 99, "next": "/rows?id=2", "lines": slice(0, 2, 2)});
    let rows = Rows::start(&get("", ""), "", move |_| ok(answer.clone())).await;
    assert_eq!(rows.call(json!({})).await.note(), json!({}));
}

#[tokio::test]
async fn a_list_that_moves_between_pages_is_said_to() {
    let listing = |all: Vec<usize>| {
        move |asked: &Asked| {
            let page = all.iter().skip(asked.number("offset").unwrap_or(0)).take(10);
            ok(
                json!({"data": Value::from_iter(page.map(|id| json!({"id": id}))), "total": all.len()}),
            )
        }
    };
    let rows = Rows::start(&get("offset#", ""), "", listing((0..23).collect())).await;
    let next = rows.call(json!({})).await.note()["next"].take();
    rows.answer(listing((3..23).collect()));
    rows.call(next.clone()).await.assert_says("changed", "went from 23 to 20");
    rows.answer(listing((90..93).chain(0..23).collect()));
    let part = rows.call(next).await;
    part.assert_says("changed", "went from 23 to 26");
    part.assert_says("changed", "overlaps the one before");
}

#[tokio::test]
async fn a_page_that_was_worked_off_is_noticed_with_no_total() {
    for (argument, stride) in [("offset", 1), ("page", 10)] {
        let listing = |from: usize| {
            move |asked: &Asked| {
                let at = asked.number(argument).map_or(0, |at| at * stride - stride / 10 * 10);
                ok(slice(from + at, 10, 30))
            }
        };
        let rows = Rows::start(&get(&format!("{argument}#"), ""), "", listing(0)).await;
        let next = rows.call(json!({})).await.note()["next"].take();
        rows.answer(listing(10));
        rows.call(next).await.assert_says("changed", "The page before has changed");
    }
}

#[tokio::test]
async fn an_offset_that_counts_pages_is_not_believed() {
    let answer = |asked: &Asked| ok(slice(asked.number("offset").unwrap_or(0) * 10, 10, 230));
    let rows = Rows::start(&get("offset#", ""), "", answer).await;
    rows.call(json!({})).await.assert_says("incomplete", "`offset` does not count records");
}

#[tokio::test]
async fn a_cycle_of_any_length_ends() {
    let rows = Rows::start(&get("cursor", ""), "", |asked| {
        let start = asked.number("cursor").unwrap_or(0);
        let next = if start == 90 { 30 } else { start + 10 };
        ok(json!({"data": slice(start, 10, 100), "next_cursor": format!("c{next}")}))
    })
    .await;
    rows.follow(json!({})).await.last().unwrap().assert_says("incomplete", "the same records");
}

#[tokio::test]
async fn a_size_with_no_position_is_asked_whether_it_cut_the_list() {
    let listing = |all| move |asked: &Asked| ok(slice(0, asked.number("limit").unwrap_or(12), all));
    let rows = Rows::start(&get("limit#", ""), "", listing(12)).await;
    rows.assert_gives(json!({}), 0..12).await;
    rows.answer(listing(30));
    rows.call(json!({})).await.assert_says("incomplete", "a larger `limit` gives more");
}

#[tokio::test]
async fn an_echoed_filter_is_no_cursor() {
    let answer = |_: &Asked| ok(json!({"data": slice(0, 3, 3), "region": "eu-west-1"}));
    let rows = Rows::start(&get("region", ""), "", answer).await;
    for arguments in [json!({}), json!({"region": "eu-west-1"})] {
        assert_eq!(rows.call(arguments).await.note(), json!({}));
    }
    assert_eq!(rows.queries(), ["", "region=eu-west-1", "region=eu-west-1"]);
}

#[tokio::test]
async fn a_write_that_does_not_list_gets_no_next_and_no_doubt() {
    for (name, parameters, given) in [
        ("things", "count#", json!({"count": 10})),
        ("createThings", "limit# offset#", json!({"limit": 10})),
        ("updateThings", "page# limit#", json!({"page": 1})),
    ] {
        let more = format!("operationId: {name}, x-mcp: {{name: list}}, {}", envelope(""));
        let operation = get(parameters, &more).replace("get: {%,", "post: {");
        let answer = |_: &Asked| ok(json!({"data": slice(0, 10, 10), "total": 500}));
        let rows = Rows::start(&operation, "", answer).await;
        assert_eq!(rows.call(given).await.note(), json!({}), "{name}");
    }
}

#[tokio::test]
async fn a_write_is_sent_once_whatever_its_answer() {
    let operation = get("page#", &envelope("")).replace("get:", "post:");
    let config = "[limits]\nresult_bytes = 50";
    let rows = Rows::start(&operation, config, |_| ok(json!({"data": slice(0, 10, 23)}))).await;
    let part = rows.call(json!({})).await;
    part.assert_says("cut", "do not repeat it");
    assert_eq!((part.note().get("next"), rows.queries().len()), (None, 1));
}
