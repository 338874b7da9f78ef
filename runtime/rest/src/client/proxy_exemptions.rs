//! Which hosts `NO_PROXY` keeps from the proxy.

use std::net::{Ipv4Addr, Ipv6Addr};

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;

/// Whether `NO_PROXY` or `no_proxy` names this URL's host.
pub fn is_exempt(url: &Uri) -> bool {
    let lists = ["NO_PROXY", "no_proxy"].into_iter().filter_map(|name| std::env::var(name).ok());
    lists.into_iter().any(|list| is_listed(url, &list))
}

/// hyper's matcher knows domains, addresses and ranges. Ports and wildcards are read here.
fn is_listed(url: &Uri, list: &str) -> bool {
    let host = url.host().unwrap_or_default().trim_end_matches('.');
    let port = port_of(url);
    let entries = list.split([',', ';', ' ', '\t', '\n']).map(host_and_port);
    let mut plain = Vec::new();
    for (name, _) in entries.filter(|(_, only)| only.is_none_or(|only| only == port)) {
        // `*`, or the start of an address, such as `10.*`.
        let start = name.split_once('*').filter(|_| name.ends_with('*')).map(|(start, _)| start);
        let is_address = || host.parse::<Ipv4Addr>().is_ok();
        if name == "*" || start.is_some_and(|start| host.starts_with(start) && is_address()) {
            return true;
        }
        plain.push(name.trim_start_matches('*').trim_end_matches('.'));
    }
    let matcher = Matcher::builder().all("http://proxy").no(plain.join(",")).build();
    format!("http://{host}").parse().is_ok_and(|url| matcher.intercept(&url).is_none())
}

pub(super) fn port_of(url: &Uri) -> u16 {
    url.port_u16().unwrap_or(if url.scheme_str() == Some("https") { 443 } else { 80 })
}

fn host_and_port(entry: &str) -> (&str, Option<u16>) {
    let entry = entry.split_once("://").map_or(entry, |(_, rest)| rest).trim_end_matches('/');
    let with_port = entry.rsplit_once(':').filter(|_| entry.parse::<Ipv6Addr>().is_err());
    let with_port = with_port.and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
    let (host, port) = with_port.unwrap_or((entry, None));
    (host.trim_matches(['[', ']']), port)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_entry_holds_for_names_and_addresses_alike() {
        for (url, listing, others) in [
            (
                "http://10.1.2.3:81",
                "*|a, *|*:81|10.1.2.3|a 10.1.2.3:81|10.0.0.0/8|10.*|10.1.*.*|http://10.1.2.3:81/",
                "|,|*:80|10.1.2.3:80|10.1.2.30|1.2.3|11.*|10.2.0.0/16",
            ),
            (
                "https://[fd00::1]",
                "*|fd00::1|[fd00::1]|[fd00:0::1]:443|fd00::/8",
                "[fd00::1]:80|::1",
            ),
            (
                "https://api.shop.test.",
                "*|shop.test|.shop.test|*.shop.test|API.shop.test.|shop.test:443",
                "hop.test|shop.test:80|api.*|api",
            ),
        ] {
            let is_listed = |list: &&str| super::is_listed(&url.parse().unwrap(), list);
            assert_eq!(listing.split('|').find(|list| !is_listed(list)), None, "{url}");
            assert_eq!(others.split('|').find(is_listed), None, "{url}");
        }
    }
}
