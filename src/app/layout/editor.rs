//! Opening files in the person's editor.

use super::panes::{RunPane, StartedPane};
use crate::app::prelude::*;

/// Open a document in your `$EDITOR`, in a new window.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct EditDocument {
    /// In the project, or such as `home:spec.md`.
    pub path: String,
}

impl Verb for EditDocument {
    type Output = StartedPane;
    const NAME: &str = "edit_document";
    const COMMAND: &[&str] = &["edit"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<StartedPane> {
        let in_home = self.path.strip_prefix("home:").map(|path| cx.paths.home.join(path));
        let in_repo = |(name, path)| Some(cx.ownership.workspace().repo(Some(name))?.root.join::<&str>(path));
        let elsewhere = in_home.or_else(|| self.path.split_once(':').and_then(in_repo));
        let path = elsewhere.unwrap_or_else(|| cx.paths.project.join(&self.path));
        open_editor(cx, &path, None, None)
    }

    fn show(pane: StartedPane) -> String {
        pane.name
    }
}

/// Opens a file in a popup over a pane, or with none in a new window.
pub fn open_editor(
    cx: &mut Context,
    path: &Path,
    line: Option<u32>,
    over: Option<String>,
) -> Step<StartedPane> {
    let editor = cx.environment.get("VISUAL").or(cx.environment.get("EDITOR")).unwrap_or("vi");
    let mut command = shlex::split(editor).unwrap_or_else(|| vec![editor.to_owned()]);
    let (program, path) = (command.first().and_then(|it| it.rsplit('/').next()), path.display());
    command.extend(match (line, program) {
        (None, _) => vec![path.to_string()],
        (Some(line), Some("code" | "codium" | "cursor")) => {
            vec!["--goto".to_owned(), format!("{path}:{line}")]
        }
        (Some(line), Some("subl" | "zed" | "hx")) => vec![format!("{path}:{line}")],
        (Some(line), _) => vec![format!("+{line}"), path.to_string()],
    });
    RunPane { new_window: over.is_none(), over, command, ..RunPane::default() }.start(true, cx)
}
