//! Plain panes, and what any pane's terminal can be asked.

use crate::app::agents::{self, AgentView};
use crate::app::launch;
use crate::app::prelude::*;
use crate::domain::Size;
use crate::domain::windows::{Placement, Side, Window};
use crate::os::inspect;
use crate::panes::PaneRecord;
use crate::term::input::encode_words;

/// Run a command, or a shell, in a new pane.
#[derive(Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunPane {
    /// The pane's name. An exited pane with this name is used again.
    #[arg(long)]
    pub name: Option<String>,
    /// Pin its size, whatever the clients' sizes.
    #[arg(long, value_name = "COLSxROWS")]
    pub size: Option<Size>,
    /// The folder to run in.
    #[arg(long)]
    pub cwd: Option<PathBuf>,
    /// Put it in this window, which is made if it is new.
    #[arg(long, group = "place")]
    pub window: Option<String>,
    /// Put it in a window of its own.
    #[arg(long, group = "place")]
    pub new_window: bool,
    /// Put it in this pane's window, and start it in that pane's folder.
    #[arg(long, group = "place", value_name = "PANE")]
    pub with: Option<String>,
    /// Split this pane, and start in its folder.
    #[arg(long, group = "place", value_name = "PANE")]
    pub beside: Option<String>,
    /// Show it as a popup over this pane's window, and start in its folder.
    #[arg(long, group = "place", value_name = "PANE")]
    pub over: Option<String>,
    /// Where the new pane goes in a split.
    #[arg(long, value_enum, requires = "beside")]
    pub side: Option<Side>,
    /// Close the pane when its program succeeds, as a shell's is.
    #[arg(long)]
    pub transient: bool,
    /// The program and its arguments, which no shell reads. With none, your shell.
    #[arg(trailing_var_arg = true)]
    pub command: Vec<String>,
}

output! { StartedPane { name: String, pid: Option<u32> } }

impl RunPane {
    fn neighbour(&self) -> Option<&String> {
        self.beside.as_ref().or(self.with.as_ref()).or(self.over.as_ref())
    }

    pub(super) fn start(self, transient: bool, cx: &mut Context) -> Step<StartedPane> {
        let neighbour = self.neighbour().map(|name| cx.panes.find(name)).transpose()?;
        if let Some(pane) = neighbour.filter(|_| self.cwd.is_none()) {
            return Outcome::work(current_folder(pane), move |cwd, cx| {
                Self { cwd: Some(cwd), ..self }.start(transient, cx)
            });
        }
        let folder = cx.paths.project.join(self.cwd.unwrap_or_default());
        let folder: PathBuf = folder.components().collect();
        let placement = match (neighbour.map(|pane| pane.id), self.window) {
            _ if self.new_window => Placement::NewWindow,
            (Some(beside), _) if self.beside.is_some() => {
                Placement::Split { beside, side: self.side.unwrap_or(Side::Right) }
            }
            (Some(pane), _) if self.over.is_some() => Placement::Over(pane),
            (Some(pane), _) => Placement::With(pane),
            (None, Some(window)) => Window::check_name(&window).map(|()| Placement::Window(window))?,
            (None, None) => Placement::First,
        };
        let program =
            self.command.first().map(String::as_str).or(cx.environment.get("SHELL")).unwrap_or("shell");
        let name =
            self.name.unwrap_or_else(|| cx.panes.free_name(program.rsplit('/').next().unwrap_or(program)));

        let spent = cx
            .panes
            .find_mut(&name)
            .ok()
            .filter(|pane| pane.exit().is_some() && pane.agent.is_none() && pane.run.is_none());
        let (id, is_new) = if let Some(pane) = spent {
            pane.pinned = self.size.map(Size::clamped);
            pane.set_transient(transient);
            pane.restart(self.command.clone(), folder);
            (pane.id, false)
        } else {
            check_name(cx, &name)?;
            let record = PaneRecord::new(cx.panes.next_id(), name.clone(), folder);
            let (id, command, pinned) = (record.id, self.command.clone(), self.size.map(Size::clamped));
            launch::open_pane(cx, PaneRecord { command, pinned, transient, ..record }, placement);
            (id, true)
        };
        launch::start_process(cx, id, self.command, cx.environment.variables());
        once_started(id, name, is_new)
    }
}

