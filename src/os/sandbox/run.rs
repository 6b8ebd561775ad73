//! `fleet --sandboxed SANDBOX FOLDER PROGRAM…`: runs one command inside, and stays as its parent, so that all of it ends together.

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, Stdio};

use super::mounts::{Mount, Mounts};
use super::repo::{Inside, Repo};
use super::{BENCH, OWNER, Plan, Sandbox, view};
use crate::domain::prelude::*;
use crate::os::files;

/// As root, bubblewrap keeps its capabilities unless told.
const APART: [&str; 10] = [
    "--unshare-pid",
    "--unshare-ipc",
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
    "--unshare-uts",
];

/// Variables that a sandbox does not get: the addresses of other programs, and the keys to clouds and forges.
const WITHHELD: &str = "SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR DISPLAY XAUTHORITY \
    WAYLAND_DISPLAY TMUX DOCKER_HOST KUBECONFIG AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AZURE_CLIENT_SECRET \
    GOOGLE_APPLICATION_CREDENTIALS GH_TOKEN GITHUB_TOKEN GITLAB_TOKEN NPM_TOKEN CARGO_REGISTRY_TOKEN VAULT_TOKEN";

/// Set for the git that serves a fetch, which is itself a step of an exchange.
const SERVING: &str = "FLEET_SANDBOX_SERVES";

pub fn probe(bubblewrap: &Path) -> Result<()> {
    // Not a program from PATH, whose absence would look like a failure of bubblewrap.
    let nothing = ["/bin/sh", "-c", ":"];
    let output = Command::new(bubblewrap).args(["--ro-bind", "/", "/"]).args(APART).args(nothing).output();
    let output = output.map_err(|error| files::refusal("run", bubblewrap, &error))?;
    refuse_if!(
        !output.status.success(),
        format!("its sandbox cannot be had: {}", String::from_utf8_lossy(&output.stderr).trim()),
        "let this user make user namespaces, as by the system's AppArmor profile for bwrap; or set `sandbox: false`"
    );
    Ok(())
}

struct Session<'a> {
    sandbox: &'a Sandbox,
    plan: &'a Plan,
    repos: Vec<Repo>,
}

impl<'a> Session<'a> {
    fn open(sandbox: &'a Sandbox, plan: &'a Plan) -> Result<Self> {
        let repos = plan.trees.iter().filter_map(|top| Repo::of(sandbox, top).transpose());
        Ok(Self { sandbox, plan, repos: repos.collect::<Result<_>>()? })
    }

    fn view(&self) -> Result<Mounts> {
        let mut mounts = view::of(self.sandbox, self.plan)?;
        self.repos.iter().for_each(|repo| repo.mount(&mut mounts));
        Ok(mounts)
    }

    fn command(&self, mounts: &Mounts, folder: &Path) -> Command {
        let mut command = Command::new(&self.plan.bubblewrap);
        command
            .args(mounts.arguments())
            .args(APART)
            .arg("--chdir")
            .arg(folder)
            .arg("--")
            .current_dir("/")
            .env("TMPDIR", "/tmp");
        let withheld =
            WITHHELD.split_whitespace().filter(|name| !self.plan.variables.iter().any(|given| given == name));
        withheld.chain([OWNER, BENCH, SERVING]).for_each(|name| _ = command.env_remove(name));
        command
    }

    /// Takes one of a repo's steps that work on both sides.
    fn across(&self, repo: &Repo, step: fn(&Repo, &str, Inside, &str) -> Result<()>) -> Result<()> {
        let inside = |script: &str, input: &str| {
            let mounts = self.view()?;
            let run = || {
                let mut file = tempfile::tempfile()?;
                file.write_all(input.as_bytes()).and_then(|()| file.rewind())?;
                let mut command = self.command(&mounts, &repo.top);
                command.args(["/bin/sh", "-c", script]).env_remove("GIT_INDEX_FILE").stdin(file).output()
            };
            let output = run().map_err(|error| files::refusal("run", &self.plan.bubblewrap, &error))?;
            let said = String::from_utf8_lossy(&output.stderr);
            refuse_if!(
                !output.status.success(),
                format!("git failed in the sandbox: {}", said.trim()),
                "mend what it names"
            );
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        };
        let serve = self.sandbox.wrap(&repo.top, vec!["git".to_owned(), "upload-pack".to_owned()]);
        let serve = shlex::try_join(serve.iter().map(String::as_str)).unwrap_or_default();
        step(repo, &self.plan.stem, &inside, &format!("{SERVING}=1 {serve}"))
    }

