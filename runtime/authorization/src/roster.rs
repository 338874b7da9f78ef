//! Bounds the number of sign-ins that one holder has.

use toolsmith_engine::Denied;

use crate::key::{failed, now};
use crate::sign_ins::{MOST_SWAPS, SignIns, busy};
use crate::store::Entry;

const MOST_HELD: usize = 100;
/// A list is kept this long after its newest sign-in was made.
const LIFE_SECONDS: u64 = 365 * 24 * 3600;

impl SignIns {
    /// Lists a new sign-in as the holder's. If the list is full, the one that has gone longest
    /// without a refresh ends: a refusal would keep the person out until another had expired.
    pub(crate) async fn enrol(&self, holder: &str, id: &str) -> Result<(), Denied> {
        let name = format!("held:{}", self.signing_key.derive("holder", holder));
        for _ in 0..MOST_SWAPS {
            let old = self.store.get(&name).await?;
            let listed = old.as_ref().and_then(|old| self.storage_key.open(&name, old));
            let mut ids: Vec<String> =
                listed.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
            if ids.len() >= MOST_HELD {
                ids = self.make_room(ids).await?;
            }
            ids.push(id.to_owned());
            let json = serde_json::to_vec(&ids).map_err(|_| failed())?;
            let (value, expires_at) = (self.storage_key.seal(&name, &json)?, now() + LIFE_SECONDS);
            let entry = Entry { name: &name, value: &value, expires_at, person: None };
            if self.store.swap(old.as_deref(), entry).await? {
                return Ok(());
            }
        }
        Err(busy())
    }

    /// Those of `ids` that go on, which are fewer than the most.
    async fn make_room(&self, ids: Vec<String>) -> Result<Vec<String>, Denied> {
        let mut live = Vec::new();
        for id in ids {
            match self.get(&id).await {
                Ok(sign_in) => live.push(sign_in),
                Err(Denied::Unauthorized(_)) => {}
                Err(outage) => return Err(outage),
            }
        }
        live.sort_by_key(|sign_in| sign_in.refreshed_at);
        if live.len() >= MOST_HELD {
            self.end(&live.remove(0).id).await?;
        }
        Ok(live.into_iter().map(|sign_in| sign_in.id).collect())
    }
}