impl Verb for RunPane {
    type Output = StartedPane;
    const NAME: &str = "run_pane";
    const COMMAND: &[&str] = &["run"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<StartedPane> {
        // As in tmux, leaving a shell closes its pane.
        let transient = self.transient || self.command.is_empty();
        self.start(transient, cx)
    }

    fn show(pane: StartedPane) -> String {
        pane.name
    }

    fn localize(&mut self, here: &Path) {
        if self.cwd.is_some() || self.neighbour().is_none() {
            self.cwd = Some(here.join(self.cwd.take().unwrap_or_default()));
        }
    }
}

/// Runs a program of fleet's choosing in a window of its own.
pub fn run_in_window(
    cx: &mut Context,
    name: &str,
    command: Vec<String>,
    cwd: PathBuf,
    transient: bool,
) -> Step<StartedPane> {
    let name = Some(cx.panes.free_name(name));
    RunPane { name, new_window: true, command, cwd: Some(cwd), ..RunPane::default() }.start(transient, cx)
}

/// Refuses a name that a pane or an agent has.
fn check_name(cx: &Context, name: &str) -> Result<()> {
    match name.parse::<Prefix>().ok().and_then(|prefix| cx.records.roster.get(&prefix)) {
        Some(agent) => Err(refusal!(format!("{} is an agent's name", agent.prefix), "choose another name")),
        None => cx.panes.check_name(name),
    }
}

/// Finds, on a worker, where a pane's program is now. An agent's is its worktree, wherever its tools have gone.
fn current_folder(pane: &Pane) -> impl FnOnce() -> PathBuf + Send + use<> {
    let (pid, reported, start) =
        (pane.pid(), pane.terminal.cwd().map(Path::to_owned), pane.folder().to_owned());
    let is_plain = pane.agent.is_none();
    let current = move || pid.and_then(inspect::folder_of).or(reported.filter(|folder| folder.is_dir()));
    move || is_plain.then(current).flatten().unwrap_or(start)
}

/// Answers once the pane's process has started. A new pane whose process cannot start is removed.
fn once_started(id: PaneId, name: String, is_new: bool) -> Step<StartedPane> {
    Outcome::wait(Some(StartedPane { name: name.clone(), pid: None }), None, move |cx| {
        if let Some(refusal) = cx.failures.get(&launch::pane_failure_id(id)) {
            cx.failures.clear(&launch::pane_failure_id(id));
            if is_new {
                launch::close_pane(cx, id);
            }
            return Some(Err(refusal));
        }
        let pane = cx.panes.get(id);
        let starting = pane.is_some_and(|pane| pane.pid().is_none() && pane.exit().is_none());
        (!starting).then(|| Outcome::done(StartedPane { name: name.clone(), pid: pane.and_then(Pane::pid) }))
    })
}

/// Close a pane, ending its process. An agent keeps its worktree and its mail, and can be started again.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ClosePane {
    /// The name of a pane or an agent.
    pub name: String,
}

impl Verb for ClosePane {
    type Output = Named;
    const NAME: &str = "close_pane";
    const COMMAND: &[&str] = &["close"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Named> {
        let pane = cx.panes.find(&self.name)?;
        let (id, result) = (pane.id, Named { name: pane.name.clone() });
        launch::close_pane(cx, id);
        Outcome::done(result)
    }
}

/// Run an exited pane's command again, or resume its agent.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RerunPane {
    /// The name of a pane or an agent.
    pub name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Rerun {
    Agent(Box<AgentView>),
    Pane(StartedPane),
}

impl Verb for RerunPane {
    type Output = Rerun;
    const NAME: &str = "rerun_pane";
    const COMMAND: &[&str] = &["pane", "rerun"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Rerun> {
        let pane = cx.panes.find(&self.name)?;
        let (id, name, agent) = (pane.id, pane.name.clone(), pane.agent.clone());
        refuse_if!(pane.exit().is_none(), "{name} is still running", "end its program first");
        launch::rerun_pane(cx, id)?;
        match agent {
            Some(prefix) => {
                Ok(agents::once_launched(cx, prefix)?.widen(|agent| Rerun::Agent(Box::new(agent))))
            }
            None => Ok(once_started(id, name, false)?.widen(Rerun::Pane)),
        }
    }
}

/// Give a plain pane another name.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RenamePane {
    /// The pane's name.
    pub name: String,
    /// Its new name.
    pub to: String,
}

impl Verb for RenamePane {
    type Output = Named;
    const NAME: &str = "rename_pane";
    const COMMAND: &[&str] = &["pane", "rename"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Named> {
        let pane = cx.panes.find(&self.name)?;
        refuse_if!(pane.agent.is_some(), "an agent's pane has the agent's name", "rename its window instead");
        if pane.name != self.to {
            check_name(cx, &self.to)?;
        }
        cx.panes.find_mut(&self.name)?.name.clone_from(&self.to);
        Outcome::done(Named { name: self.to })
    }
}

/// Print the text on a pane's screen.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CapturePane {
    /// The name of a pane or an agent.
    name: String,
    /// Print its scrollback first, and join wrapped lines.
    #[arg(long)]
    #[serde(default)]
    history: bool,
}

impl Verb for CapturePane {
    type Output = Text;
    const NAME: &str = "capture_pane";
    const COMMAND: &[&str] = &["capture"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Text> {
        let terminal = &cx.panes.find(&self.name)?.terminal;
        if self.history {
            return Outcome::compute(
                terminal.later(|terminal| Ok(Text { text: terminal.text_with_history() })),
            );
        }
        Outcome::done(Text { text: terminal.text() })
    }

    fn show(screen: Text) -> String {
        screen.text
    }
}

/// Type in a pane.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SendKeys {
    /// Take every word as text, even one that names a key.
    #[arg(long, short)]
    #[serde(default)]
    pub literal: bool,
    /// The name of a pane or an agent.
    pub name: String,
    /// Keys as tmux names them (`Enter`, `C-c`, `S-Up`); any other word is typed as it is.
    #[arg(required = true, allow_hyphen_values = true)]
    pub keys: Vec<String>,
}

impl Verb for SendKeys {
    type Output = Named;
    const NAME: &str = "send_keys";
    const COMMAND: &[&str] = &["send-keys"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Named> {
        let pane = cx.panes.find_mut(&self.name)?;
        let keys: Vec<_> = match self.literal {
            true => vec![self.keys.concat().into_bytes()],
            false => self.keys.chunks(1).map(|word| encode_words(word, pane.terminal.modes())).collect(),
        };
        if !keys.iter().all(|key| pane.type_in(key, cx.now)) {
            let why = if pane.exit().is_some() { "has exited" } else { "is not reading its input" };
            refuse!(format!("{} {why}", pane.name), "`fleet capture` shows its screen");
        }
        Outcome::done(Named { name: pane.name.clone() })
    }
}
