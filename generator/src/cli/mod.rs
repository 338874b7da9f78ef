//! The `toolsmith` command.
