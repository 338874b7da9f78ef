//! `toolsmith serve --watch`: reads the source again when one of its files changes.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use sha2::{Digest, Sha256};
use toolsmith_runtime::tables::{CodeGrant, Operation, Security, Source as Filler};
use toolsmith_runtime::{Api, Reloader, Settings};
use url::{Host, Url};

use super::fetch::Fetcher;
use super::source::Source;
use super::terminal;
use crate::wording::count;
use crate::{Diagnostic, Model};

const FILE_INTERVAL: Duration = Duration::from_millis(500);
const LOOPBACK_INTERVAL: Duration = Duration::from_secs(2);
const REMOTE_INTERVAL: Duration = Duration::from_secs(30);

/// One file of the source.
enum Input {
    File(PathBuf),
    Url(Url),
}

/// What tells one version of an input from the next. Nothing if it cannot be read.
#[derive(Clone, PartialEq)]
enum Version {
    File(SystemTime, u64),
    Url(Vec<u8>),
}

pub(super) struct Watch {
    source: Source,
    fetcher: Fetcher,
    /// Those of the last good reading.
    inputs: Vec<Input>,
    /// With `--base-url` the document's servers get nothing.
    has_base_url: bool,
    serve_document: Option<bool>,
}

impl Watch {
    pub(super) fn new(source: Source, fetcher: Fetcher, settings: &Settings) -> Self {
        let (has_base_url, serve_document) = (settings.base_url.is_some(), settings.serve_document);
        Self { source, fetcher, inputs: Vec::new(), has_base_url, serve_document }
    }

    pub(super) fn read(&mut self) -> Result<Model, Diagnostic> {
        let fetched = RefCell::new(Vec::new());
        let model = self.source.read_publishing(self.serve_document, &|document, file| {
            fetched.borrow_mut().push(Input::Url(file.clone()));
            self.fetcher.get(document, file)
        })?;
        self.inputs = fetched.into_inner();
        let config = self.source.config()?;
        let prompts = config.prompts.iter().filter_map(|prompt| prompt.read_from.as_ref());
        let own = model.files.iter().chain([&self.source.source]);
        let own = own.filter(|_| self.source.url().is_none());
        self.inputs.extend(own.chain(&config.overlays).chain(prompts).cloned().map(Input::File));
        Ok(model)
    }

    /// Hands each new version of the tables to the server, for as long as the process lives.
    pub(super) fn run(mut self, first: &Api, reloader: &Reloader) {
        let (mut serving, mut seen, mut complaint) = (first.clone(), Vec::new(), None);
        let mut is_unreadable = false;
        loop {
            thread::sleep(self.interval());
            // Taken before the reading, so that an edit during it is seen next time.
            let versions: Vec<_> = self.inputs.iter().map(|input| self.version(input)).collect();
            // A broken edit may be mended by a file that no good reading has named.
            if versions == seen && !is_unreadable {
                continue;
            }
            let is_edited = versions != std::mem::replace(&mut seen, versions.clone());
            let model = self.read();
            is_unreadable = model.is_err();
            let outcome = model.map_err(|error| error.to_string()).and_then(|model| {
                if model.api != serving {
                    check(first, &model.api, self.has_base_url)?;
                    reloader.reload(&model.api).map_err(|error| error.to_string())?;
                    terminal::warn(&model);
                }
                Ok(model.api)
            });
            match outcome {
                Ok(api) => {
                    if complaint.take().is_some() || api != serving {
                        terminal::report(format!("reloaded: {}", count(api.tools.len(), "tool")));
                    }
                    serving = api;
                }
                Err(why) if !is_edited && complaint.as_ref() == Some(&why) => {
                    thread::sleep(LOOPBACK_INTERVAL)
                }
                Err(why) => {
                    terminal::report(format!("warning: the last good tools are kept: {why}"));
                    complaint = Some(why);
                }
            }
        }
    }

    fn interval(&self) -> Duration {
        match self.source.url().as_ref().map(Url::host) {
            None => FILE_INTERVAL,
            Some(Some(Host::Domain("localhost"))) => LOOPBACK_INTERVAL,
            Some(Some(Host::Ipv4(address))) if address.is_loopback() => LOOPBACK_INTERVAL,
            Some(Some(Host::Ipv6(address))) if address.is_loopback() => LOOPBACK_INTERVAL,
            Some(_) => REMOTE_INTERVAL,
        }
    }

    fn version(&self, input: &Input) -> Option<Version> {
        match input {
            Input::File(path) => {
                let found = fs::metadata(path).ok()?;
                Some(Version::File(found.modified().ok()?, found.len()))
            }
            Input::Url(file) => {
                let download = self.fetcher.get(&self.source.url()?, file).ok()?;
                Some(Version::Url(Sha256::digest(download.bytes).to_vec()))
            }
        }
    }
}

/// Refuses tables that would send a credential to another place than those that the server started
/// with, or that change what only a start applies.
fn check(first: &Api, new: &Api, has_base_url: bool) -> Result<(), String> {
    let restart = |what: &str| Err(format!("{what}, which takes a restart"));
    let schemes = |api: &Api| Security {
        requirements: first.security.requirements.clone(),
        token_scopes: first.security.token_scopes.clone(),
        code_grant: api
            .security
            .code_grant
            .clone()
            .map(|grant| CodeGrant { scopes: CodeGrant::EMPTY.scopes, ..grant }),
        ..api.security.clone()
    };
    if first.server != new.server && !has_base_url {
        return restart("the API's URL changed");
    }
    if first.credential != new.credential || schemes(first) != schemes(new) {
        return restart("the credential's place changed");
    }
    let destination = |operation: &Operation| {
        let members = operation.body.iter().flat_map(|body| body.members.iter());
        let carriers = operation.parameters.iter().chain(members);
        let carriers = carriers.filter(|one| one.source == Filler::Credential);
        (
            operation.server.get().filter(|_| !has_base_url).map(str::to_owned),
            operation.credential.clone(),
            Vec::from_iter(carriers.map(|one| (one.location, one.name.to_string()))),
        )
    };
    let mut known = vec![destination(&Operation::EMPTY)];
    for place in first.tools.iter().map(|tool| destination(&tool.operation)) {
        if !known.contains(&place) {
            known.push(place);
        }
    }
    for tool in new.tools.iter() {
        let (name, place) = (&tool.definition.name, destination(&tool.operation));
        let is_kept = match first.position(name) {
            Some(position) => destination(&first.tools[position].operation) == place,
            None => known.contains(&place),
        };
        if !is_kept {
            return restart(&format!("`{name}` would send the credential to a new place"));
        }
    }
    let is_same = first.lookup == new.lookup
        && first.oauth == new.oauth
        && first.sign_in == new.sign_in
        && first.http == new.http
        && first.limits == new.limits;
    if is_same { Ok(()) } else { restart("`[auth]`, `[http]` or `[limits]` changed") }
}
