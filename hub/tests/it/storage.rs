//! The data folder: crashes, encryption keys and older databases.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::*;

const OTHER_KEY: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

/// What `serve` says as it refuses to start.
async fn refusal(folder: &Database, key: Option<&str>) -> String {
    let mut serve = folder.command("serve");
    Process::start(serve.envs(key.map(|key| (KEY_VARIABLE, key)))).wait_for("error: ").await
}

/// Creates agents and apps until the hub is gone, and notes the id of each that was answered.
pub(crate) async fn write_until_killed(
    admin: Admin,
    base_url: String,
    answered: Arc<Mutex<Vec<Value>>>,
) {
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

    assert_stored(&admin, &answered).await;
}

/// Each write that was answered is there, whole and with its row of activity.
pub(crate) async fn assert_stored(admin: &Admin, answered: &Mutex<Vec<Value>>) {
    let apps = admin.run("GET /apps?limit=1000").await;
    let stored = format!("{apps}{}", admin.run("GET /agents?limit=1000").await);
    let recorded = admin.run("GET /activity?limit=1000").await.to_string();
    for id in answered.lock().unwrap().iter().flat_map(Value::as_str) {
        assert!(stored.contains(id) && recorded.contains(id), "{id} is lost");
    }
    assert!(apps.as_array().unwrap().iter().all(|app| app["toolCount"] == 3));
}

#[tokio::test]
async fn the_hub_starts_only_with_the_key_that_it_first_had() {
    let folder = Hub::open(Database::sqlite(), |serve| serve).await.kill();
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
    hub.database.execute(copy).await;
    thief.refused(500, &format!("POST {path}/test"), Value::Null).await;
    assert!(api.seen().is_empty());
}

#[tokio::test]
async fn a_later_versions_database_and_a_file_that_is_none_are_left_alone() {
    let folder = Hub::start().await.0.kill();
    folder.execute("UPDATE _sqlx_migrations SET version = version + 1000").await;
    assert_says(refusal(&folder, None).await, "a later version of the hub");

    let folder = Database::sqlite();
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
    let (folder, known) = Database::fixture("v1");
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
    // The server words its own argument as it likes.
    let mut tools = known["agentTools"].clone();
    tools[3]["inputSchema"]["properties"]["fields"].as_object_mut().unwrap().remove("description");
    let found = agent.tools().await;
    assert!(holds(&found, &tools), "{found}");
    // Each call gets as far as the guard, so its settings, its document and its tokens were read.
    for (name, arguments) in known["calls"].as_object().unwrap() {
        assert_says(
            agent
                .refusal(name, arguments.clone())
                .await
                .to_string()
                .replace("is not allowed", "private"),
            "private",
        );
    }
}

pub(crate) async fn assert_names_are_known(hub: &Hub, known: &Value) {
    let admin = Admin::new(&hub.url, text(known, "workspaceKey")).await;
    for known in known["agents"].as_array().unwrap() {
        let [id, key] = ["id", "key"].map(|name| text(known, name).to_owned());
        let agent = Agent { id, key, url: String::new() }.at(&admin);
        for name in known["found"].as_array().into_iter().flatten() {
            assert_says(
                agent.answer("search_tools", json!({"query": name})).await,
                name.as_str().unwrap(),
            );
        }
        if known["descriptions"].is_object() {
            let described =
                |tool: &Value| (text(tool, "name").to_owned(), tool["description"].clone());
            assert_eq!(
                agent.tools().await.as_array().unwrap().iter().map(described).collect::<Value>(),
                known["descriptions"]
            );
        }
        assert_eq!(admin.run(&format!("GET /agents/{}", agent.id)).await["scripts"], false);
    }
    assert_eq!(admin.run("GET /tool-changes").await, json!([]));
    assert_eq!(
        column(&admin.run("GET /tools?effect=write").await, "name"),
        json!(["files.read", "users_replace"])
    );
    assert!(!admin.run("GET /api-tools").await.to_string().contains("fixture-key-in-the-url"));
}

#[tokio::test]
async fn the_first_versions_agents_keep_the_names_that_they_knew() {
    let (mut database, known) = Database::fixture("v1-names");
    for _ in 0..2 {
        let hub =
            Hub::open(database, |serve| serve.env(KEY_VARIABLE, text(&known, "encryptionKey")))
                .await;
        assert_names_are_known(&hub, &known).await;
        database = hub.kill();
    }
}

/// Checks the fixture `v3`, and changes it.
pub(crate) async fn assert_grants_are_known(hub: &Hub, known: &Value) {
    let admin = Admin::new(&hub.url, text(known, "workspaceKey")).await;
    let agent = |known: &Value| {
        let [id, key] = ["id", "key"].map(|name| text(known, name).to_owned());
        Agent { id, key, url: String::new() }.at(&admin)
    };
    for (line, wanted) in known["answers"].as_object().unwrap() {
        let found = admin.run(line).await;
        assert!(holds(&found, wanted), "{line}: {found}");
    }
    for known in known["agents"].as_object().unwrap().values() {
        let (agent, path) = (agent(known), format!("/agents/{}", text(known, "id")));
        let mut tools = known["tools"].clone();
        for tool in tools.as_array_mut().unwrap() {
            (tool["toolsetPins"], tool["disputedPins"]) = (json!({}), json!([]));
        }
        assert_eq!(admin.run(&format!("GET {path}/tools")).await, tools);
        assert_eq!(admin.run(&format!("GET {path}")).await["toolCount"], known["toolCount"]);
        let free = |tool: &Value| {
            let is_free = |name: &&str| tool["inputSchema"]["properties"][name].is_object();
            (
                text(tool, "name").to_owned(),
                ["api_key", "owner"].into_iter().filter(is_free).collect::<Value>(),
            )
        };
        let listed: Value = agent.tools().await.as_array().unwrap().iter().map(free).collect();
        assert_eq!(listed, known["listed"]);
    }

    let (api, pinned) = (Mock::echo().await, agent(&known["agents"]["Pinned"]));
    admin.ok(&format!("PATCH /apps/{}", text(known, "appId")), json!({"baseUrl": api.url})).await;
    pinned.answer("orders_list", json!({})).await;
    assert_eq!(api.last().line, "GET /orders?owner=of-Pinned&api_key=the-fixtures-pinned-key");
    // What was a connection stays a direct grant, even one that only a pin had made.
    let toolset = text(&known["toolsetIds"], "Shop");
    admin.run(&format!("DELETE /agents/{}/toolsets/{toolset}", pinned.id)).await;
    assert_eq!(pinned.names().await, json!(["orders_list"]));

    let wiki = Remote::start(&["find", "files.read", "gone"].map(tool)).await;
    admin
        .ok(&format!("PATCH /mcp-servers/{}", text(known, "wikiId")), json!({"url": wiki.url()}))
        .await;
    let clashes = agent(&known["agents"]["Clashes"]).names().await;
    assert_eq!(clashes, json!(["files_read", "find", "find_Wiki", "gone"]));
    assert_says(agent(&known["agents"]["Late"]).names().await, r#""gone","gone_Handbook""#);
}

#[tokio::test]
async fn the_third_migrations_agents_keep_their_tools_pins_and_names() {
    let (database, known) = Database::fixture("v3");
    let key = text(&known, "encryptionKey");
    let hub =
        Hub::open(database, |serve| serve.arg("--allow-private").env(KEY_VARIABLE, key)).await;
    assert_grants_are_known(&hub, &known).await;
}
