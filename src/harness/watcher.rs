//! Weighs the evidence of an agent's state.
//!
//! The activity comes from the best source that speaks: the CLI's status, then a dialog on the screen,
//! the title, the rest of the screen, and the hooks. Hooks come last because no CLI fires one for every
//! change (Esc fires none in two of them), but they supply most details.

use super::definition::{Definition, Rule};
use super::{Harness, Hook, HookEvent, screen};
use crate::domain::activity::{Activity, Reading};
use crate::domain::outage::Outage;
use crate::domain::prelude::*;
use crate::term::emulator::{ProgramStatus, Terminal};

/// What is remembered of one running CLI.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watcher {
    /// The last hook that told of a state, and that state.
    hooked: Option<(String, Reading)>,
    /// A prompt went in, and no hook has said that its turn ended.
    in_turn: bool,
    /// The server crashed in that turn, and so may have lost the hook that ended it.
    may_have_ended: bool,
    /// The kind of dialog that a hook last announced.
    asked: Option<String>,
    /// What it works at, besides an ordinary turn.
    chore: Option<String>,
    /// How the last turn ended, if not well.
    ending: Option<String>,
    /// Whether it was working or blocked when last it was either, since it was last idle.
    busy: Option<Activity>,
    /// It has been idle or working, so start-up is over.
    started: bool,
    /// Fleet gave it hooks, and none has run yet.
    awaits_hook: bool,
    /// The last read matched nothing, and the state before it was given instead.
    doubtful: bool,
    last: Option<Reading>,
    /// The error with which a hook said that the last turn ended.
    error: Option<String>,
    /// A prompt went in, and it has not been seen at work on it yet. An error on the screen is an old one.
    prompted: bool,
    /// It has been at work on a prompt, and no outage has been put down to that turn.
    unjudged: bool,
    /// An outage that has yet to be taken, and the CLI's words for it.
    outage: Option<(Outage, String)>,
}

impl Watcher {
    /// For a CLI that fleet launched. The default is for one that was started by hand.
    pub fn launched(harness: &Harness) -> Self {
        Self { awaits_hook: harness.definition.hooks.is_some(), ..Self::default() }
    }

    /// Fleet gave it hooks, and none has run.
    pub fn awaits_hook(&self) -> bool {
        self.awaits_hook
    }

    /// Whether to read again shortly, even if nothing more happens.
    pub fn is_doubtful(&self) -> bool {
        self.doubtful
    }

    /// The outage that cut off the last turn. It is given once.
    pub fn take_outage(&mut self) -> Option<(Outage, String)> {
        self.outage.take()
    }

    pub fn has_outage(&self) -> bool {
        self.outage.is_some()
    }

    pub fn on_hook(&mut self, hook: &Hook) {
        self.awaits_hook = false;
        let (activity, detail) = match &hook.event {
            HookEvent::Permission(call) => {
                let kind = if call.is_question() { "question" } else { "permission" };
                self.asked = Some(kind.into());
                (Activity::Blocked, Some(kind))
            }
            _ if hook.subagent => return,
            HookEvent::SessionStart { source } if source != "compact" && !self.in_turn => {
                self.ending = None;
                (Activity::Idle, None)
            }
            HookEvent::Prompt { .. } | HookEvent::BeforeTool(_) => {
                (self.in_turn, self.chore, self.asked) = (true, None, None);
                (self.prompted, self.error) = (true, None);
                (Activity::Working, None)
            }
            // Codex may send one after the turn has ended.
            HookEvent::AfterTool(_) if self.in_turn => (Activity::Working, None),
            HookEvent::Stop { .. } => {
                (self.in_turn, self.ending) = (false, None);
                self.chore = hook.leaves_subagents.then(|| "subagents".into());
                (if hook.leaves_subagents { Activity::Working } else { Activity::Idle }, None)
            }
            HookEvent::Failed { error } => {
                (self.prompted, self.unjudged, self.error) = (false, true, Some(error.clone()));
                (self.in_turn, self.ending) = (false, Some("error".into()));
                (Activity::Idle, Some("error"))
            }
            HookEvent::Interrupted => (Activity::Idle, Some("interrupted")),
            HookEvent::Compacting => {
                (self.chore, self.error) = (Some("compacting".into()), None);
                (Activity::Working, None)
            }
            HookEvent::Compacted => {
                self.chore = None;
                (if self.in_turn { Activity::Working } else { Activity::Idle }, None)
            }
            _ => return,
        };
        self.may_have_ended = false;
        self.hooked = Some((hook.name.clone(), reading(activity, detail)));
    }

