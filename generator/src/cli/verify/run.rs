//! The order of the calls. Every read is tried once, lists before the reads that need their ids, and
//! the requests that are left then go to walking the lists.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use toolsmith_engine::json::{Raw, compact};
use toolsmith_runtime::tables::records::locate;
use toolsmith_runtime::{Content, Context, Tool};

use super::answers;
use super::arguments::{Candidate, Given, candidates};
use super::known::{Known, List, Location, Trust};
use super::lists::{self, Examined};
use super::meter::{Caller, Meter};
use super::read::Read;
use super::report::{Report, Status};
use super::trial::{Attempt, Trial, trial};
use super::vitals::Vitals;
use super::walk::FirstPage;
use crate::Diagnostic;
use crate::cli::doctor::{self, Setup};

const AT_ONCE: usize = 8;
/// A list may take this part of `--max-requests`, and this many requests in any case.
const LIST_SHARE: usize = 5;
const LEAST_FOR_A_LIST: usize = 16;

const ENDLESS: &str = "it answers with events, which may never end";

/// What `--dry-run` reports.
pub(super) fn plan(reads: &[Read<'_>], report: &mut Report) {
    for read in reads {
        match read.is_endless() {
            true => report.set(read.name(), Status::NotTried, ENDLESS),
            false => report.plan(read),
        }
    }
}

pub(super) async fn verify<'a>(
    setup: &'a Setup,
    reads: &'a [Read<'a>],
    given: &'a Given,
    most_requests: usize,
    report: &mut Report,
) -> Result<(), Diagnostic> {
    if let Some(finding) = setup.missing_url() {
        report.diagnosis = Some(finding);
        return Ok(());
    }
    let context = setup.server()?.context(&toolsmith_runtime::Caller::unrestricted());
    let mut waiting = Vec::new();
    for read in reads {
        match context.catalog().tool(read.name()).filter(|_| !read.is_endless()) {
            Some(tool) => waiting.push((read, tool.clone())),
            None => report.set(read.name(), Status::NotTried, ENDLESS),
        }
    }
    let collections =
        reads.iter().flat_map(|read| &read.parts).map(|part| part.collection()).collect();
    let shared = Shared {
        context,
        given,
        meter: Meter::new(most_requests),
        collections,
        progress: ProgressBar::new(waiting.len() as u64),
    };
    let mut run =
        Run { known: Known::default(), vitals: Vitals::default(), lists: Vec::new(), report };
    run.try_all(&shared, setup, waiting).await;
    run.walk_all(&shared, most_requests).await;
    shared.progress.finish_and_clear();

    let Run { vitals, report, .. } = run;
    let (diagnosis, requests) = vitals.diagnose(setup, shared.meter.left()).await;
    (report.diagnosis, report.requests) = (diagnosis, shared.meter.sent() + requests);
    Ok(())
}

/// What the calls that run at once all use.
struct Shared<'a> {
    context: Context,
    given: &'a Given,
    meter: Arc<Meter>,
    /// The routes whose records some read needs.
    collections: HashSet<&'a str>,
    /// It is drawn only on a terminal.
    progress: ProgressBar,
}

struct Run<'a, 'r> {
    known: Known,
    vitals: Vitals<'a>,
    lists: Vec<(&'a Read<'a>, Tool, FirstPage)>,
    report: &'r mut Report,
}

type Waiting<'a> = (&'a Read<'a>, Tool);

