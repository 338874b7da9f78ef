//! `all`, and what is said of a list that `call` gave only a page of.

use serde_json::{Value, json};

use super::{message, note, read};
use crate::support::{Launch, Mock, Served, assert_has, json_reply};

const DOCUMENT: &str = r"
openapi: 3.1.0
info: {title: Shop, version: '1'}
paths:
  /orders:
    get:
      operationId: orders.list
      parameters: [{name: page, in: query, schema: {type: integer, default: 1}}]
      responses:
        '200':
          description: Orders
          content:
            application/json:
              schema: {type: array, items: {type: object, properties: {id: {type: integer}}}}
  /status:
    get: {operationId: status.get}
";

/// Three pages of two orders, with `Link` headers. The page `broken` fails.
async fn serve_orders(config: &str, broken: u64) -> (Mock, Served) {
    let api = Mock::start().await;
    let url = api.url.clone();
    api.on("/orders", move |seen| {
        let page: u64 = seen.query.strip_prefix("page=").map_or(1, |page| page.parse().unwrap());
        let ids = (2 * page - 1..=2 * page).filter(|id| *id <= 6);
        let orders: Value = ids.map(|id| json!({"id": id})).collect();
        let mut reply = json_reply(if page == broken { 500 } else { 200 }, &orders);
        if page < 3 {
            let link = format!("<{url}/orders?page={}>; rel=\"next\"", page + 1);
            reply.headers_mut().insert("link", link.parse().unwrap());
        }
        reply
    });
    let launch = Launch::new(&api.url, &format!("scripts = true\n{config}"));
    let server = launch.file("shop.yaml", DOCUMENT).start().await;
    (api, server)
}

const IDS: &str = "return (await all('orders_list')).map(order => order.id)";

#[tokio::test]
async fn all_gives_every_record_and_call_says_that_there_are_more() {
    let (_api, server) = serve_orders("", 0).await;
    assert_eq!(read(&server.client(), IDS).await.answer(), json!([1, 2, 3, 4, 5, 6]));
    let one_page = read(&server.client(), "return (await call('orders_list')).length").await;
    assert_has(note(&one_page)["calls"].as_str().unwrap(), "orders_list: `call` gave one page");
    assert_has(&message(&read(&server.client(), "await all('status_get')").await), "Use `call`");
}

#[tokio::test]
async fn all_never_gives_a_part() {
    let (_api, server) = serve_orders("", 2).await;
    assert_has(&message(&read(&server.client(), IDS).await), "answered 500");
    let (_api, server) = serve_orders("limits.script_calls = 2", 0).await;
    assert_eq!(read(&server.client(), IDS).await.refusal()["data"]["limit"], "script_calls");
}

#[tokio::test]
async fn only_the_call_that_goes_on_from_a_page_clears_its_warning() {
    let (_api, server) = serve_orders("", 0).await;
    for (pages, is_warned) in [("1, 3", true), ("1, 2", true), ("1, 2, 3", false)] {
        let script =
            format!("for (const page of [{pages}]) await call('orders_list', {{page}}); return 0");
        let reply = read(&server.client(), &script).await;
        assert_eq!(reply.body.contains("gave one page"), is_warned, "{pages}: {reply:?}");
    }
}

#[tokio::test]
async fn all_throws_when_the_pages_go_round() {
    let (api, server) = serve_orders("", 0).await;
    api.on("/orders", |seen| {
        let page: u64 = seen.query.strip_prefix("page=").map_or(1, |page| page.parse().unwrap());
        let mut reply = json_reply(200, &json!([{"id": page}]));
        let link = format!("</orders?page={}>; rel=\"next\"", page % 3 + 1);
        reply.headers_mut().insert("link", link.parse().unwrap());
        reply
    });
    assert_has(&message(&read(&server.client(), IDS).await), "`all` cannot get every record");
    assert!(api.count("/orders") <= 4);
}
