//! Turns a definition into a command line, an environment and the files that they name.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};

use super::definition::Definition;
use super::settings;
use super::template::Placeholders;
use super::{Channel, Doorbell, Harness, subscription};
use crate::domain::prelude::*;
use crate::os::files;

pub type Env = BTreeMap<String, String>;

/// Linux refuses to run a program with a longer argument.
const LONGEST_ARGUMENT: usize = 128 * 1024 - 1;

/// One start or resume of an agent.
#[derive(Clone, Debug)]
pub struct LaunchRequest {
    pub prefix: Prefix,
    /// This program.
    pub fleet: PathBuf,
    /// Where the agent works.
    pub folder: PathBuf,
    /// Its worktrees of other repos.
    pub beside: Vec<PathBuf>,
    /// Where it may later get worktrees, while it goes on running in `folder`.
    pub room: Option<PathBuf>,
    /// The fleet's home.
    pub home: PathBuf,
    /// A private folder for this agent's settings.
    pub files: PathBuf,
    /// Where the CLI may listen: a path short enough for a socket, in a folder of mode 700.
    pub inbox: PathBuf,
    /// Added to the CLI's system prompt.
    pub prompt: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// The operator's own, which go last.
    pub args: Vec<String>,
    /// The pane's whole environment.
    pub env: Env,
    /// The conversation to resume. A harness that cannot resume starts a new one.
    pub conversation: Option<String>,
    /// A budget is in dollars, so the cost is wanted as it grows.
    pub wants_cost: bool,
}

/// What to run in the pane.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub argv: Vec<String>,
    /// The whole environment.
    pub env: Env,
    /// The user's settings keep fleet's ring from its inbox socket.
    pub is_inbox_shut: bool,
    /// Its status line tells its cost.
    pub has_live_cost: bool,
    /// The settings that keep it from reaching fleet.
    pub faults: Vec<(Channel, Refusal)>,
}

/// A launch in the making, which its dialect may change.
pub struct Draft<'a> {
    pub request: &'a LaunchRequest,
    pub definition: &'a Definition,
    /// Where the CLI keeps its settings.
    pub config: Option<PathBuf>,
    pub values: Placeholders,
    /// The operator's flags.
    pub own_args: Vec<String>,
    /// The other folders that it may write in.
    pub beside: Vec<String>,
    /// Filled in, under their paths as the definition has them.
    pub files: BTreeMap<String, Value>,
    pub launch: Launch,
}

impl Draft<'_> {
    pub fn file(&mut self, path: &str) -> &mut Value {
        self.files.entry(path.to_owned()).or_default()
    }

    /// Moves the JSON of the operator's flags into the files that `merge` names.
    pub fn absorb_flags(&mut self) -> Result<()> {
        for (flag, path) in &self.definition.merge {
            if let Some(content) = self.files.get_mut(path) {
                settings::absorb(flag, &mut self.own_args, &self.request.folder, content)?;
            }
        }
        Ok(())
    }

    fn fill(&mut self, harness: &Harness) -> Result<()> {
        let Self { request, definition, values, launch: Launch { argv, env, .. }, .. } = self;
        env.extend(definition.env.iter().map(|(name, value)| (name.clone(), values.fill(value))));
        argv.extend(values.fill_all(&definition.command));
        argv[0] = text(&locate(harness, &argv[0], env, &request.folder)?)?.to_owned();
        let resume = request.conversation.as_ref().and(definition.resume.as_ref());
        let model = request.model.as_ref().and(definition.model.as_ref());
        let effort = request.effort.as_ref().and(definition.effort.as_ref());
        for part in
            [resume.or(Some(&definition.start)), Some(&definition.args), model, effort].into_iter().flatten()
        {
            argv.extend(values.fill_all(part));
        }
        for folder in &self.beside {
            values.set("path", folder.as_str());
            argv.extend(values.fill_all(&definition.beside));
        }
        self.files = definition.files.iter().map(|(path, it)| (path.clone(), values.fill_json(it))).collect();
        Ok(())
    }
}

pub fn prepare(harness: &Harness, request: &LaunchRequest) -> Result<Launch> {
    let (definition, dialect) = (&harness.definition, harness.dialect());
    let room = request.room.iter().filter(|_| !dialect.habits().distrusts_empty_folders);
    room.clone().try_for_each(|folder| files::private_folder(folder))?;
    let beside = request.beside.iter().chain(room).map(|folder| text(folder).map(str::to_owned));
    let faults = settings::faults(definition, &request.env, &request.folder);
    let mut draft = Draft {
        request,
        definition,
        config: settings::folder(definition, &request.env).map(|config| request.folder.join(config)),
        values: placeholders(harness, request)?,
        own_args: request.args.clone(),
        beside: beside.collect::<Result<_>>()?,
        files: BTreeMap::new(),
        launch: Launch { env: request.env.clone(), faults, ..Launch::default() },
    };
    draft.values.set("paths", draft.beside.clone());
    draft.values.set("roots", draft.beside.clone());
    dialect.begin_launch(&mut draft)?;
    draft.fill(harness)?;
    dialect.finish_launch(&mut draft)?;

    let Draft { values, own_args, files, mut launch, .. } = draft;
    launch.argv.extend(own_args);
    refuse_if!(
        launch.argv.iter().any(|arg| arg.len() > LONGEST_ARGUMENT || arg.contains('\0')),
        format!("an argument for {} is over 128 KB, or holds a NUL byte", harness.title()),
        "shorten the agent's responsibility, or mend its `args`"
    );
    if harness.doorbell() == Doorbell::Inbox {
        // A CLI that was killed leaves its socket, and the next one cannot bind there.
        let _ = fs::remove_file(&request.inbox);
    } else {
        launch.is_inbox_shut = false;
    }
    for (path, content) in files {
        let path = request.files.join(values.fill(&path));
        write(&path, &content).map_err(|error| {
            let message = format!("cannot write {} for {}: {error}", path.display(), harness.title());
            refusal!(message, "check that the folder can be written, and that the disk has room")
        })?;
    }
    Ok(launch)
}

