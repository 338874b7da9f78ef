//! The results, as Markdown tables.

use std::fs;

use anyhow::Result;

use crate::growth::Growth;
use crate::measure::{Load, MANY, Row};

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
    format!("{ratio:.*}x", usize::from(ratio < 9.95))
}

/// The first row is the proxy's, which the others are divided by.
pub(crate) fn servers(rows: &[Row]) -> String {
    let Some(proxy) = rows.first() else { return String::new() };
    let cpu =
        |load: Load, floor: Load| format!("{} ({:.0} µs)", times(load.cpu / floor.cpu), load.cpu);
    let latency = |load: Load| format!("{:.2} / {:.2}", load.p50 / 1000.0, load.p99 / 1000.0);
    let mut lines = vec![
        format!(
            "| Server | Document | CPU a call, 1 connection | CPU a call, {MANY} | p50 / p99 ms, 1 | p50 / p99 ms, {MANY} | Start, ms of CPU | Peak MiB | List bytes |"
        ),
        format!("|---|---|{}", "--:|".repeat(7)),
    ];
    lines.extend(rows.iter().map(|row| {
        let cells = [
            row.name.clone(),
            row.document.to_owned(),
            cpu(row.one, proxy.one),
            cpu(row.many, proxy.many),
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
