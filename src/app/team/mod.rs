//! Keeping the home in step with a team's, and saying when it is not.

mod offline;
#[cfg(test)]
mod simulation;
mod sync;

use crate::app::prelude::*;
use crate::domain::config::SyncMode;
use crate::team::{self, Standing};

pub const FEATURE: Feature =
    Feature { verbs: verbs! { 45: sync::SyncHome }, reconcile, needs, on_event, ..Feature::NONE };

/// Under `sync: auto`, the time between tries. It is the shorter one if the home has changed or the last try failed.
const BUSY_PACE: Span = Span::seconds(30);
const QUIET_PACE: Span = Span::seconds(300);

/// How long after the last sync the home counts as behind.
const STALE_ON_AUTO: Span = Span::seconds(900);
const STALE_BY_HAND: Span = Span::seconds(86_400);

#[derive(Default)]
pub struct TeamState {
    has_remote: bool,
    synced: Option<Timestamp>,
    tried: Option<Timestamp>,
    /// Why the last try failed, and since when they have.
    failure: Option<(Refusal, Timestamp)>,
    is_syncing: bool,
    has_changed: bool,
    is_behind: bool,
    /// What came is on its way to the home's files.
    is_concluding: bool,
    conflicts: Vec<String>,
}

impl TeamState {
    /// A word for the top bar, unless all is well.
    pub fn trouble(&self) -> Option<&'static str> {
        if self.failure.is_some() { Some("sync failing") } else { self.is_behind.then_some("sync behind") }
    }
}

fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let (team, is_auto) = (&mut cx.state.team, cx.settings.config().sync == SyncMode::Auto);
    if !team.has_remote || team.is_syncing {
        return None;
    }
    let stale = team
        .synced
        .map_or(cx.now, |synced| if is_auto { STALE_ON_AUTO } else { STALE_BY_HAND }.after(synced));
    team.is_behind = stale <= cx.now;
    let pace = if team.has_changed || team.failure.is_some() { BUSY_PACE } else { QUIET_PACE };
    let due = is_auto.then(|| team.tried.map_or(cx.now, |tried| pace.after(tried)));
    if due.is_some_and(|due| due <= cx.now) {
        sync::begin_unasked(cx);
    }
    due.into_iter().chain([stale]).filter(|time| *time > cx.now).min()
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::Started { .. } => {
            let paths = cx.paths.clone();
            cx.work(
                move || (Standing::load(&paths), team::conflicts(&paths.home)),
                |(standing, conflicts), cx| {
                    let team = &mut cx.state.team;
                    if team.tried.is_none() {
                        (team.has_remote, team.synced, team.conflicts) =
                            (standing.remote.is_some(), standing.synced, conflicts);
                    }
                },
            );
        }
        AppEvent::HomeChanged => cx.state.team.has_changed = true,
        AppEvent::Saved { in_home: true } if std::mem::take(&mut cx.state.team.is_concluding) => {
            let local = sync::local(cx);
            cx.work(move || team::conclude(&local), |_, _| ());
        }
        _ => {}
    }
}

/// A remote that is out of reach shows only in the top bar, until it has been so for long.
fn needs(cx: &Context) -> Vec<Need> {
    let (team, home) = (&cx.state.team, &cx.paths.home);
    let need = |id, since, title: String, detail| Need {
        id,
        since,
        agent: None,
        title: Message::subject_from(&title),
        detail,
        kind: NeedKind::Failure,
    };
    let open = team
        .conflicts
        .iter()
        .map(|path| (path, home.join(team::theirs(path))))
        .filter(|(_, theirs)| theirs.exists());
    let conflicts = open.map(|(path, theirs)| {
        let detail = format!("Yours stays in force, and the team's is in {}. Make yours what both should have, and delete that file.", theirs.display());
        need(format!("team:{path}"), team.synced.unwrap_or(cx.now), format!("{path} is in conflict with the team's"), detail)
    });
    let lasting =
        team.failure.iter().filter(|_| team.is_behind && cx.settings.config().sync == SyncMode::Auto);
    conflicts
        .chain(lasting.map(|(why, since)| {
            need(format!("team:{since}"), *since, format!("sync fails: {}", why.message), why.report())
        }))
        .collect()
}