fn placeholders(harness: &Harness, request: &LaunchRequest) -> Result<Placeholders> {
    let definition = &harness.definition;
    let mut values = Placeholders::default();
    values.set("fleet", text(&request.fleet)?);
    values.set("folder", text(&request.folder)?);
    values.set("home", text(&request.home)?);
    values.set("files", text(&request.files)?);
    values.set("inbox", text(&request.inbox)?);
    values.set("harness", harness.name());
    values.set("prefix", request.prefix.as_str());
    values.set("name", request.prefix.short());
    values.set("prompt", request.prompt.as_str());
    values.set("instructions", request.prompt.as_str());
    values.set("conversation", "");
    values.set("model", request.model.as_deref().unwrap_or_default());
    values.set("effort", request.effort.as_deref().unwrap_or_default());
    values.set("shell", shell(&request.env));
    values.set("uuid", uuid::Uuid::new_v4().to_string());
    values.set("key", format!("{:#}{}", request.prefix, &subscription::digest(text(&request.folder)?)[..12]));
    let variables =
        request.env.iter().filter(|(name, _)| name.starts_with("FLEET_") || *name == "XDG_STATE_HOME");
    values.set("variables", variables.clone().map(|(name, _)| name.as_str()).collect::<Vec<_>>());
    values.set("environment", variables.map(|(name, value)| (name, value.as_str())).collect::<Value>());

    if let Some(id) = &request.conversation {
        // The id came from a hook's payload, and must not become a flag.
        if !id.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            refuse!("{id:?} is no conversation's id", "start the agent afresh");
        }
        values.set("conversation", id.as_str());
    }
    if !definition.config.is_empty() {
        let config = settings::folder(definition, &request.env).ok_or_else(|| {
            let message = format!("cannot tell where {} keeps its settings", harness.title());
            refusal!(message, "set HOME, then start fleet again")
        })?;
        values.set("config", text(&request.folder.join(config))?);
    }
    if let Some(hooks) = &definition.hooks {
        // With exec, the hook's parent is the CLI, which tells it from the hook of a CLI that the agent ran.
        let usual = format!("exec {{fleet:sh}} hook {}", harness.name);
        let command = values.fill(hooks.command.as_ref().unwrap_or(&usual));
        values.set("hooks", hooks.dialect.subscribe(hooks, &command));
        values.set("hook", command);
    }
    Ok(values)
}

pub fn shell(env: &Env) -> &str {
    env.get("SHELL").map(String::as_str).filter(|shell| !shell.is_empty()).unwrap_or("/bin/sh")
}

/// The harness's program, or how to get it.
pub fn locate(harness: &Harness, program: &str, env: &Env, folder: &Path) -> Result<PathBuf> {
    find(program, env.get("PATH").map_or("", String::as_str).as_ref(), folder).ok_or_else(|| {
        let cause = if program.contains('/') { "cannot be run" } else { "is not on PATH" };
        let hint = match &harness.definition.install {
            Some(install) => format!("install it with `{install}`"),
            None => format!("install it, or set harnesses.{}.command in fleet.yaml", harness.name),
        };
        refusal!(format!("{} is not installed: `{program}` {cause}", harness.title()), hint)
    })
}

/// Looks for a program as a shell in `folder` would, except in relative entries of `path`, through
/// which a file in the agent's own worktree could stand in for the CLI.
pub fn find(program: &str, path: &OsStr, folder: &Path) -> Option<PathBuf> {
    let runs = |file: &PathBuf| {
        fs::metadata(file).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if program.contains('/') {
        return Some(folder.join(program)).filter(runs);
    }
    std::env::split_paths(path)
        .filter(|entry| entry.is_absolute())
        .map(|entry| entry.join(program))
        .find(runs)
}

/// Replaces a file by rename, since a running CLI may read it at any moment.
fn write(path: &Path, content: &Value) -> io::Result<()> {
    let text = content.as_str().map_or_else(|| format!("{content:#}\n"), str::to_owned);
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        refusal!(format!("the path {} is not UTF-8, which agent CLIs need", path.display()), "rename it")
    })
}
