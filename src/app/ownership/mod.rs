//! Who owns which paths: the map in force, the gate that is made of it, grants and breaches.

mod conduct;
mod grants;
mod inquiry;
mod owners;

pub use self::conduct::{
    add_notice, after_tool, before_edit, command_begins, is_checking, take_notices, was_denied, work_landed,
};
pub use self::grants::{GrantAccess, patterns};
pub use self::inquiry::Inquiry;
use crate::app::prelude::*;
use crate::gate::Gate;
use crate::git::links;
use crate::home::workspace::Workspace;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        200: owners::OwnerOf, owners::WhoTouched, owners::MapCoverage;
        220: grants::GrantAccess, grants::RevokeAccess, grants::ListGrants
    },
    needs: |cx| conduct::needs(cx).collect(),
    on_event,
    keep: conduct::keep,
    take_up: conduct::take_up,
    ..Feature::NONE
};

#[derive(Default)]
pub struct OwnershipState {
    /// The gate as last written, and the revision of the records that it was made from.
    published: Option<(Arc<Gate>, u64)>,
    conduct: BTreeMap<Prefix, conduct::Conduct>,
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::Loaded => follow_repos(cx),
        AppEvent::BranchMoved => target_moved(cx),
        AppEvent::Approved(_) | AppEvent::SettingsChanged => refresh(cx, true),
        AppEvent::Renamed(renaming) => conduct::rename(cx, renaming),
        AppEvent::Removed(agent) => {
            cx.state.ownership.conduct.remove(agent);
            cx.failures.clear(&format!("check:{agent:#}"));
        }
        _ => {}
    }
}

/// Reads the map again if it has changed; after a change to the settings or to trust, the workspace too.
pub fn refresh(cx: &mut Context, workspace_too: bool) {
    if workspace_too {
        cx.ownership.set_workspace(Workspace::resolve(&cx.paths, &cx.settings, &cx.approvals));
    }
    if cx.ownership.refresh() || workspace_too {
        cx.state.ownership.published = None;
        cx.report("ownership.yaml", cx.ownership.fault().cloned().map_or(Ok(()), Err));
    }
}

/// Reads again a map that comes from a branch, which may have moved.
pub fn target_moved(cx: &mut Context) {
    if cx.ownership.is_from_a_branch() {
        cx.ownership.doubt();
        refresh(cx, false);
    }
}

/// The gate as it is now. Its file is written first if that is behind, so no hook decides by an older one.
pub fn gate(cx: &mut Context) -> Arc<Gate> {
    let revision = cx.records.gate_revision();
    if let Some((gate, _)) =
        cx.state.ownership.published.clone().filter(|(_, made_from)| *made_from == revision)
    {
        if cx.failures.get("gate").is_some() {
            cx.report("gate", gate.write());
        }
        return gate;
    }
    let gate = Arc::new(Gate::assemble(&cx.paths, &cx.settings, &cx.ownership, &cx.records));
    cx.report("gate", gate.write());
    conduct::drop_allowed(cx, &gate);
    cx.state.ownership.published = Some((gate.clone(), revision));
    gate
}

/// A repo that moved along with the project stays approved.
fn follow_repos(cx: &mut Context) {
    for (name, repo) in cx.settings.config().repos.clone() {
        let Some(command) = cx.settings.repo_command(&name) else { continue };
        let earlier = cx.paths.former.iter().map(|project| links::folded(&project.join(&repo.path)));
        let was_approved = |old: &PathBuf| {
            cx.approvals.allows(&Command::new(command.source.clone(), old.display().to_string()))
        };
        if earlier.filter(was_approved).any(|old| !old.exists()) {
            cx.vouch(command);
        }
    }
    refresh(cx, true);
}

/// Takes in a change to `fleet.yaml` or to the map, if there is one.
pub fn reload_settings(cx: &mut Context) {
    if cx.settings.refresh() {
        cx.report("fleet.yaml", cx.settings.fault().cloned().map_or(Ok(()), Err));
        cx.announce(&AppEvent::SettingsChanged);
    } else {
        refresh(cx, false);
    }
}
