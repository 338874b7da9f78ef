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
const REPEATED: &str = "That form had been sent already, and was carried out once.";
const REPEATED_WITH_EDITS: &str = "This form had been sent already, and was carried out as it was \
    then. Nothing more was done. Send it again only if you want that a second time";

/// One showing of a form is carried out once, whichever of its buttons is pressed and whatever is
/// typed in between. One that was refused, or that only asked something, may be sent again.
pub(super) async fn run(
    hub: Arc<Hub>,
    visit: Visit,
    work: impl Future<Output = Result<Reply>>,
) -> Result<Reply> {
    let Some(showing) = visit.form.given(FIELD).filter(|_| visit.may_change()) else {
        return work.await;
    };
    let (store, action) = (&hub.store, visit.action.unwrap_or_default());
    let digest = keys::digest(&format!("{} {action} {showing}", visit.admin.workspace.id));
    let content = BASE64_URL_SAFE_NO_PAD.encode(visit.form.digest());
    let deadline = Instant::now() + LONGEST_WAIT;
    loop {
        match store.claim_form(&digest).await? {
            Claim::Taken => break,
            Claim::Done(outcome) => {
                let address = outcome.strip_prefix(&content).map(Address::parse);
                let address = address.ok_or_else(|| Error::conflict(REPEATED_WITH_EDITS))?;
                return Ok(Reply::done(address, REPEATED));
            }
            Claim::Running if Instant::now() < deadline => sleep(ASK_EVERY).await,
            Claim::Running => {
                let message = "This form was sent before, and may have been carried out. Reload the page to see";
                return Err(Error::conflict(message));
            }
        }
    }
    let reply = work.await;
    let outcome = reply.as_ref().ok().and_then(Reply::address).map(|to| format!("{content}{to}"));
    // The reply may hold a key that cannot be shown later, so a failure here must not replace it.
    store.settle_form(&digest, outcome.as_deref()).await.ok();
    reply
}
