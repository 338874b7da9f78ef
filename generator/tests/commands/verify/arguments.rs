//! Where the values of arguments come from.

use super::*;
use crate::site::{ok, status};

#[test]
fn a_nested_get_has_the_ids_of_a_parent_whose_list_is_not_empty() {
    let document = document(&[
        ("/shops/{shop}/items/{item_id}", "items.get", &record(), ""),
        ("/shops/{id}/items", "items.list", &list(), "purge:boolean"),
        ("/shops/search", "shops.search", &list(), ""),
        ("/stock", "stock.get", &record(), "shop_id:string!"),
    ]);
    let site = Site::start(|seen| match seen.target.replace(PRIVATE, "").as_str() {
        "/shops/search" => ok(&rows([1, 2])),
        "/shops/-1/items" => ok(&json!([])),
        "/shops/-2/items" => ok(&rows([7])),
        "/shops/-2/items/-7" | "/stock?shop_id=-1" => ok(&json!({})),
        _ => status(404),
    });
    let (report, asked) = verify(&document, &site, "", 0);
    assert_eq!(
        with_outcome(&report, "ok"),
        ["items_get", "items_list", "shops_search", "stock_get"]
    );
    assert_eq!(asked.len(), 5, "{asked:?}");
}

#[test]
fn a_record_is_asked_for_by_the_member_that_its_path_takes() {
    let open = json!({"type": "object"});
    let document = document(&[
        ("/issues", "issues.list", &json!({"type": "array", "items": open}), ""),
        ("/issues/{index}", "issues.get", &open, ""),
    ]);
    for (issue, wanted) in [
        (json!({"id": 90, "position": 4, "url": "https://shop.test/issues/4"}), vec!["/issues/4"]),
        (json!({"id": 90, "index": 4}), vec!["/issues/4"]),
        (json!({"id": 90, "number": 4}), vec!["/issues/90", "/issues/4"]),
    ] {
        let site = Site::start(move |seen| match seen.path() {
            "/issues" => ok(&json!([issue])),
            "/issues/4" => ok(&json!({})),
            _ => status(404),
        });
        assert_eq!(verify(&document, &site, "", 0).1[1..], wanted);
    }
}

#[test]
fn a_value_is_given_pinned_or_an_example_and_a_missing_one_is_named() {
    let mut document = document(&[
        ("/rates", "rates.get", &record(), "year:integer! limit:integer"),
        ("/taxes", "taxes.get", &record(), "year:integer!"),
    ]);
    let site = Site::start(|_| ok(&json!({})));
    let asked = |document: &Value, flags| {
        let mut asked = verify(document, &site, flags, 0).1;
        asked.sort();
        asked
    };
    let flags = "--with year=1 --with limit=3 --with taxes_get.year=2";
    assert_eq!(asked(&document, flags), ["/rates?year=1&limit=3", "/taxes?year=2"]);
    assert_eq!(asked(&document, "--set pins.year=4"), ["/rates?year=4", "/taxes?year=4"]);
    document["paths"]["/rates"]["get"]["parameters"][0]["examples"] = json!({"now": {"value": 5}});
    assert_eq!(asked(&document, ""), ["/rates?year=5"]);

    let folder = Folder::with(&document);
    assert_eq!(
        run(&folder, &site, "openapi.json", 0).stdout,
        "not tried: taxes_get: no value is known for `year`: give --with year=VALUE\n\n\
         Tried 1 of 2 reads in 1 request: 1 worked, with 0 findings.\n"
    );
    run(&folder, &site, "openapi.json --with yaer=1", 2).reports("did you mean `year`?");
}

#[test]
fn no_write_and_no_stream_is_called_and_a_dry_run_calls_nothing() {
    let mut document = document(&[
        ("/items", "items.list", &list(), ""),
        ("/items/{id}/delete", "items.remove", &record(), ""),
        ("/feed", "feed.get", &record(), ""),
    ]);
    document["paths"]["/feed"]["get"]["responses"]["200"]["content"] =
        json!({"text/event-stream": {}});
    document["paths"]["/items/search"]["post"] = json!({"operationId": "items.search"});
    document["paths"]["/items"]["delete"] = json!({"operationId": "items.clear"});
    let site = Site::start(|_| ok(&rows([1])));
    assert_eq!(
        run(&Folder::with(&document), &site, "openapi.json --dry-run", 0).stdout,
        "items_list  GET /items\nIt would call 1 read, each once it has values for its arguments.\n"
    );
    let (report, asked) = verify(&document, &site, "", 0);
    assert_eq!(asked, ["/items"]);
    assert_eq!(
        with_outcome(&report, "not-tried"),
        ["feed_get", "items_clear", "items_remove", "items_search"]
    );
}
