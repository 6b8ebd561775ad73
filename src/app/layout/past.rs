//! Reading what a pane has shown. An agent CLI on the alternate screen leaves no scrollback, but has a transcript.

use super::editor::open_editor;
use super::panes::StartedPane;
use crate::app::launch;
use crate::app::prelude::*;
use crate::domain::windows::Placement;
use crate::harness;
use crate::os::files;
use crate::os::process::Exit;
use crate::panes::PaneRecord;
use crate::term::emulator::Terminal;

/// The way to read its conversation, which blocks.
fn transcript(cx: &Context, pane: &Pane) -> Option<impl FnOnce() -> Result<String> + use<>> {
    let source = cx.records.usage.source(pane.agent.as_ref()?)?;
    let (harness, path) = (cx.settings.harnesses().get(&source.harness).ok()?, source.transcript.clone());
    Some(move || harness::conversation_text(&harness, &path))
}

/// Open a pane's scrollback, or an agent's conversation, in your `$EDITOR`, in a popup.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct EditScrollback {
    /// The name of a pane or an agent.
    pub name: String,
}

impl Verb for EditScrollback {
    type Output = StartedPane;
    const NAME: &str = "edit_scrollback";
    const COMMAND: &[&str] = &["pane", "edit"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<StartedPane> {
        let pane = cx.panes.find(&self.name)?;
        let path = cx.paths.state.join(format!("scrollback/{}-{}.txt", pane.id, cx.now.as_second()));
        let transcript = transcript(cx, pane).filter(|_| pane.terminal.is_alternate());
        let screen = pane.terminal.later(Terminal::text_with_history);
        let write = move || {
            let text = transcript.and_then(|read| read().ok()).unwrap_or_else(screen);
            remove_old_copies(path.parent().unwrap_or(&path));
            files::store(&path, (text + "\n").as_bytes()).map(|()| path)
        };
        Outcome::work(write, |path, cx| open_editor(cx, &path?, None, Some(self.name)))
    }

    fn show(pane: StartedPane) -> String {
        pane.name
    }
}

/// A copy stays for a day, since an editor with a window of its own opens it after its command has ended.
fn remove_old_copies(folder: &Path) {
    const KEPT: Duration = Duration::from_secs(24 * 60 * 60);
    for copy in files::children(folder) {
        let age = copy.metadata().and_then(|found| found.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > KEPT) {
            let _ = std::fs::remove_file(copy);
        }
    }
}

/// Show an agent's conversation in a popup, to search and copy from.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ShowTranscript {
    /// The agent's name.
    pub name: String,
}

output! { TextPane { name: String, is_text: bool } }

impl Verb for ShowTranscript {
    type Output = TextPane;
    const NAME: &str = "show_transcript";
    const COMMAND: &[&str] = &["pane", "transcript"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<TextPane> {
        let pane = cx.panes.find(&self.name)?;
        let text = transcript(cx, pane).ok_or_else(|| {
            refusal!(format!("{} has no conversation yet", pane.name), "`fleet capture` shows its screen")
        })?;
        let (over, folder) = (pane.id, pane.folder().to_owned());
        let name = format!("{}-past", pane.name.trim_end_matches('-'));
        let (size, history) = (cx.presence.default_size, cx.presence.history);
        let read = move || -> Result<_> {
            let mut terminal = Terminal::new(size, history);
            terminal.feed(text()?.replace('\n', "\r\n").as_bytes());
            Ok(terminal)
        };
        Outcome::work(read, move |terminal, cx| {
            let (terminal, id, name) = (terminal?, cx.panes.next_id(), cx.panes.free_name(&name));
            launch::open_pane(cx, PaneRecord::new(id, name.clone(), folder), Placement::Over(over));
            if let Some(pane) = cx.panes.get_mut(id) {
                pane.terminal = terminal;
                pane.ended(Exit::Code(0));
            }
            Outcome::done(TextPane { name, is_text: true })
        })
    }

    fn show(pane: TextPane) -> String {
        pane.name
    }
}
