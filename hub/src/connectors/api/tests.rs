//! What may be saved, and the exact request that each value gives. Nothing here is sent.

use serde_json::{Value, json};

use super::check::check;
use super::{CustomApi, lower};
use crate::outbound::Guard;
use crate::store::AgentIdentity;

const URL: &str = "https://example.com";

/// A POST with the optional variables `s`, `n`, `list` and `object`, and these changes.
fn api(request: Value) -> CustomApi {
    let mut whole = json!({"method": "POST", "url": URL});
    whole.as_object_mut().unwrap().extend(request.as_object().unwrap().clone());
    let variables = json!([
        {"name": "s"},
        {"name": "n", "type": "integer"},
        {"name": "list", "type": "array"},
        {"name": "object", "type": "object"},
        {"name": "who", "source": "context", "context": "agent.name"},
        {"name": "plan", "source": "constant", "value": "gold"},
    ]);
    let api = json!({"name": "t", "description": "T", "request": whole, "variables": variables});
    serde_json::from_value(api).unwrap()
}

struct Rendered {
    url: String,
    headers: Value,
    body: Option<String>,
}

fn rendered(request: Value, values: Value) -> Result<Rendered, String> {
    let (api, text) = (api(request), str::to_owned);
    check(&api, &Guard::default()).map_err(|error| error.to_string())?;
    let agent = AgentIdentity {
        id: text("1"),
        name: text("Help desk"),
        workspace_id: text("2"),
        workspace_name: text("Shop"),
    };
    let lowered = lower::request(
        &api,
        crate::placeholders::Values::example(&agent),
        values.as_object().unwrap(),
    );
    let (mut head, body) = lowered.map_err(|refusal| refusal.message)?.0.into_parts();
    head.headers.remove("user-agent");
    head.headers.remove("content-length");
    let headers = head.headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
    let body = String::from_utf8(body).ok();
    Ok(Rendered { url: head.uri.to_string(), headers: headers.collect(), body })
}

fn refusal(request: Value, values: Value) -> String {
    rendered(request, values).err().expect("it was accepted")
}

#[test]
fn a_value_stays_inside_its_path_segment_and_its_parameter() {
    let request = json!({
        "url": format!("{URL}/a/{}?fixed=1&q={}", "{{s}}.json", "{{ s }}"),
        "params": {"tag": "{{list}}", "by": "{{who}}:{{plan}}", "gone": "{{n}}"},
    });
    let found = rendered(request, json!({"s": "a/@x?y#z&é%{{plan}}", "list": ["a b", 2]}));
    let value = "a%2F%40x%3Fy%23z%26%C3%A9%25%7B%7Bplan%7D%7D";
    assert_eq!(
        found.unwrap().url.as_str(),
        format!("{URL}/a/{value}.json?fixed=1&q={value}&by=Help%20desk%3Agold&tag=a%20b&tag=2")
    );
}

#[test]
fn a_value_cannot_climb_or_drop_a_segment() {
    for (path, value) in [
        ("{{s}}", ".."),
        ("{{s}}", ""),
        (".{{s}}", "."),
        ("{{s}}", "../../b"),
        ("{{s}}.json", "b/../c"),
        ("{{s}}", "..\\b"),
        ("{{s}}", "%2e%2e%2fb"),
        ("{{s}}", "..;a"),
        ("{{s}}{{s}}", "."),
    ] {
        let message = refusal(json!({"url": format!("{URL}/a/{path}")}), json!({"s": value}));
        assert!(message.contains("part of the path"), "{path}: {message}");
    }
    let completed = rendered(json!({"url": format!("{URL}/é %2{}", "{{s}}")}), json!({"s": "e"}));
    assert_eq!(completed.unwrap().url, format!("{URL}/%C3%A9%20%252e"));
    assert_eq!(refusal(json!({"url": format!("{URL}/{}", "{{s}}")}), json!({})), "`s` is required");
}

