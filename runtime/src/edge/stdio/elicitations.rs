//! The server's own requests to a client that has a session: `elicitation/create`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::model::ClientJsonRpcMessage;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use uuid::Uuid;

use super::Lines;
use crate::edge::call::Elicitor;
use toolsmith_engine::shutdown;

/// The elicitations that wait for an answer, by their requests' ids. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Elicitations(Arc<Mutex<HashMap<String, oneshot::Sender<Value>>>>);

/// Dropping it cancels the elicitation, unless the client has answered.
struct PendingElicitation {
    id: String,
    elicitations: Elicitations,
    output: Lines,
}

impl Elicitations {
    fn waiting(&self) -> MutexGuard<'_, HashMap<String, oneshot::Sender<Value>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn elicitor(&self, output: &Lines) -> Elicitor {
        let (elicitations, output) = (self.clone(), output.clone());
        Box::new(move |params| Box::pin(elicitations.ask(output, params)))
    }

    async fn ask(self, output: Lines, params: Value) -> Option<String> {
        let (id, (sender, answer)) = (Uuid::new_v4().to_string(), oneshot::channel());
        let request =
            json!({"jsonrpc": "2.0", "id": id, "method": "elicitation/create", "params": params});
        self.waiting().insert(id.clone(), sender);
        let asked = PendingElicitation { id, elicitations: self, output };
        asked.output.send(request.to_string().into()).await.ok()?;
        tokio::select! {
            biased;
            answer = answer => answer.ok()?["result"]["action"].as_str().map(str::to_owned),
            () = shutdown::begun() => None,
        }
    }

    /// Passes the client's response to the call that waits for it. rmcp sends no requests, so every
    /// response is to an elicitation.
    pub(super) fn resolve(&self, message: &ClientJsonRpcMessage) {
        let message = serde_json::to_value(message).unwrap_or_default();
        if let Some(waiting) = message["id"].as_str().and_then(|id| self.waiting().remove(id)) {
            let _ = waiting.send(message);
        }
    }
}

impl Drop for PendingElicitation {
    fn drop(&mut self) {
        if self.elicitations.waiting().remove(&self.id).is_some() {
            let (method, params) = ("notifications/cancelled", json!({"requestId": self.id}));
            let withdrawal = json!({"jsonrpc": "2.0", "method": method, "params": params});
            let _ = self.output.try_send(withdrawal.to_string().into());
        }
    }
}
