//! Every line on standard input that asks something is answered.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::ChildStdout;

use crate::support::{Launch, Mock, Served, assert_has, within_time};

pub(super) const HELLO: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#;

pub(super) struct Session {
    server: Served,
    output: Lines<BufReader<ChildStdout>>,
}

impl Session {
    fn start(launch: Launch) -> Self {
        let mut server = launch.args(&["--stdio"]).spawn();
        Self { output: BufReader::new(server.child.stdout.take().unwrap()).lines(), server }
    }

    async fn initialized(launch: Launch) -> Self {
        let mut session = Self::start(launch);
        session.ask(HELLO.as_bytes()).await;
        session
    }

    /// Every reply to this input.
    pub(super) async fn all(launch: Launch, lines: &str) -> Vec<Value> {
        let mut session = Self::start(launch);
        let (mut input, lines) = (session.server.child.stdin.take().unwrap(), lines.to_owned());
        tokio::spawn(async move { input.write_all(lines.as_bytes()).await.unwrap() });
        let mut replies = Vec::new();
        while let Some(reply) = session.receive().await {
            replies.push(reply);
        }
        replies
    }

    async fn send(&mut self, line: &[u8]) {
        let input = self.server.child.stdin.as_mut().unwrap();
        input.write_all(&[line, b"\n"].concat()).await.unwrap();
    }

    async fn receive(&mut self) -> Option<Value> {
        let line = within_time("a message", self.output.next_line()).await.unwrap()?;
        Some(serde_json::from_str(&line).unwrap())
    }

    async fn ask(&mut self, line: &[u8]) -> Value {
        self.send(line).await;
        self.receive().await.unwrap()
    }
}

fn change(note: &str) -> Vec<u8> {
    let params = json!({"name": "things_change", "arguments": {"id": "1", "note": note}});
    json!({"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": 5}).to_string().into()
}

#[tokio::test]
async fn a_line_that_cannot_be_read_is_answered_and_the_session_goes_on() {
    let api = Mock::start().await;
    let launch = Launch::new(&api.url, "limits.request_bytes = 1000");
    let mut session = Session::initialized(launch).await;
    for (line, id, code) in [
        (&b"{\"jsonrpc\":"[..], json!(null), -32700),
        (b"\"\xff\"", json!(null), -32700),
        (br#"{"jsonrpc":"2.0","id":3}"#, json!(3), -32600),
        (&change(&"n".repeat(100_000)), json!(5), -32600),
    ] {
        let reply = session.ask(line).await;
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{reply}");
        // A peer that echoes the error starts no exchange of them.
        session.send(reply.to_string().as_bytes()).await;
    }
    let saved_on_windows = ["\u{feff}".as_bytes(), &change("n"), b"\r"].concat();
    assert_eq!(session.ask(&saved_on_windows).await["result"]["isError"], false);
}

#[tokio::test]
async fn a_call_that_outlasts_the_input_is_told_that_it_may_have_been_carried_out() {
    let api = Mock::start().await;
    api.hold("/things/1");
    let mut session =
        Session::initialized(Launch::new(&api.url, "limits.timeout_seconds = 600")).await;
    session.send(&change("n")).await;
    api.until_holding(1).await;
    drop(session.server.child.stdin.take());
    let reply = session.receive().await.unwrap();
    assert_eq!((&reply["id"], &reply["result"]["isError"]), (&json!(5), &json!(true)));
    assert_has(
        reply["result"]["content"][0]["text"].as_str().unwrap(),
        "may have been carried out",
    );
    assert!(session.server.exit().await.success());
}

#[tokio::test]
async fn a_script_answers_with_its_ledger_when_the_input_closes_and_on_a_signal() {
    for is_signal in [false, true] {
        let api = Mock::start().await;
        api.hold("/things/slow");
        let mut session = Session::initialized(Launch::new(&api.url, "scripts = true")).await;
        let script = "for (const id of ['a', 'slow', 'never']) await call('things_change', {id})";
        let arguments = json!({"script": script, "writes": {"things_change": 3}});
        let params = json!({"name": "run_write_script", "arguments": arguments});
        let call = json!({"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": 5});
        session.send(call.to_string().as_bytes()).await;
        api.until_holding(1).await;
        if is_signal {
            session.server.terminate()
        } else {
            drop(session.server.child.stdin.take())
        }
        let reply = session.receive().await.unwrap();
        let note: Value = reply["result"]["content"][1]["text"].as_str().unwrap().parse().unwrap();
        let (done, unknown) = (&note["writes"]["done"], &note["writes"]["unknown"]);
        assert_eq!((done, &unknown[0]["arguments"]["id"]), (&json!(1), &json!("slow")));
        assert!(session.server.exit().await.success());
    }
}

#[tokio::test]
async fn a_client_with_a_session_is_asked_by_a_request() {
    let api = Mock::start().await;
    let launch = || Launch::new(&api.url, "confirm = ['write']");
    let mut session = Session::start(launch());
    session.ask(HELLO.replace("{}", r#"{"elicitation":{}}"#).as_bytes()).await;
    for (member, answer, requests) in [
        ("result", json!({"action": "decline"}), 0),
        ("error", json!({"code": -32603, "message": "no window"}), 0),
        ("result", json!({"action": "accept", "content": {}}), 1),
    ] {
        let question = session.ask(&change("n")).await;
        assert_eq!(question["method"], "elicitation/create");
        assert_has(question["params"]["message"].as_str().unwrap(), "POST /things/{id}");
        let answer = json!({"jsonrpc": "2.0", "id": question["id"], member: answer}).to_string();
        let reply = session.ask(answer.as_bytes()).await;
        session.send(answer.as_bytes()).await;
        assert_eq!(
            (&reply["result"]["isError"], api.take().len()),
            (&json!(requests == 0), requests)
        );
    }

    let question = session.ask(&change("n")).await;
    let cancel = r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":5}}"#;
    assert_eq!(session.ask(cancel.as_bytes()).await["params"]["requestId"], question["id"]);

    let refused = Session::initialized(launch()).await.ask(&change("n")).await;
    assert_has(&refused.to_string(), "this client cannot ask");
    assert!(api.take().is_empty());
}
