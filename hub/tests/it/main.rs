//! The hub as its users meet it: the real binary, on loopback, with a database of its own.

#![cfg(test)]

mod apis;
mod apps;
mod catalog;
mod everything;
mod faults;
mod gitea;
mod guard;
mod oauth;
mod servers;
mod storage;
mod support;
