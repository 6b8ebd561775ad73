//! Making an agent of a CLI that was started by hand in a plain pane.

use super::adopt::AdoptAgent;
use super::view::{self, AgentView};
use crate::app::prelude::*;
use crate::domain::activity::InputBox;
use crate::harness::Archive;
use crate::os::inspect::Foreground;

/// Make an agent of the CLI that you started by hand in a pane.
///
/// The CLI and its shell end, and the conversation is resumed in the same pane with fleet's hooks and tools.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct PromotePane {
    /// The pane's name.
    pub pane: String,
    /// The agent's name, such as `api`.
    pub prefix: Prefix,
    /// What it looks after, in a sentence.
    pub responsibility: Option<String>,
    /// The id of its conversation, should fleet not be able to tell; or `new`, to begin another.
    #[arg(long, value_name = "ID")]
    pub conversation: Option<String>,
    /// Flags for its CLI. Those that you typed are not carried over.
    #[arg(last = true)]
    #[serde(default)]
    pub args: Vec<String>,
}

/// The harness of the CLI in a pane, if that can be ended with nothing lost.
fn idle_harness(cx: &Context, pane: &Pane) -> Result<String> {
    let name = &pane.name;
    if pane.agent.is_some() || pane.run.is_some() {
        refuse!("{name} is fleet's already", "promote a plain pane");
    }
    let Some(cli) = pane.cli.as_ref().filter(|_| pane.exit().is_none()) else {
        let hint = "start one there, or name its conversation to `fleet agent adopt`";
        refuse!("no agent CLI is known to run in {name}", hint);
    };
    let activity = cli.condition.activity();
    refuse_if!(activity != Activity::Idle, "the CLI in {name} is {activity}", "try again when it is idle");
    if cx.settings.harnesses().get(&cli.harness)?.input_box(&pane.terminal) == InputBox::Draft {
        refuse!("there is a draft in {name}, which would be lost", "send it or clear it");
    }
    Ok(cli.harness.clone())
}

/// The conversation that a CLI is in, by the best evidence there is. `taken` are those of agents. Blocks.
fn conversation(archive: &Archive, job: &Foreground, taken: &[String]) -> Result<String> {
    let told = job.pids.iter().find_map(|pid| archive.of_process(*pid));
    let mut found =
        told.as_ref().map_or_else(|| archive.in_folder(&job.folder, job.began), |id| archive.by_id(id));
    found.retain(|conversation| !taken.contains(&conversation.id));
    let open = job.open_files();
    if found.iter().any(|conversation| open.contains(&conversation.file)) {
        found.retain(|conversation| open.contains(&conversation.file));
    }
    // A resumed conversation may have no new entry yet, so look for its id on the command line.
    if found.is_empty() && told.is_none() {
        let ids = job.arguments.iter().filter_map(|argument| argument.rsplit('=').next());
        found.extend(ids.filter(|id| uuid::Uuid::parse_str(id).is_ok()).flat_map(|id| archive.by_id(id)));
    }
    let ids: Vec<_> = found.into_iter().map(|conversation| conversation.id).collect();
    match ids.as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(refusal!("its CLI has no conversation on record yet", "give `new` as the conversation")),
        _ => Err(refusal!(
            format!("it may be in any of these conversations, the latest first: {}", ids.join(", ")),
            "give one as the conversation"
        )),
    }
}

impl Verb for PromotePane {
    type Output = AgentView;
    const NAME: &str = "promote_pane";
    const COMMAND: &[&str] = &["agent", "promote"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<AgentView> {
        let pane = cx.panes.find(&self.pane)?;
        let (id, pid, start) = (pane.id, pane.pid(), pane.folder().to_owned());
        let mut adopt = AdoptAgent {
            harness: Some(idle_harness(cx, pane)?),
            prefix: self.prefix,
            responsibility: self.responsibility,
            args: self.args,
            conversation: None,
            folder: None,
            branch: None,
            model: None,
            owns: Vec::new(),
        };
        let search = adopt.search(cx, Some(id))?;
        let taken: Vec<_> = cx.records.roster.iter().filter_map(|agent| agent.conversation.clone()).collect();
        let given = self.conversation;
        let look = move || {
            let (job, archive) =
                (pid.and_then(Foreground::of), Archive::of(&search.harnesses[0], &search.env));
            adopt.conversation = match (given, archive.as_ref().zip(job.as_ref())) {
                (Some(id), _) => Some(id).filter(|id| id != "new"),
                (None, Some((archive, job))) => Some(conversation(archive, job, &taken)?),
                (None, None) => {
                    refuse!(
                        "fleet cannot tell which conversation it is in",
                        "give its id as the conversation, or `new`"
                    );
                }
            };
            if adopt.conversation.is_none() || archive.is_none() {
                adopt.folder = Some(job.map_or(start, |job| job.folder));
            }
            Ok((adopt.find(&search)?, adopt))
        };
        Outcome::work(look, move |looked, cx| {
            let (found, adopt) = looked?;
            let pane =
                cx.panes.get(id).ok_or_else(|| refusal!("the pane has closed", "use `fleet agent adopt`"))?;
            idle_harness(cx, pane)?;
            adopt.admit(found, Some(id), cx)
        })
    }

    fn show(agent: AgentView) -> String {
        view::show(agent)
    }
}
