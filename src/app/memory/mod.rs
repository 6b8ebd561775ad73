//! An agent's memory: saving it, giving it back by the wake ladder, and what the ladder needs approved.

mod briefing;
mod climb;
mod recall;
mod review;
mod save;

pub use self::climb::{catch_up, hand_over};
pub use self::recall::recall;
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::wake::Ladder;
use crate::home::ladder::{self, Loaded, Reach};

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        70: save::SaveContext;
        90: climb::WakeNext, climb::WakeStep, review::WakeTrace, review::WakeLast, review::WakeOff,
            review::WakeOn, review::WakeMirror
    },
    needs: |cx| needs(cx).collect(),
    on_event,
    ..Feature::NONE
};

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::HomeChanged => cx.work(survey(cx), take_in),
        AppEvent::Approved(command) => approved(cx, command),
        AppEvent::Saved { in_home: true } => cx.state.memory.unwritten.clear(),
        _ => {}
    }
}

/// The id of the failure of the ladder's file.
const FAULT: &str = "ladder.yaml";

#[derive(Default)]
pub struct MemoryState {
    /// What the ladder would run, or read outside the project, and since when that has been known.
    named: Vec<(Command, Timestamp)>,
    /// What only a climb came upon, such as a card that is a link.
    met: Vec<(Command, Timestamp)>,
    ladder: Ladder,
    /// The saved contexts that have yet to reach their files.
    unwritten: BTreeMap<Prefix, String>,
    revision: u64,
}

/// Gives an agent's memory this text.
pub fn write(cx: &mut Context, agent: &Prefix, text: String) {
    cx.state.memory.revision += 1;
    cx.state.memory.unwritten.insert(agent.clone(), text.clone());
    cx.records.change(crate::home::change::FileChange::Write {
        path: crate::domain::memory::document(agent),
        text,
    });
}

impl MemoryState {
    pub fn unwritten(&self) -> &BTreeMap<Prefix, String> {
        &self.unwritten
    }

    /// Counts the writes, so that one who read a memory off the loop can tell whether another came between.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    fn iter(&self) -> impl Iterator<Item = &(Command, Timestamp)> {
        self.named.iter().chain(&self.met)
    }

    fn meet(&mut self, command: Command, now: Timestamp) {
        if !self.iter().any(|(known, _)| *known == command) {
            self.met.push((command, now));
        }
    }
}

fn survey(cx: &Context) -> impl FnOnce() -> (Loaded, Vec<Command>) + Send + use<> {
    let (paths, workspace) = (cx.paths.clone(), cx.ownership.workspace().clone());
    move || {
        let loaded = ladder::load(&paths);
        let commands = ladder::commands(&loaded.ladder, &Reach::new(paths, workspace));
        (loaded, commands)
    }
}

fn take_in((loaded, mut commands): (Loaded, Vec<Command>), cx: &mut Context) {
    commands.extend(ladder::check_commands(&cx.settings.config().wake));
    let dated = |command: Command| {
        let known = cx.state.memory.iter().find(|(known, _)| *known == command);
        (command, known.map_or(cx.now, |(_, since)| *since))
    };
    let named: Vec<_> = commands.into_iter().map(dated).collect();
    // A command that the ladder no longer names is no longer asked about.
    let is_same = cx.state.memory.ladder == loaded.ladder;
    cx.state.memory.met.retain(|met| is_same && !named.contains(met) && met.0.source == ladder::PATH_SOURCE);
    (cx.state.memory.named, cx.state.memory.ladder) = (named, loaded.ladder);
    cx.report(FAULT, loaded.fault.map_or(Ok(()), Err));
}

/// Goes on with a call once the ladder has been read again: a script may save it and call at once.
pub fn surveyed<T: Serialize + 'static>(
    cx: &Context,
    then: impl FnOnce(&mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    Outcome::work(survey(cx), |found, cx| {
        take_in(found, cx);
        then(cx)
    })
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    cx.state
        .memory
        .iter()
        .filter(|(command, _)| !cx.approvals.allows(command))
        .map(|(command, since)| command.need("The wake ladder", None, *since))
}

/// Tells each agent that is awake, and went without a step for want of this approval, that it can have it now.
fn approved(cx: &mut Context, command: &Command) {
    let mut owed = Vec::new();
    for (reader, climb) in cx.records.climbs.iter() {
        let waited = climb.treads.iter().filter(|tread| tread.awaits.as_ref() == Some(&command.digest));
        let steps: Vec<_> = waited.map(|tread| tread.step.as_str()).collect();
        if !steps.is_empty() && reader.session.is_none() && cx.panes.of_agent(&reader.agent).is_some() {
            owed.push((reader.agent.clone(), steps.join(", ")));
        }
    }
    for (agent, steps) in owed {
        let body = format!("The operator has approved it. Call wake_next with `step` for each of: {steps}.");
        mail::notify(cx, &agent, Priority::Low, "A step that was withheld is ready", body);
    }
}

/// All that the ladder would run, or read outside the project.
pub fn ladder_commands(cx: &Context) -> impl Iterator<Item = &Command> {
    cx.state.memory.iter().map(|(command, _)| command)
}
