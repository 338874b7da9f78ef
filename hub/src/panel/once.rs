//! Carries out a form once, however often it is sent and to whichever replica.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use tokio::time::{Instant, sleep};

use super::{Address, Reply, Visit};
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::secrets::keys;
use crate::store::Claim;

/// The hidden field that tells one showing of a form from the next.
pub(super) const FIELD: &str = "_once";
const LONGEST_WAIT: Duration = Duration::from_secs(90);
const ASK_EVERY: Duration = Duration::from_millis(100);

/// A form that was edited and sent again is another form, and so is one that was refused.
pub(super) async fn run(
    hub: Arc<Hub>,
    visit: Visit,
    work: impl Future<Output = Result<Reply>>,
) -> Result<Reply> {
    if !visit.may_change() || !visit.form.has(FIELD) {
        return work.await;
    }
    let content = BASE64_URL_SAFE_NO_PAD.encode(visit.form.digest());
    let (store, action) = (&hub.store, visit.action.unwrap_or_default());
    let digest = keys::digest(&format!("{} {action} {content}", visit.admin.workspace.id));
    let deadline = Instant::now() + LONGEST_WAIT;
    loop {
        match store.claim_form(&digest).await? {
            Claim::Taken => break,
            Claim::Done(address) => {
                return Ok(Reply::done(
                    Address::parse(&address),
                    "That form had been sent already, and was carried out once.",
                ));
            }
            Claim::Running if Instant::now() < deadline => sleep(ASK_EVERY).await,
            Claim::Running => {
                let message = "This form was sent before, and may have been carried out. Reload the page to see";
                return Err(Error::conflict(message));
            }
        }
    }
    let reply = work.await;
    let address = reply.as_ref().ok().and_then(Reply::address).map(Address::to_string);
    // The reply may hold a key that cannot be shown later, so a failure here must not replace it.
    store.settle_form(&digest, address.as_deref()).await.ok();
    reply
}
