//! Fills the workspace through the REST API, and has two of its agents make some calls.

use anyhow::ensure;
use reqwest::{Client, Method};
use serde_json::{Value, json};

use crate::programs::Running;
use crate::{expenses, notes, provider};

/// Where the sample provider's accounts come in.
pub(crate) struct ForPeople {
    pub(crate) sign_in_url: String,
    pub(crate) mcp_url: String,
}

pub(crate) async fn fill(hub: &Running, records: &Running) -> anyhow::Result<ForPeople> {
    toolsmith_runtime::outbound::install_crypto_provider();
    let client = Client::builder().no_proxy().build()?;
    let send = async |method: Method, url: &str, key: &str, body: Value| {
        let request =
            client.request(method, url).header("accept", "application/json, text/event-stream");
        let answer = request.bearer_auth(key).json(&body).send().await?;
        ensure!(answer.status().is_success(), "{url}: {}", answer.text().await?);
        Ok(answer.json::<Value>().await?["data"].take())
    };
    let post = async |path: &str, body| {
        send(Method::POST, &format!("{}{path}", hub.url), &hub.key, body).await
    };

    let app = post(
        "/apps",
        json!({"gallery": "records", "auth": {"type": "bearer", "token": records.key}}),
    )
    .await?;
    let server =
        post("/mcp-servers", json!({"name": "Notes", "url": notes::serve("write").await?})).await?;
    let rules = json!([{"connectorId": app["id"], "effects": ["read"]}]);
    let reads = post("/toolsets", json!({"name": "Read the records", "rules": rules})).await?;
    let analyst = post("/agents", json!({"name": "Tender analyst", "scripts": true})).await?;
    let assistant = post("/agents", json!({"name": "Team assistant"})).await?;
    for agent in [&analyst, &assistant] {
        post(
            &format!("/agents/{}/toolsets", text(&agent["id"])),
            json!({"toolsetId": reads["id"]}),
        )
        .await?;
    }
    post(
        &format!("/agents/{}/connections", text(&assistant["id"])),
        json!({"toolIds": server["installedToolIds"]}),
    )
    .await?;

    let calls = [
        (&analyst, 3, "collections_list", json!({})),
        (&analyst, 14, "documents_query", json!({"collection_id": "Tenders", "limit": 2})),
        (&analyst, 1, "documents_query", json!({"collection_id": "Invoices"})),
        (&analyst, 1, "collections_delete", json!({"collection_id": "Tenders"})),
        (&assistant, 6, "list_notes", json!({})),
        (
            &assistant,
            1,
            "create_note",
            json!({"title": "Price the quay lighting", "priority": "high"}),
        ),
        (&assistant, 2, "get_note", json!({"id": 2})),
    ];
    for round in 0..calls.iter().map(|(_, times, ..)| *times).max().unwrap_or(0) {
        for (agent, _, name, arguments) in calls.iter().filter(|(_, times, ..)| round < *times) {
            let params = json!({"name": name, "arguments": arguments});
            let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
            send(Method::POST, text(&agent["mcpUrl"]), text(&agent["key"]), call).await?;
        }
    }

    // In the server's next version a write has become a delete, so the hub holds that tool.
    let url = format!("{}/mcp-servers/{}", hub.url, text(&server["id"]));
    send(Method::PATCH, &url, &hub.key, json!({"url": notes::serve("delete").await?})).await?;

    let provider = provider::serve(&hub.url).await?;
    let (issuer, secret) = (&provider.url, &provider.client_secret);
    let settings = json!({"issuer": issuer, "clientId": "toolsmith", "clientSecret": secret, "admins": ["it"]});
    let sign_in = send(Method::PUT, &format!("{}/sign-in", hub.url), &hub.key, settings).await?;
    let auth = json!({
        "type": "oauth", "personal": true, "clientId": expenses::CLIENT_ID, "clientSecret": secret,
        "authorizationUrl": format!("{issuer}/authorize"), "tokenUrl": format!("{issuer}/token"),
    });
    let base_url = expenses::serve(provider).await?;
    let app = json!({"name": "Expenses", "document": expenses::DOCUMENT, "baseUrl": base_url, "auth": auth});
    let rules = json!([{"connectorId": post("/apps", app).await?["id"]}]);
    let own = post("/toolsets", json!({"name": "Your own expenses", "rules": rules})).await?;
    let clerk =
        json!({"name": "Expense clerk", "people": {"groups": ["staff"]}, "confirm": ["delete"]});
    let clerk = post("/agents", clerk).await?;
    let grant = json!({"toolsetId": own["id"], "pins": {"notify": "{{person.email}}"}});
    post(&format!("/agents/{}/toolsets", text(&clerk["id"])), grant).await?;
    Ok(ForPeople {
        sign_in_url: text(&sign_in["signInUrl"]).to_owned(),
        mcp_url: text(&clerk["mcpUrl"]).to_owned(),
    })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
