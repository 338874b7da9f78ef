//! Changes that come from the config.

use serde_json::json;

use crate::support::{Folder, pets, pets_with};

const LOOKUP: &str =
    "[auth.lookup]\npath = '/whoami'\nscopes = '/scopes'\noperations = '/operations'\n";
const OAUTH: &str = "[auth.oauth]\nissuer = 'https://a.example/'\nupstream = 'same-resource'\n";
const URL: &str = "[http]\npublic_url = 'https://old.example'\n";
const PROMPT: &str = "[[prompts]]\nname = 'feed'\ndescription = 'Feeds'\ntext = 'Feed them'\n";
const RESOURCE: &str = "[[resources]]\nuri = 'pets://all'\noperation = 'pets.list'\n";

/// The old side is read back from its crate, so each case tests that as well.
#[track_caller]
fn check_in(folder: &Folder, spec: &str, old: &str, new: &str, line: &str) {
    folder.write("old.toml", format!("spec = 'openapi.json'\nname = 'zoo'\n{old}"));
    folder.write("new.toml", format!("spec = '{spec}'\nname = 'zoo'\n{new}"));
    folder.run("generate old.toml --out out --runtime-path ../runtime", 0);
    folder.run("diff out old.toml", 0).prints("Nothing changed");
    folder.run("diff out new.toml", line.contains("BREAKING").into()).prints(line);
}

#[track_caller]
fn check(old: &str, new: &str, line: &str) {
    check_in(&Folder::with(&pets()), "openapi.json", old, new, line);
}

#[test]
fn prompts_and_resources() {
    check("", PROMPT, "prompt feed\n  ok        is new");
    check(PROMPT, "", "prompt feed\n  BREAKING  is gone");
    let with_argument = format!("{PROMPT}arguments = [{{name = 'who', required = true}}]")
        .replace("them", "{{who}}");
    check(PROMPT, &with_argument, "BREAKING  now requires the argument who");
    check(&with_argument, PROMPT, "BREAKING  no longer takes the argument who");
    check(RESOURCE, &RESOURCE.replace("all", "every"), "resource pets://all\n  BREAKING  is gone");
}

#[test]
fn how_the_server_is_reached() {
    check("", "[http]\npath = '/'", "BREAKING  now has the MCP path / instead of /mcp");
    check("", "[http]\npath = '/mcp'", "Nothing changed");
    let moved = URL.replace("old", "new");
    check(URL, &moved, "BREAKING  now has the public URL");
    check(
        URL,
        &format!("{moved}former_hosts = ['old.example']"),
        "ok        now has the public URL",
    );
    check("", "search_above = 1", "now lists search_tools");
    check("relaxed = true", "", "BREAKING  now enforces enums");
    check("scripts = true", "", "BREAKING  no longer runs scripts");
    check("", "confirm = ['delete']", "BREAKING  now has a person confirm each delete");
}

#[test]
fn who_may_call() {
    let (oauth, both) = (format!("{URL}{OAUTH}"), format!("{URL}{OAUTH}{LOOKUP}"));
    check("", LOOKUP, "BREAKING  now needs a known key");
    check(&both, &oauth, "BREAKING  no longer accepts API keys");
    check(&format!("{URL}{LOOKUP}"), &both, "now offers OAuth sign-in");
    check(&oauth, &oauth.replace("a.example", "b.example"), "BREAKING  now has the OAuth issuer");
}

#[test]
fn signing_in() {
    let key = "[auth.sign_in]\nwith = 'key'\n";
    check("", key, "BREAKING  no longer accepts API keys");
    check(LOOKUP, &format!("{LOOKUP}{key}"), "ok        now signs people in");
    check(key, &key.replace("'key'", "'oauth'"), "BREAKING  signs people in another way");
    check(key, "", "BREAKING  no longer signs people in");
}

#[test]
fn a_scope_may_be_renamed_while_the_old_one_implies_it() {
    let implies = "[scopes.implies]\nread = ['pets:read']";
    let folder = Folder::with(&pets());
    folder.write(
        "new.json",
        pets_with(|pets| pets["get"]["security"] = json!([{"token": ["pets:read"]}])),
    );
    check_in(&folder, "new.json", "", "", "BREAKING  now needs the scope pets:read");
    check_in(&folder, "new.json", "", implies, "ok        now needs the scope pets:read");
    check(
        "[scopes.implies]\nwrite = ['read']",
        "",
        "BREAKING  no longer lets the scope write stand for read",
    );
}

#[test]
fn an_operation_id_matters_only_to_restricted_keys() {
    let folder = Folder::with(&pets());
    folder.write("new.json", pets_with(|pets| pets["get"]["operationId"] = json!("pets_list")));
    check_in(&folder, "new.json", "", "", "ok        now has the operationId pets_list");
    check_in(&folder, "new.json", LOOKUP, LOOKUP, "BREAKING  now has the operationId pets_list");
}
