use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::{Answering, Backend, Caller, Catalog, Content, Engine, EngineConfig};

#[test]
fn a_link_header_is_read_as_its_rfc_says() {
    let header = r#"<a?x=1,2;3>; title="b, \"<c>\"; rel=prev"; rel="next  Last"; rel=first,<d>,<e>;rel=prev"#;
    let links: Vec<_> = link::parse(header)
        .into_iter()
        .map(|(to, rel)| format!("{to} {}", rel.join("+")))
        .collect();
    assert_eq!(links, ["a?x=1,2;3 next+last", "d ", "e prev"]);
}

#[test]
fn a_continuation_fits_its_arguments_however_a_host_writes_them() {
    let given = Arguments::parse(r#"{"a": {"b": 1.0, "c": "\u00e9"}, "d": 2}"#).unwrap();
    let continuation =
        Continuation { query: vec![("at".into(), "a&b".into())], ..Default::default() };
    let tool = Tool::new(&json!({"name": "list"}), Arc::new(Unused));
    let catalog = Catalog::builder("lists").build().unwrap();
    let context =
        Engine::new(EngineConfig::default()).unwrap().context(&catalog, Caller::new("ann"));
    let token = json!(continuation.write(&given, seal(&context, &tool))).to_string();
    let read = |text| {
        let arguments = Arguments::parse(text).unwrap();
        Continuation::read(Raw(&token), "_resume", &arguments, seal(&context, &tool))
    };
    assert_eq!(read(r#"{"d": 2, "e": null, "a": {"c": "é", "b": 1}}"#), Ok(Some(continuation)));
    assert!(read(r#"{"d": 3, "a": {"c": "é", "b": 1}}"#).is_err());
}

struct Unused;

impl Backend for Unused {
    fn call<'a>(&'a self, _: &'a Context, _: &'a Tool, _: &'a Arguments) -> Answering<'a> {
        Box::pin(async { Ok(Output::default().into()) })
    }
}

#[test]
fn a_program_is_told_whether_a_list_is_complete() {
    let definition = json!({"name": "list", "annotations": {"readOnlyHint": true},
        "inputSchema": {"properties": {"cursor": {}}}});
    let tool = Tool::new(&definition, Arc::new(Unused));
    let mut output = Output::json(&json!({"data": [{"id": 1}]}));
    let mut seen = Seen::from(["1".to_owned()]);
    assert!(matches!(page_of(&tool, &output, &mut seen), Ok((_, Rest::Unknown(_)))));
    let page_of = |tool, output: &Output| page_of(tool, output, &mut Seen::new());
    assert_eq!(page_of(&tool, &output), Ok((r#"[{"id":1}]"#.into(), Rest::Nothing)));

    let next = Arguments::parse(r#"{"cursor":"c"}"#).unwrap();
    output.content.push(Content::Json(format!(r#"{{"next":{next}}}"#)));
    assert_eq!(page_of(&tool, &output).unwrap().1, Rest::Next(next));
    output.note.say(CHANGED, "It moved.");
    assert_eq!(page_of(&tool, &output).unwrap().1, Rest::Unknown("It moved.".into()));

    assert_eq!(page_of(&tool, &Output::json(&json!({"data": null}))).unwrap().0, "[]");
    for no_list in [json!({"ok": false, "error": "slow down"}), json!({"id": 1, "state": "open"})] {
        assert!(page_of(&tool, &Output::json(&no_list)).is_err());
    }
}
