//! Telling the operator, wherever they are, that something new needs them.

use std::process::{Command, Stdio};

use super::clients::Clients;
use super::event::{Event, Events};
use super::scene::Scene;
use crate::app::Context;
use crate::domain::attention::Need;
use crate::domain::refusal;
use crate::term::outer;

/// Announces those of `needs` that the scene does not yet show. A burst is announced once.
pub fn announce(needs: &[Need], scene: &Scene, cx: &Context, clients: &mut Clients, events: &Events) {
    let known: std::collections::HashSet<&str> = scene.needs.iter().map(|need| need.id.as_str()).collect();
    let is_new = |need: &&Need| !known.contains(need.id.as_str()) && need.since > cx.presence.started;
    let Some(need) = needs.iter().rfind(is_new) else { return };
    let (notify, name) = (&scene.prefs.notify, cx.paths.name());
    let pane = need.agent.as_ref().and_then(|prefix| cx.panes.of_agent(prefix)).map(|pane| pane.id);
    // Someone who is looking at that very pane needs no telling.
    for client in
        clients.iter_mut().filter(|client| !(client.watched && pane.is_some() && client.ui.focused() == pane))
    {
        if notify.bell {
            client.send(outer::BELL);
        }
        if notify.desktop {
            client.send(&outer::notification(&format!("fleet {name}"), &need.title));
        }
    }

    // The failure of this command is itself a need, and must not run it again.
    let Some((program, args)) = notify.command.split_first().filter(|_| need.id != "notify") else { return };
    let mut command = Command::new(program);
    command.args(args).current_dir(&cx.paths.project).stdin(Stdio::null()).stdout(Stdio::null());
    command.env_clear().envs(cx.environment.variables()).envs([
        ("FLEET_NAME", name),
        ("FLEET_NEED", need.title.clone()),
        ("FLEET_NEED_ID", need.id.clone()),
        ("FLEET_NEED_AGENT", need.agent.as_ref().map(|agent| agent.as_str().to_owned()).unwrap_or_default()),
        ("FLEET_NEEDS", needs.len().to_string()),
    ]);
    events.work(move || {
        let failure = match command.status() {
            Ok(status) => (!status.success()).then(|| status.to_string()),
            Err(error) => Some(error.to_string()),
        };
        let refusal = |cause| refusal!("notify.command failed: {cause}", "mend it in config.yaml");
        Event::Duty("notify", failure.map(refusal).map_or(Ok(()), Err))
    });
}
