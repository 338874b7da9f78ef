//! The generated crates that `regen` compares with: those on disk, or those of a commit.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use tempfile::TempDir;

use crate::workspace::{GENERATED, Workspace, output_of};

#[derive(Debug)]
pub(crate) enum Baseline {
    OnDisk(PathBuf),
    Commit(TempDir),
}

impl Baseline {
    /// Copies the commit's crates to a scratch folder. The work tree and the index are untouched.
    pub(crate) fn at(workspace: &Workspace, reference: &str) -> anyhow::Result<Self> {
        let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.current_dir(&workspace.root).env("GIT_INDEX_FILE", scratch.path().join("index"));
            output_of(git.args(arguments))
        };
        let commit = format!("{reference}^{{commit}}");
        let commit =
            git(&["rev-parse", "--verify", "--end-of-options", &commit]).with_context(|| {
                format!("git knows no commit `{reference}` (a shallow clone must fetch it first)")
            })?;

        let commit = commit.trim();
        if !git(&["ls-tree", "-d", commit, GENERATED])?.is_empty() {
            git(&["read-tree", &format!("{commit}:./{GENERATED}")])?;
            let top = git(&["rev-parse", "--show-toplevel"])?;
            let prefix = format!("--prefix={}/", scratch.path().join(GENERATED).display());
            git(&["-C", top.trim_end(), "checkout-index", "--all", &prefix])?;
        }
        Ok(Self::Commit(scratch))
    }

    /// The folder that holds the crates.
    pub(crate) fn folder(&self) -> PathBuf {
        match self {
            Self::OnDisk(folder) => folder.clone(),
            Self::Commit(scratch) => Path::join(scratch.path(), GENERATED),
        }
    }
}
