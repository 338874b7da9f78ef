//! The sample API in which each person has an account of their own. It takes the provider's tokens.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::routing::{delete, get};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Mutex;

use crate::provider::{ACCOUNTS, Provider};

pub(crate) const CLIENT_ID: &str = "Expenses";
pub(crate) const DOCUMENT: &str = include_str!("expenses.yaml");

struct Books {
    provider: Arc<Provider>,
    /// An expense's id is its position. A deleted one is null.
    expenses: Mutex<Vec<Value>>,
}

/// The email of whoever the request's token is for.
struct Owner(&'static str);

impl FromRequestParts<Arc<Books>> for Owner {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, books: &Arc<Books>) -> Result<Self, StatusCode> {
        let given = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let token = given.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
        let account = books.provider.holder(CLIENT_ID, token).await;
        account.map(|account| Self(account.email)).ok_or(StatusCode::UNAUTHORIZED)
    }
}

/// Answers its URL.
pub(crate) async fn serve(provider: Arc<Provider>) -> anyhow::Result<String> {
    let first = ACCOUNTS.iter().zip([("Server rack", 640), ("Train to the harbour", 38)]).zip(0..);
    let first = first.map(|((account, (title, amount)), id)| {
        json!({"id": id, "owner": account.email, "title": title, "amount": amount})
    });
    let list = async |books: State<Arc<Books>>, Owner(owner)| {
        let all = books.expenses.lock().await;
        Json(Vec::from_iter(all.iter().filter(|expense| expense["owner"] == owner).cloned()))
    };
    let create = async |books: State<Arc<Books>>, Owner(owner), Json(new): Json<Value>| {
        let mut all = books.expenses.lock().await;
        let expense = json!({
            "id": all.len(), "owner": owner, "title": new["title"], "amount": new["amount"],
            "notify": new["notify"],
        });
        all.push(expense.clone());
        Json(expense)
    };
    let remove = async |books: State<Arc<Books>>, Owner(owner), Path(id): Path<usize>| {
        let mut all = books.expenses.lock().await;
        let own = all.get_mut(id).filter(|expense| expense["owner"] == owner);
        own.map(|expense| Json(expense.take())).ok_or(StatusCode::NOT_FOUND)
    };
    let router = Router::new()
        .route("/expenses", get(list).post(create))
        .route("/expenses/{id}", delete(remove))
        .with_state(Arc::new(Books { provider, expenses: Mutex::new(first.collect()) }));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(async { axum::serve(listener, router).await });
    Ok(url)
}
