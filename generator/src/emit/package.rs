//! What cargo and git need: the manifest and, unless one is named, a runtime with its lock file.

use std::path::Path;

use toml::Value;
use toolsmith_runtime::Api;
use toolsmith_runtime::tables::VERSION;

use super::names::Layout;
use super::{Files, NOTICE, Options};
use crate::Diagnostic;

/// Structs compile about a hundred times slower than rows, so a larger API has to ask for them.
const MOST_TOOLS_TYPED_BY_DEFAULT: usize = 100;

/// The folder of the runtime's copy. Each package but `toolsmith-runtime` has a folder in it.
pub(super) const COPY: &str = "runtime";
/// The runtime's features that a crate has under the same names.
const FORWARDED: [&str; 6] = ["aws", "metrics", "oauth", "otlp", "redis", "scripts"];

/// The lock file of a crate named `locked-mcp`, with the workspace's versions. A test keeps it so.
const LOCK: &str = include_str!("templates/crate.lock");
const LOCKED_NAME: &str = "name = \"locked-mcp\"";

pub(super) fn add(
    files: &mut Files,
    api: &Api,
    layout: &Layout,
    options: &Options,
) -> Result<(), Diagnostic> {
    let runtime_path = options.runtime_path.as_deref().unwrap_or(Path::new(COPY));
    files.add("Cargo.toml", manifest(api, layout, runtime_path)?);
    files.add(".gitattributes", format!(include_str!("templates/gitattributes"), notice = NOTICE));
    files.add(".gitignore", format!("# {NOTICE}\n/target\n"));
    if options.runtime_path.is_none() {
        #[cfg(feature = "serve")]
        super::runtime_copy::add(files)?;
        if cfg!(not(feature = "serve")) {
            let problem = Diagnostic::new("Cargo.toml", "this build holds no runtime to copy");
            return Err(problem.help("name the runtime's place, or build with the feature `serve`"));
        }
        files.seed("Cargo.lock", lock_file(&layout.package));
        // In the manifest, a profile would draw a warning whenever the crate is in a workspace.
        let profile = format!(include_str!("templates/cargo-config.toml"), notice = NOTICE);
        files.add(".cargo/config.toml", profile);
    }
    Ok(())
}

pub(super) fn is_typed_by_default(api: &Api) -> bool {
    api.tools.len() <= MOST_TOOLS_TYPED_BY_DEFAULT
}

/// A crate builds only what its config asks for.
fn default_features(api: &Api) -> Vec<&'static str> {
    let features = [
        ("oauth", api.oauth.is_some()),
        ("aws", api.security.aws.is_some()),
        ("scripts", api.scripts),
        ("types", is_typed_by_default(api)),
    ];
    features.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect()
}

fn manifest(api: &Api, layout: &Layout, path: &Path) -> Result<String, Diagnostic> {
    let path = path.to_str().ok_or_else(|| {
        Diagnostic::new(path.display().to_string(), "cargo needs the runtime's path to be UTF-8")
    })?;
    let forwarded =
        FORWARDED.iter().map(|name| format!("{name} = [\"toolsmith-runtime/{name}\"]\n"));
    let typed = layout.services.iter().map(|service| &service.feature);
    Ok(format!(
        include_str!("templates/manifest.toml"),
        notice = NOTICE,
        package = layout.package,
        library = layout.library(),
        rust_version = env!("CARGO_PKG_RUST_VERSION"),
        needed = if api.lookup.is_some() { "auth" } else { "server" },
        defaults = Value::from(default_features(api)),
        forwarded = forwarded.collect::<String>(),
        all_types = typed.clone().map(|name| format!("    \"{name}\",\n")).collect::<String>(),
        service_types = typed.map(|name| format!("{name} = []\n")).collect::<String>(),
        version = VERSION,
        runtime_path = Value::from(path.replace(std::path::MAIN_SEPARATOR, "/")),
    ))
}

/// [`LOCK`] under the crate's own name, in cargo's order, so that cargo has nothing to change.
fn lock_file(package: &str) -> String {
    const ENTRY: &str = "\n[[package]]\n";
    let lock = LOCK.replace(LOCKED_NAME, &format!("name = \"{package}\""));
    let mut entries: Vec<&str> = lock.split(ENTRY).collect();
    if let Some(packages) = entries.get_mut(1..) {
        packages.sort_by_key(|entry| entry.split('"').nth(1));
    }
    entries.join(ENTRY)
}