#[test]
fn a_value_cannot_add_a_header_or_a_cookie() {
    let request = json!({"headers": {"X-Note": "{{s}}", "Cookie": "a={{s}}", "X-Gone": "{{n}}"}});
    let headers = rendered(request.clone(), json!({"s": "1; admin=1"})).unwrap().headers;
    assert_eq!(json!(headers), json!({"cookie": "a=1%3B admin=1", "x-note": "1; admin=1"}));
    assert!(refusal(request, json!({"s": "1\r\nX-Admin: 1"})).contains("line break"));
}

#[test]
fn a_value_cannot_add_a_json_member_and_keeps_its_type() {
    let template = json!({"a": "{{s}}", "b": ["#{{n}}", "{{n}}", "{{list}}"], "c": "{{object}}"});
    let values = json!({"s": "\", \"admin\": true", "n": 7});
    for body in [template.clone(), template.to_string().into()] {
        let sent = rendered(json!({"body": body}), values.clone()).unwrap();
        assert_eq!(sent.body.unwrap(), json!({"a": values["s"], "b": ["#7", 7]}).to_string());
        assert_eq!(sent.headers["content-type"], "application/json");
    }
}

#[test]
fn other_bodies_escape_values_in_their_own_way() {
    let form = "application/x-www-form-urlencoded";
    for (media_type, body, wanted) in [
        (form, json!({"a": "{{s}}", "b": [1, 2], "c": "{{n}}"}), "a=%3C%26%3D&b=1&b=2"),
        (form, json!("a={{s}}"), "a=%3C%26%3D"),
        ("application/soap+xml", json!("<a>{{s}}</a>"), "<a>&lt;&amp;=</a>"),
        ("text/plain; charset=utf-8", json!("{{s}}!"), "<&=!"),
    ] {
        let request = json!({"headers": {"Content-Type": media_type}, "body": body});
        assert_eq!(rendered(request, json!({"s": "<&="})).unwrap().body.unwrap(), wanted);
    }
}

#[test]
fn unsafe_or_broken_requests_are_not_saved() {
    for (request, cause) in [
        (json!({"url": "https://{{s}}.example.com/"}), "scheme, the host or the port"),
        (json!({"url": "https://example.com{{s}}"}), "scheme, the host or the port"),
        (json!({"url": "https://example.com:{{n}}/"}), "scheme, the host or the port"),
        (json!({"url": "{{s}}/orders"}), "scheme, the host or the port"),
        (json!({"url": "https:///{{s}}"}), "not a URL"),
        (json!({"url": "https:/example.com/a"}), "must be like"),
        (json!({"url": "https://a:b@example.com/"}), "give those as the credential"),
        (json!({"url": "http://127.0.0.1/"}), "--allow-private"),
        (json!({"url": "https://example.com/{{typo}}"}), "request.url: the placeholder {{typo}}"),
        (json!({"headers": {"A": "{{typo}}"}}), "request.headers: the placeholder"),
        (json!({"params": {"a": "{{typo}}"}}), "request.params: the placeholder"),
        (json!({"body": {"a": [{"b": "{{typo}}"}]}}), "request.body: the placeholder"),
        (json!({"auth": {"type": "bearer", "token": "{{typo}}"}}), "request.auth: a placeholder"),
        (json!({"body": {"{{s}}": 1}}), "in the name"),
        (json!({"url": "https://example.com/?{{s}}=1"}), "in the name"),
        (json!({"headers": {"{{s}}": "1"}}), "name is not valid"),
        (json!({"headers": {"Host": "{{s}}"}}), "sets the header host itself"),
        (json!({"body": "{\"a\": {{n}}}"}), "Quote every placeholder"),
        (json!({"headers": {"content-type": "text/csv"}, "body": "{{s}}"}), "does not suit"),
        (json!({"method": "GET", "body": {}}), "has none"),
        (json!({"auth": {"type": "oauth"}}), "OAuth needs one"),
    ] {
        let message = refusal(request.clone(), json!({}));
        assert!(message.contains(cause), "{request}: {message}");
    }
}

#[test]
fn only_ai_variables_can_be_given_and_only_in_their_type() {
    assert!(refusal(json!({}), json!({"plan": "free"})).contains("not one of the `ai` variables"));
    assert!(refusal(json!({}), json!({"n": 1.5})).contains("must have the type \"integer\""));
}
