//! Two replicas that keep their sign-ins in one Redis.

use futures_util::future::join_all;
use nix::sys::signal::Signal;

use super::*;
use crate::replicas::Daemon;
use crate::support::{eventually, free_port};

async fn deploy(shop: &Shop) -> (Daemon, [Served; 2]) {
    let port = free_port();
    let launch = || {
        (shop.by_oauth("").args(&["--public-url", "https://mcp.example"]))
            .env("TOOLSMITH_REDIS_URL", &format!("redis://:s3cr3t@127.0.0.1:{port}"))
            .env("TOOLSMITH_CONFIRM_KEY", "a key that the two replicas share")
    };
    (Daemon::redis(port).await, [launch().start().await, launch().start().await])
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn racing_refreshes_get_one_successor_and_spend_the_apis_token_once() {
    let shop = Shop::start().await;
    let (_redis, replicas) = deploy(&shop).await;
    let first = Tokens::by_oauth(&replicas[0], "alice").await;
    let raced =
        join_all(replicas.iter().cycle().take(8).map(|replica| first.refresh(replica))).await;
    let successors: HashSet<_> = raced.iter().map(|tokens| tokens.get("refresh_token")).collect();
    assert!(successors.len() == 1 && !successors.contains(first.get("refresh_token")));

    shop.withdraw("alice-1");
    let calls = raced.iter().zip(replicas.iter().cycle());
    for reply in
        join_all(calls.map(async |(tokens, replica)| tokens.at(replica).read("1").await)).await
    {
        assert_eq!(reply.answer()["name"], "someone");
    }
    assert_eq!(shop.mock.count("/token"), 2);

    let third = raced[0].refresh(&replicas[1]).await;
    assert_eq!(first.refresh(&replicas[0]).await.get("error"), "invalid_grant");
    assert_eq!(third.refresh(&replicas[1]).await.get("error"), "invalid_grant");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_revocation_reaches_the_other_replica_and_an_outage_of_redis_ends_nothing() {
    let shop = Shop::start().await;
    let (redis, [one, other]) = deploy(&shop).await;
    let (revoked, kept) =
        (Tokens::by_oauth(&one, "alice").await, Tokens::by_oauth(&one, "bob").await);
    assert_eq!(revoked.at(&other).admission().await, 200);
    revoked.revoke(&one).await;
    eventually("the revocation", async || revoked.at(&other).admission().await == 401).await;

    redis.signal(Signal::SIGSTOP);
    let client = kept.at(&other);
    let (status, refreshed) = tokio::join!(client.admission(), kept.refresh(&one));
    assert_eq!((status, refreshed.get("error")), (503, "temporarily_unavailable"));
    redis.signal(Signal::SIGCONT);
    assert_eq!(kept.refresh(&one).await.at(&other).admission().await, 200);
    assert!(!other.stop().await.contains("s3cr3t"));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_sign_in_goes_on_when_its_replica_is_killed_in_mid_flow() {
    let shop = Shop::start().await;
    let (_redis, [mut killed, other]) = deploy(&shop).await;
    let mut person = Person::new(&killed).await;
    let state = person.consent(&killed, &["read"]).await;
    let query = [("state", &*state), ("code", "alice")];
    // It dies while it exchanges the code, and the person reloads the page.
    shop.mock.hold("/token");
    let pid = nix::unistd::Pid::from_raw(killed.child.id().unwrap().cast_signed());
    tokio::select! {
        reply = person.come_back(&killed, &query) => panic!("{reply:?}"),
        () = shop.mock.until_holding(1) => nix::sys::signal::kill(pid, Signal::SIGKILL).unwrap(),
    }
    killed.exit().await;
    shop.mock.release();
    let back = person.come_back(&other, &query).await;
    person.redeem(&other, &back).await.at(&other).read("1").await.answer();
    assert_eq!(shop.mock.last().bearer(), "alice-1");
}
