//! The `toolsmith` command, and the steps of it that `cargo xtask` takes too. No public API.

#[cfg(feature = "serve")]
mod base_url;
#[cfg(feature = "serve")]
mod bundle;
#[cfg(feature = "serve")]
mod call;
mod destinations;
mod diff;
#[cfg(feature = "serve")]
mod doctor;
#[cfg_attr(not(feature = "serve"), path = "no_fetch.rs")]
mod fetch;
mod generate;
mod init;
mod inspect;
mod output;
mod scaffold;
#[cfg(feature = "serve")]
mod serve;
mod source;
pub mod terminal;
mod update;
#[cfg(feature = "serve")]
mod verify;
#[cfg(feature = "serve")]
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use crate::diff::{CONTRACT_FILE, Contract, Format, Report};
pub use output::{Drift, Generated};
pub use scaffold::{CONFIG_FILE, Scaffold, Written};

use crate::Diagnostic;
use source::Source;

/// The exit status for drift, a breaking change, a denied warning, a finding or a failed call.
pub const FAILED: u8 = 1;
/// The exit status for bad input.
pub const BAD_INPUT: u8 = 2;

/// Generates an MCP server from an OpenAPI document
#[derive(Debug, Parser)]
#[command(
    name = "toolsmith",
    version,
    after_help = "Exit status: 0 fine; 1 drift, a breaking change, a denied warning, a finding or a \
                  failed call; 2 bad input."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Start a toolsmith.toml for a document
    Init(init::Init),
    /// Fetch the document of `init URL` again, and say what changed
    Update(Box<update::Update>),
    /// List the tools, with warnings and advice
    Inspect(inspect::Inspect),
    /// Make a few harmless reads, and say what to change if they fail
    #[cfg(feature = "serve")]
    Doctor(Box<doctor::Doctor>),
    /// Try every read on the running API, and report where it differs from its document
    #[cfg(feature = "serve")]
    Verify(Box<verify::Verify>),
    /// Call one tool, or show the request that it would send
    #[cfg(feature = "serve")]
    Call(Box<call::Call>),
    /// Serve the tools at once, with no compile
    #[cfg(feature = "serve")]
    Serve(Box<serve::Serve>),
    /// Write the server as a Rust crate
    Generate(generate::Generate),
    /// Write an .mcpb for a desktop host, and a server.json for the MCP registry
    #[cfg(feature = "serve")]
    Bundle(Box<bundle::Bundle>),
    /// Say what changed for an agent, and fail if it breaks one
    Diff(diff::Diff),
    /// Print the JSON Schema of toolsmith.toml
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> Result<ExitCode, Diagnostic> {
        match self {
            Self::Init(init) => init.run(),
            Self::Update(update) => update.run(),
            #[cfg(feature = "serve")]
            Self::Doctor(doctor) => doctor.run(),
            #[cfg(feature = "serve")]
            Self::Bundle(bundle) => bundle.run(),
            #[cfg(feature = "serve")]
            Self::Verify(verify) => verify.run(),
            Self::Inspect(inspect) => inspect.run(),
            #[cfg(feature = "serve")]
            Self::Call(call) => call.run(),
            #[cfg(feature = "serve")]
            Self::Serve(serve) => serve.run(),
            Self::Generate(generate) => generate.run(),
            Self::Diff(diff) => diff.run(),
            Self::Schema => {
                terminal::print(format!("{:#}\n", crate::config::json_schema()))?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "toolsmith", &mut script);
                terminal::print(script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// Success, or [`FAILED`].
pub fn status(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::from(FAILED) }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    #[cfg(feature = "serve")]
    toolsmith_runtime::script_sandbox();
    Cli::parse().command.run().unwrap_or_else(|error| {
        terminal::report(format!("error: {error}"));
        ExitCode::from(BAD_INPUT)
    })
}
