//! The results, as Markdown tables.

use std::fs;

use anyhow::Result;

use crate::api::{JOBS, PAGE};
use crate::files::Passage;
use crate::first_build::FirstBuild;
use crate::growth::Growth;
use crate::jobs::Jobs;
use crate::measure::{CROWD, Family, Load, MANY, Row};

pub(crate) fn machine() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "))
        .map_or("unknown processor", |(_, model)| model);
    Ok(format!(
        "{} cores, {model}, {}",
        std::thread::available_parallelism()?,
        std::env::consts::ARCH
    ))
}

/// A ratio with as many digits as mean something.
pub(crate) fn times(ratio: f64) -> String {
    format!("{ratio:.*}x", usize::from(ratio < 9.95) + usize::from(ratio < 1.995))
}

/// Each row's CPU is divided by that of the proxy that does the same work.
pub(crate) fn servers(rows: &[Row]) -> String {
    let cpu =
        |load: Load, floor: Load| format!("{} ({:.0} µs)", times(load.cpu / floor.cpu), load.cpu);
    let latency = |load: Load| format!("{:.2} / {:.2}", load.p50 / 1000.0, load.p99 / 1000.0);
    let mut lines = vec![
        format!(
            "| Server | Document | CPU a call, 1 connection | CPU a call, {MANY} | CPU a call, {CROWD} | Calls a second, {MANY} | p50 / p99 ms, 1 | p50 / p99 ms, {MANY} | Start, ms of CPU | Peak MiB | List bytes |"
        ),
        format!("|---|---|{}", "--:|".repeat(9)),
    ];
    lines.extend(rows.iter().map(|row| {
        let is_floor = |other: &&Row| other.family == Family::Proxy && other.floor == row.floor;
        let proxy = rows.iter().find(is_floor).unwrap_or(row);
        let cells = [
            row.name.clone(),
            row.document.to_owned(),
            cpu(row.one, proxy.one),
            cpu(row.many, proxy.many),
            row.crowd.zip(proxy.crowd).map(|(load, floor)| cpu(load, floor)).unwrap_or_default(),
            format!("{:.0}", row.many.calls_a_second),
            latency(row.one),
            latency(row.many),
            format!("{:.0}", row.start / 1000.0),
            format!("{:.0}", row.peak_mebibytes),
            row.list_bytes.map(|bytes| bytes.to_string()).unwrap_or_default(),
        ];
        format!("| {} |", cells.join(" | "))
    }));
    lines.join("\n")
}

pub(crate) fn jobs(jobs: &Jobs) -> String {
    let row = |what: &str, time: f64, base: f64| {
        format!("| {what} | {:.2} | {} |", time / 1000.0, times(time / base))
    };
    let mut lines = vec![
        "| What | ms | Ratio |\n|---|--:|--:|".to_owned(),
        format!("| A script that only returns | {:.2} | |", jobs.script_start / 1000.0),
    ];
    for (pages, time) in JOBS.into_iter().zip(&jobs.sums) {
        let what = format!("A script's sum over {} records in {pages} pages", pages * PAGE);
        lines.push(row(&what, *time, jobs.sums[0]));
    }
    lines.push(row("A call's p99, alone", jobs.p99_alone, jobs.p99_alone));
    lines.push(row("Its p99 beside 30 MB answers", jobs.p99_beside_large, jobs.p99_alone));
    let what = "Its p99 while another server gives those";
    lines.push(row(what, jobs.p99_beside_others_large, jobs.p99_alone));
    lines.join("\n")
}

pub(crate) fn files(passages: &[Passage]) -> String {
    let head = "| A file of 30 MB, out and in | Idle MiB | Peak MiB | Growth, to its size |\n|---|--:|--:|--:|";
    let row = |passage @ Passage { what, idle, peak }: &Passage| {
        format!("\n| {what} | {idle:.0} | {peak:.0} | {} |", times(passage.ratio()))
    };
    passages.iter().map(row).fold(head.to_owned(), |table, row| table + &row)
}

pub(crate) fn growth(steps: &[Growth]) -> String {
    let Some(first) = steps.first() else { return String::new() };
    let mut lines = vec![
        "| Operations | Generate, s of CPU | Compile, s of CPU |".to_owned(),
        "|--:|--:|--:|".to_owned(),
    ];
    lines.extend(steps.iter().map(|step| {
        let [generate, compile] = [(step.generate, first.generate), (step.compile, first.compile)]
            .map(|(time, base)| {
                format!("{:.1} ({})", time.as_secs_f64(), times(time.div_duration_f64(base)))
            });
        format!("| {} | {generate} | {compile} |", step.operations)
    }));
    lines.join("\n")
}

pub(crate) fn first_builds(other: &FirstBuild, ours: &FirstBuild) -> String {
    let row = |name: &str, build: &FirstBuild| {
        let [cpu, clock] =
            [(build.cpu, other.cpu), (build.clock, other.clock)].map(|(time, base)| {
                format!("{} ({})", time.as_secs(), times(time.div_duration_f64(base)))
            });
        format!("| {name} | {} | {cpu} | {clock} |", build.packages)
    };
    let head = "| Generator | Packages | s of CPU | s by the clock |\n|---|--:|--:|--:|";
    format!("{head}\n{}\n{}", row("The other", other), row("This one", ours))
}
