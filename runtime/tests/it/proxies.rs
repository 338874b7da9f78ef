//! `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`.

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{Authority, Launch, Mock, assert_has, closed_port};

/// `user:word`
const BASIC: &str = "Basic dXNlcjp3b3Jk";

#[tokio::test]
async fn a_plain_request_is_handed_to_the_proxy_unless_its_host_is_exempt() {
    let (api, proxy) = (Mock::start().await, Mock::start().await);
    let proxy_url = proxy.url.replace("//", "//user:word@");
    let launch = || Launch::new(&api.url, "").env("HTTP_PROXY", &proxy_url);

    launch().start().await.client().read("1").await.assert_ok();
    let seen = proxy.last();
    assert_eq!(seen.header("host"), api.url.strip_prefix("http://"));
    assert_eq!((&*seen.path, seen.header("proxy-authorization")), ("/things/1", Some(BASIC)));
    assert!(api.take().is_empty());

    let address = &api.url["http://".len()..];
    for (name, list) in [("NO_PROXY", "127.0.0.1"), ("NO_PROXY", "*"), ("no_proxy", address)] {
        let server = launch().env("NO_PROXY", "").env(name, list).start().await;
        server.client().read("1").await.assert_ok();
        assert_eq!(api.last().header("proxy-authorization"), None);
        assert!(proxy.take().is_empty());
    }
    launch().env("NO_PROXY", "127.0.0.1:1").start().await.client().read("1").await.assert_ok();
    assert_eq!((api.take().len(), proxy.take().len()), (0, 1));
}

#[tokio::test]
async fn a_secure_request_goes_through_a_tunnel() {
    let authority = Authority::new();
    let api = Mock::secure(authority.issue("127.0.0.1").serving(None)).await;
    let (proxy, address) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), api.url[8..].to_owned());
    let launch = Launch::new(&api.url, "").trusting(&authority.pem());
    let proxy_url = format!("http://user:word@{}", proxy.local_addr().unwrap());
    let server = launch.env("HTTPS_PROXY", &proxy_url).start().await;
    let tunnel = async {
        let (mut near, mut head) = (proxy.accept().await.unwrap().0, String::new());
        while !head.ends_with("\r\n\r\n") {
            head.push(near.read_u8().await.unwrap().into());
        }
        let mut far = TcpStream::connect(&address).await.unwrap();
        near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
        tokio::spawn(async move { copy_bidirectional(&mut near, &mut far).await });
        head
    };
    let client = server.client().key("k");
    let (head, reply) =
        tokio::join!(crate::support::within_time("a tunnel", tunnel), client.read("1"));
    reply.assert_ok();
    assert!(head.starts_with(&format!("CONNECT {address} ")) && head.contains(BASIC), "{head}");
    let seen = api.last();
    assert_eq!((seen.bearer(), seen.header("proxy-authorization")), ("k", None));
}

#[tokio::test]
async fn a_proxy_that_is_down_is_named_and_not_passed_by() {
    let (api, (proxy, _port)) = (Mock::start().await, closed_port());
    let server = Launch::new(&api.url, "").env("HTTP_PROXY", &proxy).start().await;
    let reply = server.client().write("1").await;
    reply.assert_refused("UPSTREAM_UNREACHABLE", true);
    assert_has(reply.text(0), "proxy");
    assert!(api.take().is_empty());
}

#[tokio::test]
async fn a_proxy_takes_no_download_to_a_private_address() {
    let (api, store, proxy) = (Mock::start().await, Mock::start().await, Mock::start().await);
    proxy.redirect("/things/1", 302, &store.url.replace("127.0.0.1", "localhost"));
    let server = Launch::new(&api.url, "").env("HTTP_PROXY", &proxy.url).start().await;
    assert_has(server.client().read("1").await.text(1), "address is not allowed");
    assert_eq!((proxy.take().len(), store.take().len()), (1, 0));
}
