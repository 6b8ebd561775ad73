//! Giving an agent another name. The fact and the edits of its files go to disk in one batch.

use super::view::{self, AgentView};
use crate::app::prelude::*;
use crate::app::{mail, ownership};
use crate::domain::memory;
use crate::domain::merge::Stage;
use crate::domain::wake::{CARDS, card};
use crate::home::change::FileChange;
use crate::home::rename;
use crate::home::settings::stamp;

/// How long the answer waits for the edited files to be in force.
const RELOAD: Span = Span::seconds(5);

/// Give an agent another name. It runs on, and keeps all that it has.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RenameAgent {
    /// The agent's name.
    pub prefix: Prefix,
    /// Its new name.
    pub to: Prefix,
}

fn check(cx: &Context, Renaming { from, to }: &Renaming) -> Result<()> {
    super::settled(cx, from)?;
    super::check_free(cx, to).and(super::check_no_pane(cx, to))?;
    if let Some(fault) = cx.settings.fault().or(cx.ownership.fault()) {
        return Err(fault.clone());
    }
    if *to == cx.settings.config().coordinator {
        refuse!("{to} is the architect's name", "choose another, or set `coordinator` in fleet.yaml");
    }
    let hand_ins = &cx.records.hand_ins;
    let moving =
        hand_ins.open().filter(|hand_in| matches!(hand_in.stage, Stage::Checking | Stage::Advancing));
    if moving.chain(hand_ins.parting()).any(|hand_in| hand_in.agent == *from) {
        refuse!("the work of {from} is being merged", "try again once it has been");
    }
    Ok(())
}

/// What must change in the maps at `roots`, in `fleet.yaml` and among the agent's documents. Blocks.
fn edits(
    home: PathBuf,
    roots: Vec<PathBuf>,
    is_architect: bool,
    renaming: &Renaming,
) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for path in roots.iter().chain([&home]).map(|root| root.join(crate::domain::ownership::FILE)) {
        changes.extend(rename::rewrite(&home, &path, |text| rename::entry(text, &path, "owners", renaming))?);
    }
    let path = home.join("fleet.yaml");
    changes.extend(rename::rewrite(&home, &path, |text| {
        let text = rename::entry(text, &path, "agents", renaming)?;
        if is_architect { rename::coordinator(&text, &path, renaming) } else { Ok(text) }
    })?);
    let documents = |name: &Prefix| [memory::document(name), card(name).into()];
    for (from, to) in documents(&renaming.from).into_iter().zip(documents(&renaming.to)) {
        if home.join(&to).exists() {
            let message = format!("{} is already there", home.join(&to).display());
            refuse!(message, "move it away, or choose another name");
        }
        // These cards are everyone's.
        if !["identity", "norms"]
            .iter()
            .any(|shared| from.as_os_str() == format!("{CARDS}{shared}.md").as_str())
        {
            changes.push(FileChange::Move { from, to });
        }
    }
    Ok(changes)
}

/// What was approved under the agent's old key in `fleet.yaml` is approved under its new one.
fn carry_approvals(cx: &mut Context, renaming: &Renaming) -> Result<()> {
    for command in cx.settings.commands() {
        let place = command.source.strip_prefix("agents.").and_then(|rest| rest.split_once('.'));
        let own = place.filter(|(key, _)| key.parse::<Prefix>().as_ref() == Ok(&renaming.from));
        if let Some((_, field)) = own.filter(|_| cx.approvals.allows(&command)) {
            cx.approvals.approve(
                &cx.paths,
                &Command::new(format!("agents.{:#}.{field}", renaming.to), command.text.clone()),
            )?;
        }
    }
    Ok(())
}

fn apply(cx: &mut Context, renaming: &Renaming, changes: Vec<FileChange>) {
    let Renaming { from, to } = renaming;
    changes.into_iter().for_each(|change| cx.records.change(change));
    cx.record(Fact::AgentRenamed { from: from.clone(), to: to.clone() });

    cx.effect(Effect::LookForDrops);
    cx.note(to.party(), EventKind::Lifecycle, &format!("was {}", from.short()));
    let body =
        format!("The operator has renamed you from {from}. All else is as it was. This needs no reply.");
    mail::notify(cx, to, Priority::Low, &format!("Your name is now {to}"), body);
}

impl Verb for RenameAgent {
    type Output = AgentView;
    const NAME: &str = "rename_agent";
    const COMMAND: &[&str] = &["agent", "rename"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<AgentView> {
        let renaming = Renaming { from: self.prefix, to: self.to };
        check(cx, &renaming)?;
        let roots = cx.ownership.workspace().repos().iter().map(|repo| repo.root.clone()).collect();
        let (home, is_architect) = (cx.paths.home.clone(), renaming.from == cx.settings.config().coordinator);
        let plan = move || (edits(home, roots, is_architect, &renaming), renaming);
        Files::all_afresh(cx, plan, |(changes, renaming), cx| {
            let changes = changes?;
            check(cx, &renaming)?;
            carry_approvals(cx, &renaming)?;
            let written = changes.iter().filter_map(|change| match change {
                FileChange::Write { path, .. } => Some(cx.paths.home.join(path)),
                _ => None,
            });
            let written: Vec<_> = written.map(|path| (stamp(&path), path)).collect();
            apply(cx, &renaming, changes);

            let (described, deadline) =
                (view::describe(cx, cx.records.roster.find(&renaming.to)?), RELOAD.after(cx.now));
            Outcome::wait(Some(described), Some(deadline), move |cx| {
                let is_written = written.iter().all(|(before, path)| stamp(path) != *before);
                (is_written || deadline <= cx.now).then(|| {
                    ownership::reload_settings(cx);
                    view::answer(cx, &renaming.to)
                })
            })
        })
    }

    fn show(agent: AgentView) -> String {
        format!("Its name is now {}.", agent.prefix)
    }
}
