use crate::scratch::{Scratch, assert_has, document};

#[test]
fn an_added_api_is_generated_and_locked() {
    let scratch = Scratch::new();
    scratch.write("birds.yml", &document(&["owls"]));
    assert_has(&scratch.xtask("add aviary birds.yml", 0), &["specs/aviary/toolsmith.toml"]);
    assert_eq!(scratch.read("specs/aviary/openapi.yaml"), document(&["owls"]));
    assert_has(&scratch.read("specs/aviary/toolsmith.toml"), &["name = \"aviary\"", "# [include]"]);
    assert_has(&scratch.read("Cargo.lock"), &["aviary-mcp"]);
    scratch.xtask("regen --check", 0);
}

#[test]
fn a_refused_api_leaves_nothing_behind() {
    let scratch = Scratch::new();
    scratch.write("birds.yml", &document(&["owls"]));
    scratch.write("broken.yml", "paths: [");
    let cases = [
        ("aviary missing.yml", "missing.yml"),
        ("aviary broken.yml", "broken.yml"),
        ("../aviary birds.yml", "lower-case"),
        ("zoo birds.yml", "exists already"),
    ];
    for (arguments, cause) in cases {
        assert_has(&scratch.xtask(&format!("add {arguments}"), 2), &[cause]);
    }
    scratch.xtask("regen --check", 0);

    // The last step fails: cargo cannot take the new member.
    scratch.write("runtime/Cargo.toml", "broken");
    assert_has(&scratch.xtask("add aviary birds.yml", 2), &["`aviary` was not added"]);
    assert!(!scratch.path("specs/aviary").exists() && !scratch.path("generated/aviary").exists());
}
