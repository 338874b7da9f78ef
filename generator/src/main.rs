//! The `toolsmith` command.

fn main() -> std::process::ExitCode {
    toolsmith::cli::main()
}
