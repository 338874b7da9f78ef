//! `cargo xtask`, run in a scratch copy of the workspace's skeleton.

#![cfg(test)]

mod add;
mod against;
mod regen;
mod scratch;
