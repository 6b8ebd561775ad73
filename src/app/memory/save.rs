//! An agent writing down what it knows.

use crate::app::prelude::*;
use crate::app::sleep;
use crate::domain::{memory, secrets};
use crate::home::change::FileChange;

/// Replace your saved context.
///
/// Use the headings Repo state, Done, Next, Guardrails and Lessons. No secrets.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SaveContext {
    /// Markdown.
    #[arg(allow_hyphen_values = true)]
    text: String,
}

impl SaveContext {
    /// Far more than is worth reading at a wake.
    const LIMIT: usize = 256 << 10;
}

output! { SavedAt { path: PathBuf } }

impl Verb for SaveContext {
    type Output = SavedAt;
    const NAME: &str = "save_context";
    const COMMAND: &[&str] = &["agent", "save"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const BARS_JOBS: bool = true;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<SavedAt> {
        let prefix = caller.agent().ok_or_else(|| {
            refusal!("only an agent has a context to save", "use `fleet --as NAME agent save`")
        })?;
        if self.text.trim().is_empty() || self.text.len() > Self::LIMIT {
            let message = format!(
                "a saved context holds 1 to {} bytes, and this has {}",
                Self::LIMIT,
                self.text.trim().len()
            );
            refuse!(message, "the last one is kept; write what you would need in order to carry on");
        }
        if let Some((line, kind)) = secrets::find(&self.text) {
            let hint = "it would go into git; say where the secret is kept (the operator's are in the home's private/), and save again";
            refuse!("line {line} holds {kind}, so nothing was saved", hint);
        }
        let (path, now) = (memory::document(prefix), cx.now);
        let result = SavedAt { path: cx.paths.home.join(&path) };
        cx.records.change(FileChange::Write { path, text: format!("{}\n", self.text.trim_end()) });
        cx.amend(prefix, |agent| (agent.saved, agent.unsaved) = (Some(now), false));
        cx.failures.clear(&sleep::failure_id(prefix));
        Outcome::done(result)
    }

    fn show(saved: SavedAt) -> String {
        format!("Saved in {}.", saved.path.display())
    }
}
