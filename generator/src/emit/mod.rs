//! From the tool model to the files of a crate.
