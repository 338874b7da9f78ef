//! What cargo and git need: the manifest, the lock file and, unless one is named, a runtime.

use toml::Value;
use toolsmith_runtime::Api;

use super::names::Layout;
use super::{Files, NOTICE, Runtime};
use crate::Diagnostic;

/// Structs compile about a hundred times slower than rows, so a larger API has to ask for them.
const MOST_TOOLS_TYPED_BY_DEFAULT: usize = 100;

/// The runtime's features that a crate has under the same names.
const FORWARDED: [&str; 7] = ["aws", "metrics", "oauth", "otlp", "redis", "scripts", "sign-in"];

/// The lock file of a crate named `locked-mcp`, with the workspace's versions. A test keeps it so.
const LOCK: &str = include_str!("templates/crate.lock");
const ENTRY: &str = "\n[[package]]\n";
const LOCKED_NAME: &str = "name = \"locked-mcp\"";

pub(super) fn add(
    files: &mut Files,
    api: &Api,
    layout: &Layout,
    runtime: &Runtime,
) -> Result<(), Diagnostic> {
    files.add("Cargo.toml", manifest(api, layout, runtime)?);
    files.add(".gitattributes", format!(include_str!("templates/gitattributes"), notice = NOTICE));
    files.add(".gitignore", format!("# {NOTICE}\n/target\n"));
    let lock = match runtime {
        // The workspace around it has the lock file and the profile.
        Runtime::Path(_) => return Ok(()),
        Runtime::Copy if cfg!(not(feature = "serve")) => {
            let problem = Diagnostic::new("Cargo.toml", "this build holds no runtime to copy");
            return Err(problem.help("name the runtime's place, or build with the feature `serve`"));
        }
        Runtime::Copy => {
            #[cfg(feature = "serve")]
            super::runtime_copy::add(files)?;
            lock_file(&layout.package)
        }
        Runtime::Git { .. } | Runtime::Registry => third_party_lock_file(),
    };
    files.seed("Cargo.lock", lock);
    // In the manifest, a profile would draw a warning whenever the crate is in a workspace.
    let profile = format!(include_str!("templates/cargo-config.toml"), notice = NOTICE);
    files.add(".cargo/config.toml", profile);
    Ok(())
}

pub(super) fn is_typed_by_default(api: &Api) -> bool {
    api.tools.len() <= MOST_TOOLS_TYPED_BY_DEFAULT
}

/// A crate builds only what its config asks for.
fn default_features(api: &Api) -> Vec<&'static str> {
    let features = [
        ("oauth", api.oauth.is_some()),
        ("sign-in", api.sign_in.is_some()),
        ("aws", api.security.aws.is_some()),
        ("scripts", api.scripts || !api.jobs.is_empty()),
        ("types", is_typed_by_default(api)),
    ];
    features.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect()
}

fn manifest(api: &Api, layout: &Layout, runtime: &Runtime) -> Result<String, Diagnostic> {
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
        runtime = runtime.dependency()?,
    ))
}

/// [`LOCK`] under the crate's own name, in cargo's order, so that cargo has nothing to change.
fn lock_file(package: &str) -> String {
    let lock = LOCK.replace(LOCKED_NAME, &format!("name = \"{package}\""));
    let mut entries: Vec<&str> = lock.split(ENTRY).collect();
    if let Some(packages) = entries.get_mut(1..) {
        packages.sort_by_key(|entry| entry.split('"').nth(1));
    }
    entries.join(ENTRY)
}

/// [`LOCK`] without our packages, whose commit or checksum only cargo can know. Its first run adds
/// them, and keeps these versions of the rest.
fn third_party_lock_file() -> String {
    let is_kept = |entry: &&str| !entry.starts_with("name = ") || entry.contains("\nsource = ");
    LOCK.split(ENTRY).filter(is_kept).collect::<Vec<_>>().join(ENTRY)
}
