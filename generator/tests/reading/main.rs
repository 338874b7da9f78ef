//! From a document and a config to the tool model.

#![cfg(test)]

mod access;
mod arguments;
mod bodies;
mod config;
mod dialects;
mod digits;
mod effects;
mod files;
mod mutations;
mod names;
mod overlays;
mod paging;
mod providers;
mod real;
mod references;
mod schemas;
mod selection;
mod slips;
mod support;
