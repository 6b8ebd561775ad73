//! A specialist in one file, to hand to another project.

use std::io::Write;

use crate::app::memory;
use crate::app::prelude::*;
use crate::domain::memory::{Memory, document};
use crate::domain::{secrets, wake};
use crate::formats::text;
use crate::home::change::FileChange;
use crate::home::ladder;
use crate::os::files;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Portrait {
    format: u32,
    pub responsibility: String,
    card: String,
    /// Its guardrails and lessons, as its memory has them.
    lessons: String,
}

impl Portrait {
    /// Refuses where the home has a memory or a card of that name already. Blocks.
    pub(super) fn read(file: &Path, home: &Path, agent: &Prefix) -> Result<Self> {
        let hint = "give a file that `fleet agent export` wrote";
        let text = text::read(file)?
            .ok_or_else(|| refusal!(format!("there is no file {}", file.display()), hint))?;
        let portrait: Self = serde_json::from_str(&text)
            .map_err(|error| refusal!(format!("{}: {error}", file.display()), hint))?;
        if portrait.format > FORMAT {
            return Err(Refusal::too_new(&file.display().to_string(), portrait.format));
        }
        for kept in [document(agent), wake::card(agent).into()].map(|path| home.join(path)) {
            let is_taken = text::read(&kept)?.is_some_and(|text| text != ladder::CARD);
            refuse_if!(
                is_taken,
                format!("{} is there already", kept.display()),
                "choose another name, or move that file"
            );
        }
        portrait.check(file).map(|()| portrait)
    }

    fn check(&self, source: &Path) -> Result<()> {
        let Some((_, kind)) = [&self.responsibility, &self.card, &self.lessons]
            .into_iter()
            .find_map(|text| secrets::find(text))
        else {
            return Ok(());
        };
        Err(refusal!(
            format!("the specialist in {} holds {kind}", source.display()),
            "take that out of its card or its lessons"
        ))
    }

    pub(super) fn give(self, cx: &mut Context, agent: &Prefix) {
        memory::write(cx, agent, Memory::parse(&self.lessons).lasting().to_string());
        if !self.card.is_empty() {
            cx.records.change(FileChange::Write { path: wake::card(agent).into(), text: self.card });
        }
    }
}

/// Write an agent's role, card and lessons to a file, for `agent spawn --from` in another project.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ExportAgent {
    /// The agent's name.
    prefix: Prefix,
    /// A new file; NAME.agent.json unless given.
    file: Option<PathBuf>,
}

output! { Exported { file: PathBuf } }

impl Verb for ExportAgent {
    type Output = Exported;
    const NAME: &str = "export_agent";
    const COMMAND: &[&str] = &["agent", "export"];

    fn run(mut self, _: &Caller, cx: &mut Context) -> Step<Exported> {
        self.localize(&cx.paths.project);
        let (agent, home) = (cx.records.roster.find(&self.prefix)?.clone(), cx.paths.home.clone());
        let (unwritten, file) =
            (cx.state.memory.unwritten().get(&agent.prefix).cloned(), self.file.unwrap_or_default());
        Outcome::compute(move || {
            let memory = unwritten.or(text::read(&home.join(document(&agent.prefix)))?).unwrap_or_default();
            let card = text::read(&home.join(wake::card(&agent.prefix)))?
                .filter(|card| card != ladder::CARD)
                .unwrap_or_default();
            let lessons = Memory::parse(&memory).lasting().to_string();
            let portrait = Portrait { format: FORMAT, responsibility: agent.responsibility, card, lessons };
            portrait.check(&home)?;
            let written =
                std::fs::File::create_new(&file).and_then(|mut new| writeln!(new, "{:#}", json!(portrait)));
            written.map_err(|error| files::refusal("make", &file, &error)).map(|()| Exported { file })
        })
    }

    fn localize(&mut self, here: &Path) {
        self.file =
            Some(here.join(self.file.take().unwrap_or_else(|| format!("{}.agent.json", self.prefix).into())));
    }

    fn show(Exported { file }: Exported) -> String {
        format!("Wrote {0}. In another project: fleet agent spawn NAME --from {0}", file.display())
    }
}
