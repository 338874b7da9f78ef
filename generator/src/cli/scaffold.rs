//! A new folder for an API: its document, and a commented toolsmith.toml.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use url::Url;

use super::fetch::Fetcher;
use super::source::Snapshot;
use crate::config::Config;
use crate::load::remote::without_secrets;
use crate::{Diagnostic, Model};

/// The config's usual name.
pub const CONFIG_FILE: &str = "toolsmith.toml";

const COMMENTED_KEYS: &str = include_str!("commented-keys.toml");

/// The files of a new folder, held in memory until the document is known to be good.
#[derive(Debug)]
pub struct Scaffold {
    folder: PathBuf,
    /// Relative to `folder`.
    files: Vec<(PathBuf, Vec<u8>)>,
    model: Model,
}

impl Scaffold {
    /// Reads the document's file. Writes nothing.
    pub fn new(file: &Path, name: Option<&str>, folder: &Path) -> Result<Self, Diagnostic> {
        Ok(Self::of(from_file(file, name, folder)?, None, folder))
    }

    /// Fetches the document. Writes nothing.
    pub(super) fn fetched(
        url: &Url,
        name: Option<&str>,
        folder: &Path,
        fetcher: &Fetcher,
    ) -> Result<Self, Diagnostic> {
        let Snapshot { url, bytes, document } = Snapshot::of(url, &|file| fetcher.get(url, file))?;
        let mut config = Config::default();
        config.spec_url = Some(without_secrets(&url).into());
        let model = crate::model_of(document, &config, name)?;
        let spec = usual_name(&bytes);
        Ok(Self::of((spec.clone(), vec![(spec, bytes)], model), Some(&url), folder))
    }

    fn of((spec, mut files, model): Document, url: Option<&Url>, folder: &Path) -> Self {
        files.push((CONFIG_FILE.into(), config_text(&spec, url, &model.api.name).into_bytes()));
        Self { folder: folder.to_owned(), files, model }
    }

    /// The tools that the document gives.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Writes every file or none, and replaces nothing.
    pub fn write(&self) -> Result<Written, Diagnostic> {
        let mut targets = self.files.iter().rev().map(|(file, _)| self.folder.join(file));
        if let Some(taken) = targets.find(|target| target.exists()) {
            return Err(Diagnostic::new(taken.display().to_string(), "the file exists already")
                .help("edit it, or choose another folder"));
        }
        let mut made = Vec::new();
        for (file, bytes) in &self.files {
            let target = self.folder.join(file);
            if let Err(error) = create(&target, bytes, &mut made) {
                Written(made).undo();
                return Err(failure(&target, "write", &error));
            }
        }
        Ok(Written(made))
    }
}

/// The files and folders that [`Scaffold::write`] made, in that order.
#[derive(Debug)]
pub struct Written(Vec<PathBuf>);

impl Written {
    /// Removes what it can: the error worth reporting is the one that led here.
    pub fn undo(self) {
        for path in self.0.iter().rev() {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
    }
}

/// The config's `spec`, the files to write beside the config, and their tools.
type Document = (PathBuf, Vec<(PathBuf, Vec<u8>)>, Model);

fn from_file(file: &Path, name: Option<&str>, folder: &Path) -> Result<Document, Diagnostic> {
    if file.extension().is_some_and(|extension| extension == "toml") {
        return Err(Diagnostic::new(
            file.display().to_string(),
            "this is a config, not a document",
        )
        .help("name the OpenAPI document"));
    }
    let model = crate::read(file, name)?;
    let real = |path: &Path| path.canonicalize().map_err(|error| failure(path, "read", &error));
    let root = real(file)?;
    if let Some(spec) = real(folder).ok().and_then(|folder| root.strip_prefix(folder).ok()) {
        return Ok((spec.to_owned(), Vec::new(), model));
    }

    // A split document keeps its layout and its names, since its references depend on them.
    let home = root.parent().unwrap_or(&root);
    let mut files = Vec::new();
    for part in &model.files {
        let part = real(part)?;
        let bytes = fs::read(&part).map_err(|error| failure(&part, "read", &error))?;
        files.push((part.strip_prefix(home).map_err(|_| outside(&part))?.to_owned(), bytes));
    }
    if let [(only, bytes)] = files.as_mut_slice() {
        *only = usual_name(bytes);
    }
    let spec = files.first().map(|(spec, _)| spec.clone()).unwrap_or_default();
    Ok((spec, files, model))
}

fn usual_name(document: &[u8]) -> PathBuf {
    let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(document).is_ok();
    if is_json { "openapi.json" } else { "openapi.yaml" }.into()
}

fn config_text(spec: &Path, url: Option<&Url>, name: &str) -> String {
    let segments: Vec<_> = spec.iter().map(|segment| segment.to_string_lossy()).collect();
    let (spec, name) = (toml::Value::from(segments.join("/")), toml::Value::from(name));
    let url = url.map(|url| toml::Value::from(without_secrets(url).as_str()));
    let url = url.map(|url| format!("spec_url = {url}\n")).unwrap_or_default();
    format!("spec = {spec}\n{url}name = {name}\n\n{COMMENTED_KEYS}")
}

/// Creates a file and any folders above it, and lists in `made` what did not exist before.
fn create(file: &Path, bytes: &[u8], made: &mut Vec<PathBuf>) -> io::Result<()> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let missing: Vec<_> = file.ancestors().skip(1).take_while(is_missing).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir_all(folder)?;
        made.push(folder.to_owned());
    }
    let mut created = fs::File::create_new(file)?;
    made.push(file.to_owned());
    created.write_all(bytes)
}

fn failure(path: &Path, verb: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::new(path.display().to_string(), format!("cannot {verb} the file: {error}"))
}

fn outside(part: &Path) -> Diagnostic {
    Diagnostic::new(part.display().to_string(), "this part is outside the document's folder")
}
