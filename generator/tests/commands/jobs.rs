//! Saved jobs in each command.

use serde_json::json;

use crate::support::{Folder, answer_once, pets, pets_with};

const JOB: &str = "[[jobs]]
name = 'restock'
description = 'Add a pet if there is none'
file = 'restock.js'
input.properties.name = { type = 'string' }
reads = ['pets_list']
writes = { pets_create = 2 }
";

fn with_job(job: &str) -> Folder {
    let folder = Folder::with(&pets());
    folder.write("restock.js", "\u{feff}// Counts.\r\nreturn (await all('pets_list')).length\r\n");
    configure(&folder, job);
    folder
}

fn configure(folder: &Folder, job: &str) {
    folder.write("toolsmith.toml", format!("spec = 'openapi.json'\nname = 'zoo'\n{job}"));
}

#[test]
fn a_job_is_inspected_called_and_generated() {
    let folder = with_job(JOB);
    folder.run("inspect", 0).prints("restock  write   pets_list, pets_create (at most 2)");
    let job = folder.run("inspect --json", 0).json()["jobs"][0].take();
    assert_eq!(
        (&job["definition"]["name"], &job["writes"]),
        (&json!("restock"), &json!({"pets_create": 2}))
    );

    let (address, _request) = answer_once(200, "[{}, {}]");
    let called =
        folder.run(&format!("call toolsmith.toml restock --base-url http://{address}/v1"), 0);
    assert_eq!(called.stdout, "2\n");

    folder.run("generate --out out --runtime-path ../runtime", 0);
    assert!(folder.read("out/Cargo.toml").contains(r#"default = ["scripts", "types"]"#));
    assert!(!folder.read("out/src/dispatch.rs").contains(".scripts(true)"));
    assert!(folder.read("out/TOOLS.md").contains("| `restock` | write |"));
}

#[test]
fn a_job_that_cannot_run_is_refused_with_the_place() {
    let folder = with_job(JOB);
    for (from, to, complaint) in [
        ("'restock'", "'pets_list'", "the job `pets_list` has the name of a tool"),
        ("'restock'", "'search_tools'", "has the name of a tool"),
        ("'restock'", "'re stock'", "needs a name of"),
        ("['pets_list']", "['pets_lsit']", "did you mean `pets_list`?"),
        ("['pets_list']", "['restock']", "a job cannot call a job"),
        ("['pets_list']", "['pets_create']", "has `pets_create`, a write, among its `reads`"),
        ("pets_create = 2", "pets_list = 2", "has `pets_list`, a read, among its `writes`"),
        ("= 2", "= 0", "a whole number above 0"),
        ("'string'", "'text'", "has an `input` that is no JSON Schema"),
        ("file = 'restock.js'", "", "needs either `script` or `file`"),
        ("file = 'restock.js'", "script = \"1\\nconst = 1\"", "does not parse at line 2"),
    ] {
        configure(&folder, &JOB.replace(from, to));
        folder.run("inspect", 2).reports(complaint).reports("toolsmith.toml:");
    }
    configure(&folder, &JOB.repeat(2));
    folder.run("inspect", 2).reports("has the name of another job");
    configure(&folder, JOB);
    folder.write("restock.js", "\n\nif (true) {\nreturn 1");
    folder.run("generate --out out", 2).reports("restock.js:4");
    assert!(!folder.path("out").exists());
}

#[test]
fn diff_says_what_changed_in_a_job() {
    let reading = JOB.replace("writes = { pets_create = 2 }", "");
    for (old, new, line) in [
        ("", JOB, "job restock\n  ok        is new"),
        (JOB, "", "job restock\n  BREAKING  is gone"),
        (
            JOB,
            &JOB.replace("= 2", "= 1"),
            "BREAKING  may now call pets_create 1 times instead of 2",
        ),
        (JOB, &JOB.replace("= 2", "= 3"), "ok        may now call pets_create 3 times"),
        (JOB, &JOB.replace("'string'", "'integer'"), "BREAKING  arguments.name"),
        (JOB, &JOB.replace("file = 'restock.js'", "script = '1'"), "ok        has a new script"),
        (JOB, &reading, "ok        no longer calls pets_create"),
        (&reading, JOB, "BREAKING  now calls pets_create, which its callers may lack"),
    ] {
        let folder = with_job(old);
        folder.run("generate --out out --runtime-path ../runtime", 0);
        configure(&folder, new);
        folder.run("diff out toolsmith.toml", line.contains("BREAKING").into()).prints(line);
    }
}

#[test]
fn diff_names_the_jobs_that_stand_on_a_broken_tool() {
    let other =
        "[[jobs]]\nname = 'add'\ndescription = 'Add'\nscript = ''\nwrites.pets_create = 1\n";
    let folder = with_job(&format!("{JOB}{other}"));
    folder.run("generate --out out --runtime-path ../runtime", 0);
    folder.run("diff out toolsmith.toml", 0).prints("Nothing changed");
    folder.write(
        "openapi.json",
        pets_with(|path| path["get"]["parameters"][0]["required"] = true.into()),
    );
    let printed = folder.run("diff out toolsmith.toml", 1);
    printed.prints(
        "job restock\n  BREAKING  stands on pets_list, which has a breaking change\n2 breaking",
    );
}
