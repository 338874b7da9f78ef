//! Random APIs: any way of paging, under random names and envelopes, honest or with one quirk.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;
use crate::support::{Client, Launch};

const APIS: usize = 250;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Link,
    NextUrl,
    Cursor,
    LastId,
    Offset,
    /// With the first page's number.
    Page(usize),
}

/// What else an answer says of the list.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Sign {
    None,
    More(&'static str),
    Last(&'static str),
    Total(&'static str),
    Pages(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Quirk {
    Honest,
    /// No rule can be inferred from the argument's name.
    StrangeName,
    IgnoresPosition,
    /// Past the end it gives the first page, or the last.
    Wraps,
    Clamps,
    /// The caller may see none of the second page's records.
    Gap,
    StopsShort,
    StartsAtTheLastRecord,
    FailsLater,
    /// The first page goes, or more than a page is added before it, after the first request.
    Shrinks,
    Grows,
}

#[derive(Clone, Debug)]
struct Api {
    way: Way,
    sign: Sign,
    quirk: Quirk,
    argument: &'static str,
    /// The member or the header that has the cursor.
    cursor: String,
    /// The objects of a POST's body that the argument lies in. A GET has none.
    body: Option<&'static [&'static str]>,
    /// With `RECORDS` and `SIGNS` in it.
    envelope: &'static str,
    is_declared: bool,
    records: usize,
    size: usize,
}

fn pick<T: Copy>(random: &mut TestRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

impl Api {
    #[rustfmt::skip]
    fn random(random: &mut TestRng) -> Self {
        use Quirk::*;
        let way = pick(random, &[Way::Link, Way::NextUrl, Way::Cursor, Way::Cursor, Way::LastId, Way::Offset, Way::Page(0), Way::Page(1)]);
        let quirk = match random.random_bool(0.45) {
            true => Honest,
            false => pick(random, &[StrangeName, IgnoresPosition, Wraps, Clamps, Gap, StopsShort, StartsAtTheLastRecord, FailsLater, Shrinks, Grows]),
        };
        let total = Sign::Total(pick(random, &["total", "totalCount", "total_results_count", "nbHits", "numFound", "count"]));
        let more = Sign::More(pick(random, &["has_more", "hasNextPage", "moreResults", "IsTruncated"]));
        let last = Sign::Last(pick(random, &["last", "isLastPage", "done"]));
        let pages = Sign::Pages(pick(random, &["total_pages", "pageCount", "nbPages"]));
        let sign = match (quirk, way) {
            // With no total, no client can see these.
            (StopsShort | Shrinks | Grows, _) => total,
            (StrangeName | Gap, _) => pick(random, &[total, more, last]),
            (_, Way::Page(_)) => pick(random, &[Sign::None, total, more, last, pages]),
            _ => pick(random, &[Sign::None, total, more, last]),
        };
        let argument = pick(random, match way {
            _ if quirk == StrangeName => &["wo", "slice"][..],
            Way::Link | Way::NextUrl => &["page_token", "at"],
            Way::Cursor => &["cursor", "pageToken", "iterator", "Marker", "continuation_token", "resumeFrom"],
            Way::LastId => &["starting_after", "startAfter"],
            Way::Offset => &["offset", "$skip", "startAt", "rowOffset", "start_index", "firstResult"],
            Way::Page(_) => &["page", "pageNumber", "page_no", "currentPage", "pageindex"],
        });
        let is_post = !matches!(way, Way::Link | Way::NextUrl) && argument != "$skip" && random.random_bool(0.3);
        let envelope = pick(random, &[
            "RECORDS",
            r#"{"data":RECORDS,SIGNS}"#,
            r#"{"things":RECORDS,"meta":{SIGNS}}"#,
            r#"{"id":"query-1","type":"list","widgets":RECORDS,SIGNS}"#,
            r#"{"reply":{"status":"ok","type":"shop","page":{"widget":RECORDS,SIGNS}}}"#,
            r#"{"took":31,"a":1,"b":true,"c":"x","d":{},"e":null,"f":2,"hits":{"hits":RECORDS,SIGNS}}"#,
        ][usize::from(sign != Sign::None || matches!(way, Way::NextUrl | Way::Cursor))..]);
        Self {
            way, sign, quirk, argument, envelope,
            cursor: pick(random, &["%", "next_%", "nextCursor"]).replace('%', argument),
            body: is_post.then(|| pick(random, &[&[][..], &["query"], &["selector", "paging"]])),
            is_declared: random.random_bool(0.5),
            records: pick(random, &[0, 1, 4, 10, 14, 20, 23, 35]),
            size: pick(random, &[4, 7, 10]),
        }
    }

    fn operation(&self, name: &str) -> Value {
        let counts = matches!(self.way, Way::Offset | Way::Page(_));
        let schema = json!({"type": if counts { "integer" } else { "string" }});
        let mut operation = json!({"operationId": name});
        if self.is_declared {
            let first_page = Self { records: 35, quirk: Quirk::Honest, ..self.clone() };
            let schema = schema_of(&first_page.page(None, 0, "/").0);
            operation["responses"] = json!({"200": {"description": "OK", "content": {"application/json": {"schema": schema}}}});
        }
        let Some(outer) = self.body else {
            operation["parameters"] = json!([{"name": self.argument, "in": "query", "schema": schema},
                {"name": "limit", "in": "query", "schema": {"type": "integer"}}]);
            return json!({"get": operation});
        };
        let object = |members| json!({"type": "object", "properties": members});
        let inner = object(json!({self.argument: schema, "limit": {"type": "integer"}}));
        let body = outer.iter().rfold(inner, |inner, name| object(json!({*name: inner})));
        operation["requestBody"] = json!({"content": {"application/json": {"schema": body}}});
        json!({"post": operation})
    }

    /// The number in the position that a request gives.
    fn position(&self, seen: &Seen) -> Option<usize> {
        let body: Value = serde_json::from_slice(&seen.body).unwrap_or_default();
        let given = match self.body {
            Some(outer) => {
                outer.iter().fold(&body, |it, name| &it[name])[self.argument].to_string()
            }
            None => values(seen).remove(self.argument)?,
        };
        given.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()
    }

    /// The body and the next URL of the answer to the request with this `serial` number.
    fn page(&self, position: Option<usize>, serial: usize, route: &str) -> (Value, Option<String>) {
        let (size, quirk) = (self.size, self.quirk);
        let ids: Vec<_> = match quirk {
            Quirk::Shrinks if serial > 0 => (size..self.records).collect(),
            Quirk::Grows if serial > 0 => (100..size + 102).chain(0..self.records).collect(),
            _ => (0..self.records).collect(),
        };
        let is_counted = matches!(self.way, Way::Offset | Way::Page(_));
        let start = match (position.filter(|_| quirk != Quirk::IgnoresPosition), self.way) {
            (None, _) => 0,
            (Some(page), Way::Page(first)) => page.saturating_sub(first) * size,
            (Some(offset), Way::Offset) => offset,
            (Some(id), _) => ids.iter().position(|&it| it == id).map_or(0, |at| at + 1),
        };
        let start = match quirk {
            Quirk::Wraps if start >= ids.len() => 0,
            Quirk::Clamps => start.min(ids.len().saturating_sub(1) / size * size),
            Quirk::StartsAtTheLastRecord if !is_counted => start.saturating_sub(1),
            _ => start,
        };
        let end = if quirk == Quirk::StopsShort { ids.len().min(size * 2) } else { ids.len() };
        let shown = ids.get(start..end.min(start + size)).unwrap_or_default();
        let has_more = start + size < end;
        let cursor = shown.last().filter(|_| has_more).map(|id| format!("c{id}"));
        let url = cursor.as_ref().map(|cursor| format!("{route}?{}={cursor}", self.argument));

        let mut signs = match self.sign {
            Sign::None => json!({"ok": true}),
            Sign::More(name) => json!({name: has_more}),
            Sign::Last(name) => json!({name: !has_more}),
            Sign::Total(name) => json!({name: ids.len()}),
            Sign::Pages(name) => json!({name: ids.len().div_ceil(size)}),
        };
        match self.way {
            Way::Cursor => signs[&self.cursor] = cursor.into(),
            Way::NextUrl => signs["links"] = json!({"self": route, "next": url}),
            _ => {}
        }
        // Each record has a URL that is signed anew.
        let shown = shown.iter().filter(|&&id| self.shows(id));
        let records: Value = shown
            .map(|id| json!({"id": format!("r{id}"), "file": format!("/f?s={serial}")}))
            .collect();
        let signs = signs.to_string();
        let text = self.envelope.replace("SIGNS", &signs[1..signs.len() - 1]);
        let body = serde_json::from_str(&text.replace("RECORDS", &records.to_string())).unwrap();
        (body, url.filter(|_| self.way == Way::Link))
    }

    fn shows(&self, id: usize) -> bool {
        self.quirk != Quirk::Gap || id / self.size != 1
    }

    fn serve(self, mock: &Mock, route: String) {
        let serial = AtomicUsize::new(0);
        mock.on(&route.clone(), move |seen| {
            let position = self.position(seen);
            if self.quirk == Quirk::FailsLater && position.is_some_and(|at| at > 1) {
                return json_reply(500, &json!({}));
            }
            match self.page(position, serial.fetch_add(1, Relaxed), &route) {
                (body, Some(url)) => with_header(ok(body), "link", &format!("<{url}>; rel=next")),
                (body, None) if self.way == Way::Link => {
                    with_header(ok(body), "link", "<>; rel=first")
                }
                (body, None) => ok(body),
            }
        });
    }

    /// Whether each record that was there throughout is here, and none twice.
    fn is_exact(&self, found: &[usize]) -> bool {
        let distinct: HashSet<_> = found.iter().collect();
        distinct.len() == found.len()
            && (0..self.records).filter(|&id| self.shows(id)).all(|id| distinct.contains(&id))
    }
}

fn schema_of(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| (name.clone(), schema_of(value)));
            json!({"type": "object", "properties": Value::from_iter(members)})
        }
        Value::Array(items) => json!({"type": "array", "items": schema_of(&items[0])}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Number(_) => json!({"type": "integer"}),
        Value::String(_) | Value::Null => json!({"type": "string"}),
    }
}

fn ids_in(text: &str) -> Vec<usize> {
    let ids = text.split(r#""id":"r"#).skip(1);
    ids.map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect()
}

/// The ids that following `next` gives, and the notes if one has a doubt.
async fn walk(client: &Client, tool: &str) -> (Vec<usize>, Option<String>) {
    let (mut found, mut doubt, mut arguments) = (Vec::new(), None, json!({}));
    for _ in 0..40 {
        let reply = client.call(tool, arguments).await;
        let note = reply.result()["content"][1]["text"].as_str().unwrap_or("{}");
        let mut note: Value = serde_json::from_str(note).unwrap();
        if reply.is_error() || note.get("incomplete").or(note.get("changed")).is_some() {
            doubt = Some(note.to_string());
        }
        found.extend(ids_in(reply.text(0)));
        arguments = note["next"].take();
        if arguments.is_null() {
            return (found, doubt);
        }
    }
    panic!("the `next` of {tool} never ends");
}

#[tokio::test]
async fn a_walk_gives_each_record_once_or_says_that_it_may_not_have() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let apis: Vec<_> = (0..APIS).map(|_| Api::random(&mut random)).collect();
    let paths = apis.iter().enumerate();
    let paths = paths.map(|(n, api)| (format!("/{n}/widgets"), api.operation(&format!("list{n}"))));
    let document = json!({"openapi": "3.1.0", "info": {"title": "Random", "version": "1"},
        "paths": Value::from_iter(paths)});
    let mock = Mock::start().await;
    let config = "scripts = true\n[limits]\nreads_per_minute = 99999\nwrites_per_minute = 99999";
    let server = Launch::new(&mock.url, config).file("shop.yaml", document.to_string());
    let server = server.start().await;
    let client = server.client();

    let mut faults = Vec::new();
    for (n, api) in apis.iter().enumerate() {
        let (tool, is_honest) = (format!("list{n}"), api.quirk == Quirk::Honest);
        api.clone().serve(&mock, format!("/{n}/widgets"));
        let (found, doubt) = walk(&client, &tool).await;
        let is_exact = api.is_exact(&found);
        if !(if is_honest { is_exact && doubt.is_none() } else { is_exact || doubt.is_some() }) {
            faults.push(format!("`next` gave {found:?} and {doubt:?} of {api:?}"));
        }

        api.clone().serve(&mock, format!("/{n}/widgets"));
        let script = format!("return await all('{tool}')");
        let reply = match api.body {
            None => client.call("run_read_script", json!({"script": script})).await,
            Some(_) => {
                let writes = json!({&tool: 40});
                client.call("run_write_script", json!({"script": script, "writes": writes})).await
            }
        };
        if if reply.is_error() { is_honest } else { !api.is_exact(&ids_in(reply.text(0))) } {
            faults.push(format!("`all` gave {:.200} of {api:?}", reply.text(0)));
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