    /// Notes that the hooks of the last moments may be lost.
    pub fn on_crash(&mut self) {
        self.may_have_ended = self.in_turn;
    }

    /// Takes the turn to have ended, by a hook that was lost.
    pub fn end_lost_turn(&mut self) {
        (self.in_turn, self.chore, self.prompted) = (false, None, false);
        self.hooked = Some(("its silence after a crash".into(), reading(Activity::Idle, None)));
    }

    /// The state now. Call it after each hook and each change of the terminal.
    pub fn read(&mut self, harness: &Harness, terminal: &Terminal) -> Reading {
        let definition = &harness.definition;
        let Reading { activity, detail } = self.weigh(definition, terminal).1;
        // Half a frame matches no rule either, and not every CLI marks where its frames end.
        let known = self.last.as_ref().filter(|last| last.activity != Activity::Unknown);
        self.doubtful = activity == Activity::Unknown && known.is_some() && !self.doubtful;
        if let Some(last) = known.filter(|_| self.doubtful) {
            return last.clone();
        }
        if matches!(activity, Activity::Working | Activity::Blocked) {
            self.busy = Some(activity);
            // A quick failure's hook can come before the screen has shown that turn at all.
            if self.error.is_none() {
                self.ending = None;
            }
        }
        let detail = match activity {
            Activity::Working => {
                self.started = true;
                detail.or(self.chore.clone())
            }
            Activity::Blocked => detail
                .or(self.asked.clone())
                .or(Some(if self.is_under_way() { "permission" } else { "startup" }.into())),
            Activity::Idle => {
                self.settle(
                    screen::status(definition, terminal).is_some_and(|status| status.state == "done"),
                );
                detail.or(self.ending.clone())
            }
            Activity::Starting | Activity::Unknown => detail,
        };
        let reading = self.name_outage(definition, terminal, Reading { activity, detail });
        self.last.insert(reading).clone()
    }

    /// Whether it is past the questions of its start. Claude Code asks some after it has shown its input box.
    fn is_under_way(&self) -> bool {
        self.started && self.hooked.as_ref().is_none_or(|(name, _)| name != "SessionStart")
    }

    /// Refines a reading where a usage limit or a lost login is behind it.
    fn name_outage(&mut self, definition: &Definition, terminal: &Terminal, seen: Reading) -> Reading {
        let rules = &definition.outages;
        let (activity, (outage, said)) = if let Some((said, _)) = rules.menu(terminal) {
            (Activity::Blocked, (Outage::Limit, self.error.clone().unwrap_or(said)))
        } else if seen.activity == Activity::Idle
            && seen.detail.as_deref() == Some("error")
            && let Some(found) = rules.in_error(self.error.as_deref(), terminal)
        {
            (Activity::Idle, found)
        } else if let Some(status) =
            screen::status(definition, terminal).filter(|status| self.started && screen::wants_login(status))
        {
            (Activity::Idle, (Outage::Login, status.message.clone().unwrap_or_default()))
        } else {
            if seen.activity == Activity::Working && self.prompted {
                (self.prompted, self.unjudged) = (false, true);
            }
            return seen;
        };
        if std::mem::take(&mut self.unjudged) {
            self.outage = Some((outage, said));
        }
        reading(activity, Some(outage.word()))
    }

    /// Each piece of evidence, and which of them decided.
    pub fn explain(&self, harness: &Harness, terminal: &Terminal) -> Vec<String> {
        let definition = &harness.definition;
        let by_rule = |rule: Option<&Rule>| match rule {
            Some(rule) => format!("{}, by the rule {}", describe(&rule.reading()), rule.pattern),
            None => "no rule matches".into(),
        };
        let status = screen::status(definition, terminal).map_or("none sent".into(), |status| {
            let parts =
                [Some(&status.state), status.kind.as_ref(), status.id.as_ref(), status.message.as_ref()];
            parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(", ")
        });
        let hooks = self.hooked.as_ref().map_or("none has told of a state".into(), |(name, reading)| {
            format!("{}, by {name}", describe(reading))
        });
        vec![
            format!("status (OSC 7501): {status}"),
            format!(
                "title {:?}: {}",
                terminal.title().trim(),
                by_rule(screen::title_rule(definition, terminal))
            ),
            format!("screen: {}", by_rule(screen::screen_rule(definition, terminal))),
            format!("hooks: {hooks}"),
            format!("input box: {:?}", harness.input_box(terminal)).to_lowercase(),
            format!(
                "so it is {}, decided by {}",
                describe(&self.clone().read(harness, terminal)),
                self.weigh(definition, terminal).0
            ),
        ]
    }

