//! `toolsmith bundle`: an `.mcpb` for a desktop host, and a `server.json` for the MCP registry.

mod descriptions;

use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::fetch::FetchFlags;
use super::source::Source;
use super::{CONFIG_FILE, terminal};
use crate::wording::count;
use crate::{Diagnostic, load};
use descriptions::Described;

const DOCUMENT_FILE: &str = "openapi.json";

#[derive(Debug, clap::Args)]
pub(super) struct Bundle {
    #[command(flatten)]
    source: Source,
    /// The folder for NAME-mcp.mcpb and server.json
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// The toolsmith program to put in, for another system [default: this one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Your namespace in the registry, such as io.github.USER or com.example
    #[arg(long, default_value = "local", value_parser = namespace)]
    namespace: String,
    /// Where the .mcpb will be published, for server.json
    #[arg(long, value_name = "URL")]
    download_url: Option<url::Url>,
    #[command(flatten)]
    fetch: FetchFlags,
}

fn namespace(text: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || ".-".contains(c);
    let is_valid = (1..=128).contains(&text.len()) && text.chars().all(is_allowed);
    is_valid.then(|| text.to_owned()).ok_or("use up to 128 letters, digits, `.` and `-`")
}

impl Bundle {
    pub(super) fn run(self) -> Result<ExitCode, Diagnostic> {
        let (document, mut config, name) = self.self_contained()?;
        config["name"] = name.as_str().into();
        if let Some(base_url) = self.fetch.base_url.as_deref().filter(|url| !url.is_empty()) {
            config["base_url"] = base_url.into();
        }
        // What is described is what the host will run.
        let text = load::decode(DOCUMENT_FILE, &document)?;
        let model = crate::read_configured(&text, &config, &name)?;
        crate::emit::secrets::check(&model.api)?;
        terminal::warn(&model);
        config["spec"] = DOCUMENT_FILE.into();
        let config = toml::to_string(&config)
            .map_err(|error| Diagnostic::new(CONFIG_FILE, error.to_string()))?;

        let binary = self.binary.clone().map_or_else(env::current_exe, Ok);
        let binary = binary.map_err(|error| failure(Path::new("toolsmith"), "read", error))?;
        let program = fs::read(&binary).map_err(|error| failure(&binary, "read", error))?;
        let platform = platform_of(&program).ok_or_else(|| {
            Diagnostic::new(
                binary.display().to_string(),
                "this is no program for Linux, macOS or Windows",
            )
        })?;
        let described = Described::new(&model.api, platform);

        let file = format!("{name}-mcp.mcpb");
        let archive = archive(&[
            ("manifest.json", format!("{:#}\n", described.manifest()).as_bytes()),
            (&format!("server/{CONFIG_FILE}"), config.as_bytes()),
            (&format!("server/{DOCUMENT_FILE}"), &document),
            (described.entry_point(), &program),
        ]);
        let archive = archive.map_err(|error| failure(Path::new(&file), "make", error))?;
        let address = self.download_url.as_ref().map_or(file.as_str(), url::Url::as_str);
        let listing = format!("{:#}\n", described.listing(&self.namespace, address, &archive));
        self.write(&[(&file, &archive), ("server.json", listing.as_bytes())])?;

        let (out, tools) = (self.out.join(&file), count(model.api.tools.len(), "tool"));
        terminal::print(format!(
            "Wrote {} for {platform}, with {tools}, and server.json\n",
            out.display()
        ))?;
        if self.download_url.is_none() || self.namespace == "local" {
            terminal::print(
                "To publish it in the registry, give --namespace and --download-url.\n",
            )?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The document as one file, a config that names no other, and the server's name.
    fn self_contained(&self) -> Result<(Vec<u8>, Value, String), Diagnostic> {
        let (source, fetcher) = (&self.source, self.fetch.fetcher());
        let mut read = source.config()?;
        let document = source.document(&mut read, &|url, file| fetcher.get(url, file))?;
        let bytes = document.root.to_string().into_bytes();
        let name = crate::model_of(document, &read, source.name.as_deref())?.api.name.to_string();
        let mut config = read.to_json()?;
        if let Some(url) = &read.spec_url {
            config["spec_url"] = url.as_str().into();
        }
        if let Some(keys) = config.as_object_mut() {
            keys.retain(|key, _| !["overlays", "reference_root"].contains(&key.as_str()));
        }
        let prompts = config.get_mut("prompts").and_then(Value::as_array_mut).into_iter().flatten();
        for (prompt, read) in prompts.flat_map(Value::as_object_mut).zip(read.prompts) {
            prompt.shift_remove("file");
            prompt.insert("text".to_owned(), read.text.into());
        }
        Ok((bytes, config, name))
    }

    /// Each file is whole before any takes its name.
    fn write(&self, files: &[(&str, &[u8])]) -> Result<(), Diagnostic> {
        let failed = |error| failure(&self.out, "write", error);
        fs::create_dir_all(&self.out).map_err(failed)?;
        let stage = tempfile::tempdir_in(&self.out).map_err(failed)?;
        for (name, bytes) in files {
            fs::write(stage.path().join(name), bytes).map_err(failed)?;
        }
        for (name, _) in files {
            fs::rename(stage.path().join(name), self.out.join(name)).map_err(failed)?;
        }
        Ok(())
    }
}

/// As Node.js names it, by the program's first bytes.
fn platform_of(program: &[u8]) -> Option<&'static str> {
    match program {
        [0x7f, b'E', b'L', b'F', ..] => Some("linux"),
        [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => Some("darwin"),
        [b'M', b'Z', ..] => Some("win32"),
        _ => None,
    }
}

/// A ZIP file whose last member is the program.
fn archive(members: &[(&str, &[u8])]) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (position, (name, bytes)) in members.iter().enumerate() {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(1))
            .unix_permissions(if position + 1 == members.len() { 0o755 } else { 0o644 });
        zip.start_file(*name, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn failure(path: &Path, verb: &str, error: io::Error) -> Diagnostic {
    Diagnostic::new(path.display().to_string(), format!("cannot {verb} this: {error}"))
}
