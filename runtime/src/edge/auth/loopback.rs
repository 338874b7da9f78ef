//! The loopback rule: a server serves only its own machine if it shares a folder, or if it lends a
//! credential and does not ask who is calling.

use std::net::{IpAddr, SocketAddr};

use http::request::Parts;

use crate::edge::endpoint::peer_of;
use crate::edge::hosts::host_of;
use toolsmith_engine::StartError;
use toolsmith_rest::is_loopback;

/// A local proxy connects from loopback, so only these headers show that the client is remote.
const PROXY_HEADERS: [&str; 4] = ["forwarded", "x-forwarded-for", "x-real-ip", "via"];

/// Why the rule holds for this server, if it does.
pub(crate) enum LoopbackRule {
    Off,
    /// The server sends a credential of its own. The text names it.
    Lends(String),
    SharesFolder,
}

impl LoopbackRule {
    pub(crate) fn holds(&self) -> bool {
        !matches!(self, Self::Off)
    }

    /// Checks the address that a standalone server is about to listen on.
    pub(crate) fn check_address(&self, address: SocketAddr) -> Result<(), StartError> {
        let why = match self {
            Self::Off => return Ok(()),
            _ if is_local(address.ip()) => return Ok(()),
            Self::Lends(lent) => format!(
                "this server holds a credential of its own ({lent}) and has no `[auth]`, so anyone \
                 who reached {address} could use it: listen on loopback, add `[auth]`, or let each \
                 caller bring a credential"
            ),
            Self::SharesFolder => format!(
                "every caller who reached {address} could read the folder of --files: listen on \
                 loopback, use --stdio, or leave --files out"
            ),
        };
        Err(StartError::new(why))
    }

    /// Each request is checked too: an embedded server cannot know where it listens, and any server
    /// may be behind a proxy.
    pub(super) fn check_request(&self, request: &Parts) -> Result<(), &'static str> {
        let is_direct = || {
            peer_of(request).is_some_and(|peer| is_local(peer.ip()))
                && host_of(request).is_none_or(|host| is_loopback(host.name))
                && !PROXY_HEADERS.iter().any(|name| request.headers.contains_key(*name))
        };
        match self {
            Self::Off => Ok(()),
            _ if is_direct() => Ok(()),
            Self::Lends(_) => Err(
                "This server holds a credential of its own and does not ask who is calling, so it \
                 serves only clients on loopback (in an app, by their `ConnectInfo`), and none \
                 through a proxy. Its operator can add `[auth]` or `Authenticate`.",
            ),
            Self::SharesFolder => Err(
                "This server shares a folder (--files), so it serves only clients on loopback (in \
                 an app, by their `ConnectInfo`), and none through a proxy.",
            ),
        }
    }
}

fn is_local(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}
