//! `records demo`: sample data, a key, and what to paste.

use std::net::Ipv4Addr;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use records::Database;
use records::keys::{NewKey, Scope};
use records_mcp::collections::{CollectionsCreate, CollectionsList};
use records_mcp::documents::DocumentsCreate;
use records_mcp::fields::FieldsCreate;
use records_mcp::fields::fields_create::FieldType;
use records_mcp::runtime::{Caller, Server, ToolArguments};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

/// Each tender's name, buyer, due date and budget.
const TENDERS: [(&str, &str, &str, u32); 5] = [
    ("Harbour dredging", "Port authority", "2031-03-14", 480_000),
    ("Quay lighting", "Port authority", "2031-01-31", 62_500),
    ("Library roof", "City council", "2031-02-20", 135_000),
    ("Cycle lanes", "City council", "2031-05-02", 910_000),
    ("School meals", "City council", "2031-04-11", 274_000),
];

/// Takes the port first, so that a second demo changes nothing under the first.
pub(crate) async fn prepare(database: &Database, port: u16) -> anyhow::Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.with_context(|| {
        format!("cannot listen on port {port}; stop what uses it, or choose another with --port")
    })?;
    let scopes = Scope::value_variants().to_vec();
    let key = database.create_key(&NewKey { scopes, ..NewKey::default() }).await?;
    let authorization = format!("Bearer {key}");

    let server = records::mcp::builder(database, records::api::router(database)).build()?;
    let caller = Caller::unrestricted().credential(&authorization);
    let sample = Sample { server, caller };
    let unlogged = sample.fill().with_subscriber(NoSubscriber::new());
    unlogged.await.context("cannot add the sample data")?;

    let url = format!("http://{}/api/mcp", listener.local_addr()?);
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {
        "name": "documents_query",
        "arguments": {"collection_id": "Tenders", "fields": ["Due"], "limit": 2},
    }});
    let client = json!({"mcpServers": {"records": {
        "type": "http", "url": url, "headers": {"Authorization": authorization},
    }}});
    println!(
        "The records API is serving MCP at {url}

A key with every scope:

{key}

Call a tool, from another terminal:

curl {url} -H 'Authorization: {authorization}' -H 'Content-Type: application/json' -d '{call}'

Or ask an MCP client which tender is due first. Give it the URL alone, and sign in with the key on
the page that it opens. Or give it this configuration:

{client:#}

Ctrl-C stops the server. The data and the key stay for the next run."
    );
    Ok(listener)
}

struct Sample {
    server: Server,
    caller: Caller,
}

impl Sample {
    /// Leaves a database that has collections as it is.
    async fn fill(&self) -> anyhow::Result<()> {
        if self.call(&CollectionsList::default()).await? != json!([]) {
            return Ok(());
        }
        for name in ["Buyers", "Tenders"] {
            self.call(&CollectionsCreate::new(name)).await?;
        }
        let field = |name: &str, kind| FieldsCreate::new("Tenders", name, kind);
        self.call(&field("Due", FieldType::Date)).await?;
        self.call(&field("Budget", FieldType::Number)).await?;
        let reference_id = Some("Buyers".into());
        self.call(&FieldsCreate { reference_id, ..field("Buyer", FieldType::Relation) }).await?;

        for tenders in TENDERS.chunk_by(|left, right| left.1 == right.1) {
            let buyer = self.add("Buyers", tenders[0].1, json!({})).await?;
            for (name, _, due, budget) in tenders {
                let fields = json!({"Buyer": buyer["id"], "Due": due, "Budget": budget});
                self.add("Tenders", name, fields).await?;
            }
        }
        Ok(())
    }

    async fn add(&self, collection: &str, name: &str, fields: Value) -> anyhow::Result<Value> {
        let mut document = DocumentsCreate::new(collection, name);
        document.fields = serde_json::from_value(fields)?;
        self.call(&document).await
    }

    async fn call(&self, arguments: &impl ToolArguments) -> anyhow::Result<Value> {
        let output = self.server.call_typed(&self.caller, arguments).await;
        let text = output.as_text().unwrap_or_default();
        ensure!(!output.is_error, "{text}");
        Ok(serde_json::from_str::<Value>(text)?["data"].take())
    }
}
