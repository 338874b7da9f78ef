//! `cargo xtask dist`: a wheel and an npm package that hold the `toolsmith` program.

use std::env::consts;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, ensure};
use toolsmith::cli::terminal;

use crate::workspace::{Workspace, folders_in, output_of};

/// Holds a folder for each platform, as Node.js names it: `linux-x64/toolsmith`.
const BINARIES: &str = "binaries";
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

#[derive(Debug, clap::Args)]
pub(crate) struct Dist {
    /// The folder for the packages [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Pack a debug build, which is made much sooner
    #[arg(long)]
    debug: bool,
    /// Build nothing, and make the npm package of the programs in DIR/binaries
    #[arg(long, conflicts_with = "debug")]
    npm_only: bool,
    /// The source repository's web address, for the npm package. npm's provenance requires it
    #[arg(long, value_name = "URL")]
    repository: Option<String>,
}

impl Dist {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let workspace = Workspace::locate()?;
        let out =
            std::path::absolute(self.out.clone().unwrap_or(workspace.root.join("target/dist")))?;
        fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
        // Before the long build, which a missing npm would waste.
        output_of(Command::new(NPM).arg("--version")).context("this needs Node.js and npm")?;
        if !self.npm_only {
            self.wheel(&workspace, &out)?;
        }
        npm_package(&workspace, &out, self.repository.as_deref())?;
        terminal::print(format!("The packages are in {}\n", out.display()))?;
        Ok(ExitCode::SUCCESS)
    }

    /// Builds the program into a wheel, and puts it among the binaries too.
    fn wheel(&self, workspace: &Workspace, out: &Path) -> anyhow::Result<()> {
        let scratch = tempfile::tempdir_in(out).context("cannot make a scratch folder")?;
        let mut maturin = workspace.command("maturin");
        maturin.args(["build", "--locked", "--strip", "--manifest-path", "generator/Cargo.toml"]);
        maturin.args(["--profile", if self.debug { "dev" } else { "release" }]);
        maturin.args(["--compatibility", "pypi"]);
        let status = maturin.arg("--out").arg(scratch.path()).status();
        ensure!(
            status.context("cannot run maturin: `pip install maturin`")?.success(),
            "maturin failed"
        );

        let wheel = fs::read_dir(scratch.path())?.next().context("maturin wrote no wheel")??;
        let program = format!("toolsmith{}", consts::EXE_SUFFIX);
        let folder = out.join(BINARIES).join(platform());
        fs::create_dir_all(&folder)?;
        let mut archive = zip::ZipArchive::new(fs::File::open(wheel.path())?)?;
        // The folder's name has the package's name and version, as Python spells them.
        let ending = format!(".data/scripts/{program}");
        let index = (0..archive.len()).find(|&index| {
            archive.by_index(index).is_ok_and(|file| file.name_raw().ends_with(ending.as_bytes()))
        });
        let mut member = archive.by_index(index.context("the wheel holds no program")?)?;
        std::io::copy(&mut member, &mut fs::File::create(folder.join(program))?)?;
        fs::copy(wheel.path(), out.join(wheel.file_name()))?;
        Ok(())
    }
}

fn platform() -> String {
    let system = match consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let processor = match consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{system}-{processor}")
}

/// One package holds every platform's program, so an install runs no script, and a release is one
/// upload. It has one command, which `npx` therefore runs although the package has another name.
fn npm_package(workspace: &Workspace, out: &Path, repository: Option<&str>) -> anyhow::Result<()> {
    let platforms = folders_in(&out.join(BINARIES))?;
    ensure!(!platforms.is_empty(), "there is no program in {}", out.join(BINARIES).display());
    let package = tempfile::tempdir_in(out).context("cannot make a scratch folder")?;
    let copy = |from: PathBuf, to: &Path| {
        let to = package.path().join(to);
        fs::create_dir_all(to.parent().unwrap_or(package.path()))?;
        fs::copy(&from, &to).with_context(|| format!("cannot copy {}", from.display()))?;
        anyhow::Ok(to)
    };
    for file in ["package.json", "toolsmith.js"] {
        copy(workspace.root.join("xtask/npm").join(file), Path::new(file))?;
    }
    copy(workspace.root.join("generator/README.md"), Path::new("README.md"))?;
    for file in ["LICENSE-APACHE", "LICENSE-MIT"] {
        copy(workspace.root.join(file), Path::new(file))?;
    }
    for platform in platforms {
        let program = if platform.starts_with("win32") { "toolsmith.exe" } else { "toolsmith" };
        let program = Path::new(BINARIES).join(platform).join(program);
        make_executable(&copy(out.join(&program), &program)?)?;
    }
    let npm = || {
        let mut npm = Command::new(NPM);
        npm.current_dir(package.path());
        npm
    };
    output_of(npm().args(["pkg", "set", concat!("version=", env!("CARGO_PKG_VERSION"))]))?;
    if let Some(url) = repository {
        let url = format!("repository.url=git+{}.git", url.trim_end_matches(".git"));
        output_of(npm().args(["pkg", "set", "repository.type=git", &url]))?;
    }
    output_of(npm().args(["pack", "--pack-destination"]).arg(out))?;
    Ok(())
}

/// Neither a ZIP file's reader nor a CI artifact keeps the mode.
#[cfg(unix)]
fn make_executable(file: &Path) -> std::io::Result<()> {
    fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
}

#[cfg(not(unix))]
fn make_executable(_: &Path) -> std::io::Result<()> {
    Ok(())
}
