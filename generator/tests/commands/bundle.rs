use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Folder, pets};

#[test]
fn a_bundle_holds_the_same_tools_and_asks_for_what_the_config_lacks() {
    let mut document = pets();
    document["servers"] = json!([{"url": "/v1"}]);
    document["paths"]["/pets"]["get"]["parameters"] = json!([{"$ref": "parts/kind.json"}]);
    let folder = Folder::with(&document);
    folder.write(
        "parts/kind.json",
        json!({"name": "kind", "in": "query", "schema": {"type": "string"}}),
    );
    let action = json!({"target": "$.paths.*.post", "update": {"x-mcp": {"name": "adopt"}}});
    folder.write(
        "o.json",
        json!({"overlay": "1.0.0", "info": {"title": "O", "version": "1"}, "actions": [action]}),
    );
    folder.write("count.md", "Count the pets.");
    let config = "spec = 'openapi.json'\nname = 'zoo'\noverlays = ['o.json']\npins.kind = ''\n\
        http.public_url = 'https://zoo.example'\nprompts = [{name = 'count', description = 'Counts', file = 'count.md'}]";
    folder.write("toolsmith.toml", config);
    folder.run("bundle --binary count.md --out out", 2).reports("no program");
    assert!(!folder.path("out").exists());

    folder.write("windows.exe", "MZ");
    folder.run("bundle --binary windows.exe --out out --namespace example.zoo", 0);
    let mut archive =
        zip::ZipArchive::new(File::open(folder.path("out/zoo-mcp.mcpb")).unwrap()).unwrap();
    archive.extract(folder.path("unpacked")).unwrap();
    folder.run("diff toolsmith.toml unpacked/server/toolsmith.toml", 0).prints("Nothing changed");

    let manifest: Value = folder.read("unpacked/manifest.json").parse().unwrap();
    assert_eq!(
        folder.read(&format!("unpacked/{}", manifest["server"]["entry_point"].as_str().unwrap())),
        "MZ"
    );
    assert_eq!(
        [&manifest["version"], &manifest["compatibility"]["platforms"][0]],
        ["1.0.0", "win32"]
    );
    assert_eq!(manifest["user_config"]["api_key"]["sensitive"], true);
    let env = json!({
        "TOOLSMITH_API_KEY": "${user_config.api_key}",
        "TOOLSMITH_BASE_URL": "${user_config.base_url}",
        "TOOLSMITH_PIN": "kind=${user_config.pin_0}",
    });
    assert_eq!(manifest["server"]["mcp_config"]["env"], env);
    let listing: Value = folder.read("out/server.json").parse().unwrap();
    assert_eq!(
        [&listing["name"], &listing["remotes"][0]["url"]],
        ["example.zoo/zoo-mcp", "https://zoo.example/mcp"]
    );
}

#[test]
fn a_bundle_that_signs_asks_for_what_its_server_needs_to_start() {
    let folder = Folder::with(&pets());
    let config = "spec = 'openapi.json'\nname = 'zoo'\nbase_url = 'http://127.0.0.1:9'\n\
                  credential.aws.service = 'execute-api'";
    folder.write("toolsmith.toml", config);
    folder.write("windows.exe", "MZ");
    folder.run("bundle --binary windows.exe", 0);
    let mut archive =
        zip::ZipArchive::new(File::open(folder.path("zoo-mcp.mcpb")).unwrap()).unwrap();
    archive.extract(folder.path("unpacked")).unwrap();
    let manifest: Value = folder.read("unpacked/manifest.json").parse().unwrap();

    // As a host starts it for a user who answers only what is required.
    let mut server = folder.command("serve unpacked/server/toolsmith.toml --stdio");
    let mut required = Vec::new();
    for (variable, value) in manifest["server"]["mcp_config"]["env"].as_object().unwrap() {
        let key =
            value.as_str().unwrap().trim_start_matches("${user_config.").trim_end_matches('}');
        let is_required = manifest["user_config"][key]["required"] == true;
        required.extend(is_required.then_some(variable.as_str()));
        server.env(variable, if is_required { "eu-west-1" } else { "" });
    }
    assert_eq!(required, ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"]);
    let output = server.stdin(std::process::Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
