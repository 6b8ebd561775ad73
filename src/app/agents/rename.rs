//! Giving an agent another name. The fact and the edits of its files go to disk in one batch.

use std::path::PathBuf;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{inspect, owned_items};
use crate::app::kernel::verb::text;
use crate::app::mail::post;
use crate::app::{Caller, Context, Effect, Outcome, Step, Verb, Wait, launch, ownership, sleep};
use crate::domain::approval::Command;
use crate::domain::bus::Priority;
use crate::domain::merge::Stage;
use crate::domain::renaming::Renaming;
use crate::domain::timeline::EventKind;
use crate::domain::wake::CARDS;
use crate::domain::{Fact, Party, Prefix, Refusal, Span, memory};
use crate::home::change::FileChange;
use crate::home::rename;
use crate::home::settings::stamp;

/// How long the answer waits for the edited files to be in force.
const RELOAD: Span = Span::seconds(5);

/// Give an agent another name. It runs on, and keeps all that it has.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RenameAgent {
    /// The agent's name.
    prefix: Prefix,
    /// Its new name.
    to: Prefix,
}

fn check(cx: &Context, Renaming { from, to }: &Renaming) -> Result<(), Refusal> {
    super::settled(cx, from)?;
    super::check_free(cx, to).and(super::check_no_pane(cx, to))?;
    cx.settings.fault().or(cx.ownership.fault()).cloned().map_or(Ok(()), Err)?;
    if *to == cx.settings.config().coordinator {
        return Err(Refusal::new(
            format!("{to} is the architect's name"),
            "choose another, or set `coordinator` in fleet.yaml",
        ));
    }
    let hand_ins = cx.records.ledger().hand_ins();
    let moving =
        hand_ins.open().filter(|hand_in| matches!(hand_in.stage, Stage::Checking | Stage::Advancing));
    if moving.chain(hand_ins.parting()).any(|hand_in| hand_in.agent == *from) {
        return Err(Refusal::new(
            format!("the work of {from} is being landed"),
            "try again once it has been",
        ));
    }
    Ok(())
}

/// What must change in the maps at `roots`, in `fleet.yaml` and among the agent's documents. Blocks.
fn edits(
    home: PathBuf,
    roots: Vec<PathBuf>,
    is_architect: bool,
    renaming: &Renaming,
) -> Result<Vec<FileChange>, Refusal> {
    let mut changes = Vec::new();
    for path in roots.iter().chain([&home]).map(|root| root.join(crate::domain::ownership::FILE)) {
        changes.extend(rename::rewrite(&home, &path, |text| rename::entry(text, &path, "owners", renaming))?);
    }
    let path = home.join("fleet.yaml");
    changes.extend(rename::rewrite(&home, &path, |text| {
        let text = rename::entry(text, &path, "agents", renaming)?;
        if is_architect { rename::coordinator(&text, &path, renaming) } else { Ok(text) }
    })?);
    let documents = |name: &Prefix| [memory::document(name), format!("{CARDS}{}.md", name.short()).into()];
    for (from, to) in documents(&renaming.from).into_iter().zip(documents(&renaming.to)) {
        if home.join(&to).exists() {
            let message = format!("{} is already there", home.join(&to).display());
            return Err(Refusal::new(message, "move it away, or choose another name"));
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
fn carry_approvals(cx: &mut Context, renaming: &Renaming) -> Result<(), Refusal> {
    for command in cx.settings.commands() {
        let place = command.source.strip_prefix("agents.").and_then(|rest| rest.split_once('.'));
        let own = place.filter(|(key, _)| key.parse::<Prefix>().as_ref() == Ok(&renaming.from));
        if let Some((_, field)) = own.filter(|_| cx.approvals.allows(&command)) {
            cx.approvals.approve(
                &cx.paths,
                &Command::new(format!("agents.{}.{field}", renaming.to), command.text.clone()),
            )?;
        }
    }
    Ok(())
}

fn apply(cx: &mut Context, renaming: &Renaming, changes: Vec<FileChange>) {
    let Renaming { from, to } = renaming;
    let (old, new) = (Party::Agent(from.clone()), Party::Agent(to.clone()));
    changes.into_iter().for_each(|change| cx.records.change(change));
    let owned = owned_items::of(cx, &old, true);
    owned_items::hand_over(cx, owned, &new);
    let reported = cx.issues.all().iter().filter(|issue| issue.from.as_ref() == Some(&old));
    for id in reported.map(|issue| issue.id.clone()).collect::<Vec<_>>() {
        owned_items::mark_issue(cx, &id, "From", &new);
    }
    cx.record(Fact::AgentRenamed { from: from.clone(), to: to.clone() });

    if let Some(pane) = cx.panes.of_agent_mut(from) {
        (pane.agent, pane.name) = (Some(to.clone()), to.to_string());
    }
    cx.guard.rename(renaming);
    cx.meters.rename(renaming, cx.now);
    cx.launches.rename(renaming);
    Renaming::rekey(&mut cx.promoted, |(prefix, _)| renaming.prefix(prefix));
    for id in [launch::failure_id, sleep::failure_id] {
        if let Some(failure) = cx.failures.get(&id(from)) {
            cx.failures.clear(&id(from));
            cx.failures.raise(&id(to), Some(to), &failure, cx.now);
        }
    }
    cx.effects.push(Effect::LookForDrops);
    cx.note(new, EventKind::Lifecycle, &format!("was {}", from.short()));
    let body =
        format!("The operator has renamed you from {from}. All else is as it was. This needs no reply.");
    post::notify(cx, to, Priority::Low, &format!("Your name is now {to}"), body);
}

impl Verb for RenameAgent {
    const NAME: &str = "rename_agent";
    const COMMAND: &[&str] = &["agent", "rename"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let renaming = Renaming { from: self.prefix, to: self.to };
        check(cx, &renaming)?;
        let roots = cx.ownership.workspace().repos().iter().map(|repo| repo.root.clone()).collect();
        let (home, is_architect) = (cx.paths.home.clone(), renaming.from == cx.settings.config().coordinator);
        let plan = move || (edits(home, roots, is_architect, &renaming), renaming);
        owned_items::afresh(cx, plan, |(changes, renaming), cx| {
            let changes = changes?;
            check(cx, &renaming)?;
            carry_approvals(cx, &renaming)?;
            let written = changes.iter().filter_map(|change| match change {
                FileChange::Write { path, .. } => Some(cx.paths.home.join(path)),
                _ => None,
            });
            let written: Vec<_> = written.map(|path| (stamp(&path), path)).collect();
            apply(cx, &renaming, changes);

            let described = inspect::describe(cx, cx.records.roster().find(&renaming.to)?);
            let (interim, deadline) = (Some(described.clone()), RELOAD.after(cx.now));
            let check = move |cx: &mut Context| {
                let is_written = written.iter().all(|(before, path)| stamp(path) != *before);
                (is_written || deadline <= cx.now).then(|| {
                    let changed = cx.settings.refresh();
                    ownership::refresh(cx, changed);
                    Ok(described.clone().into())
                })
            };
            Ok(Outcome::Wait(Wait { check: Box::new(check), deadline: Some(deadline), interim }))
        })
    }

    fn show(agent: &Value) -> String {
        format!("Its name is now {}.", text(agent, "prefix"))
    }
}