impl<'a> Run<'a, '_> {
    async fn try_all(&mut self, shared: &Shared<'a>, setup: &Setup, mut waiting: Vec<Waiting<'a>>) {
        // The reads that `doctor` makes go first, and show soon whether the API works at all.
        let openers: Vec<_> =
            doctor::harmless(&setup.api).iter().map(|row| row.definition.name.as_str()).collect();
        loop {
            let rank = |read: &Read<'_>, all: &[Candidate]| match openers.contains(&read.name()) {
                true => None,
                false => Some((
                    all.iter().all(|one| one.trust == Trust::Guess),
                    read.collection().matches('/').count(),
                )),
            };
            let filled: Vec<_> = waiting
                .iter()
                .map(|(read, tool)| candidates(read, tool, shared.given, &self.known))
                .collect();
            let ranks = waiting
                .iter()
                .zip(&filled)
                .filter_map(|((read, _), all)| Some(rank(read, all.as_ref().ok()?)));
            let (halt, next) = (shared.meter.why_halted(), ranks.min());
            let mut wave = Vec::new();
            for ((read, tool), filled) in std::mem::take(&mut waiting).into_iter().zip(filled) {
                match (filled, halt) {
                    (_, Some(why)) => self.report.set(read.name(), Status::NotTried, why),
                    (Ok(all), _) if Some(rank(read, &all)) == next => wave.push((read, tool, all)),
                    (Err(why), _) if next.is_none() => {
                        self.report.set(read.name(), Status::NotTried, why)
                    }
                    _ => waiting.push((read, tool)),
                }
            }
            if wave.is_empty() {
                return;
            }
            self.try_wave(shared, wave, waiting.len()).await;
        }
    }

    /// Tries reads that need nothing of each other. `later` more are waiting.
    async fn try_wave(
        &mut self,
        shared: &Shared<'a>,
        wave: Vec<(&'a Read<'a>, Tool, Vec<Candidate>)>,
        later: usize,
    ) {
        let (meter, untried) = (&shared.meter, &Cell::new(wave.len() + later));
        let attempt = |(position, (read, tool, candidates)): (usize, (&'a Read<'a>, Tool, _))| async move {
            untried.set(untried.get() - 1);
            let caller = Caller::new(&shared.context, &tool, meter, usize::MAX);
            let wants_records = shared.collections.contains(read.collection());
            let answered = meter.answered();
            let trial =
                trial(read, &caller, candidates, wants_records, || meter.left() > untried.get())
                    .await;
            let is_alone = meter.answered() == answered;
            let too_large = match &trial {
                Trial::Made(attempt, _) if let Some(records) = &attempt.records => {
                    answers::too_large(
                        read,
                        &caller,
                        &attempt.candidate.arguments,
                        &attempt.output,
                        records,
                    )
                    .await
                }
                _ => None,
            };
            (position, read, tool, caller, trial, too_large, is_alone)
        };
        let mut trials =
            stream::iter(wave.into_iter().enumerate()).map(attempt).buffer_unordered(AT_ONCE);
        let mut made = Vec::new();
        while let Some((position, read, tool, caller, trial, too_large, is_alone)) =
            trials.next().await
        {
            shared.progress.inc(1);
            match trial {
                Trial::NotMade(why) => self.report.set(read.name(), Status::NotTried, why),
                Trial::Made(attempt, finding) => {
                    if self.vitals.observe(read, &attempt, is_alone) {
                        meter.halt("the run ended early");
                    }
                    self.report.findings.extend(finding.into_iter().chain(too_large));
                    made.push((position, read, tool, caller, attempt));
                }
            }
        }
        // What is learnt must not depend on which answer came first.
        made.sort_by_key(|(position, ..)| *position);
        for (_, read, tool, caller, attempt) in made {
            self.take(read, tool, &caller, *attempt);
        }
    }

    fn take(&mut self, read: &'a Read<'a>, tool: Tool, caller: &Caller, attempt: Attempt) {
        // A guess may lead anywhere, such as to a page that says that nothing was found.
        if attempt.has_succeeded() || attempt.candidate.trust != Trust::Guess {
            self.report.differs(read, answers::differences(read, &attempt.output));
        }
        if !attempt.has_succeeded() {
            let is_guess = attempt.candidate.trust != Trust::Sure
                && !matches!(attempt.output.status, Some(401 | 403));
            let guess = if is_guess { ", with values that were guessed" } else { "" };
            return self.report.set(
                read.name(),
                Status::Failed,
                format!("{}{guess}", attempt.failure()),
            );
        }
        self.report.set(read.name(), Status::Ok, "");
        self.learn(read, &attempt);
        let first = FirstPage::new(caller, attempt.candidate.arguments, attempt.output);
        if read.paging().is_some_and(|rule| rule.disabled) || !lists::needs_walk(read, &first) {
            return;
        }
        match caller.was_held_back() {
            true => self.report.set(read.name(), Status::Ok, lists::CUT),
            false => self.lists.push((read, tool, first)),
        }
    }

    fn learn(&mut self, read: &Read<'_>, attempt: &Attempt) {
        let Location { values, trust, .. } = &attempt.candidate.location;
        // An API may give an empty list for any id, so that confirms nothing.
        if attempt.records.as_deref() != Some("[]") {
            for (count, (part, value)) in (1..).zip(read.parts.iter().zip(values)) {
                let is_own_record = count == values.len() && read.gets_one();
                let trust =
                    if is_own_record || count < values.len() { Trust::Sure } else { *trust };
                self.known.add_location(
                    &part.route,
                    Location { values: values[..count].to_vec(), trust, is_listed: false },
                );
                value.iter().for_each(|value| self.known.add_value(&part.name, value));
            }
        }
        match (&attempt.records, attempt.output.content.first()) {
            (Some(records), _) => {
                let stated = read
                    .row
                    .definition
                    .list_shaping()
                    .into_iter()
                    .flat_map(|it| it.identity.iter());
                let list = List {
                    tool: read.name().to_owned(),
                    values: values.clone(),
                    records: Raw(records).items().map(|record| record.0.to_owned()).collect(),
                    identity: stated.map(str::to_owned).collect(),
                };
                self.known.add_list(read.collection(), list);
            }
            (None, Some(Content::Json(text))) => {
                if let Ok(answer) = compact(text) {
                    let (_, record) = locate(Raw(&answer));
                    self.known.add_record(&read.route, record.0, Trust::Guess);
                }
            }
            _ => {}
        }
    }

    async fn walk_all(&mut self, shared: &Shared<'a>, most_requests: usize) {
        let mut lists = std::mem::take(&mut self.lists);
        // Those that are known to go on come before those that fit one page.
        lists.sort_by_key(|(.., first)| !lists::goes_on(first));
        shared.progress.inc_length(lists.len() as u64);
        let unwalked = &Cell::new(lists.len());
        let walk = |(read, tool, first): (&'a Read<'a>, Tool, FirstPage)| async move {
            // Most lists need less than an even share, so one may have twice that.
            let even = shared.meter.left() / unwalked.replace(unwalked.get() - 1);
            let allowance =
                even.saturating_mul(2).min(most_requests / LIST_SHARE).max(LEAST_FOR_A_LIST);
            let caller = Caller::new(&shared.context, &tool, &shared.meter, allowance);
            let mut differences = Vec::new();
            let see = |page: &_| differences.extend(answers::differences(read, page));
            let examined = lists::examine(read, &caller, &first, shared.given, see).await;
            (read, examined, differences)
        };
        let mut walks = stream::iter(lists).map(walk).buffer_unordered(AT_ONCE);
        while let Some((read, examined, differences)) = walks.next().await {
            shared.progress.inc(1);
            self.report.differs(read, differences);
            match examined {
                Examined::Sound => {}
                Examined::Unknown(why) => self.report.set(read.name(), Status::Ok, why),
                Examined::Faulty(finding) => self.report.findings.push(finding),
            }
        }
    }
}
