//! The fleet as a whole.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attention;
use crate::app::kernel::verb::{items, table, text};
use crate::app::launch::processes;
use crate::app::{Access, Caller, Context, Effect, Outcome, Step, Verb};
use crate::domain::Refusal;
use crate::home::paths::FleetPaths;
use crate::os::process::{self, Exit};
use crate::panes::Pane;
use crate::wire::Identity;
use crate::wire::link::Link;

/// Show the fleet's processes and panes.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {}

fn status(cx: &Context) -> Value {
    let describe = |pane: &Pane| {
        let size = pane.terminal.size();
        json!({
            "name": pane.name, "pid": pane.pid(), "cols": size.cols, "rows": size.rows,
            "exited": pane.exit().is_some(), "exit_code": pane.exit().and_then(Exit::code), "agent": pane.agent,
            "window": cx.windows.window_of(pane.id).map(|window| &window.name), "title": pane.terminal.title(),
            "activity": pane.condition().map(|condition| condition.activity()),
        })
    };
    json!({
        "name": cx.paths.name(), "project": cx.paths.project, "home": cx.paths.home, "state": cx.paths.state,
        "socket": cx.paths.socket, "version": env!("CARGO_PKG_VERSION"), "pid": std::process::id(),
        "keeper_pid": cx.presence.keeper_pid, "clients": cx.presence.clients, "needs": attention::gather(cx).len(),
        "agents": cx.records.roster().live().count(), "paused": crate::app::throttle::throttle(cx).paused.is_some(),
        "panes": cx.panes.iter().map(describe).collect::<Vec<_>>(),
    })
}

impl Verb for Status {
    const NAME: &str = "status";
    const COMMAND: &[&str] = &["status"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        Outcome::done(status(cx))
    }

    fn show(status: &Value) -> String {
        let row = |pane: &Value| {
            let state = match (pane["exited"] == true, pane["exit_code"].as_i64()) {
                (true, Some(code)) => format!("exit {code}"),
                (true, None) => "exited".to_owned(),
                (false, _) => format!("pid {}", pane["pid"]),
            };
            let size = format!("{}x{}", pane["cols"], pane["rows"]);
            vec![format!("  {}", text(pane, "name")), size, state, text(pane, "activity").to_owned()]
        };
        format!(
            "{}: server {}, keeper {}, {} attached, {} for you{}\n{}",
            text(status, "project"),
            status["pid"],
            status["keeper_pid"],
            status["clients"],
            status["needs"],
            if status["paused"] == true { ", paused" } else { "" },
            table(items(status, "panes").map(row), "  no panes"),
        )
    }
}

/// List your running fleets.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListFleets {}

/// Asks each running fleet how it is. One that does not answer at once is listed without its counts.
pub fn survey(current: &FleetPaths) -> Value {
    const PATIENCE: Duration = Duration::from_secs(1);
    let ask = |paths: &FleetPaths| {
        let mut link = Link::connect_within(paths, PATIENCE).ok()?;
        link.socket().set_read_timeout(Some(PATIENCE)).ok()?;
        Some(link.call(&Identity::default(), Status::NAME, Value::Null).ok()?.result)
    };
    let describe = |paths: &FleetPaths| {
        let status = ask(paths).unwrap_or_default();
        json!({
            "name": paths.name(), "project": paths.project, "current": paths.project == current.project,
            "pid": status["pid"], "agents": status["agents"], "panes": status["panes"].as_array().map(Vec::len),
            "needs": status["needs"], "clients": status["clients"],
        })
    };
    json!({"fleets": FleetPaths::running().iter().map(describe).collect::<Vec<_>>()})
}

impl Verb for ListFleets {
    const NAME: &str = "list_fleets";
    const COMMAND: &[&str] = &["ls"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let paths = cx.paths.clone();
        Ok(Outcome::work(move || survey(&paths), |fleets, _| Outcome::done(fleets)))
    }

