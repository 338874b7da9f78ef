//! What else a note says, and what a result may hold.

use std::sync::Arc;

use toolsmith_runtime::{
    Answering, Arguments, Backend, Catalog, Content, Context, Engine, Settings, Tool,
};

use super::*;
use crate::support::typed;

#[tokio::test]
async fn structured_content_holds_the_note_and_fits_the_budget_and_the_schema() {
    let config = "output_schemas = true\n[limits]\nresult_bytes = 2000";
    let operation = get("", &envelope(""));
    let rows = Rows::start(&operation, config, |_| ok(json!({"data": slice(0, 900, 900)}))).await;
    let tools = rows.server.context(&Caller::unrestricted()).list_tools();
    let parts = rows.follow(json!({})).await;
    assert!(parts.len() > 2 && ids(&parts).len() == 900);
    for part in &parts[..parts.len() - 1] {
        let structured = part.0.structured.as_ref().unwrap();
        assert_eq!(structured["_note"], part.note());
        assert!(structured.to_string().len() <= 2000);
        jsonschema::validate(&tools[0]["outputSchema"], structured).unwrap();
        jsonschema::validate(&tools[0]["inputSchema"], &part.note()["next"]).unwrap();
    }
}

#[tokio::test]
async fn the_note_says_what_the_document_says_of_the_status() {
    let responses = "responses: {204: {description: It has been merged}, 404: {description: It has not been merged},
        403: {description: Forbidden}, 5XX: {description: The index is being rebuilt}}";
    for (status, meaning) in [
        (204, json!("It has been merged")),
        (404, json!("It has not been merged")),
        (503, json!("The index is being rebuilt")),
        (403, Value::Null),
    ] {
        let rows =
            Rows::start(&get("", responses), "", move |_| typed(status, "text/plain", "")).await;
        let note = rows.call(json!({})).await.note();
        assert_eq!((&note["status"], &note["meaning"]), (&json!(status), &meaning));
    }
}

#[tokio::test]
async fn a_header_that_would_fill_the_note_gives_only_its_size() {
    let link = format!("<?at={}>; rel=next", "x".repeat(20_000));
    let answer =
        move |_: &Asked| with_header(with_header(ok(json!([1])), "link", &link), "etag", "a");
    let note = Rows::start(&get("", ""), "", answer).await.call(json!({})).await.note();
    assert_eq!(note["headers"], json!({"link": "[20016 bytes, left out]", "etag": "a"}));
}

#[tokio::test]
async fn text_that_does_not_decode_is_said_not_to() {
    let rows =
        Rows::start(&get("", ""), "", |_| typed(200, "text/plain; charset=utf-8", &b"caf\xe9"[..]))
            .await;
    let part = rows.call(json!({})).await;
    assert_eq!(part.text(), "caf\u{fffd}");
    part.assert_says("encoding", "not valid UTF-8");
}

#[tokio::test]
async fn bytes_are_whole_or_give_only_their_type_and_size() {
    for (config, media_type, size, is_whole) in [
        ("", "application/zip", 64 << 10, true),
        ("", "application/zip", (64 << 10) + 1, false),
        ("", "audio/wav", 100_000, false),
        ("", "image/png", 1 << 20, true),
        ("", "image/png", (1 << 20) + 1, false),
        ("image_bytes = 100", "image/png", 101, false),
        ("result_bytes = 0", "application/zip", 2 << 20, true),
    ] {
        let answer = move |_: &Asked| typed(200, media_type, vec![0xff; size]);
        let part = Rows::start(&get("", ""), &format!("[limits]\n{config}"), answer)
            .await
            .call(json!({}))
            .await;
        if is_whole {
            assert!(
                part.0.content == [Content::Bytes(media_type.into(), vec![0xff; size])],
                "{media_type}"
            );
        } else {
            assert_eq!(part.0.parse(), Some(json!({"media_type": media_type, "bytes": size})));
            part.assert_says("cut", "type and size");
            assert_eq!(part.note().get("next"), None);
        }
    }
}

#[tokio::test]
async fn what_can_be_saved_back_loses_no_field() {
    let panels: Value = (0..22).map(|id| json!({"id": id, "query": "q".repeat(900)})).collect();
    let operation = format!("{}, put: {{operationId: save, x-mcp: false}}", get("", ""));
    let answer = panels.clone();
    let rows = Rows::start(&operation, "", move |_| ok(answer.clone())).await;
    assert_eq!(rows.call(json!({})).await.0.parse(), Some(panels));
}

