//! What a sandbox sees of the machine.
//!
//! No mount lies where the agent could put a link in its place, since bubblewrap would follow that outside.

use std::fs::{self, File};
use std::os::unix::fs::FileTypeExt;

use super::mounts::{Mount, Mounts};
use super::{Plan, Sandbox};
use crate::domain::prelude::*;
use crate::os::{files, process};

/// Where programs keep their sockets.
const BLANK: [&str; 4] = ["/tmp", "/var/tmp", "/run", "/var/run"];

/// What must stay in view though `/run` is hidden: the settings for DNS, and the programs of NixOS.
const OF_RUN: [&str; 2] = ["/etc/resolv.conf", "/run/current-system"];

/// What is hidden in the user's home folder.
const SECRETS: &str = ".ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .npmrc .pypirc .pgpass .vault-token \
    .terraform.d .password-store .mozilla .claude.json .bash_history .zsh_history .cargo/credentials.toml .cargo/credentials \
    .config/gcloud .config/gh .config/glab-cli .config/doctl .config/rclone .config/op .config/git/credentials \
    .config/github-copilot .config/google-chrome .config/chromium .local/share/keyrings .local/state";

/// The caches in the user's home folder. Each agent has its own, since code that it left in a shared one would run outside.
const CACHES: &str = ".cache .npm .cargo/registry .cargo/git go/pkg .m2/repository .gradle/caches .gradle/wrapper \
    .nuget/packages .bun/install/cache .local/share/pnpm/store";

/// Among a CLI's settings, the folders that people write. The others hold other conversations, logs and sockets.
const SETTINGS: &str = "agents bin commands extensions git hooks installed-plugins local npm output-styles packages pkg plugins \
    policies prompts rules scripts skills themes";

/// The most bytes in a file of settings.
const LARGEST_COPY: u64 = 16 << 20;

pub const SHOWN: &str = "/run/fleet/shown";

pub fn of(sandbox: &Sandbox, plan: &Plan) -> Result<Mounts> {
    let mut mounts = Mounts::default();
    mounts.read(Path::new("/"));
    BLANK.iter().for_each(|folder| mounts.hide(folder.as_ref()));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let programs = std::env::split_paths(&path)
        .filter(|folder| folder.components().count() > 2)
        .chain([process::own_path()]);
    let needed = OF_RUN.iter().filter_map(|path| Path::new(path).canonicalize().ok()).chain(programs);
    for path in needed.chain(OF_RUN[1..].iter().map(PathBuf::from)) {
        if path.is_absolute() && !path.starts_with(&plan.user_home) && !mounts.shows(&path) {
            mounts.read(&path);
        }
    }
    plan.checkouts.iter().chain([&plan.home]).for_each(|checkout| mounts.read(checkout));
    user_home(sandbox, plan, &mut mounts)?;
    fleet(sandbox, plan, &mut mounts);
    let agent = std::env::var_os("SSH_AUTH_SOCK").map(PathBuf::from);
    sockets().chain(agent).for_each(|socket| mounts.hide(&socket));
    plan.read.iter().for_each(|path| mounts.read(path));
    plan.write.iter().for_each(|path| mounts.write(path));
    Ok(mounts)
}

fn user_home(sandbox: &Sandbox, plan: &Plan, mounts: &mut Mounts) -> Result<()> {
    let below = |names: &'static str| names.split_whitespace().map(|name| plan.user_home.join(name));
    let secrets: Vec<_> =
        below(SECRETS).chain(plan.other_configs.clone()).chain(plan.config.clone()).collect();
    let left_out: Vec<_> = secrets.iter().chain(&plan.copy).cloned().chain(below(CACHES)).collect();
    mounts.put(&plan.user_home, Mount::Blank);
    show_all_but(&plan.user_home, &left_out, mounts);
    // A secret that is a link must be hidden at its target too.
    secrets.iter().for_each(|secret| mounts.hide(secret));
    for (name, path) in CACHES.split_whitespace().zip(below(CACHES)) {
        let own = sandbox.0.join("caches").join(name.replace('/', "-"));
        files::private_folder(&own)?;
        mounts.clear_below(&path);
        mounts.put(path, Mount::Write(own));
    }
    let settings = plan.config.iter().flat_map(|config| files::children(config));
    for path in settings.chain(plan.copy.clone()).filter(|path| !plan.write.contains(path)) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_database = name.contains(".sqlite") || name.contains(".db") || name.contains(".jsonl");
        if SETTINGS.split_whitespace().any(|folder| folder == name) {
            mounts.read(&path);
        } else if !is_database
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_COPY)
            && let Ok(file) = File::open(&path)
        {
            mounts.put(&path, Mount::Copy(file));
        }
    }
    Ok(())
}

/// Shows a folder entry by entry, so that what is left out stays unseen even if it is made later.
fn show_all_but(folder: &Path, left_out: &[PathBuf], mounts: &mut Mounts) {
    for entry in files::children(folder).into_iter().filter(|entry| !left_out.contains(entry)) {
        match fs::read_link(&entry) {
            _ if left_out.iter().any(|path| path.starts_with(&entry)) => {
                show_all_but(&entry, left_out, mounts)
            }
            Ok(target) => mounts.put(entry, Mount::Link(target)),
            Err(_) => mounts.read(&entry),
        }
    }
}

fn fleet(sandbox: &Sandbox, plan: &Plan, mounts: &mut Mounts) {
    let roots = [&plan.state, &plan.socket].map(|path| path.parent().unwrap_or(path).to_owned());
    roots
        .into_iter()
        .chain(["private", "state", ".git"].map(|name| plan.home.join(name)))
        .for_each(|path| mounts.hide(&path));
    mounts.put(SHOWN, Mount::Read(sandbox.0.join("shown")));
    for name in super::SHOWN_FILES {
        mounts.put(plan.state.join(name), Mount::Link(Path::new(SHOWN).join(name)));
    }
    let own = plan.state.join("agents").join(&plan.stem);
    [plan.state.join("lock"), plan.state.join("fleet-python"), own.clone()]
        .iter()
        .for_each(|path| mounts.read(path));
    [&own.join("memory"), &plan.door].into_iter().for_each(|path| mounts.write(path));
    mounts.put(&plan.socket, Mount::Link(plan.door.join(super::SOCKET)));
}

/// The sockets that programs listen on. A read-only mount would not keep anyone from them.
fn sockets() -> impl Iterator<Item = PathBuf> {
    let table = String::from_utf8_lossy(&fs::read("/proc/net/unix").unwrap_or_default()).into_owned();
    let paths: BTreeSet<_> =
        table.lines().filter_map(|line| Some(PathBuf::from(&line[line.find(" /")? + 1..]))).collect();
    paths.into_iter().filter(|path| path.metadata().is_ok_and(|file| file.file_type().is_socket()))
}
