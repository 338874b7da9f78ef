//! The database of a test: SQLite in a folder, or a new one on a PostgreSQL server.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;
use url::Url;

/// The URL of a server on which the tests may create databases.
const SERVER_VARIABLE: &str = "TOOLSMITH_TEST_POSTGRES";
/// If it is `postgres`, the tests that suit both databases use that one.
const CHOICE_VARIABLE: &str = "TOOLSMITH_TEST_HUB_DATABASE";

pub(crate) const KEY_VARIABLE: &str = "TOOLSMITH_HUB_ENCRYPTION_KEY";
pub(crate) const ENCRYPTION_KEY: &str = "dGhlIHRlc3RzJyBrZXksIHdoaWNoIGlzIHB1YmxpYy4=";

/// A data folder, or a PostgreSQL database beside an empty one. Clones share it.
#[derive(Clone)]
pub(crate) struct Database {
    folder: Arc<TempDir>,
    postgres: Option<Arc<Postgres>>,
    /// What the hub is given, if that is not the database's own URL.
    pub(crate) through: Option<String>,
}

struct Postgres {
    server: String,
    name: String,
}

impl Database {
    pub(crate) fn new() -> Self {
        let is_postgres = std::env::var(CHOICE_VARIABLE).is_ok_and(|choice| choice == "postgres");
        if is_postgres { Self::postgres() } else { Self::sqlite() }
    }

    pub(crate) fn sqlite() -> Self {
        Self { folder: Arc::new(TempDir::new().unwrap()), postgres: None, through: None }
    }

    pub(crate) fn postgres() -> Self {
        let server = std::env::var(SERVER_VARIABLE).expect(SERVER_VARIABLE);
        let name = format!("hub_{}", uuid::Uuid::new_v4().simple());
        on_server(&server, format!("CREATE DATABASE {name}")).unwrap();
        Self { postgres: Some(Arc::new(Postgres { server, name })), ..Self::sqlite() }
    }

    /// A copy of one that an earlier version wrote, and what is known of it.
    pub(crate) fn fixture(name: &str) -> (Self, serde_json::Value) {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
        let database = Self::sqlite();
        std::fs::copy(fixture.join("hub.db"), database.path().join("hub.db")).unwrap();
        (
            database,
            serde_json::from_slice(&std::fs::read(fixture.join("known.json")).unwrap()).unwrap(),
        )
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn url(&self) -> Option<String> {
        let postgres = self.postgres.as_ref()?;
        let mut url = Url::parse(&postgres.server).unwrap();
        url.set_path(&postgres.name);
        Some(url.into())
    }

    pub(crate) fn command(&self, name: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_toolsmith-hub"));
        command.env_clear().arg(name);
        match self.through.clone().or(self.url()) {
            Some(url) => command.args(["--database-url", &url]).env(KEY_VARIABLE, ENCRYPTION_KEY),
            None => command.arg("--data").arg(self.path()),
        };
        if name == "serve" {
            command.args(["--listen", "127.0.0.1:0"]);
        }
        command
    }

    pub(crate) fn key(&self, arguments: &[&str]) -> String {
        let output = self.command("key").arg("--workspace").args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub(crate) async fn connect(&self) -> PgConnection {
        connect(&self.url().unwrap()).await.unwrap()
    }

    pub(crate) async fn execute(&self, statement: &'static str) {
        if self.postgres.is_some() {
            sqlx::raw_sql(statement).execute(&mut self.connect().await).await.unwrap();
        } else {
            let url = format!("sqlite://{}", self.path().join("hub.db").display());
            let mut connection = SqliteConnection::connect(&url).await.unwrap();
            sqlx::raw_sql(statement).execute(&mut connection).await.unwrap();
            connection.close().await.unwrap();
        }
    }

    pub(crate) async fn count(&self, select: &'static str) -> i64 {
        if self.postgres.is_some() {
            return sqlx::query_scalar(select).fetch_one(&mut self.connect().await).await.unwrap();
        }
        let url = format!("sqlite://{}", self.path().join("hub.db").display());
        let mut connection = SqliteConnection::connect(&url).await.unwrap();
        sqlx::query_scalar(select).fetch_one(&mut connection).await.unwrap()
    }

    /// Every file of the folder, or every row of the PostgreSQL database.
    pub(crate) async fn contents(&self) -> String {
        if self.postgres.is_some() {
            let all = sqlx::query_scalar("SELECT schema_to_xml('public', false, false, '')::text");
            return all.fetch_one(&mut self.connect().await).await.unwrap();
        }
        let files = std::fs::read_dir(self.path()).unwrap().map(|entry| entry.unwrap().path());
        files
            .map(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned())
            .collect()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        on_server(&self.server, format!("DROP DATABASE {} WITH (FORCE)", self.name)).ok();
    }
}

/// Without the one parameter that PgBouncer refuses.
async fn connect(url: &str) -> sqlx::Result<PgConnection> {
    PgConnection::connect_with(&url.parse::<PgConnectOptions>()?.extra_float_digits(None)).await
}

/// On a thread of its own, since a test's runtime cannot be waited on from inside.
fn on_server(server: &str, statement: String) -> sqlx::Result<()> {
    let run = async {
        let mut connection = connect(server).await?;
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.map(drop)
    };
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    std::thread::scope(|scope| scope.spawn(|| runtime().block_on(run)).join().unwrap())
}
