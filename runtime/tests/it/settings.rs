//! Flags, variables and files.

use serde_json::json;

use crate::support::{Launch, Mock};

async fn help() -> String {
    let output = Launch::bare("").env("TOOLSMITH_API_KEY", "s3cr3t").args(&["-h"]).output().await;
    String::from_utf8(output.stdout).unwrap()
}

/// The server's flags, each with the name that its variable must have.
fn variables(help: &str) -> Vec<String> {
    let flags = help.lines().filter_map(|line| line.trim().strip_prefix("--")?.split(' ').next());
    let flags =
        flags.filter(|flag| !["name", "print-config", "send-key", "set", "watch"].contains(flag));
    let variable = |flag: &str| {
        let has_awss_name = flag.starts_with("aws-") && flag != "aws-service";
        let prefix = if has_awss_name { "" } else { "TOOLSMITH_" };
        format!("{prefix}{}", flag.to_uppercase().replace('-', "_"))
    };
    flags.map(variable).collect()
}

#[tokio::test]
async fn every_flag_has_its_variable_and_help_shows_no_secret() {
    let help = help().await;
    assert!(variables(&help).len() > 30 && !help.contains("s3cr3t"), "{help}");
    for variable in variables(&help) {
        let is_shown = |end| help.contains(&format!("{variable}{end}"));
        assert!(is_shown('=') || is_shown(']'), "no {variable}");
    }
}

#[tokio::test]
async fn an_empty_variable_is_one_that_is_not_set() {
    let api = Mock::start().await;
    let variables = variables(&help().await);
    let launch = variables.iter().fold(Launch::bare(""), |launch, name| launch.env(name, ""));
    let server = launch.args(&["--listen=127.0.0.1:0", "--base-url", &api.url]).start().await;
    server.client().read("1").await.assert_ok();
}

#[tokio::test]
async fn a_flag_wins_over_a_variable_and_that_over_the_config() {
    let api = Mock::start().await;
    let launch = || Launch::new(&api.url, "http.path = '/config'");
    for (launch, path) in [
        (launch(), "/config"),
        (launch().env("TOOLSMITH_PATH", "/variable"), "/variable"),
        (launch().env("TOOLSMITH_PATH", "/variable").args(&["--path", "/flag/"]), "/flag"),
    ] {
        let server = launch.start().await;
        assert!(server.url.ends_with(path), "{}", server.url);
        server.client().read("1").await.assert_ok();
        assert_eq!(server.client().get("/mcp").await.status, 404);
    }
}

#[tokio::test]
async fn variables_alone_set_up_a_server() {
    let api = Mock::start().await;
    let server = Launch::new(&format!("{}/v2/", api.url), "pins.account = ''")
        .env("TOOLSMITH_STDIO", "0")
        .env("TOOLSMITH_HEADER", "X-One: a, b\nX-Two: c")
        .env("TOOLSMITH_PIN", "account=a=1")
        .env("TOOLSMITH_ALLOW_HOST", "one.example, two.example")
        .env("TOOLSMITH_SEARCH_ABOVE", "3")
        .env("TOOLSMITH_RELAXED", "true")
        .start()
        .await;
    let client = server.client().header("host", "two.example");
    assert_eq!(client.tools().await[0], "search_tools");
    client.call("things_get", json!({"id": "1", "size": 11})).await.assert_ok();
    client.call("notes_list", json!({})).await.assert_ok();
    let seen = api.last();
    assert_eq!(seen.path, "/v2/accounts/a%3D1/notes");
    assert_eq!([seen.header("x-one"), seen.header("x-two")], [Some("a, b"), Some("c")]);
}

#[cfg(unix)]
#[tokio::test]
async fn the_key_file_is_read_once_and_so_may_be_a_pipe() {
    let (api, folder) = (Mock::start().await, tempfile::tempdir().unwrap());
    let pipe = folder.path().join("key");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let launch = Launch::new(&api.url, "").args(&["--api-key-file", pipe.to_str().unwrap()]);
    std::thread::spawn(move || std::fs::write(pipe, "the-key"));
    launch.start().await.client().read("1").await.assert_ok();
    assert_eq!(api.last().bearer(), "the-key");
}

#[tokio::test]
async fn a_secret_file_may_be_saved_in_any_usual_way() {
    let api = Mock::start().await;
    let utf16: Vec<u8> = "\u{feff}the-key\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in ["the-key".into(), "the-key\n".into(), "\u{feff}the-key\r\n".into(), utf16] {
        let launch = Launch::new(&api.url, "").file("key", content);
        let server = launch.args(&["--api-key-file", "key"]).start().await;
        server.client().read("1").await.assert_ok();
        assert_eq!(api.last().bearer(), "the-key");
    }
}
