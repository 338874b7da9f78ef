//! The state that a client holds while its person is asked: a ticket, and an HMAC over that, the
//! server, the caller, the tool, its route and the arguments.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, Mac};
use sha2::Sha256;
use uuid::Uuid;

use toolsmith_engine::json::Raw;
use toolsmith_engine::{Arguments, Context, Tool};
use toolsmith_tables::{WRITES, script_tool_name};

/// How long the person has to answer.
pub(super) const LIFETIME: Duration = Duration::from_secs(600);
/// This many tickets take about 5 MB.
const MAX_SPENT: usize = 100_000;

static SPENT: Mutex<Spent> = Mutex::new(Spent::NONE);

pub(super) struct Seal(Hmac<Sha256>);

/// Identifies one confirmation. The oldest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    expiry: u64,
    nonce: u128,
}

/// The tickets that this process has already accepted, so that none confirms two calls.
struct Spent {
    tickets: BTreeSet<Ticket>,
    /// The newest ticket that was evicted. It and all older ones count as spent.
    floor: Option<Ticket>,
}

impl Seal {
    pub(super) fn of(context: &Context, tool: &Tool, arguments: &Arguments) -> Self {
        let routes = routes(context, tool, arguments);
        let mut arguments: Vec<_> = arguments.iter().collect();
        arguments.sort_unstable();
        let call = ["confirmation", context.catalog().name(), tool.name(), &routes];
        let texts = call.into_iter().chain(arguments.into_iter().flat_map(<[_; 2]>::from));
        Self(context.engine().mac(texts.map(str::as_bytes).chain([&context.account()[..]])))
    }

    pub(super) fn state(&self) -> String {
        self.state_of(Ticket {
            expiry: now() + LIFETIME.as_secs(),
            nonce: Uuid::new_v4().as_u128(),
        })
    }

    fn state_of(&self, ticket: Ticket) -> String {
        let tag = self.with(ticket).finalize().into_bytes();
        format!("{}.{:x}.{}", ticket.expiry, ticket.nonce, URL_SAFE_NO_PAD.encode(tag))
    }

    /// Verifies a state that the client sent back. The error is worded for the model.
    pub(super) fn check(&self, state: &str) -> Result<Ticket, &'static str> {
        let ticket = state.split_once('.').and_then(|(expiry, rest)| {
            let (nonce, tag) = rest.split_once('.')?;
            let nonce = u128::from_str_radix(nonce, 16).ok()?;
            let ticket = Ticket { expiry: expiry.parse().ok()?, nonce };
            let tag = URL_SAFE_NO_PAD.decode(tag).ok()?;
            self.with(ticket).verify_slice(&tag).is_ok().then_some(ticket)
        });
        match ticket {
            Some(ticket) if now() <= ticket.expiry => Ok(ticket),
            Some(_) => Err("the confirmation has expired. Call it again."),
            None => {
                Err("the confirmation is for another call, or the tool has changed since, or it \
                         is from a server with another --confirm-key. Call it again.")
            }
        }
    }

    fn with(&self, ticket: Ticket) -> Hmac<Sha256> {
        let mac = self.0.clone().chain_update(ticket.expiry.to_be_bytes());
        mac.chain_update(ticket.nonce.to_be_bytes())
    }
}

/// The route of the tool, or of each that a runner or a script is to call.
fn routes(context: &Context, tool: &Tool, arguments: &Arguments) -> String {
    let names: BTreeSet<_> = if tool.forwards() {
        arguments.get("name").and_then(Raw::as_str).into_iter().collect()
    } else if tool.name() == script_tool_name(tool.effect()) {
        let declared = arguments.get(WRITES).into_iter().flat_map(Raw::entries);
        declared.map(|(name, _)| name.name()).collect()
    } else {
        [tool.name().into()].into()
    };
    let catalog = context.catalog();
    names.iter().filter_map(|name| Some(catalog.route_of(catalog.tool(name)?))).collect()
}

impl Ticket {
    /// Marks the ticket as used. It fails if this process has accepted it before.
    pub(super) fn spend(self) -> Result<(), &'static str> {
        let mut spent = SPENT.lock().unwrap_or_else(PoisonError::into_inner);
        match spent.insert(self, MAX_SPENT) {
            true => Ok(()),
            false => {
                Err("the confirmation has served a call already. If you mean to make another, \
                          call it again.")
            }
        }
    }
}

impl Spent {
    const NONE: Self = Self { tickets: BTreeSet::new(), floor: None };

    /// Whether the ticket is new.
    fn insert(&mut self, ticket: Ticket, most: usize) -> bool {
        let is_new = Some(ticket) > self.floor && self.tickets.insert(ticket);
        while self.tickets.len() > most
            || self.tickets.first().is_some_and(|old| old.expiry < now())
        {
            self.floor = self.tickets.pop_first();
        }
        is_new
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use hmac::KeyInit;

    use super::*;

    #[test]
    fn a_state_expires_and_its_expiry_cannot_be_moved() {
        let seal = Seal(Hmac::new_from_slice(b"key").unwrap());
        assert!(seal.check(&seal.state()).is_ok());
        let past = now() - 1;
        let old = seal.state_of(Ticket { expiry: past, nonce: 7 });
        assert!(seal.check(&old).unwrap_err().contains("expired"));
        let moved = old.replacen(&past.to_string(), &(past + 900).to_string(), 1);
        assert!(seal.check(&moved).unwrap_err().contains("another call"));
    }

    #[test]
    fn a_ticket_that_is_forgotten_for_room_stays_spent() {
        let (mut spent, expiry) = (Spent::NONE, now() + 600);
        let taken = [1, 2, 3, 1, 2, 3, 4].map(|nonce| spent.insert(Ticket { expiry, nonce }, 2));
        assert_eq!(taken, [true, true, true, false, false, false, true]);
        assert_eq!(spent.tickets.len(), 2);
    }
}
