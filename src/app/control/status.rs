//! How this fleet is, and the others.

use crate::app::prelude::*;
use crate::domain::Size;
use crate::os::process::Exit;
use crate::wire::Identity;
use crate::wire::link::Link;

/// Show the fleet's processes and panes.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Status {}

output! { FleetStatus {
    name: String, project: PathBuf, home: PathBuf, state: PathBuf, socket: PathBuf, version: String,
    pid: u32, keeper_pid: u32, clients: usize, needs: usize, agents: usize, paused: bool,
    panes: Vec<PaneStatus>, #[serde(default)] path: String,
} }

output! { PaneStatus {
    name: String, pid: Option<u32>, #[serde(flatten)] size: Size, exited: bool, exit_code: Option<i32>,
    agent: Option<Prefix>, window: Option<String>, title: String, activity: Option<Activity>,
} }

impl Verb for Status {
    type Output = FleetStatus;
    const NAME: &str = "status";
    const COMMAND: &[&str] = &["status"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<FleetStatus> {
        let describe = |pane: &Pane| PaneStatus {
            name: pane.name.clone(),
            pid: pane.pid(),
            size: pane.terminal.size(),
            exited: pane.exit().is_some(),
            exit_code: pane.exit().and_then(Exit::code),
            agent: pane.agent.clone(),
            window: cx.windows.window_of(pane.id).map(|window| window.name.clone()),
            title: pane.terminal.title().to_owned(),
            activity: pane.condition().map(|condition| condition.activity()),
        };
        let FleetPaths { project, home, state, socket, .. } = cx.paths.clone();
        Outcome::done(FleetStatus {
            name: cx.paths.name(),
            project,
            home,
            state,
            socket,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            path: cx.environment.get("PATH").unwrap_or_default().to_owned(),
            pid: std::process::id(),
            keeper_pid: cx.presence.keeper_pid,
            clients: cx.presence.clients,
            needs: cx.recent_needs().len(),
            agents: cx.records.roster.live().count(),
            paused: cx.records.throttle.paused.is_some(),
            panes: cx.panes.iter().map(describe).collect(),
        })
    }

    fn show(
        FleetStatus { project, pid, keeper_pid, clients, needs, paused, panes, .. }: FleetStatus,
    ) -> String {
        let row = |pane: PaneStatus| {
            let state = match (pane.exited, pane.exit_code) {
                (true, Some(code)) => format!("exit {code}"),
                (true, None) => "exited".to_owned(),
                (false, _) => pane.pid.map_or_else(|| "starting".to_owned(), |pid| format!("pid {pid}")),
            };
            row![format!("  {}", pane.name.trim_end_matches('-')), pane.size, state, word(pane.activity)]
        };
        let (paused, panes) =
            (cell(paused.then_some(", paused")), table(panes.into_iter().map(row), "  no panes"));
        format!(
            "{}: server {pid}, keeper {keeper_pid}, {clients} attached, {needs} for you{paused}\n{panes}",
            project.display()
        )
    }
}

/// List your running fleets.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListFleets {}

output! { FleetList { fleets: Vec<FleetRow> } }

output! { FleetRow {
    name: String, project: PathBuf, current: bool, pid: Option<u32>, agents: Option<usize>,
    panes: Option<usize>, needs: Option<usize>, clients: Option<usize>,
} }

/// How a fleet is, if it answers at once. Blocks.
pub fn ask_status(paths: &FleetPaths) -> Option<<Status as Verb>::Output> {
    const PATIENCE: Duration = Duration::from_secs(1);
    let mut link = Link::connect_within(paths, PATIENCE).ok()?;
    link.socket().set_read_timeout(Some(PATIENCE)).ok()?;
    Status::output(&link.call(&Identity::default(), Status::NAME, Value::Null).ok()?.result).ok()
}

/// Asks each running fleet how it is. One that does not answer at once is listed without its counts.
pub fn survey_fleets(current: &FleetPaths) -> FleetList {
    let describe = |paths: &FleetPaths| {
        let counts = ask_status(paths).map(|it| {
            (Some(it.pid), Some(it.agents), Some(it.panes.len()), Some(it.needs), Some(it.clients))
        });
        let (pid, agents, panes, needs, clients) = counts.unwrap_or_default();
        let (project, current) = (paths.project.clone(), paths.project == current.project);
        FleetRow { name: paths.name(), project, current, pid, agents, panes, needs, clients }
    };
    FleetList { fleets: FleetPaths::running().iter().map(describe).collect() }
}

impl Verb for ListFleets {
    type Output = FleetList;
    const NAME: &str = "list_fleets";
    const COMMAND: &[&str] = &["ls"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<FleetList> {
        let paths = cx.paths.clone();
        Outcome::compute(move || Ok(survey_fleets(&paths)))
    }

    fn show(list: FleetList) -> String {
        let row = |it: FleetRow| {
            let counts =
                format!("{} agents, {} panes, {} for you", cell(it.agents), cell(it.panes), cell(it.needs));
            row![it.name, if it.pid.is_some() { &counts } else { "not answering" }, it.project.display()]
        };
        table(list.fleets.into_iter().map(row), "No fleet is running.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pane_that_has_no_process_yet_is_shown_as_starting() {
        let pane = |name: &str, pid: Option<u32>| json!({"name": name, "pid": pid, "cols": 80, "rows": 24, "exited": false, "title": ""});
        let status = json!({
            "name": "shop", "project": "shop", "home": "", "state": "", "socket": "", "version": "",
            "pid": 2, "keeper_pid": 1, "clients": 0, "needs": 0, "agents": 0, "paused": false,
            "panes": [pane("old", Some(7)), pane("new", None)],
        });
        let shown = Status::show(Status::output(&status).unwrap());
        let rows: Vec<_> = shown.lines().skip(1).map(str::trim_end).collect();
        assert!(rows[0].ends_with("pid 7") && rows[1].ends_with("starting"), "{shown}");
    }
}
