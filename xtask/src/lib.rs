//! The workspace's own commands: `cargo xtask --help`.

mod add;
mod baseline;
mod bench;
mod demo;
mod dist;
mod regen;
mod workspace;

use std::process::ExitCode;

use clap::Parser;
use toolsmith::cli::{BAD_INPUT, terminal};

/// The workspace's own commands
#[derive(Debug, Parser)]
#[command(name = "xtask", bin_name = "cargo xtask")]
enum Command {
    /// Write generated/NAME for every specs/NAME, and say what changed for agents
    Regen(regen::Regen),
    /// Make specs/NAME from an OpenAPI document, and generate its crate
    Add(add::Add),
    /// Regenerate, build and serve the records API, or a hub, with sample data and a key
    Demo(demo::Demo),
    /// Build a wheel and an npm package that hold the toolsmith program
    Dist(dist::Dist),
    /// Measure generated servers beside nginx and four peers
    Bench(bench::Bench),
}

/// Runs the command that the process's arguments name. In a library, for `launcher/` to link.
pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Regen(regen) => regen.run(),
        Command::Add(add) => add.run(),
        Command::Demo(demo) => demo.run().map(|()| ExitCode::SUCCESS),
        Command::Dist(dist) => dist.run(),
        Command::Bench(bench) => bench.run(),
    };
    outcome.unwrap_or_else(|error| {
        terminal::report(format!("error: {error:#}"));
        ExitCode::from(BAD_INPUT)
    })
}
