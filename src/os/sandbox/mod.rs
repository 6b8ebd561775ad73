//! An agent's sandbox, under bubblewrap. See `docs/reference/sandbox.md`.
//!
//! Its plan is a file among the agent's. For as long as that is there, every command that fleet runs in the agent's
//! worktrees runs inside, git too, since any file there may be the agent's doing.

mod mounts;
mod repo;
mod run;
mod view;

use std::process::Command;

pub use self::run::main;
use super::{files, process};
use crate::domain::prelude::*;

/// The first argument with which fleet runs a command inside.
pub const FLAG: &str = "--sandboxed";

/// In a sandbox's door. The name is short, as a socket's path must be.
pub const SOCKET: &str = "s";

/// In the variables of a command that runs outside the worktrees: the sandbox's folder, and a folder of which it gets a copy.
const OWNER: &str = "FLEET_SANDBOX";
const BENCH: &str = "FLEET_SANDBOX_BENCH";

/// The files of the state folder of which each sandbox has a copy.
const SHOWN_FILES: [&str; 2] = ["site.json", "gate.json"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub bubblewrap: PathBuf,
    /// The name in its branches.
    pub stem: String,
    pub user_home: PathBuf,
    pub home: PathBuf,
    pub state: PathBuf,
    /// The fleet's socket, and the folder with its own.
    pub socket: PathBuf,
    pub door: PathBuf,
    /// The tops of its worktrees, and the operator's checkouts.
    pub trees: Vec<PathBuf>,
    pub checkouts: Vec<PathBuf>,
    /// Where its CLI keeps its settings, and where the other CLIs do.
    pub config: Option<PathBuf>,
    pub other_configs: Vec<PathBuf>,
    /// Files that it gets its own copy of.
    pub copy: Vec<PathBuf>,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// The variables that the operator has set for this agent, which it keeps whatever they are.
    pub variables: Vec<String>,
}

/// One agent's sandbox, by its folder.
pub struct Sandbox(PathBuf);

impl Sandbox {
    pub fn of_agent(state: &Path, stem: &str) -> Self {
        Self(state.join("sandboxes").join(stem))
    }

    /// The one that is in force for a folder in an agent's worktrees.
    pub fn around(folder: &Path) -> Option<Self> {
        let of = |own: &Path| {
            let state = own.parent().filter(|all| all.ends_with("worktrees"))?.parent()?;
            Some(Self::of_agent(state, own.file_name()?.to_str()?)).filter(Self::is_in_force)
        };
        // The outermost, since an agent could lay out the like in its worktree.
        folder.ancestors().filter_map(of).last()
    }

    pub fn is_in_force(&self) -> bool {
        self.0.join("plan.json").exists()
    }

    pub fn plan(&self) -> Result<Plan> {
        let path = self.0.join("plan.json");
        let read = std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        read.map_err(|error| files::refusal("read", &path, &error))
    }

    /// Puts it in force, unless bubblewrap does not work here.
    pub fn raise(&self, plan: &Plan) -> Result<()> {
        run::probe(&plan.bubblewrap)?;
        files::private_folder(&self.0)?;
        for folder in [&plan.door, &plan.home.join("private")] {
            files::private_folder(folder)?;
        }
        for name in SHOWN_FILES {
            if let Ok(bytes) = std::fs::read(plan.state.join(name)) {
                self.show(name, &bytes)?;
            }
        }
        files::store(&self.0.join("plan.json"), json!(plan).to_string().as_bytes())
    }

    /// Ends it. The agent's commits and files stay; what was only staged is unstaged.
    pub fn lift(&self) -> Result<()> {
        if self.is_in_force() {
            run::bring_home(self, &self.plan()?)?;
            let plan = self.0.join("plan.json");
            std::fs::remove_file(&plan).map_err(|error| files::refusal("remove", &plan, &error))?;
            let _ = files::discard(&self.0);
        }
        Ok(())
    }

    /// Refuses a branch that stays inside.
    pub fn check_branch(&self, branch: &str) -> Result<()> {
        let stem = self.plan()?.stem;
        refuse_if!(
            !repo::is_own(&format!("refs/heads/{branch}"), &stem),
            "the branch {branch} cannot leave the sandbox",
            "run `git branch -m fleet/{stem}+JOB`, with a word for the job, and try again"
        );
        Ok(())
    }

    /// Gives every sandbox its copy of a file of the state folder.
    pub fn show_all(state: &Path, name: &str, bytes: &[u8]) -> Result<()> {
        files::children(&state.join("sandboxes"))
            .into_iter()
            .try_for_each(|folder| Self(folder).show(name, bytes))
    }

    fn show(&self, name: &str, bytes: &[u8]) -> Result<()> {
        files::store(&self.0.join("shown").join(name), bytes)
    }

    /// A command to be run inside, in `folder`.
    pub fn command(&self, folder: &Path, program: &str) -> Command {
        let mut command = Command::new(process::own_path());
        command.arg(FLAG).arg(&self.0).arg(folder).arg(program);
        command
    }

    /// The same, as words.
    pub fn wrap(&self, folder: &Path, argv: Vec<String>) -> Vec<String> {
        let first = [&process::own_path(), Path::new(FLAG), &self.0, folder]
            .map(|word| word.to_string_lossy().into_owned());
        first.into_iter().chain(argv).collect()
    }

    /// What the worktree at `top` has inside as its own folder of git's. The agent can put anything in it.
    pub fn git_folder(&self, top: &Path) -> PathBuf {
        repo::store_of(self, top).join("own")
    }

    /// A place for a checkout that the agent cannot reach.
    pub fn spare_folder(&self) -> PathBuf {
        self.0.join(format!("checked-{:x}", process::random()))
    }

    /// Has the commands with these variables run inside, on a copy of `folder` that lasts as long as the result.
    pub fn bench(&self, folder: &Path, env: &mut BTreeMap<String, String>) -> Bench {
        env.extend(
            [(OWNER, self.0.as_path()), (BENCH, folder)]
                .map(|(name, path)| (name.into(), path.display().to_string())),
        );
        let bench = Bench(self.copy_of(folder));
        let _ = files::discard(&bench.0);
        bench
    }

    fn copy_of(&self, bench: &Path) -> PathBuf {
        self.0.join("benches").join(bench.file_name().unwrap_or_default())
    }
}

pub struct Bench(PathBuf);

impl Drop for Bench {
    fn drop(&mut self) {
        let _ = files::discard(&self.0);
    }
}

/// A command to be run in `folder` with `env`: inside a sandbox, if either calls for one.
pub fn command(program: &str, folder: &Path, env: &BTreeMap<String, String>) -> Command {
    let sandbox = Sandbox::around(folder).or_else(|| Some(Sandbox(env.get(OWNER)?.into())));
    sandbox.map_or_else(|| Command::new(program), |sandbox| sandbox.command(folder, program))
}

/// Refuses any system but Linux, which alone has bubblewrap.
pub fn check_system() -> Result<()> {
    refuse_if!(
        !cfg!(target_os = "linux"),
        "its sandbox needs Linux",
        "set `sandbox: false` in fleet.yaml, and use its CLI's own"
    );
    Ok(())
}
