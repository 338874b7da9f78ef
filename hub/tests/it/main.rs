//! The hub as its users meet it: the real binary, on loopback, with a database of its own.
//! `support/database.rs` says how to run them on PostgreSQL.

#![cfg(test)]

mod activity;
mod apis;
mod approvals;
mod apps;
mod catalog;
mod changes;
mod credentials;
mod digits;
mod everything;
mod faults;
mod gallery;
mod gitea;
mod grants;
mod guard;
mod holds;
mod issuers;
mod jobs;
mod model;
mod moving;
mod oauth;
mod panel;
mod people;
mod placeholders;
mod postgres;
mod provider;
mod reasons;
mod redaction;
mod remote_tools;
mod replicas;
mod saves;
mod scripts;
mod secrets;
mod servers;
mod sessions;
mod storage;
mod support;
mod toolset_pins;
mod versions;
mod wire;
mod workspaces;
