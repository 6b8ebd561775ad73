//! The command line: parse the arguments, call the socket, print.

mod attach;
mod completion;
mod doctor;
mod grammar;
mod guidance;
mod hook;
mod lifecycle;
mod manual;
mod output;
mod phone;
mod progress;
mod relay;
mod setup;
mod trial;
mod uninstall;
mod verb;

use std::process::ExitCode;

use clap::FromArgMatches;
use color_eyre::Section;

use self::grammar::{Command, Globals};
use crate::domain::prelude::*;
use crate::domain::{RefusalKind, RunId};
use crate::exec::engine::job;
use crate::exec::node::log::RunFolder;
use crate::exec::node::{serve, supervisor};
use crate::home::paths::FleetPaths;
use crate::os::files::unexpected;
use crate::wire::Identity;
use crate::{keeper, server};

/// One run of `fleet`: who calls, on which project, and how they want to be answered.
struct Invocation {
    folder: Option<PathBuf>,
    identity: Identity,
    json: bool,
}

impl Invocation {
    fn new(globals: Globals) -> Self {
        let agent = std::env::var_os("FLEET_AGENT").filter(|value| !value.is_empty());
        let agent = agent.map(|value| value.to_string_lossy().into_owned());
        let identity = Identity { agent, acting_as: globals.acting_as, session: globals.session, door: None };
        Self { folder: globals.folder, identity, json: globals.json }
    }

    fn paths(&self) -> Result<FleetPaths> {
        FleetPaths::locate(self.folder.as_deref())
    }

    /// Lends a running fleet the operator's PATH; and outside its panes their ssh agent, to sign and push with.
    fn lend_login(&self, paths: &FleetPaths) {
        if self.identity.agent.is_some() || !paths.socket.exists() {
            return;
        }
        if self.identity.acting_as.is_none() {
            crate::home::login::lend(paths);
        }
        if std::env::var_os("FLEET_PANE").is_none() {
            crate::home::ssh_agent::follow(paths, std::env::var("SSH_AUTH_SOCK").as_deref().into_iter());
        }
    }

    /// Who the caller says that they are, where there is no server to check it.
    fn claimed(&self) -> Result<Party> {
        let launched = self.identity.agent.as_deref().and_then(|value| value.split(':').next());
        let named = launched.or(self.identity.acting_as.as_deref()).map_or(Ok(Party::Operator), str::parse);
        named.map_err(|cause| refusal!(cause, "--as takes an agent's name"))
    }

    /// The `FLEET_AGENT` of its launch, or else the agent that it acts as; none for the operator.
    fn agent(&self) -> Option<&String> {
        let joined = self.identity.acting_as.as_ref().filter(|name| !name.eq_ignore_ascii_case("operator"));
        self.identity.agent.as_ref().or(joined)
    }

    /// Refuses an agent a command that the server does not get to check.
    fn check_operator(&self, what: &str) -> Result<()> {
        if self.agent().is_none() {
            return Ok(());
        }
        Err(refusal!(
            "`{what}` is the operator's, and no agent may use it",
            "ask the operator with ask_operator"
        ))
    }
}

/// Runs `fleet --sandboxed …` or `fleet hook NAME` without the grammar. A hook comes before and after every tool call,
/// and building the grammar would take longer than all the rest.
pub fn shortcut() -> Option<ExitCode> {
    if std::env::args_os().nth(1).is_some_and(|word| word == crate::os::sandbox::FLAG) {
        let ran = crate::os::sandbox::main(&std::env::args_os().skip(2).collect::<Vec<_>>());
        return Some(ran.unwrap_or_else(|refusal| output::refuse(&refusal)));
    }
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.into_string().ok()).collect::<Option<_>>()?;
    let [_, harness] = <[String; 2]>::try_from(words)
        .ok()
        .filter(|[command, name]| command == "hook" && !name.starts_with('-'))?;
    Some(exit_code(hook::run(&Invocation::new(Globals::default()), harness)))
}

fn exit_code(outcome: Result<()>) -> ExitCode {
    outcome.map_or_else(|refusal| output::refuse(&refusal), |()| ExitCode::SUCCESS)
}

/// A refusal is printed. What is unexpected is returned, for a report with its causes.
pub fn main() -> color_eyre::Result<ExitCode> {
    let matches = grammar::parse();
    let invocation =
        Invocation::new(Globals::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()));
    let outcome = match (matches.subcommand(), grammar::verb_in(&matches)) {
        (None, _) => attach::default(&invocation),
        (_, Some((verb, arguments))) => verb::run(&invocation, verb, arguments),
        _ => run(&invocation, Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())),
    };
    match outcome {
        Err(why) if why.kind == RefusalKind::Unexpected => Err(why.clone()).suggestion(why.hint),
        outcome => Ok(exit_code(outcome)),
    }
}

fn run(invocation: &Invocation, command: Command) -> Result<()> {
    match command {
        Command::Demo => attach::demo(invocation),
        Command::Init { restore, fresh, from } => setup::init(invocation, restore, fresh, from.as_deref()),
        Command::Start { bare } => lifecycle::start(invocation, bare),
        Command::Attach(options) => attach::existing(invocation, options),
        Command::Phone => phone::run(invocation),
        Command::Call { verb, args } => verb::call(invocation, &verb, args),
        Command::Events { after } => verb::events(invocation, after),
        Command::Mcp => relay::run(invocation),
        Command::Hook { harness } => hook::run(invocation, harness),
        Command::Trust { list } => setup::trust(invocation, list),
        Command::Uninstall { dry_run } => uninstall::run(invocation, dry_run),
        Command::Doctor { trial } => doctor::run(invocation, trial.as_deref()),
        Command::Completions { agents: true, .. } => completion::agents(invocation),
        Command::Completions { shell, .. } => completion::script(shell),
        Command::Man { into } => manual::pages(into.as_deref()),
        Command::Keeper { state, adopt } => {
            let paths = FleetPaths::read(&state)?;
            keeper::run(paths.clone(), adopt)
                .map(|()| crate::demo::clear_away(&paths))
                .map_err(|error| unexpected("the keeper failed", error))
        }
        Command::Server { state, check: false } => server::run(&FleetPaths::read(&state)?),
        Command::Server { state, check: true } => {
            server::check(&FleetPaths::read(&state)?)?;
            output::text(concat!("fleet ", env!("CARGO_PKG_VERSION")))
        }
        Command::NodeLink { name, job: false } => serve::serve(&name),
        Command::NodeLink { name, job: true } => job::link(&name),
        Command::NodeRun { run, job: None } => supervisor::run(&RunFolder(run.into())),
        Command::NodeRun { run, job: Some(patience) } => {
            std::process::exit(job::hold(&RunId::new(run), Duration::from_secs(patience))?)
        }
        Command::ScriptedAgent { args } => crate::demo::agent::run(args),
    }
}
