//! An agent writing down what it knows.

use crate::app::prelude::*;
use crate::app::sleep;
use crate::domain::memory::{self, Memory, Revision};
use crate::domain::secrets;
use crate::domain::wake::Kind;
use crate::formats::text;
use crate::git;
use crate::home::ladder;

/// Save your memory. No secrets.
///
/// Items under Guardrails and Lessons are added, and stay. All else is replaced.
#[derive(Args, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SaveContext {
    /// Markdown.
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Words of each old item to remove.
    #[arg(long)]
    #[serde(default)]
    drop: Vec<String>,
    /// The items given replace the old.
    #[arg(long)]
    #[serde(default)]
    condense: bool,
}

impl SaveContext {
    /// Far more than is worth reading at a wake.
    const LIMIT: usize = 256 << 10;
}

output! { SavedAt { path: PathBuf, request?: Option<String> } }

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
            let message =
                format!("a memory holds 1 to {} bytes, and this has {}", Self::LIMIT, self.text.trim().len());
            refuse!(message, "the last one is kept; write what you would need in order to carry on");
        }
        if let Some((line, kind)) = secrets::find(&self.text) {
            let hint = "it would go into git; say where the secret is kept (the operator's are in the home's private/), and save again";
            refuse!("line {line} holds {kind}, so nothing was saved", hint);
        }
        let (agent, paths) = (cx.records.roster.find(prefix)?.clone(), cx.paths.clone());
        let (unwritten, caller) = (cx.state.memory.unwritten.get(prefix).cloned(), caller.clone());
        let (path, folder) =
            (memory::document(prefix), agent.folder.clone().unwrap_or(paths.project.clone()));
        let (whole, given, today) = (paths.home.join(&path), self.clone(), cx.now.strftime("%F").to_string());
        let revise = move || -> Result<_> {
            let old =
                unwritten.map_or_else(|| text::read(&whole), |text| Ok(Some(text)))?.unwrap_or_default();
            let commit = git::changes::commit(&folder, "HEAD").map(|commit| format!(", {commit:.9}"));
            let (stamp, old_stamp) = (
                today + &commit.unwrap_or_default(),
                agent.saved.map(|saved| saved.strftime("%F").to_string()),
            );
            let Self { text, drop, condense } = &given;
            let memory = Memory::parse(&old).revised(&Revision {
                text,
                drop,
                condense: *condense,
                stamp,
                old_stamp,
            })?;
            let mut ladder = ladder::load(&paths).ladder;
            ladder.keep_memory(&ladder::stock());
            let room = ladder.iter().find(|rung| rung.kind == Kind::Context).map(|rung| rung.max());
            Ok((
                memory.to_string(),
                SavedAt { path: whole, request: room.and_then(|room| memory.request_to_condense(room)) },
            ))
        };
        let revision = cx.state.memory.revision;
        Outcome::work(revise, move |revised, cx| {
            let ((text, saved), prefix, now) = (revised?, agent.prefix, cx.now);
            cx.records.roster.find(&prefix)?;
            if cx.state.memory.revision != revision {
                // Another save came between, and its lessons must stay too.
                return self.run(&caller, cx);
            }
            refuse_if!(
                text.len() > 2 * Self::LIMIT,
                "your lessons have grown too large, so nothing was saved",
                "save them shorter, with `condense`"
            );
            super::write(cx, &prefix, text);
            cx.amend(&prefix, |agent| (agent.saved, agent.unsaved) = (Some(now), false));
            cx.failures.clear(&sleep::failure_id(&prefix));
            Outcome::done(saved)
        })
    }

    fn show(saved: SavedAt) -> String {
        format!("Saved in {}. {}", saved.path.display(), cell(saved.request)).trim_end().to_owned()
    }
}
