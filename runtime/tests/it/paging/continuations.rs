//! A next URL and a continuation are input, and change nothing that the server sets.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use toolsmith_runtime::Settings;

use super::*;

const PINNED: &str = "[pins]\nteam = 'blue-team'\n[credential]\nquery = 'ticket'";

/// An API whose first page names `next`, in which `URL` is its own.
async fn linking(parameters: &str, config: &str, next: &'static str) -> Rows {
    Rows::start(&get(parameters, ""), config, move |asked| match asked.text("at") {
        None => ok(json!({"data": slice(0, 3, 6), "next": next.replace("URL", &asked.url).replace("KEY", KEY)})),
        Some(_) => ok(json!({"data": slice(3, 3, 6), "next": null})),
    })
    .await
}

#[tokio::test]
async fn a_next_url_gives_its_whole_query_declared_or_not() {
    let rows = linking("size# state", "", "URL?at=a%2Bb%26c&size=3&tag=x&tag=y").await;
    let next = rows.call(json!({"state": "open"})).await.note()["next"].take();
    assert_eq!(next["size"], 3);
    rows.call(next).await;
    assert_eq!(rows.queries()[1], "size=3&at=a%2Bb%26c&tag=x&tag=y");
}

#[tokio::test]
async fn a_next_url_that_only_counts_keeps_the_filters() {
    let rows = linking("at# state", "", "URL?at=3").await;
    rows.assert_gives(json!({"state": "open"}), 0..6).await;
    assert_eq!(rows.queries()[1], "at=3&state=open");
}

#[tokio::test]
async fn a_next_url_of_another_origin_or_route_is_not_followed() {
    let other = Mock::start().await;
    let elsewhere = format!("{}/rows?at=3", other.url).leak();
    for (next, words) in [
        (&*elsewhere, "another origin"),
        ("URL/../admin?at=3", "another route"),
        ("URL/7?at=3", "another route"),
        ("URL?at=3&_method=DELETE", "`_method`"),
    ] {
        let rows = linking("", "", next).await;
        let parts = rows.follow(json!({})).await;
        parts[0].assert_says("incomplete", words);
        assert_eq!((parts.len(), rows.queries().len()), (1, 1));
    }
    assert!(other.take().is_empty());
}

#[tokio::test]
async fn a_next_url_neither_shows_nor_changes_a_pin_or_the_credential() {
    for url in ["URL?at=3&team=blue-team&ticket=KEY", "URL?at=3&team=red&ticket=other&Team=red"] {
        let rows = linking("team", PINNED, url).await;
        let next = rows.call(json!({})).await.note()["next"].take();
        let token = next["_resume"].as_str().unwrap();
        let carried = URL_SAFE_NO_PAD.decode(token.split_once(".q").unwrap().1).unwrap();
        assert_eq!((next.as_object().unwrap().len(), &*carried), (1, &b"at=3"[..]));
        rows.call(next).await;
        assert_eq!(rows.queries()[1], format!("team=blue-team&ticket={KEY}&at=3"));
    }
}

#[tokio::test]
async fn a_continuation_adds_only_the_parameters_that_were_sealed() {
    let rows = linking("", "", "URL?at=3").await;
    let next = rows.call(json!({})).await.note()["next"].take();
    let (start, _) = next["_resume"].as_str().unwrap().split_once(".q").unwrap();
    let unsealed = start.split_once(".s").unwrap().0;
    rows.queries();
    for (start, query) in [(start, "at=3&deleted=true"), (start, "at=4"), (unsealed, "at=3")] {
        let forged = format!("{start}.q{}", URL_SAFE_NO_PAD.encode(query));
        let part = rows.call(json!({"_resume": forged})).await;
        assert!(part.0.is_error && part.text().contains("was changed"), "{query}: {part:?}");
    }
    let stranger = Caller::unrestricted().credential("another-key-0123456789");
    assert!(rows.server.call(&stranger, "list", next).await.is_error);
    assert_eq!(rows.queries(), [""; 0]);
}

#[tokio::test]
async fn a_replica_needs_the_same_key_only_for_added_parameters() {
    let replica = |rows: &Rows, key: &str| {
        let mut settings = Settings::default();
        settings.confirm_key = Some(key.repeat(32).into());
        Server::builder(&rows.model.api).settings(settings).base_url(&rows.api.url).build().unwrap()
    };
    for (declared, key, is_taken) in [("", "a", true), ("", "b", false), ("at#", "b", true)] {
        let mut rows = linking(declared, "", "URL?at=3").await;
        rows.server = replica(&rows, "a");
        let next = rows.call(json!({})).await.note()["next"].take();
        rows.server = replica(&rows, key);
        let part = rows.call(next).await;
        assert_eq!(part.text().contains("another --confirm-key"), !is_taken, "{part:?}");
        assert_eq!(part.0.is_error, !is_taken);
    }
}

#[tokio::test]
async fn a_link_to_an_alias_gives_only_the_declared_paging_arguments() {
    let rows = linking("cursor state", "", "/shops/7/rows?cursor=c3&state=gone&shard=4").await;
    let next = rows.call(json!({"state": "open"})).await.note()["next"].take();
    rows.call(next).await;
    assert_eq!(rows.queries(), ["state=open", "cursor=c3&state=open"]);
}

#[tokio::test]
async fn a_next_url_or_a_cursor_past_the_limit_is_not_handed_on() {
    let many: Vec<_> = (0..201).map(|n| format!("p{n}=1")).collect();
    for (next, words) in [
        (format!("URL?{}", many.join("&")), "over 200 parameters"),
        (format!("URL?at={}", "x".repeat(9000)), "over 8 KiB"),
        ("x".repeat(13_000), "over 12 KiB"),
    ] {
        let part = linking("cursor", "", next.leak()).await.call(json!({})).await;
        part.assert_says("incomplete", words);
        assert_eq!(part.note().get("next"), None);
    }
}

#[tokio::test]
async fn a_continuation_is_refused_if_it_is_damaged_or_for_other_arguments() {
    let rows = linking("state", "", "URL?at=3").await;
    let mut next = rows.call(json!({})).await.note()["next"].take();
    next["state"] = Value::Null;
    assert_eq!(ids(&[rows.call(next.clone()).await]), [3, 4, 5]);
    next["state"] = "closed".into();
    assert!(rows.call(next).await.text().contains("was given for other arguments"));
    for damaged in [json!("page 2"), json!(2), json!("é"), json!("a1.w99")] {
        let part = rows.call(json!({"_resume": damaged})).await;
        assert!(part.text().contains("is not one that this server gave"), "{part:?}");
    }
    assert_eq!(ids(&[rows.call(json!({"_resume": ""})).await]), [0, 1, 2]);
}
