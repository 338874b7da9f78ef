//! Each way of paging, over 23 records in pages of 10.

use super::*;

fn next_start(start: usize) -> Option<usize> {
    Some(start + 10).filter(|&next| next < 23)
}

#[tokio::test]
async fn a_link_header_needs_no_declaration() {
    let rows = Rows::start(&get("", ""), "", |asked| {
        let start = asked.number("from").unwrap_or(0);
        let link = match next_start(start) {
            Some(next) => format!(
                r#"<{0}>; title="a, b"; rel=first, <{0}?from={next}>; REL="last next""#,
                asked.url
            ),
            None => format!("<{}>; rel=first", asked.url),
        };
        with_header(with_header(ok(slice(start, 10, 23)), "link", &link), "x-total-count", "23")
    })
    .await;
    rows.assert_gives(json!({}), 0..23).await;
    assert_eq!(rows.queries(), ["", "from=10", "from=20"]);
    assert_eq!(rows.call(json!({})).await.note()["total"], 23);
}

#[tokio::test]
async fn a_next_url_is_found_wherever_envelopes_keep_it() {
    for place in [
        r#""next":URL"#,
        r#""@odata.nextLink":URL"#,
        r#""links":{"pages":{"next":URL}}"#,
        r#""_links":{"next":{"href":URL}}"#,
        r#""links":[{"rel":"self","href":"/rows"},{"rel":"next","href":URL}]"#,
        r#""next_page_uri":URL"#,
    ] {
        let rows = Rows::start(&get("", ""), "", move |asked| {
            let start = asked.number("at").unwrap_or(0);
            let url = json!(next_start(start).map(|next| format!("/rows?at=c{next}")));
            let members = place.replace("URL", &url.to_string());
            ok(serde_json::from_str(&format!(r#"{{"data":{},{members}}}"#, slice(start, 10, 23)))
                .unwrap())
        })
        .await;
        rows.assert_gives(json!({}), 0..23).await;
    }
}

#[tokio::test]
async fn a_cursor_goes_to_the_argument_that_takes_it() {
    for (argument, declared, place) in [
        ("cursor", "", r#""response_metadata":{"next_cursor":CURSOR}"#),
        ("pageToken", "", r#""nextPageToken":CURSOR"#),
        ("continue", "", r#""metadata":{"continue":CURSOR}"#),
        ("page_token", "", r#""next_page":CURSOR"#),
        ("page", "next_page: {type: string}", r#""next_page":CURSOR"#),
        ("offset", "offset: {type: string}", r#""offset":CURSOR"#),
        (
            "after",
            "paging: {properties: {next: {properties: {after: {}}}}}",
            r#""paging":{"next":{"after":CURSOR}}"#,
        ),
    ] {
        let rows = Rows::start(&get(argument, &envelope(declared)), "", move |asked| {
            let start = asked.number(argument).unwrap_or(0);
            let cursor = json!(next_start(start).map(|next| format!("c{next}")));
            let members = place.replace("CURSOR", &cursor.to_string());
            ok(serde_json::from_str(&format!(r#"{{"data":{},{members}}}"#, slice(start, 10, 23)))
                .unwrap())
        })
        .await;
        rows.assert_gives(json!({}), 0..23).await;
        assert_eq!(
            rows.queries(),
            ["".into(), format!("{argument}=c10"), format!("{argument}=c20")]
        );
    }
}

#[tokio::test]
async fn a_cursor_may_come_in_a_header() {
    let rows = Rows::start(&get("cursor", ""), "", |asked| {
        let start = asked.number("cursor").unwrap_or(0);
        let next = next_start(start).map(|next| format!("c{next}")).unwrap_or_default();
        with_header(ok(slice(start, 10, 23)), "x-next-cursor", &next)
    })
    .await;
    rows.assert_gives(json!({}), 0..23).await;
}

#[tokio::test]
async fn the_last_id_is_given_as_the_type_that_the_argument_takes() {
    let operation = get("starting_after", &envelope("has_more: {type: boolean}"));
    let rows = Rows::start(&operation, "", |asked| {
        let start = asked.number("starting_after").map_or(0, |id| id + 1);
        ok(json!({"data": slice(start, 10, 23), "has_more": next_start(start).is_some()}))
    })
    .await;
    rows.assert_gives(json!({"fields": ["id"]}), 0..23).await;
    assert_eq!(rows.queries(), ["", "starting_after=9", "starting_after=19"]);
    let next = rows.call(json!({"fields": ["id"]})).await.note()["next"].take();
    assert_eq!((&next["starting_after"], &next["fields"]), (&json!("9"), &json!(["id"])));
}

#[tokio::test]
async fn an_offset_goes_on_from_where_the_caller_began() {
    for name in ["offset", "first", "$skip"] {
        let rows = Rows::start(&get(&format!("{name}# max#"), ""), "", move |asked| {
            ok(slice(asked.number(name).unwrap_or(0), 10, 23))
        })
        .await;
        rows.assert_gives(json!({}), 0..23).await;
        rows.assert_gives(json!({name.trim_start_matches('$'): 7}), 7..23).await;
    }
}

const SEARCH: &str = "post: {%, MORE requestBody: {content: {application/json: {schema: {properties:
    {q: {type: string}, page: {properties: {token: {type: string}, size: {type: integer}}}}}}}},
    responses: {200: {description: OK, content: {application/json: {schema: {properties:
    {data: {type: array, items: {type: object}}, page: {properties: {next_token: {type: string}}}}}}}}}}";

fn search(asked: &Asked) -> Response {
    let page: Value = serde_json::from_str(asked.text("page").unwrap()).unwrap();
    assert_eq!((asked.text("q"), &page["size"]), (Some("tea"), &json!(10)));
    let start = page["token"].as_str().map_or(0, |token| token[1..].parse().unwrap());
    let next = next_start(start).map(|next| format!("c{next}")).unwrap_or_default();
    ok(json!({"data": slice(start, 10, 23), "page": {"next_token": next}}))
}

#[tokio::test]
async fn a_post_pages_within_its_body() {
    for effect in ["x-mcp: {effect: read},", ""] {
        let rows = Rows::start(&SEARCH.replace("MORE", effect), "", search).await;
        rows.assert_gives(json!({"q": "tea", "page": {"size": 10}}), 0..23).await;
        assert_eq!(rows.queries().len(), 3);
    }
}

#[tokio::test]
async fn a_stated_rule_pages_by_names_that_say_nothing() {
    for stated in [
        "x-mcp: {records: /data, paging: {cursor: wo, next_cursor: /rand/weiter}}",
        "x-fern-pagination: {cursor: $request.wo, next_cursor: $response.rand.weiter, results: $response.data}",
        "x-speakeasy-pagination: {type: cursor, inputs: [{name: wo, in: parameters, type: cursor}],
            outputs: {nextCursor: $.rand.weiter}}",
        "x-speakeasy-pagination: {type: cursor, inputs: [{name: nach, in: parameters, type: cursor}],
            outputs: {nextCursor: '$.data[-1].id'}}",
        "x-mcp: {paging: {after: nach}}",
        "x-mcp: {paging: {offset: wo}}",
        "x-mcp: {paging: {next_url: /rand.adresse}}",
        "x-ms-pageable: {nextLinkName: rand.adresse, itemName: data}",
    ] {
        let rows = Rows::start(&get("wo nach#", stated), "", |asked| {
            let start = asked.number("wo").or(asked.number("nach").map(|id| id + 1)).unwrap_or(0);
            let url = next_start(start).map(|next| format!("{}?wo=c{next}", asked.url));
            let cursor = next_start(start).map(|next| format!("c{next}"));
            ok(json!({"data": slice(start, 10, 23), "rand": {"weiter": cursor}, "rand.adresse": url}))
        })
        .await;
        rows.assert_gives(json!({}), 0..23).await;
    }
}

#[tokio::test]
async fn a_rule_that_is_stated_of_a_write_is_believed_at_any_depth() {
    let body = "requestBody: {content: {application/json: {schema: {properties: {a: {properties:
        {b: {properties: {c: {properties: {wo: {type: integer}}}}}}}}}}}}";
    for (stated, start_of) in [
        ("x-mcp: {paging: {offset: a.b.c.wo}}", (|at| at) as fn(usize) -> usize),
        (
            "x-speakeasy-pagination: {inputs: [{name: wo, type: page}], outputs: {numPages: $.n}}",
            |page| (page - 1) * 10,
        ),
        (
            "x-speakeasy-pagination: {inputs: [{name: wo, type: cursor}],
                outputs: {nextCursor: '$.data[-1].id'}}",
            |id| id + 1,
        ),
    ] {
        let rows = Rows::start(&format!("post: {{%, {stated}, {body}}}"), "", move |asked| {
            let given: Value = serde_json::from_str(asked.text("a").unwrap_or("{}")).unwrap();
            let start = given["b"]["c"]["wo"].as_u64().map_or(0, |at| start_of(at as usize));
            ok(json!({"data": slice(start, 10, 23), "n": 3}))
        })
        .await;
        rows.assert_gives(json!({}), 0..23).await;
        assert_eq!(rows.queries().len(), 4, "{stated}");
    }
}

#[tokio::test]
async fn a_next_link_that_says_that_it_has_no_records_is_the_end() {
    let rows = Rows::start(&get("cursor", ""), "", |asked| {
        let start = asked.number("cursor").unwrap_or(0);
        let link = format!("<?cursor=c{}>; rel=next; results=\"{}\"", start + 10, start < 20);
        with_header(ok(slice(start, 10, 23)), "link", &link)
    })
    .await;
    rows.assert_gives(json!({}), 0..23).await;
    assert_eq!(rows.queries().len(), 3);
}

#[tokio::test]
async fn paging_can_be_turned_off() {
    let operation = get("page#", "x-mcp: {paging: {enabled: false}}");
    let rows = Rows::start(&operation, "", |_| ok(slice(0, 10, 23))).await;
    assert_eq!(rows.call(json!({})).await.note(), json!({}));
    assert_eq!(rows.queries(), [""]);
}
