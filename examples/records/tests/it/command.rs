//! The `records` binary, and the database that it leaves.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::app::{App, Door, column, values};

fn records(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_records"));
    command.args(arguments.split(' ')).arg("--data").arg(folder);
    command
}

fn complaint(folder: &Path, arguments: &str) -> String {
    let output = records(folder, arguments).output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(2), &[][..]), "{arguments}");
    String::from_utf8(output.stderr).unwrap()
}

/// A running demo, which is killed when it is dropped.
struct Demo {
    process: Child,
    client: Value,
}

impl Demo {
    fn start(folder: &Path) -> Self {
        let mut command = records(folder, "demo --port 0");
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut demo = Self { process, client: Value::Null };
        let json =
            lines.skip_while(|line| line != "{").take_while(|line| !line.starts_with("Ctrl-C"));
        let mut configuration: Value = serde_json::from_str(&json.collect::<String>()).unwrap();
        demo.client = configuration["mcpServers"]["records"].take();
        demo
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[tokio::test]
async fn a_killed_demo_starts_again_with_its_data_and_its_keys() {
    let folder = TempDir::new().unwrap();
    let first = Demo::start(folder.path()).client.clone();
    let second = Demo::start(folder.path());
    let url: reqwest::Url = second.client["url"].as_str().unwrap().parse().unwrap();

    let taken = complaint(folder.path(), &format!("demo --port {}", url.port().unwrap()));
    assert!(taken.contains("choose another with --port"), "{taken}");

    let params = json!({"name": "documents_query", "arguments": {"collection_id": "Tenders"}});
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    records_mcp::runtime::outbound::install_crypto_provider();
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    for client in [&first, &second.client] {
        let request = http
            .post(url.clone())
            .header("authorization", client["headers"]["Authorization"].as_str().unwrap())
            .json(&message);
        let reply: Value = request.send().await.unwrap().json().await.unwrap();
        let text = reply["result"]["content"][0]["text"].as_str().unwrap();
        assert_eq!(column(&serde_json::from_str::<Value>(text).unwrap()["data"], "name").len(), 5);
    }
}

#[tokio::test]
async fn a_person_signs_in_to_the_demo_with_a_key_whose_scopes_decide_the_tools() {
    let folder = TempDir::new().unwrap();
    let demo = Demo::start(folder.path());
    let reader = records(folder.path(), "key --scopes data:read").output().unwrap().stdout;
    let url: reqwest::Url = demo.client["url"].as_str().unwrap().parse().unwrap();
    records_mcp::runtime::outbound::install_crypto_provider();
    let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let (http, mut cookies) = (http.build().unwrap(), String::new());
    // Gives the query of a redirect, or else the body. An empty body makes it a GET.
    let mut ask = async |path: &str, body: &str| {
        let url = url.join(&format!("/oauth/{path}")).unwrap();
        let request =
            if body.is_empty() { http.get(url) } else { http.post(url).body(body.to_owned()) };
        let response = request.header("cookie", &cookies).send().await.unwrap();
        let header = |name| response.headers().get(name).map(|value| value.to_str().unwrap());
        cookies.extend(header("set-cookie").and_then(|line| line.split_inclusive(';').next()));
        match header("location") {
            Some(location) => location.split_once('?').unwrap().1.to_owned(),
            None => response.text().await.unwrap(),
        }
    };
    let after = |text: &str, start| {
        text.split(start).nth(1).expect(text).split('"').next().unwrap().to_owned()
    };

    let registered = ask("register", r#"{"redirect_uris": ["http://127.0.0.1/back"]}"#).await;
    let client = format!("client_id={}", after(&registered, r#""client_id":""#));
    // RFC 7636's example.
    let pkce =
        "code_challenge_method=S256&code_challenge=E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";
    let verifier = "code_verifier=dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
    let page = ask(&format!("authorize?response_type=code&{client}&{pkce}"), "").await;
    let question = after(&page, r#"name="question" value=""#);
    let state =
        ask("consent", &format!("question={question}&decision=allow&effect=read&effect=write"))
            .await;
    assert!(ask("key", &format!("{state}&key=wrong")).await.contains("does not accept this key"));
    let code = ask("key", &format!("{state}&key={}", str::from_utf8(&reader).unwrap())).await;
    let tokens =
        ask("token", &format!("grant_type=authorization_code&{client}&{code}&{verifier}")).await;

    let call = async |name| {
        let message =
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}});
        let request = http.post(url.clone()).bearer_auth(after(&tokens, r#""access_token":""#));
        request.json(&message).send().await.unwrap().json::<Value>().await.unwrap()
    };
    let me: Value =
        serde_json::from_str(call("me").await["result"]["content"][0]["text"].as_str().unwrap())
            .unwrap();
    assert_eq!(me["data"]["permissions"], json!(["data:read"]));
    assert_eq!(
        call("documents_create").await["error"]["message"],
        "Tool documents_create not found"
    );
}

#[tokio::test]
async fn the_embedded_server_runs_a_script_and_its_saved_job() {
    let folder = TempDir::new().unwrap();
    let demo = Demo::start(folder.path());
    records_mcp::runtime::outbound::install_crypto_provider();
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let call = async |name: &str, arguments: Value| {
        let params = json!({"name": name, "arguments": arguments});
        let request = http
            .post(demo.client["url"].as_str().unwrap())
            .header("authorization", demo.client["headers"]["Authorization"].as_str().unwrap())
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
        let reply: Value = request.send().await.unwrap().json().await.unwrap();
        reply["result"]["content"][0]["text"].as_str().unwrap().parse::<Value>().unwrap()
    };
    let script = "return (await all('documents_query', {collection_id: 'Tenders', limit: 2})).map(it => it.name)";
    let names = call("run_read_script", json!({"script": script})).await;
    assert_eq!(names.as_array().map(Vec::len), Some(5), "{names}");

    let first = json!({"collection_id": "Tenders", "field_id": "Name", "value": names[0]});
    let trashed = call("trash_matching", first).await;
    assert_eq!(column(&trashed["trashed"], "name").len(), 1, "{trashed}");
    let left = call("run_read_script", json!({"script": script})).await;
    assert_eq!(left.as_array().unwrap()[..], names.as_array().unwrap()[1..]);
}

#[tokio::test]
async fn a_key_is_printed_once_and_never_stored() {
    let folder = TempDir::new().unwrap();
    let member = records(folder.path(), "member analyst --role viewer --team sales").status();
    assert!(member.unwrap().success());
    let arguments = "key --scopes data:read,data:write --team sales --creator analyst";
    let printed = records(folder.path(), arguments).output().unwrap().stdout;
    let key = String::from_utf8(printed).unwrap().trim().to_owned();

    let stored = std::fs::read(folder.path().join("records.sqlite")).unwrap();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("data:read data:write") && !stored.contains(&key));

    let mut app = App::open(folder, Door::Rest).await;
    app.key = key;
    let me = app.data("me", json!({})).await;
    assert_eq!([&me["team"], &me["permissions"]], [&json!("sales"), &json!(["data:read"])]);
}

#[test]
fn a_mistake_is_named() {
    let folder = TempDir::new().unwrap();
    for (arguments, cause) in [
        ("key --scopes data:reed", "data:read"),
        ("key --scopes data:read --creator nobody", "no member nobody"),
        ("key --scopes data:read --team other", "team other has no owner"),
        ("key --scopes data:read --collections Tenders", "no collection Tenders"),
        ("key --scopes data:read --expires 2001-01-01T00:00:00Z", "in the past"),
    ] {
        let complaint = complaint(folder.path(), arguments);
        assert!(complaint.contains(cause), "{complaint}");
    }
    std::fs::write(folder.path().join("records.sqlite"), "not a database").unwrap();
    assert!(complaint(folder.path(), "key --scopes data:read").contains("records.sqlite"));
}

/// The fixture is never made anew: each later version must open it as it is.
#[tokio::test]
async fn a_database_of_version_0_1_opens() {
    let folder = TempDir::new().unwrap();
    let fixture = include_bytes!("../fixtures/0.1.sqlite");
    std::fs::write(folder.path().join("records.sqlite"), fixture).unwrap();
    let mut app = App::open(folder, Door::Rest).await;
    app.key = "rk_8P1Ja5AiHSi6j5ET1VuPaRcRmHgkFImMq6tEkLJI".into();

    let query = json!({"sorts": [{"field_id": "Due"}], "limit": 1});
    let first = values(&app.tenders("documents_query", query).await[0]);
    assert_eq!([&first["Name"], &first["Budget"]], [&json!("Quay lighting"), &json!(62_500)]);
    let buyer = app.data("documents_get", json!({"document_id": first["Buyer"]})).await;
    assert_eq!(buyer["name"], "Port authority");
    app.add("New", json!({"Buyer": first["Buyer"]})).await;
}
