//! What a generated crate carries of the runtime, and what it builds.

use std::collections::BTreeSet;

use crate::support::{cargo, files_under, generate, listed, succeed};

fn generated() -> tempfile::TempDir {
    let out = tempfile::tempdir().unwrap();
    succeed(&mut generate(&listed("fixtures")["pets"], out.path(), "pets"));
    out
}

#[test]
fn the_copy_has_no_tests() {
    let files = files_under(&generated().path().join("runtime"));
    assert!(files.contains_key("src/lib.rs") && files.contains_key("engine/src/lib.rs"));
    let marks = r"#\[(\w+::)?test\b|cfg\w*[(!].*\b(doc)?test\b|mod tests|proptest|dev-dependencies";
    let marks = regex::bytes::Regex::new(marks).unwrap();
    for (path, content) in files {
        assert!(!path.contains("tests") && !marks.is_match(&content), "{path} holds a test");
    }
}

#[test]
fn a_plain_crate_builds_four_of_the_packages() {
    let out = generated();
    let tree = succeed(cargo(out.path()).args(["tree", "--locked", "--prefix", "none"]));
    let tree = String::from_utf8(tree.stdout).unwrap();
    let ours = tree.lines().filter_map(|line| line.strip_prefix("toolsmith-")?.split(' ').next());
    assert_eq!(BTreeSet::from_iter(ours), ["engine", "rest", "runtime", "tables"].into());
}
