//! Which addresses the hub may reach. Pure functions: nothing here touches the network.

use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;

use ipnet::IpNet;
use toolsmith_runtime::outbound::is_public;
use url::{Host, Url};

use crate::error::Error;

/// Why a URL is refused. No message quotes the URL, which may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Blocked {
    #[error("the URL must start with http:// or https://")]
    Scheme,
    #[error("the URL must hold no user name or password: give those as the credential")]
    UserInfo,
    #[error(
        "the host is a loopback, private or link-local address, which the hub reaches only when \
         started with --allow-private-host for it, or with --allow-private"
    )]
    Private,
}

/// A private host that the operator lets connectors reach.
#[derive(Clone)]
pub(crate) enum AllowedHost {
    /// Whatever it resolves to.
    Name(String),
    /// By any name.
    Network(IpNet),
}

impl FromStr for AllowedHost {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if let Ok(network) = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)) {
            return Ok(Self::Network(network));
        }
        match Host::parse(text) {
            Ok(Host::Domain(name)) if !name.contains('*') => {
                Ok(Self::Name(name.trim_end_matches('.').into()))
            }
            _ => Err(
                "it must be a host name, an address or a network such as 10.1.0.0/16, with no port",
            ),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Guard {
    pub(crate) allow_private: bool,
    pub(crate) allowed: Arc<[AllowedHost]>,
}

impl Guard {
    pub(super) fn allows_name(&self, name: &str) -> bool {
        let name = name.trim_end_matches('.');
        self.allowed
            .iter()
            .any(|host| matches!(host, AllowedHost::Name(allowed) if allowed == name))
    }

    fn allows_address(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        self.allowed
            .iter()
            .any(|host| matches!(host, AllowedHost::Network(net) if net.contains(&address)))
    }

    /// Whether the operator has allowed the URL's host, so that it may do without https.
    fn trusts(&self, url: &Url) -> bool {
        self.allow_private
            || match url.host() {
                Some(Host::Domain(name)) => self.allows_name(name),
                Some(Host::Ipv4(address)) => self.allows_address(address.into()),
                Some(Host::Ipv6(address)) => self.allows_address(address.into()),
                None => false,
            }
    }

    /// Reads a URL that a user gave as `field`.
    pub(crate) fn parse_url(&self, field: &str, text: &str) -> Result<Url, Error> {
        let invalid = |cause: String| Error::invalid_field(field, cause);
        let url = Url::parse(text).map_err(|cause| invalid(format!("not a URL ({cause})")))?;
        self.check_url(&url).map_err(|blocked| invalid(blocked.to_string()))?;
        Ok(url)
    }

    /// [`parse_url`](Self::parse_url) for an issuer's endpoint, which secrets and tokens pass.
    pub(crate) fn parse_secure_url(&self, field: &str, text: &str) -> Result<Url, Error> {
        let url = self.parse_url(field, text)?;
        if url.scheme() != "https" && !self.trusts(&url) {
            return Err(Error::invalid_field(field, "must use https"));
        }
        Ok(url)
    }

    /// Judges all but a host name, whose addresses are judged when it is resolved. `Url` has
    /// already read forms such as `0x7f.1` and `2130706433` as the address that they spell.
    pub(crate) fn check_url(&self, url: &Url) -> Result<(), Blocked> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Blocked::Scheme);
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Blocked::UserInfo);
        }
        match url.host() {
            Some(Host::Ipv4(address)) => self.check_address(address.into()),
            Some(Host::Ipv6(address)) => self.check_address(address.into()),
            Some(Host::Domain(_)) | None => Ok(()),
        }
    }

    pub(crate) fn check_address(&self, address: IpAddr) -> Result<(), Blocked> {
        if is_public(address) || self.allow_private || self.allows_address(address) {
            Ok(())
        } else {
            Err(Blocked::Private)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(url: &str, allow_private: bool) -> Result<(), Blocked> {
        Guard { allow_private, ..Guard::default() }.check_url(&url.parse().unwrap())
    }

    #[test]
    fn private_addresses_are_refused_in_every_form() {
        let hosts = "127.0.0.1 127.1 0x7f.1 0177.0.0.1 2130706433 0 ①②⑦.0.0.1 %31%32%37.0.0.1 \
            127.0.0.1. 10.0.0.0 [::1] [::ffff:127.0.0.1]";
        for host in hosts.split_whitespace() {
            let url = format!("http://{host}/");
            assert_eq!(check(&url, false), Err(Blocked::Private), "{host}");
            assert_eq!(check(&url, true), Ok(()), "{host}");
        }
    }

    #[test]
    fn public_addresses_and_names_pass() {
        let hosts = "11.0.0.0 [2600::1] example.com";
        for host in hosts.split_whitespace() {
            assert_eq!(check(&format!("https://{host}/"), false), Ok(()), "{host}");
        }
    }

    #[test]
    fn a_list_allows_its_own_hosts_and_no_other() {
        let allowed = ["Wiki.Internal", "10.1.0.0/16", "fd12::1"].map(|host| host.parse().unwrap());
        let guard = Guard { allow_private: false, allowed: allowed.into() };
        let passes = |host| guard.check_url(&format!("http://{host}/").parse().unwrap()).is_ok();
        assert_eq!(["10.1.2.3", "[::ffff:10.1.2.3]", "[fd12::1]"].map(passes), [true; 3]);
        assert_eq!(["10.2.0.1", "127.0.0.1", "[fd12::2]"].map(passes), [false; 3]);
        assert!(guard.allows_name("wiki.internal.") && !guard.allows_name("a.wiki.internal"));
        for wrong in ["wiki:80", "http://wiki", "*.internal", "10.0.0.0/40", ""] {
            assert!(wrong.parse::<AllowedHost>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn other_schemes_and_passwords_are_always_refused() {
        assert_eq!(check("file:///tmp/a", true), Err(Blocked::Scheme));
        assert_eq!(check("javascript:void(0)", true), Err(Blocked::Scheme));
        assert_eq!(check("https://a:b@example.com/", true), Err(Blocked::UserInfo));
    }
}
