//! `--set KEY=VALUE`.

use serde_json::json;

use crate::support::{Folder, pets};

#[test]
fn a_flag_wins_over_the_file_and_over_an_earlier_flag_and_keeps_other_keys() {
    let folder = Folder::with(&pets());
    let config = "spec = '../openapi.json'\ninclude.effects = ['write']\n\
                  [tools.'pets.list']\nname = 'old'\ndescription = 'From the file'\n";
    folder.write("mcp/toolsmith.toml", config);
    let flags = "--set tools.'pets.list'.name=first --set tools.'pets.list'={name='find_pets'} \
                 --set include.effects=['read']";
    let tools =
        &folder.run(&format!("inspect mcp/toolsmith.toml --json {flags}"), 0).json()["tools"];
    let [tool] = tools.as_array().unwrap().as_slice() else { panic!("{tools}") };
    let definition = &tool["definition"];
    assert_eq!([&definition["name"], &definition["description"]], ["find_pets", "From the file"]);
}

#[test]
fn a_path_starts_from_the_current_folder() {
    let folder = Folder::with(&pets());
    let action = json!({"target": "$.paths.*.get", "update": {"operationId": "pets.all"}});
    folder.write("rename.json", json!({"overlay": "1.0.0", "actions": [action]}));
    folder.write("mcp/toolsmith.toml", "spec = '../openapi.json'");
    for source in ["openapi.json", "mcp/toolsmith.toml"] {
        folder
            .run(&format!("inspect {source} --set overlays=['rename.json']"), 0)
            .prints("pets_all");
    }
}

#[test]
fn a_mistake_names_its_flag_or_its_line() {
    let folder = Folder::with(&pets());
    folder.write("toolsmith.toml", "spec = 'openapi.json'");
    for source in ["openapi.json", "toolsmith.toml"] {
        let refused =
            |flag: &str| folder.run(&format!("inspect {source} --set name=pets --set {flag}"), 2);
        refused("serach_above=3").reports("--> --set serach_above").reports("`search_above`?");
        refused("search_above=many").reports("--> --set search_above").reports("a whole number");
        refused("pins.knid=cat").reports("--> --set pins.knid").reports("`kind`?");
        refused("search_above").reports("KEY=VALUE");
        refused("confirm=['write'").reports("not TOML");
    }
    folder.run("inspect openapi.json --set spec=other.json", 2).reports("a document already");
    folder.write("toolsmith.toml", "spec = 'openapi.json'\nscripts = 3");
    folder.run("inspect --set name=pets", 2).reports("toolsmith.toml:2:11");
    folder.run("inspect --set scripts=true", 0);
}

#[test]
fn generate_and_diff_take_it() {
    let (folder, flag) = (Folder::with(&pets()), "--set exclude.operations=['pets.create']");
    folder.run(&format!("generate openapi.json --out crate --runtime-version {flag}"), 0);
    folder.run(&format!("diff openapi.json crate {flag}"), 0).prints("Nothing changed");
    folder.run("diff openapi.json crate", 1).prints("pets_create");
    folder.run(&format!("diff crate crate {flag}"), 2).reports("no config");
}

#[cfg(feature = "serve")]
#[test]
fn a_request_has_every_digit_of_a_pin_and_a_header_as_it_was_typed() {
    let document = crate::support::pets_with(|pets| {
        pets["get"]["parameters"][0]["schema"] = json!({"type": "number"});
    });
    let flags = "--set pins.kind=0.12345678901234567890123 --set headers.X-Day=2031-01-02";
    let printed =
        Folder::with(&document).run(&format!("call openapi.json pets_list --dry-run {flags}"), 0);
    printed.prints("?kind=0.12345678901234567890123\n").prints("x-day: 2031-01-02\n");
}
