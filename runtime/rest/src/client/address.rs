//! Finds a host's addresses, and says which of them are public.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::Failure;

/// IANA's special-purpose ranges that are not globally reachable, with multicast.
const RESERVED_V4: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// The addresses of `host`, with no port, if `allows` every one. Dial these very addresses: a second
/// lookup may give others.
pub async fn resolve(
    host: &str,
    allows: impl Fn(IpAddr) -> bool,
) -> Result<Vec<SocketAddr>, Failure> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), 0)).await;
    let found: Vec<SocketAddr> = found.into_iter().flatten().collect();
    if found.is_empty() {
        return Err(Failure::Unreachable("its host name was not found"));
    }
    if !found.iter().all(|address| allows(address.ip())) {
        return Err(Failure::NOT_ALLOWED);
    }
    Ok(found)
}

/// Whether the address is on the internet: not loopback, private, link-local or otherwise reserved,
/// nor an IPv6 address that leads to such a one.
pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    RESERVED_V4.iter().all(|&(network, prefix)| {
        (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() < prefix
    })
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let embeds_public =
        |high: u16, low: u16| is_public_v4((u32::from(high) << 16 | u32::from(low)).into());
    match address.segments() {
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => embeds_public(high, low),
        // Teredo and other protocol assignments, and the documentation ranges.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] => false,
        // ISATAP.
        [0x2000..0x4000, _, _, _, 0 | 0x200, 0x5efe, high, low] => embeds_public(high, low),
        [0x2000..0x4000, ..] => true,
        _ => false,
    }
}
