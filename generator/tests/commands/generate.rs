use serde_json::json;

use crate::support::{Folder, pets, pets_with};

const GENERATE: &str = "generate openapi.json --out out --name zoo";

#[test]
fn writes_a_crate_and_then_nothing() {
    let folder = Folder::with(&pets());
    folder.run(GENERATE, 0).prints("zoo-mcp in out: 2 tools, ").prints("files written");
    assert!(folder.read("out/Cargo.toml").contains(r#"name = "zoo-mcp""#));
    folder.run(GENERATE, 0).prints("2 tools, up to date");
    folder.run(&format!("{GENERATE} --check"), 0).prints("out is up to date");
}

#[test]
fn check_lists_what_is_stale_and_writes_nothing() {
    let folder = Folder::with(&pets());
    folder.run(&format!("{GENERATE} --check"), 1).prints("stale: out/Cargo.toml");
    assert!(!folder.path("out").exists());

    folder.run(GENERATE, 0);
    let before = folder.read("out/src/pets.rs");
    let moved = |pets: &mut serde_json::Value| {
        pets["get"]["tags"] = json!(["animals"]);
        pets["post"]["tags"] = json!(["animals"]);
    };
    folder.write("openapi.json", pets_with(moved));
    let printed = folder.run(&format!("{GENERATE} --check"), 1);
    printed.prints("stale: out/src/animals.rs\n").prints("left over: out/src/pets.rs\n");
    printed.reports("without `--check`");
    assert_eq!(folder.read("out/src/pets.rs"), before);
    folder.run(GENERATE, 0).prints("1 removed");
}

#[test]
fn a_folder_with_other_files_is_refused() {
    let folder = Folder::with(&pets());
    folder.write("out/notes.txt", "mine");
    folder.run(GENERATE, 2).reports("toolsmith did not generate it");
    assert!(!folder.path("out/Cargo.toml").exists());
}

#[test]
fn the_runtime_path_starts_from_the_crate() {
    let folder = Folder::with(&pets());
    let command = format!("{GENERATE} --runtime-path ../runtime");
    folder.run(&command, 0).reports("there is no runtime at out/../runtime");
    assert!(folder.read("out/Cargo.toml").contains(r#"path = "../runtime""#));
    folder.write("runtime/Cargo.toml", "");
    assert_eq!(folder.run(&command, 0).stderr, "");
}

#[test]
fn a_runtime_from_git_or_the_registry_replaces_the_copy() {
    let folder = Folder::with(&pets());
    for (flags, source) in [
        ("--runtime-version", ""),
        ("--runtime-git file:///srv/tools", r#", git = "file:///srv/tools""#),
        (
            "--runtime-git ssh://git@example.com/tools --runtime-rev v1",
            r#", git = "ssh://git@example.com/tools", rev = "v1""#,
        ),
    ] {
        folder.run(GENERATE, 0);
        assert!(folder.path("out/runtime").exists());
        assert!(folder.read("out/Cargo.lock").contains("toolsmith-runtime"));
        assert!(folder.read("out/Dockerfile").contains("/target --locked\n"));

        assert_eq!(folder.run(&format!("{GENERATE} {flags}"), 0).stderr, "");
        let version = env!("CARGO_PKG_VERSION");
        let entry = format!(r#"toolsmith-runtime = {{ version = "={version}"{source}, default-"#);
        assert!(folder.read("out/Cargo.toml").contains(&entry), "{flags}");
        assert!(!folder.path("out/runtime").exists());
        let lock = folder.read("out/Cargo.lock");
        assert!(lock.contains(r#"name = "tokio""#) && !lock.contains("toolsmith"));
        assert!(folder.read("out/Dockerfile").contains("--target-dir /target\n"));
        assert!(folder.read("out/.cargo/config.toml").contains("lto"));

        folder.write("out/Cargo.lock", "as cargo completed it");
        folder.run(&format!("{GENERATE} {flags} --check"), 0);
    }
}

#[test]
fn a_runtime_that_cannot_be_named_is_refused_and_its_url_is_not_printed() {
    let folder = Folder::with(&pets());
    for (flags, why) in [
        ("--runtime-git https://ada:hunter2@example.com/tools", "would be committed"),
        ("--runtime-git https://hunter2@example.com/tools", "would be committed"),
        ("--runtime-git ssh://git:hunter2@example.com/tools", "would be committed"),
        ("--runtime-git https://example.com/tools?token=hunter2", "would be committed"),
        ("--runtime-git https://example.com/tools#hunter2", "`--runtime-rev`"),
        ("--runtime-git ada:hunter2@example.com:tools", "ssh://git@HOST/PATH"),
        ("--runtime-git ../tools", "file:///PATH"),
        ("--runtime-git https://hunter2@example.com --runtime-version", "cannot be used with"),
        ("--runtime-git file:///tools --runtime-path ../runtime", "cannot be used with"),
        ("--runtime-version --runtime-path ../runtime", "cannot be used with"),
        ("--runtime-version --runtime-rev v1", "cannot be used with"),
        ("--runtime-rev v1", "--runtime-git <URL>"),
    ] {
        let printed = folder.run(&format!("{GENERATE} {flags}"), 2);
        printed.reports(why);
        assert!(!format!("{printed:?}").contains("hunter2") && !folder.path("out").exists());
    }
}

#[test]
fn a_name_that_no_crate_can_have_is_refused() {
    Folder::with(&pets()).run("generate openapi.json --out out --name ../up", 2).reports("../up");
}

#[test]
fn a_crate_signs_for_aws_and_holds_its_document_only_if_asked() {
    let folder = Folder::with(&pets());
    let asking = "credential.aws.service = 'execute-api'\nhttp.openapi_json = true";
    for (config, is_asked) in [(asking, true), ("", false)] {
        folder.write("toolsmith.toml", format!("spec = 'openapi.json'\nname = 'zoo'\n{config}"));
        folder.run("generate toolsmith.toml --out out", 0);
        let manifest = folder.read("out/Cargo.toml");
        let defaults = manifest.lines().find(|line| line.starts_with("default =")).unwrap();
        assert_eq!(defaults.contains("\"aws\""), is_asked, "{defaults}");
        assert_eq!(folder.path("out/openapi.json").exists(), is_asked);
    }
}

#[test]
fn a_credential_in_the_config_is_refused_and_not_printed() {
    let query = |name| json!({"name": name, "in": "query"});
    let parameters = json!([query("api_key"), query("shop"), query("options")]);
    let mut document = pets_with(|pets| pets["get"]["parameters"] = parameters);
    document["components"]["securitySchemes"]["gate"] =
        json!({"type": "apiKey", "in": "header", "name": "X-Gate"});
    let folder = Folder::with(&document);
    let generate = |config: &str, status| {
        folder.write("toolsmith.toml", format!("spec = 'openapi.json'\n{config}"));
        folder.run("generate --out out --name zoo", status)
    };
    for (config, variable) in [
        ("headers.X-Api-Key = 'hunter2hunter2'", "TOOLSMITH_HEADER=\"X-Api-Key: VALUE\""),
        ("headers.Shop-Key = 'hunter2hunter2'", "TOOLSMITH_HEADER"),
        ("headers.x-gate = 'hunter2hunter2'", "TOOLSMITH_HEADER"),
        ("headers.X-Who = 'Bearer hunter2hunter2'", "TOOLSMITH_HEADER"),
        ("headers.Cookie = 'lang=en; s=hunter2hunter2'", "TOOLSMITH_HEADER"),
        ("pins.api_key = 'hunter2hunter2'", "TOOLSMITH_PIN=\"api_key=VALUE\""),
        ("pins.options = {password = 'hunter2hunter2'}", "\"options\" = {}"),
        ("pins.shop = 'hunter2hunter2'\ncredential.second_keys = ['shop']", "TOOLSMITH_PIN"),
    ] {
        let printed = generate(config, 2);
        printed.reports(variable);
        assert!(!format!("{printed:?}").contains("hunter2") && !folder.path("out").exists());
    }
    generate(
        "headers = {X-Version = '2', Cookie = 'lang=en'}\npins = {api_key = '', shop = 'a'}",
        0,
    );
}