    /// The machine with a copy of `bench` in its place, and no worktree of the agent's.
    fn bench_view(&self, bench: &Path) -> Result<Mounts> {
        let copy = self.sandbox.copy_of(bench);
        if !copy.exists() {
            files::private_folder(copy.parent().unwrap_or(&copy))?;
            let copied = Command::new("cp")
                .args(["-a", "-T", "--reflink=auto"])
                .arg(bench)
                .arg(&copy)
                .stdin(Stdio::null())
                .status();
            refuse_if!(
                !copied.is_ok_and(|status| status.success()),
                format!("cannot copy {}", bench.display()),
                "make room on the disk"
            );
        }
        let mut mounts = view::of(self.sandbox, self.plan)?;
        self.plan.trees.iter().for_each(|top| mounts.read(top));
        mounts.put(bench, Mount::Write(copy));
        Ok(mounts)
    }
}

pub fn bring_home(sandbox: &Sandbox, plan: &Plan) -> Result<()> {
    let session = Session::open(sandbox, plan)?;
    session.repos.iter().try_for_each(|repo| {
        session.across(repo, Repo::exchange).and_then(|()| session.across(repo, Repo::keep_the_rest))
    })
}

/// `words` follow the flag.
pub fn main(words: &[OsString]) -> Result<ExitCode> {
    let [sandbox, folder, argv @ ..] = words else {
        refuse!("this is for fleet's own use", "see `fleet --help`")
    };
    let (sandbox, folder) = (Sandbox(sandbox.into()), Path::new(folder));
    let plan = sandbox.plan()?;
    let session = Session::open(&sandbox, &plan)?;
    let repo = session
        .repos
        .iter()
        .find(|repo| folder.starts_with(&repo.top))
        .filter(|_| std::env::var_os(SERVING).is_none());
    let exchange = || repo.map_or(Ok(()), |repo| session.across(repo, Repo::exchange));
    let is_git = argv.first().is_some_and(|program| program == "git");
    // Only git fails with the exchange: an agent whose repo is in disorder must still start, to mend it.
    if let Err(refusal) = exchange()
        && is_git
    {
        return Err(refusal);
    }

    let mut mounts =
        std::env::var_os(BENCH).map_or_else(|| session.view(), |bench| session.bench_view(bench.as_ref()))?;
    // Fleet's git may work on a copy of the index, in a folder that was made for it.
    let index = std::env::var_os("GIT_INDEX_FILE").map(PathBuf::from);
    if is_git && let Some(folder) = index.as_deref().and_then(Path::parent) {
        mounts.write(folder);
    }
    let status = session.command(&mounts, folder).args(argv).status();
    let status = status.map_err(|error| files::refusal("run", &plan.bubblewrap, &error))?;
    drop(mounts);
    if !only_reads(argv) {
        exchange()?;
    }
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}

/// Whether it is one of the commonest runs of git that move no ref.
fn only_reads(argv: &[OsString]) -> bool {
    const READERS: [&str; 8] =
        ["rev-parse", "status", "diff", "ls-files", "log", "rev-list", "merge-base", "for-each-ref"];
    const WRITERS: [&str; 4] = ["commit", "merge", "commit-tree", "branch"];
    let has = |names: &[&str]| argv.iter().any(|word| names.iter().any(|name| word == name));
    argv.first().is_some_and(|program| program == "git") && has(&READERS) && !has(&WRITERS)
}
