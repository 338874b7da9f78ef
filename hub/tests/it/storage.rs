//! The data folder: crashes, encryption keys and older databases.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};
use tokio::task::JoinSet;

use crate::support::*;

const KEY_VARIABLE: &str = "TOOLSMITH_HUB_ENCRYPTION_KEY";
const OTHER_KEY: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

/// What `serve` says as it refuses to start.
async fn refusal(folder: &Folder, key: Option<&str>) -> String {
    let mut serve = folder.command("serve");
    Process::start(serve.envs(key.map(|key| (KEY_VARIABLE, key)))).wait_for("error: ").await
}

async fn execute(folder: &Folder, statement: &'static str) {
    let url = format!("sqlite://{}", folder.path().join("hub.db").display());
    let mut database = SqliteConnection::connect(&url).await.unwrap();
    sqlx::query(statement).execute(&mut database).await.unwrap();
    database.close().await.unwrap();
}

/// Creates agents and apps until the hub is gone, and notes the id of each that was answered.
async fn write_until_killed(admin: Admin, base_url: String, answered: Arc<Mutex<Vec<Value>>>) {
    let app = json!({"name": "App", "document": document(3), "baseUrl": base_url});
    for (path, body) in [("agents", json!({"name": "Agent"})), ("apps", app)].iter().cycle() {
        let request = admin.http().post(format!("{}/{path}", admin.url)).bearer_auth(&admin.key);
        let Ok(response) = request.json(body).send().await else { return };
        assert_eq!(response.status(), 201);
        let Ok(mut answer) = response.json::<Value>().await else { return };
        answered.lock().unwrap().push(answer["data"]["id"].take());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_answered_write_survives_a_kill_and_none_is_half_done() {
    let ((mut hub, mut admin), closed) = (Hub::start().await, Closed::new());
    let answered = Arc::<Mutex<Vec<Value>>>::default();
    for round in 1..=3 {
        let mut writers = JoinSet::new();
        for _ in 0..6 {
            writers.spawn(write_until_killed(admin.clone(), closed.url.clone(), answered.clone()));
        }
        while answered.lock().unwrap().len() < round * 40 {
            assert!(writers.try_join_next().is_none(), "a write failed");
            tokio::time::sleep(Duration::from_millis(3)).await;
        }
        let folder = hub.kill();
        writers.join_all().await;
        hub = Hub::open(folder, |serve| serve.arg("--allow-private")).await;
        admin = Admin::new(&hub.url, &admin.key).await;
    }

    let apps = admin.run("GET /apps?limit=1000").await;
    let stored = format!("{apps}{}", admin.run("GET /agents?limit=1000").await);
    for id in answered.lock().unwrap().iter() {
        assert!(stored.contains(id.as_str().unwrap()), "{id} is lost");
    }
    assert!(apps.as_array().unwrap().iter().all(|app| app["toolCount"] == 3));
}

#[tokio::test]
async fn the_hub_starts_only_with_the_key_that_it_first_had() {
    let folder = Hub::start().await.0.kill();
    let file = folder.path().join("encryption.key");
    let key = fs::read_to_string(&file).unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);

    assert_says(refusal(&folder, Some(OTHER_KEY)).await, "wrong encryption key");
    assert_says(refusal(&folder, Some("short")).await, "32 bytes in base64");
    fs::write(&file, OTHER_KEY).unwrap();
    assert_says(refusal(&folder, None).await, "wrong encryption key");
    fs::remove_file(&file).unwrap();
    assert_says(refusal(&folder, None).await, "key is missing");

    let _hub = Hub::open(folder, |serve| serve.env(KEY_VARIABLE, key)).await;
    assert!(!file.exists());
}

#[tokio::test]
async fn a_secret_copied_to_another_row_is_of_no_use() {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.enable(json!({"method": "GET", "url": api.url, "auth": bearer()}), json!([])).await;
    let thief = hub.admin("two").await;
    let path = thief.enable(json!({"method": "GET", "url": api.url}), json!([])).await;
    let copy = "UPDATE connectors SET sealed = (SELECT sealed FROM connectors ORDER BY id LIMIT 1)";
    execute(&hub.folder, copy).await;
    thief.refused(500, &format!("POST {path}/test"), Value::Null).await;
    assert!(api.seen().is_empty());
}

#[tokio::test]
async fn a_later_versions_database_and_a_file_that_is_none_are_left_alone() {
    let folder = Hub::start().await.0.kill();
    execute(&folder, "UPDATE _sqlx_migrations SET version = version + 1000").await;
    assert_says(refusal(&folder, None).await, "a later version of the hub");

    let folder = Folder::new();
    let (file, notes) = (folder.path().join("hub.db"), "Some notes. ".repeat(100));
    fs::write(&file, &notes).unwrap();
    assert_says(refusal(&folder, None).await, "hub.db");
    assert_eq!(fs::read_to_string(&file).unwrap(), notes);
}

/// Whether `found` has all that `wanted` has. A later version may add members to an answer.
fn holds(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (_, Value::Object(members)) => members.iter().all(|(name, one)| holds(&found[name], one)),
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| holds(a, b))
        }
        _ => found == wanted,
    }
}

/// The fixture is never made again: see its README.
#[tokio::test]
async fn the_first_versions_database_opens_and_gives_the_same_answers() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1");
    let known: Value =
        serde_json::from_slice(&fs::read(fixture.join("known.json")).unwrap()).unwrap();
    let folder = Folder::new();
    fs::copy(fixture.join("hub.db"), folder.path().join("hub.db")).unwrap();
    // Its connectors are on loopback, so without --allow-private nothing can be sent.
    let hub =
        Hub::open(folder, |serve| serve.env(KEY_VARIABLE, text(&known, "encryptionKey"))).await;
    let admin = Admin::new(&hub.url, text(&known, "workspaceKey")).await;

    for (line, wanted) in known["answers"].as_object().unwrap() {
        let found = admin.run(line).await;
        assert!(holds(&found, wanted), "{line}: {found}");
    }
    let [id, key] = ["agentId", "agentKey"].map(|name| text(&known, name).to_owned());
    let agent = Agent { id, key, url: String::new() }.at(&admin);
    assert!(holds(&agent.tools().await, &known["agentTools"]));
    // Each call gets as far as the guard, so its settings, its document and its tokens were read.
    for (name, arguments) in known["calls"].as_object().unwrap() {
        assert_says(agent.refusal(name, arguments.clone()).await, "--allow-private");
    }
}
