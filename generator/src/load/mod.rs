//! Reads files into one JSON tree. Nothing else in the reader touches the disk.

mod bundle;
mod digits;
pub(crate) mod docs_page;
mod document;
mod flow_depth;
mod parse;
mod position;
pub(crate) mod remote;
mod resolver;
mod site;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) use bundle::weight;
pub(crate) use digits::{BOUND_KEYWORDS, VALUE_KEYWORDS, is_long_number};
pub(crate) use document::Document;
pub(crate) use parse::tree;
pub(crate) use position::{ANY_METHOD, METHODS};
pub(crate) use site::{Site, scalar_text};

use crate::config::{Config, Override};
use crate::diagnostic::Diagnostic;
use resolver::Resolver;

/// The size of a document, with all its files.
pub(crate) const MAX_BYTES: usize = 256 << 20;
/// The nesting of a document. It is also the limit of both parsers.
pub(crate) const MAX_DEPTH: usize = 128;

/// The config at `source`, with its paths made usable and the files of its jobs and prompts read. A document
/// gets the default one.
pub(crate) fn config(source: &Path, overrides: &[Override]) -> Result<Config, Diagnostic> {
    if !is_config(source) {
        return with_files(Config::for_document(source.into(), overrides)?, Path::new(""));
    }
    let mut config = Config::parse(source.display().to_string(), text(source)?, overrides)?;
    let folder = source.parent().unwrap_or(Path::new(""));
    let real_folder = folder.join(".").canonicalize().unwrap_or_default();
    config.folder_name = real_folder.file_name().map(|name| name.to_string_lossy().into_owned());
    with_files(config, folder)
}

/// Whether the source is a `toolsmith.toml`, and not a document.
pub(crate) fn is_config(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        && source.to_str().and_then(remote::url_of).is_none()
}

fn with_files(mut config: Config, folder: &Path) -> Result<Config, Diagnostic> {
    let paths = config.overlays.iter_mut().chain(&mut config.reference_root);
    for path in paths.chain([&mut config.spec]) {
        *path = folder.join(&path);
    }
    for job in &mut config.jobs {
        if let Some(file) = job.file.take_if(|_| job.script.is_none()) {
            let file = job.read_from.insert(folder.join(file));
            job.script = Some(text(file)?.replace("\r\n", "\n"));
        }
    }
    for prompt in &mut config.prompts {
        if let Some(file) = prompt.file.take_if(|_| prompt.text.is_none()) {
            let file = prompt.read_from.insert(folder.join(file));
            prompt.text = Some(text(file)?.replace("\r\n", "\n"));
        }
    }
    Ok(config)
}

/// The config's document, with all that it refers to in other files.
pub(crate) fn document(config: &Config) -> Result<Document, Diagnostic> {
    let text = text(&config.spec)?;
    let resolver = Resolver::for_file(&config.spec, config.reference_root.as_deref(), &text)?;
    bundle::bundle(resolver)
}

pub(crate) fn document_from_text(label: &str, text: &str) -> Result<Document, Diagnostic> {
    bundle::bundle(Resolver::for_text(label, &decode(label, text.as_bytes())?))
}

pub(crate) fn text(path: &Path) -> Result<String, Diagnostic> {
    let label = path.display().to_string();
    read(&label, File::open(path).map_err(|error| unreadable(&label, &error))?)
}

/// The text of a file or a stream.
pub(crate) fn read(label: &str, source: impl Read) -> Result<String, Diagnostic> {
    let mut bytes = Vec::new();
    let mut source = source.take(MAX_BYTES as u64 + 1);
    source.read_to_end(&mut bytes).map_err(|error| unreadable(label, &error))?;
    Ok(decode(label, &bytes)?.into_owned())
}

/// Bytes as text: UTF-8, or what their byte-order mark says. The mark is dropped.
pub(crate) fn decode<'b>(label: &str, bytes: &'b [u8]) -> Result<Cow<'b, str>, Diagnostic> {
    if bytes.len() > MAX_BYTES {
        return Err(too_large(label));
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
        let message = format!("the file is not {} text", encoding.name());
        return Err(Diagnostic::new(format!("{label}:{line}"), message).help("save it as UTF-8"));
    }
    Ok(text)
}

fn unreadable(label: &str, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(label, format!("cannot read the file: {error}"))
}

fn too_large(label: &str) -> Diagnostic {
    Diagnostic::new(label, format!("the document is larger than {} MiB", MAX_BYTES >> 20))
}
