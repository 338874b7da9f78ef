use crate::scratch::{Scratch, assert_has};

const COMMIT: &str =
    "-c user.name=test -c user.email=test@example.com commit --no-gpg-sign --allow-empty -m test";

fn committed() -> Scratch {
    let scratch = Scratch::new();
    for arguments in ["init", COMMIT, "add .", COMMIT] {
        scratch.run("git", arguments, 0);
    }
    scratch
}

#[test]
#[ignore = "needs git"]
fn a_break_fails_even_once_it_is_generated() {
    let scratch = committed();
    assert_has(&scratch.xtask("regen --check --against HEAD", 0), &["Nothing changed"]);
    assert_eq!(scratch.run("git", "status --short", 0), "");

    scratch.spec("zoo", &["cats", "dogs", "eels"]);
    assert_has(&scratch.xtask("regen --against HEAD", 0), &["tool eels"]);
    scratch.spec("zoo", &["cats"]);
    scratch.xtask("regen", 0);
    let printed = scratch.xtask("regen --check --against HEAD --markdown", 1);
    assert_has(
        &printed,
        &["### zoo\n**1 breaking change", "| tool dogs |  | is gone |", "may break"],
    );
}

#[test]
#[ignore = "needs git"]
fn a_commit_with_no_crates_cannot_break_and_an_unknown_one_is_bad_input() {
    let scratch = committed();
    assert_has(&scratch.xtask("regen --against HEAD~", 0), &["The server is new"]);
    assert_has(&scratch.xtask("regen --against nowhere", 2), &["no commit `nowhere`"]);
    assert_has(&scratch.xtask("regen --against=--all", 2), &["no commit `--all`"]);
}
