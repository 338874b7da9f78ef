//! The workspace's own commands.

fn main() -> std::process::ExitCode {
    xtask::main()
}
