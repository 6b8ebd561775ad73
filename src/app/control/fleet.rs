//! Restarting, stopping and resuming the fleet.

use std::process::{Command, Stdio};

use super::attention;
use crate::app::launch;
use crate::app::prelude::*;
use crate::app::tasks;
use crate::os::process::{self, Exit};

/// Restart the server, from the installed binary. Every pane keeps running, and clients come back by themselves.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Restart {
    /// The binary to run: at the command line, the one that was called.
    #[arg(skip)]
    #[schemars(skip)]
    pub binary: Option<PathBuf>,
}

output! { Restarting { pid: u32 } }

impl Verb for Restart {
    type Output = Restarting;
    const NAME: &str = "restart";
    const COMMAND: &[&str] = &["restart"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Restarting> {
        let (binary, paths) = (self.binary.unwrap_or_else(process::own_path), cx.paths.clone());
        let check = move || check_binary(&binary, &paths).map(|()| binary);
        Outcome::work(check, |checked, cx| {
            cx.effect(Effect::Restart { binary: checked? });
            Outcome::done(Restarting { pid: std::process::id() })
        })
    }

    fn localize(&mut self, _: &Path) {
        self.binary = Some(process::own_path());
    }
}

/// Refuses a binary that does not run, or that could not open this fleet's files.
fn check_binary(binary: &Path, paths: &FleetPaths) -> Result<()> {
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
    Err(refusal!(
        format!("{} cannot take over: {cause}", binary.display()),
        "the running server is untouched; mend that, and run `fleet restart` again"
    ))
}

/// End the server and every pane. Agents can be resumed at the next start; plain panes are closed.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct KillServer {}

output! { Stopped { stopped: bool } }

impl Verb for KillServer {
    type Output = Stopped;
    const NAME: &str = "kill_server";
    const COMMAND: &[&str] = &["kill-server"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Stopped> {
        let panes: Vec<_> = cx.panes.iter().map(|pane| (pane.id, pane.agent.is_some())).collect();
        for (id, is_agents) in panes {
            if is_agents { launch::process_ended(cx, id, Exit::Shutdown) } else { launch::close_pane(cx, id) }
        }
        tasks::stop_fleet(cx);
        Outcome::done(Stopped { stopped: true })
    }
}

/// After a reboot, resume the agents and run the plain panes again.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Resume {}

#[derive(Clone, Serialize, Deserialize)]
pub struct Resumed {
    pub resumed: Vec<String>,
    pub paused: bool,
}

impl Verb for Resume {
    type Output = Resumed;
    const NAME: &str = "resume";
    const COMMAND: &[&str] = &["resume"];
    const DOING: &str = "Resuming";

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Resumed> {
        let panes: Vec<_> = attention::resumable(cx).map(|pane| (pane.id, pane.name.clone())).collect();
        let outcomes: Vec<_> = panes.iter().map(|(id, _)| launch::rerun_pane(cx, *id)).collect();
        outcomes.into_iter().collect::<Result<(), _>>()?;
        let result = Resumed {
            resumed: panes.iter().map(|(_, name)| name.clone()).collect(),
            paused: cx.records.throttle.paused.is_some(),
        };
        Outcome::wait(Some(result.clone()), None, move |cx| {
            let starting = |pane: &Pane| match &pane.agent {
                Some(prefix) => launch::is_under_way(cx, prefix),
                None => pane.pid().is_none() && pane.exit().is_none(),
            };
            (!panes.iter().filter_map(|(id, _)| cx.panes.get(*id)).any(starting))
                .then(|| Outcome::done(result.clone()))
        })
    }

    fn show(Resumed { resumed, paused }: Resumed) -> String {
        if paused && resumed.is_empty() {
            "Nothing to resume. The fleet is paused: `fleet unpause` goes on.".to_owned()
        } else if resumed.is_empty() {
            "Nothing to resume.".to_owned()
        } else {
            format!("Resumed {}.", commas(resumed))
        }
    }
}