    /// The source that decides, and what it says.
    fn weigh(&self, definition: &Definition, terminal: &Terminal) -> (&'static str, Reading) {
        let on_screen = || screen::screen_rule(definition, terminal);
        let status = screen::status(definition, terminal);
        if let Some(mut said) = status.and_then(from_status) {
            let message = status.and_then(|status| status.message.as_deref()).unwrap_or_default();
            let is_between_turns = !self.in_turn && self.chore.is_none();
            if said.activity == Activity::Working
                && is_between_turns
                && definition.status_at_rest.as_ref().is_some_and(|pattern| pattern.matches(message))
            {
                return ("the hooks, since only a background job runs", reading(Activity::Idle, None));
            }
            // It says that it is blocked, but shows no dialog and takes the next prompt.
            if self.started && status.is_some_and(screen::wants_login) {
                return ("the status", reading(Activity::Idle, Some("error")));
            }
            // The status calls every start-up dialog a permission.
            if said.activity == Activity::Blocked && !self.started {
                let seen = on_screen().filter(|rule| rule.is == Activity::Blocked);
                said.detail = seen.and_then(|rule| rule.detail.clone());
            }
            return ("the status", said);
        }
        let (title, screen) = (screen::title_rule(definition, terminal), on_screen());
        // Where the screen can show idleness and does not, a menu may be open.
        let hooks_tell_idle = !definition.screens.iter().any(|rule| rule.is == Activity::Idle);
        let hooks_at_start =
            definition.hooks.as_ref().is_none_or(|hooks| !hooks.dialect.habits().starts_silent);
        match (screen, title, &self.hooked) {
            // Gemini CLI draws its input box a moment before its trust dialog, and runs a hook after both.
            (Some(screen), None, _)
                if screen.is == Activity::Idle && self.awaits_hook && !self.started && hooks_at_start =>
            {
                ("the lack of a first hook", reading(Activity::Starting, None))
            }
            (Some(screen), title, _)
                if screen.is == Activity::Blocked || title.is_none_or(|title| title.is == screen.is) =>
            {
                ("the screen", screen.reading())
            }
            (_, Some(title), _) => ("the title", title.reading()),
            (.., Some((_, said))) if hooks_tell_idle => ("the hooks", said.clone()),
            _ if !self.started && definition.shows_state() => {
                ("the lack of evidence", reading(Activity::Starting, None))
            }
            _ => ("the lack of evidence", Reading::default()),
        }
    }

    /// It is idle. If it was busy in a turn that no hook has ended, someone broke that turn off.
    fn settle(&mut self, finished: bool) {
        self.started = true;
        let Some(was) = self.busy.take() else { return };
        if self.in_turn && !finished && !self.may_have_ended {
            self.ending = Some(if was == Activity::Blocked { "denied" } else { "interrupted" }.into());
        }
        (self.in_turn, self.chore, self.asked) = (false, None, None);
    }
}

fn from_status(status: &ProgramStatus) -> Option<Reading> {
    Some(match status.state.as_str() {
        "idle" | "done" => reading(Activity::Idle, None),
        "error" => reading(Activity::Idle, Some("error")),
        "working" => reading(Activity::Working, None),
        "blocked" => reading(Activity::Blocked, status.kind.as_deref().filter(|kind| *kind == "question")),
        _ => return None,
    })
}

fn reading(activity: Activity, detail: Option<&str>) -> Reading {
    Reading { activity, detail: detail.map(str::to_owned) }
}

fn describe(reading: &Reading) -> String {
    match &reading.detail {
        Some(detail) => format!("{} ({detail})", reading.activity),
        None => reading.activity.to_string(),
    }
}
