//! The lock file that a crate generated outside the workspace gets.

use std::fs;

use crate::support::{cargo, generate, listed, succeed, tests_path};

fn generated(name: &str) -> tempfile::TempDir {
    let out = tempfile::tempdir().unwrap();
    succeed(&mut generate(&listed("fixtures")["pets"], out.path(), name));
    out
}

/// Cargo itself cuts the workspace's lock file down to what a generated crate needs.
#[test]
fn it_has_the_versions_that_the_workspace_tests() {
    let out = generated("locked");
    let lock = out.path().join("Cargo.lock");
    fs::copy(tests_path("../../Cargo.lock"), &lock).unwrap();
    succeed(cargo(out.path()).args(["update", "--workspace"]));
    let lock = fs::read_to_string(lock).unwrap();
    for source in lock.lines().filter(|line| line.starts_with("source = ")) {
        assert_eq!(source, r#"source = "registry+https://github.com/rust-lang/crates.io-index""#);
    }
    expectorate::assert_contents(tests_path("../src/emit/templates/crate.lock"), &lock);
}

#[test]
fn cargo_has_nothing_to_change_whatever_the_name() {
    for name in ["Abacus", "serde", "zz_top"] {
        let out = generated(name);
        let read = || fs::read_to_string(out.path().join("Cargo.lock")).unwrap();
        let before = read();
        succeed(cargo(out.path()).args(["update", "--workspace"]));
        assert!(read() == before, "cargo rewrote the lock file of {name}-mcp");
    }
}

#[test]
fn one_crypto_provider_is_built() {
    let lock = fs::read_to_string(tests_path("../../Cargo.lock")).unwrap();
    let is_locked = |name| lock.contains(&format!("name = \"{name}\""));
    assert_eq!(["ring", "aws-lc-sys", "openssl-sys"].map(is_locked), [true, false, false]);
}
