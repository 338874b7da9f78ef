//! Moving to PostgreSQL, and changing the encryption key.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use sqlx::PgConnection;

use crate::support::people::{Browser, Company};
use crate::support::*;

const NEW_KEY_VARIABLE: &str = "TOOLSMITH_HUB_NEW_ENCRYPTION_KEY";
const NEW_KEY: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

/// A workspace with something in every table, and what it answered.
struct Filled {
    key: String,
    agent: Agent,
    answers: Vec<String>,
    api: Mock,
    _remote: Remote,
}

impl Filled {
    async fn new(admin: &Admin) -> Self {
        let (api, remote) = (Mock::echo().await, Remote::start(&[tool("remote")]).await);
        let app = admin.install(&api, &["GET /a a owner", "GET /b b"]).await;
        admin.enable(json!({"method": "GET", "url": api.url, "auth": bearer()}), json!([])).await;
        let server = admin
            .connect("Remote", remote.url(), json!({"type": "oauth", "clientId": "hub"}))
            .await;
        admin.sign_in(&server, "1").await;
        admin.run(&format!("POST {server}/oauth")).await;
        let agent = admin.agent_with_all().await;
        admin.toolset(&agent, json!({"rules": [{"connectorId": app, "effects": ["read"]}]})).await;
        let pin = format!("PUT /agents/{}/tools/{}", agent.id, admin.tool_id("a").await);
        admin.ok(&pin, json!({"status": "active", "pins": {"owner": "acme"}})).await;
        admin.reinstall(&app, &["GET /a a owner", "DELETE /b b"]).await;
        agent.answer("a", json!({})).await;
        let answers = answers(admin, &agent).await;
        Self { key: admin.key.clone(), agent, answers, api, _remote: remote }
    }

    async fn assert_whole(&self, hub: &Hub) {
        let admin = Admin::new(&hub.url, &self.key).await;
        let agent = self.agent.clone().at(&admin);
        assert_eq!(answers(&admin, &agent).await, self.answers);
        assert_says(agent.answer("a", json!({})).await, "owner=acme");
        agent.answer("remote", json!({})).await;
        agent.answer("fetch", json!({})).await;
        assert_eq!(self.api.last().header("authorization"), format!("Bearer {SECRET}"));
    }
}

async fn answers(admin: &Admin, agent: &Agent) -> Vec<String> {
    let lists =
        "activity tools agents toolsets tool-changes mcp-servers api-tools apps keys overview";
    let own = [format!("agents/{}/tools", agent.id), format!("activity?agentId={}", agent.id)];
    let mut answers = Vec::new();
    for list in lists.split(' ').chain(own.iter().map(String::as_str)) {
        let answer = admin.run(&format!("GET /{list}")).await.to_string();
        answers.push(answer.replace(&admin.url, ""));
    }
    answers
}

async fn serve(database: &Database, key: Option<&str>) -> Hub {
    Hub::open(database.clone(), |serve| {
        serve.arg("--allow-private").envs(key.map(|key| (KEY_VARIABLE, key)))
    })
    .await
}

/// What the command says, if it succeeds or not.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() { Ok(said) } else { Err(said) }
}

