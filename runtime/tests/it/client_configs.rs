//! `--print-config`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::{Launch, assert_has};

const OAUTH: &str = "http.public_url = 'https://shop.example/v1/'\n\
                     [auth.oauth]\nissuer = 'https://issuer.example'\nupstream = 'same-resource'";

async fn printed(config: &str, flags: &[&str]) -> String {
    let launch = Launch::bare(config).env("TOOLSMITH_API_KEY", "s3cr3t");
    let output = launch.args(&["--print-config"]).args(flags).output().await;
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(!text.contains("s3cr3t"), "{text}");
    text
}

async fn printed_json(config: &str, flags: &[&str]) -> Value {
    serde_json::from_str(&printed(config, flags).await).unwrap()
}

#[tokio::test]
async fn the_url_is_the_public_one_or_else_the_local_one() {
    assert_eq!(
        printed_json(OAUTH, &["sign-in"]).await["mcpServers"]["shop"],
        json!({"type": "http", "url": "https://shop.example/v1/mcp"})
    );
    assert_eq!(
        printed_json("", &["key", "--listen=0.0.0.0:9000"]).await["mcpServers"]["shop"],
        json!({
            "type": "http",
            "url": "http://127.0.0.1:9000/mcp",
            "headers": {"Authorization": "Bearer YOUR_API_KEY"},
        })
    );
}

#[tokio::test]
async fn only_what_would_work_is_offered() {
    let (with_keys, with_oauth) = (printed("", &[]).await, printed(OAUTH, &[]).await);
    assert!(with_keys.contains("key in a header") && !with_keys.contains("signs in"));
    assert!(with_oauth.contains("signs in") && !with_oauth.contains("Authorization"));
    assert_has(&with_oauth, "claude mcp add --transport http shop 'https://shop.example/v1/mcp'\n");
    let refusal = Launch::bare("").args(&["--print-config", "sign-in"]).refusal().await;
    assert_has(&refusal, "--print-config key");
}

#[tokio::test]
async fn cursors_link_holds_the_configuration() {
    let link = url::Url::parse(printed("", &["cursor"]).await.trim()).unwrap();
    let (_, config) = link.query_pairs().find(|(name, _)| name == "config").unwrap();
    let config: Value = serde_json::from_slice(&STANDARD.decode(&*config).unwrap()).unwrap();
    assert_eq!(config, printed_json("", &["key"]).await["mcpServers"]["shop"]);
}

#[tokio::test]
async fn vs_code_asks_for_the_key() {
    let config = printed_json("", &["vscode"]).await;
    let reference = format!("Bearer ${{input:{}}}", config["inputs"][0]["id"].as_str().unwrap());
    assert_eq!(config["servers"]["shop"]["headers"]["Authorization"], reference);
    assert_eq!(config["inputs"][0]["password"], true);
}

#[tokio::test]
async fn stdio_names_what_the_server_cannot_start_without() {
    let config = printed_json("pins.account = ''", &["stdio"]).await;
    let arguments = config["mcpServers"]["shop"]["args"].as_array().unwrap();
    assert!(std::path::Path::new(arguments[1].as_str().unwrap()).is_absolute());
    assert_eq!(arguments[2..], ["--stdio", "--base-url", "YOUR_API_URL"]);
    assert_eq!(
        config["mcpServers"]["shop"]["env"],
        json!({"TOOLSMITH_API_KEY": "YOUR_API_KEY", "TOOLSMITH_PIN": "account=YOUR_VALUE"})
    );
}

#[tokio::test]
async fn stdio_keeps_every_setting_and_prints_no_secret() {
    let launch = Launch::bare("pins = {account = '', token = ''}")
        .args(&["--print-config", "stdio", "--confirm", "write,delete", "--files", "shared"])
        .args(&[
            "--header",
            "X-Version: 2",
            "--header",
            "X-Api-Key: s3cr3t",
            "--pin",
            "token=s3cr3t",
        ])
        .args(&[
            "--header",
            "X-Shop: s3cr3t0123456789",
            "--secret",
            "token=s3cr3t",
            "--secret",
            "s3cr3t==",
        ])
        .args(&[
            "--api-token-parameter",
            "audience=https://shop.example",
            "--confirm-key",
            "s3cr3t",
        ])
        .args(&[
            "--otlp-endpoint",
            "http://me:s3cr3t@localhost",
            "--document-header",
            "Cookie: s3cr3t",
        ])
        .args(&["--aws-service", "s3", "--base-url", "http://127.0.0.1:9"])
        .env("AWS_REGION", "eu-west-1")
        .env("AWS_SESSION_TOKEN", "s3cr3t")
        .env("TOOLSMITH_WRITES_PER_MINUTE", "7");
    let config: Value = serde_json::from_slice(&launch.output().await.stdout).unwrap();
    let entry = &config["mcpServers"]["shop"];
    let arguments: Vec<String> = serde_json::from_value(entry["args"].clone()).unwrap();
    let folder = std::path::Path::new(&arguments[1]).with_file_name("shared");
    assert_eq!(
        arguments[2..].join(" "),
        format!(
            "--stdio --otlp-endpoint YOUR_OTLP_ENDPOINT --base-url http://127.0.0.1:9 --aws-service s3 \
             --aws-region eu-west-1 --confirm write --confirm delete --files {} --writes-per-minute 7",
            folder.display()
        )
    );
    let wanted = json!({
        "TOOLSMITH_DOCUMENT_HEADER": "Cookie:YOUR_VALUE",
        "TOOLSMITH_SECRET": "token=YOUR_VALUE\nYOUR_SECRET",
        "TOOLSMITH_API_TOKEN_PARAMETER": "audience=https://shop.example",
        "AWS_ACCESS_KEY_ID": "YOUR_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY": "YOUR_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN": "YOUR_SESSION_TOKEN",
        "TOOLSMITH_HEADER": "X-Version: 2\nX-Api-Key:YOUR_VALUE\nX-Shop:YOUR_VALUE",
        "TOOLSMITH_PIN": "token=YOUR_VALUE\naccount=YOUR_VALUE",
        "TOOLSMITH_CONFIRM_KEY": "YOUR_CONFIRM_KEY",
    });
    assert_eq!(entry["env"], wanted);
}
