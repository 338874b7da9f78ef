//! A write repeated with its `Idempotency-Key` gets the first answer.
//!
//! The answer is stored in the write's own transaction, so neither a crash nor a concurrent repeat
//! can make the write happen twice. A failure wrote nothing, and leaves its key free.

use axum::body::to_bytes;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use super::answer::{Answer, Error, Result};
use super::guard::Session;
use crate::database::{now, time_text};

const KEPT: SignedDuration = SignedDuration::from_hours(24);

pub(super) struct Attempt {
    idempotency_key: Vec<u8>,
    request_hash: Vec<u8>,
}

impl Attempt {
    pub(super) fn of(request: &Parts, body: &[u8]) -> Result<Option<Self>> {
        let Some(key) = request.headers.get("idempotency-key") else { return Ok(None) };
        if !(1..=255).contains(&key.len()) {
            return Err(Error::invalid("An Idempotency-Key has 1 to 255 characters"));
        }
        let mut hash =
            Sha256::new_with_prefix(format!("{} {}\n", request.method, request.uri.path()));
        // A model that repeats a call may write the same members in another order.
        if let Ok(mut json) = serde_json::from_slice::<serde_json::Value>(body) {
            json.sort_all_objects();
            hash.update(json.to_string());
        } else {
            hash.update(body);
        }
        let request_hash = hash.finalize().to_vec();
        Ok(Some(Self { idempotency_key: key.as_bytes().to_vec(), request_hash }))
    }

    pub(super) async fn stored_answer(&self, session: &mut Session) -> Result<Option<Response>> {
        sqlx::query("DELETE FROM answers WHERE created_at < ?")
            .bind(time_text(Timestamp::now() - KEPT))
            .execute(&mut *session.tx)
            .await?;
        let stored: Option<(Vec<u8>, u16, Vec<u8>)> = sqlx::query_as(
            "SELECT request_hash, status, body FROM answers WHERE key_id = ? AND idempotency_key = ?",
        )
        .bind(&session.key.id)
        .bind(&self.idempotency_key)
        .fetch_optional(&mut *session.tx)
        .await?;
        let Some((request_hash, status, body)) = stored else { return Ok(None) };
        if request_hash != self.request_hash {
            let message = "This Idempotency-Key was used for another request; send a new one";
            return Err(Error::conflict("idempotency_conflict", message));
        }
        let status = StatusCode::from_u16(status).map_err(Error::internal)?;
        Ok(Some((status, [(header::CONTENT_TYPE, "application/json")], body).into_response()))
    }

    pub(super) async fn store(self, session: &mut Session, response: Response) -> Answer {
        let (head, body) = response.into_parts();
        let body = to_bytes(body, usize::MAX).await.map_err(Error::internal)?;
        sqlx::query("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)")
            .bind(&session.key.id)
            .bind(self.idempotency_key)
            .bind(self.request_hash)
            .bind(head.status.as_u16())
            .bind(&*body)
            .bind(now())
            .execute(&mut *session.tx)
            .await?;
        Ok(Response::from_parts(head, body.into()))
    }
}