#[tokio::test]
async fn default_fields_say_that_there_are_more() {
    let record = json!({"id": 1, "state": "open", "body": "long"});
    let answer = record.clone();
    let rows =
        Rows::start(&get("", "x-mcp: {fields: [state]}"), "", move |_| ok(answer.clone())).await;
    let part = rows.call(json!({})).await;
    assert_eq!(part.text(), r#"{"id":1,"state":"open"}"#);
    part.assert_says("fields", "There are more: body.");
    assert_eq!(rows.call(json!({"fields": ["body"]})).await.text(), r#"{"id":1,"body":"long"}"#);
    assert_eq!(rows.call(json!({"fields": ["*"]})).await.0.parse(), Some(record));
}

#[tokio::test]
async fn a_write_takes_fields_and_search_shows_its_answer_nested() {
    let operation = get("", &envelope("")).replace("get:", "patch:");
    let answer = |_: &Asked| ok(json!({"data": [{"id": 1, "a": 2, "b": 3}]}));
    let rows = Rows::start(&operation, "", answer).await;
    assert_eq!(rows.call(json!({"fields": ["a"]})).await.text(), r#"{"data":[{"id":1,"a":2}]}"#);
    assert_eq!(rows.queries(), [""]);

    let rows = Rows::start(&operation, "search_above = 0", answer).await;
    let found =
        rows.server.call(&Caller::unrestricted(), "search_tools", json!({"names": ["list"]})).await;
    assert_eq!(
        found.parse::<Value>().unwrap()["tools"][0]["returns"],
        json!({"data": [{"id": "integer"}]})
    );
}

/// Another MCP server, which gives the same result to every call.
struct Remote(Output);

impl Backend for Remote {
    fn call<'a>(&'a self, _: &'a Context, _: &'a Tool, given: &'a Arguments) -> Answering<'a> {
        assert_eq!(given.to_string(), "{}");
        Box::pin(async { Ok(self.0.clone().into()) })
    }
}

/// Each result of a remote read, and the tool as it is listed.
async fn remote_parts(output: Output, output_schema: Value) -> (Vec<Output>, Value) {
    let definition = json!({"name": "list", "inputSchema": {"type": "object"},
        "outputSchema": output_schema, "annotations": {"readOnlyHint": true}});
    let tool = Tool::new(&definition, Arc::new(Remote(output)));
    let catalog = Catalog::builder("remote").tools([tool.clone()]).build().unwrap();
    let context =
        Engine::new(&Settings::default()).unwrap().context(&catalog, Caller::unrestricted());
    let (mut next, mut parts) = (Some(Arguments::new()), Vec::new());
    while let Some(arguments) = next {
        let output = context.call("list", arguments).await;
        next = output.note.next().cloned();
        parts.push(output.into_result());
        assert!(parts.len() < 20);
    }
    (parts, tool.to_json())
}

#[tokio::test]
async fn another_servers_structured_content_is_held_to_the_budget_with_its_text() {
    let rows = slice(0, 20_000, 20_000);
    let schema = json!({"type": "object", "required": ["result"], "additionalProperties": false,
        "properties": {"result": {"type": "array", "minItems": 20_000}}});
    let mut output = Output::json(&rows);
    output.structured = Some(json!({"result": rows}));
    let (parts, listed) = remote_parts(output.clone(), schema.clone()).await;
    let mut all = Vec::new();
    for structured in parts.iter().map(|part| part.structured.as_ref().unwrap()) {
        assert!(structured.to_string().len() <= 64 << 10);
        jsonschema::validate(&listed["outputSchema"], structured).unwrap();
        all.extend(structured["result"].as_array().unwrap().clone());
    }
    assert!(Value::from(all) == rows);

    output.content = vec![Content::Text("20,000 rows".into())];
    let structured = remote_parts(output, schema).await.0.remove(0).structured.unwrap();
    assert!(structured.to_string().len() <= 64 << 10);
    assert!(structured["_note"]["cut"].as_str().unwrap().contains("of 20000 records"));
}

#[tokio::test]
async fn another_servers_blocks_are_held_to_the_budget() {
    let long = "x".repeat(100_000);
    let mut output = Output::default();
    output.content = [
        json!({"type": "image", "mimeType": "image/png", "data": long}),
        json!({"type": "audio", "mimeType": "audio/wav", "data": long}),
        json!({"type": "resource", "resource": {"uri": "file:///log", "text": long}}),
        json!({"type": "text", "text": "the end", "annotations": {"priority": 1}}),
    ]
    .map(Content::Block)
    .into();
    let (parts, _) = remote_parts(output.clone(), json!({})).await;
    let ([image, audio, Content::Text(start), _], [Content::Text(end), last, _]) =
        (&parts[0].content[..], &parts[1].content[..])
    else {
        panic!("{:?}", parts.iter().map(|part| part.content.len()).collect::<Vec<_>>());
    };
    assert!([image, last] == [&output.content[0], &output.content[3]]);
    assert_eq!(audio, &Content::Text(r#"{"media_type":"audio/wav","bytes":75000}"#.into()));
    assert!(start.len() <= 64 << 10 && format!("{start}{end}") == long);
}