    fn show(result: &Value) -> String {
        let row = |fleet: &Value| {
            let counts = match fleet["pid"] {
                Value::Null => "not answering".to_owned(),
                _ => format!(
                    "{} agents, {} panes, {} for you",
                    fleet["agents"], fleet["panes"], fleet["needs"]
                ),
            };
            vec![text(fleet, "name").to_owned(), counts, text(fleet, "project").to_owned()]
        };
        table(items(result, "fleets").map(row), "No fleet is running.")
    }
}

/// Swap in the installed binary. Every pane keeps running, and clients come back by themselves.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restart {
    /// The binary to run: at the command line, the one that was called.
    #[arg(skip)]
    #[schemars(skip)]
    binary: Option<PathBuf>,
}

impl Verb for Restart {
    const NAME: &str = "restart";
    const COMMAND: &[&str] = &["restart"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let (binary, paths) = (self.binary.unwrap_or_else(process::own_path), cx.paths.clone());
        let check = move || check_binary(&binary, &paths).map(|()| binary);
        Ok(Outcome::work(check, |checked, cx| {
            cx.effects.push(Effect::Restart { binary: checked? });
            Outcome::done(json!({"pid": std::process::id()}))
        }))
    }

    fn localize(&mut self, _: &Path) {
        self.binary = Some(process::own_path());
    }
}

/// Refuses a binary that does not run, or that could not open this fleet's files.
fn check_binary(binary: &Path, paths: &FleetPaths) -> Result<(), Refusal> {
    let tried =
        Command::new(binary).args(["server", "--check"]).arg(&paths.state).stdin(Stdio::null()).output();
    let cause = match tried {
        Ok(output) if output.status.success() && output.stdout.starts_with(b"fleet") => return Ok(()),
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr);
            said.lines()
                .next()
                .map_or_else(|| output.status.to_string(), |line| line.replacen("error: ", "", 1))
        }
        Err(error) => error.to_string(),
    };
    Err(Refusal::new(
        format!("{} cannot take over: {cause}", binary.display()),
        "the running server is untouched; mend that, and run `fleet restart` again",
    ))
}

/// Stop everything. Agents can be resumed at the next start; plain panes are closed.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KillServer {}

impl Verb for KillServer {
    const NAME: &str = "kill_server";
    const COMMAND: &[&str] = &["kill-server"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let panes: Vec<_> = cx.panes.iter().map(|pane| (pane.id, pane.agent.is_some())).collect();
        for (id, is_agents) in panes {
            if is_agents { processes::ended(cx, id, Exit::Shutdown) } else { processes::close(cx, id) }
        }
        cx.effects.push(Effect::Stop);
        Outcome::done(json!({"stopped": true}))
    }
}

/// After a reboot, resume the agents and run the plain panes again.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {}

impl Verb for Resume {
    const NAME: &str = "resume";
    const COMMAND: &[&str] = &["resume"];
    const DOING: &str = "Resuming";

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let panes: Vec<_> = attention::resumable(cx).map(|pane| (pane.id, pane.name.clone())).collect();
        let outcomes: Vec<_> = panes.iter().map(|(id, _)| processes::rerun(cx, *id)).collect();
        outcomes.into_iter().collect::<Result<(), _>>()?;
        let result = json!({"resumed": panes.iter().map(|(_, name)| name).collect::<Vec<_>>()});
        Outcome::until(result.clone(), move |cx| {
            let starting = |pane: &Pane| match &pane.agent {
                Some(prefix) => cx.launches.is_under_way(prefix),
                None => pane.pid().is_none() && pane.exit().is_none(),
            };
            (!panes.iter().filter_map(|(id, _)| cx.panes.get(*id)).any(starting)).then(|| Ok(result.clone()))
        })
    }

    fn show(result: &Value) -> String {
        let names: Vec<_> = items(result, "resumed").filter_map(Value::as_str).collect();
        if names.is_empty() {
            "Nothing to resume.".to_owned()
        } else {
            format!("Resumed {}.", names.join(", "))
        }
    }
}
