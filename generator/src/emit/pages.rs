//! What people read and deploy with: the README, the list of tools and the Dockerfile.

use toolsmith_runtime::Api;
use toolsmith_runtime::tables::Tool;

use super::markdown::escape;
use super::names::Layout;
use super::package::is_typed_by_default;
use super::{Files, NOTICE, Runtime};
use crate::Model;
use crate::inspect::calls_of;

pub(super) fn add(files: &mut Files, model: &Model, layout: &Layout, runtime: &Runtime) {
    let image = layout.library().replace('_', "-");
    let package = &layout.package;
    let (docker_build, cargo_flags) = if let Runtime::Path(_) = runtime {
        let build = format!("docker build -t {image} -f PATH/TO/Dockerfile .");
        (format!("{build}  # from the workspace's root"), format!(" --package {package}"))
    } else {
        files.add(".dockerignore", format!("# {NOTICE}\ntarget\n"));
        // Only with a copy is the lock file complete before cargo has run.
        let locked = if let Runtime::Copy = runtime { " --locked" } else { "" };
        (format!("docker build -t {image} ."), locked.to_owned())
    };
    let dockerfile = format!(
        include_str!("templates/Dockerfile"),
        notice = NOTICE,
        usage = docker_build,
        rust_version = env!("CARGO_PKG_RUST_VERSION"),
        cargo_flags = cargo_flags,
        package = package,
    );
    files.add("Dockerfile", dockerfile);

    let api = &model.api;
    let readme = format!(
        include_str!("templates/README.md"),
        notice = NOTICE,
        package = package,
        library = layout.library(),
        title = escape(api.title.get().unwrap_or(&api.name)),
        base_url =
            if api.server.contains("://") { "" } else { " --base-url https://api.example.com" },
        path = api.http.path.get().unwrap_or("/mcp"),
        docker_build = docker_build,
        image = image,
        types = types_note(api),
        runtime = runtime_note(runtime),
    );
    files.add("README.md", format!("{}\n", readme.trim_end()));
    files.add("TOOLS.md", tool_list(model, layout));
}

fn runtime_note(runtime: &Runtime) -> &'static str {
    match runtime {
        Runtime::Copy => "
`runtime/` is a copy of `toolsmith-runtime`. An app can hold only one, so generate its other crates
with a `--runtime-path` that leads to this one.",
        Runtime::Git { .. } | Runtime::Registry => "
Cargo fetches `toolsmith-runtime`, and its first run adds that to `Cargo.lock`: commit the file then.
An app can hold only one runtime, so generate its other crates with the same `--runtime-*` flags.",
        Runtime::Path(_) => "",
    }
}

fn types_note(api: &Api) -> &'static str {
    if is_typed_by_default(api) {
        "They are behind the default feature `types`; `types-SERVICE` is one service's alone."
    } else {
        "Turn on those that you need with the feature `types-SERVICE`, or all with `types`."
    }
}

fn tool_list(model: &Model, layout: &Layout) -> String {
    let mut page = format!("<!-- {NOTICE} -->\n\n# The tools of {}\n", layout.package);
    for service in &layout.services {
        let named = service.tools.first().and_then(|placed| placed.tool.definition.service.get());
        page += &format!("\n## {}\n\n", escape(named.unwrap_or("Tools")));
        page += "| Tool | Operation | Effect | Needs | Summary |\n|---|---|---|---|---|\n";
        for tool in service.tools.iter().map(|placed| placed.tool) {
            page += &table_row(&[
                &format!("`{}`", tool.definition.name),
                &format!("{} {}", tool.operation.method, tool.operation.path),
                tool.definition.effect.as_str(),
                &needs(tool),
                tool.definition
                    .title
                    .get()
                    .or(tool.definition.description.lines().next())
                    .unwrap_or_default(),
            ]);
        }
    }
    if !model.api.jobs.is_empty() {
        page += "\n## Saved jobs\n\n| Job | Effect | Calls | Summary |\n|---|---|---|---|\n";
    }
    for job in model.api.jobs.iter() {
        let tool = &job.definition;
        let summary = tool.title.get().or(tool.description.lines().next()).unwrap_or_default();
        page += &table_row(&[
            &format!("`{}`", tool.name),
            tool.effect.as_str(),
            &calls_of(job),
            summary,
        ]);
    }
    if !model.skipped.is_empty() {
        page += "\n## Operations that are not tools\n\n| Operation | Why |\n|---|---|\n";
    }
    // A reason may quote the document's path, which differs from one machine to the next.
    for skipped in &model.skipped {
        let why = if skipped.intended { "REST only" } else { "See `toolsmith inspect`" };
        page += &table_row(&[&format!("{} {}", skipped.method, skipped.path), why]);
    }
    page
}

fn table_row(cells: &[&str]) -> String {
    let cells = cells.iter().map(|cell| format!("| {} ", escape(cell).replace('|', "\\|")));
    format!("{}|\n", cells.collect::<String>())
}

/// What a caller must have or be to see the tool.
fn needs(tool: &Tool) -> String {
    let alternatives = tool.access.security.iter().map(|scopes| match scopes.all.is_empty() {
        true => "no scope".to_owned(),
        false => scopes.all.iter().map(|s| format!("`{s}`")).collect::<Vec<_>>().join(" and "),
    });
    let scopes =
        Some(alternatives.collect::<Vec<_>>().join(", or ")).filter(|text| !text.is_empty());
    let kind = tool.access.callers.map(|kind| format!("a {kind:?}").to_lowercase());
    let integration = tool.access.integration.get().map(|name| format!("the integration `{name}`"));
    [scopes, kind, integration].into_iter().flatten().collect::<Vec<_>>().join("; ")
}