/// Kills the command midway: once it has written other tables, and waits for this locked one.
async fn interrupt(command: &mut Command, database: &Database, lock: &'static str) {
    let (mut holder, mut watcher): (PgConnection, _) =
        (database.connect().await, database.connect().await);
    sqlx::raw_sql(lock).execute(&mut holder).await.unwrap();
    let process = Process::start(command);
    let waiting = "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database()
                   AND wait_event_type = 'Lock' AND backend_xid IS NOT NULL";
    eventually(async || {
        sqlx::query_scalar::<_, i64>(waiting).fetch_one(&mut watcher).await.unwrap() > 0
    })
    .await;
    drop(process);
    sqlx::raw_sql("ROLLBACK").execute(&mut holder).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_move_loses_nothing_even_if_it_is_interrupted() {
    let (source, target) = (Database::sqlite(), Database::postgres());
    let hub = serve(&source, Some(ENCRYPTION_KEY)).await;
    let filled = Filled::new(&hub.admin("one").await).await;
    let moving = || {
        let mut command = source.command("move");
        command.args(["--database-url", &target.url().unwrap()]);
        command
    };
    assert_says(run(&mut moving()).unwrap_err(), "stop the hub first");
    hub.kill();

    let replica = serve(&target, None).await;
    interrupt(&mut moving(), &target, "BEGIN; LOCK TABLE last_uses IN EXCLUSIVE MODE").await;
    Admin::new(&replica.url, &filled.key).await.refused(401, "GET /agents", Value::Null).await;
    assert_says(run(&mut moving()).unwrap(), "Copied");
    assert_says(run(&mut moving()).unwrap_err(), "already been moved");
    let other = serve(&target, None).await;
    assert_eq!(
        answers(&Admin::new(&other.url, &filled.key).await, &filled.agent).await,
        filled.answers
    );
    filled.assert_whole(&replica).await;
    let stale = Admin::new(&replica.url, &filled.key).await;
    assert_says(stale.refused(503, "GET /healthz", Value::Null).await, "restart");
    filled.assert_whole(&serve(&source, Some(ENCRYPTION_KEY)).await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_first_versions_database_moves_as_it_is() {
    let ((source, known), target) = (Database::fixture("v1-names"), Database::postgres());
    run(source.command("move").args(["--database-url", &target.url().unwrap()])).unwrap();
    let start = || {
        Hub::open(target.clone(), |serve| serve.env(KEY_VARIABLE, text(&known, "encryptionKey")))
    };
    let (one, other) = tokio::join!(start(), start());
    for hub in [one, other] {
        crate::storage::assert_names_are_known(&hub, &known).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_third_migrations_database_moves_and_takes_a_new_key() {
    let ((source, known), target) = (Database::fixture("v3"), Database::postgres());
    run(source.command("move").args(["--database-url", &target.url().unwrap()])).unwrap();
    let keys = [(KEY_VARIABLE, text(&known, "encryptionKey")), (NEW_KEY_VARIABLE, NEW_KEY)];
    run(target.command("rekey").envs(keys)).unwrap();
    crate::storage::assert_grants_are_known(&serve(&target, Some(NEW_KEY)).await, &known).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_new_key_loses_nothing_even_if_it_is_interrupted_and_old_replicas_write_no_more() {
    let database = Database::postgres();
    let replicas = [serve(&database, None).await, serve(&database, None).await];
    let admin = replicas[0].admin("one").await;
    let filled = Filled::new(&admin).await;
    let rekey = || database.command("rekey");
    assert_says(run(&mut rekey()).unwrap_err(), NEW_KEY_VARIABLE);

    interrupt(
        rekey().env(NEW_KEY_VARIABLE, NEW_KEY),
        &database,
        "BEGIN; LOCK TABLE oauth_attempts IN EXCLUSIVE MODE",
    )
    .await;
    assert_eq!(
        answers(&Admin::new(&replicas[1].url, &admin.key).await, &filled.agent).await,
        filled.answers
    );
    assert_says(run(rekey().env(NEW_KEY_VARIABLE, NEW_KEY)).unwrap(), "7 secrets have the new key");
    assert_says(run(rekey().env(NEW_KEY_VARIABLE, NEW_KEY)).unwrap(), "already");
    for replica in &replicas {
        let stale = Admin::new(&replica.url, &admin.key).await;
        assert_says(stale.refused(503, "POST /agents", json!({"name": "A"})).await, "restart");
        stale.refused(503, "GET /healthz", Value::Null).await;
    }
    assert_says(
        Process::start(&mut database.command("serve")).wait_for("error: ").await,
        "wrong encryption key",
    );
    filled.assert_whole(&serve(&database, Some(NEW_KEY)).await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn peoples_clients_and_browsers_stay_signed_in_through_a_move_and_a_new_key() {
    let (source, target) = (Database::sqlite(), Database::postgres());
    let hub = serve(&source, Some(ENCRYPTION_KEY)).await;
    let (admin, browser) = (hub.admin("one").await, Browser::of("ada"));
    let (agent, company) = (admin.agent(&json!([])).await, Company::of(&admin).await);
    company.open(&agent).await;
    let ada = company.sign_in(&agent, "ada").await;
    browser.open(&company.sign_in_url).await;
    drop(hub);

    run(source.command("move").args(["--database-url", &target.url().unwrap()])).unwrap();
    run(target.command("rekey").env(NEW_KEY_VARIABLE, NEW_KEY)).unwrap();
    target.execute("UPDATE person_sessions SET checked_at = '2000'").await;
    let flags = ["--allow-private", "--public-url", &admin.url];
    let hub = Hub::open(target, |serve| serve.args(flags).env(KEY_VARIABLE, NEW_KEY)).await;
    let mut ada = ada.at(&hub);
    assert_eq!((ada.agent.status().await, ada.refresh().await), (200, Ok(())));
    assert_says(
        browser.open(&company.sign_in_url.replace(&admin.url, &hub.url)).await.text,
        "Notebook",
    );
    assert_eq!(company.directory().refreshes, 2);
}

#[tokio::test]
async fn a_key_file_is_replaced_whichever_step_is_interrupted() {
    let database = Database::sqlite();
    let hub = serve(&database, None).await;
    let filled = Filled::new(&hub.admin("one").await).await;
    assert_says(run(&mut database.command("rekey")).unwrap_err(), "stop the hub first");
    hub.kill();
    let [file, staged] =
        ["encryption.key", "encryption.key.new"].map(|name| database.path().join(name));
    let old = fs::read_to_string(&file).unwrap();

    // A run that fails inside its transaction has staged a key that nothing is sealed with.
    database.execute("CREATE TRIGGER stop BEFORE UPDATE ON oauth_attempts BEGIN SELECT RAISE(ABORT, 'stop'); END").await;
    run(&mut database.command("rekey")).unwrap_err();
    assert!(staged.exists());
    database.execute("DROP TRIGGER stop").await;
    serve(&database, None).await.kill();
    assert_eq!(fs::read_to_string(&file).unwrap(), old);

    // One that is stopped after its transaction has not put the new key in its place.
    run(&mut database.command("rekey")).unwrap();
    fs::rename(&file, &staged).unwrap();
    fs::write(&file, &old).unwrap();
    filled.assert_whole(&serve(&database, None).await).await;
    assert!(!staged.exists() && fs::read_to_string(&file).unwrap() != old);
}
