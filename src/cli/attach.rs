//! The commands that show a fleet on this terminal.

use super::{Invocation, lifecycle, output, progress};
use crate::app::Verb;
use crate::app::control::{Detach, Outlook};
use crate::client::{self, Options};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::wire::Leave;
use crate::wire::link::Link;

/// `fleet`, with no command.
pub fn default(invocation: &Invocation) -> Result<()> {
    invocation.check_operator("fleet")?;
    let paths = invocation.paths()?;
    client::check(&paths)?;
    let link = progress::during(lifecycle::STARTING, || Link::start(&paths))?;
    show(invocation, paths, link, Options::default())
}

pub fn existing(invocation: &Invocation, options: Options) -> Result<()> {
    if let Some(address) = options.ssh.clone() {
        invocation.check_operator("fleet attach --ssh")?;
        return client::remote::attach(&address, options);
    }
    let paths = invocation.paths()?;
    let link = Link::connect(&paths)?;
    client::check(&paths)?;
    show(invocation, paths, link, options)
}

pub fn demo(invocation: &Invocation) -> Result<()> {
    invocation.check_operator("fleet demo")?;
    client::check_terminal()?;
    let paths = crate::demo::prepare()?;
    client::check(&paths)?;
    let link = Link::connect(&paths)?;
    show(invocation, paths, link, Options::default())
}

/// What is about to block. A slow server is not waited for, so that the person gets their shell back.
fn outlook(invocation: &Invocation, paths: FleetPaths) -> Option<String> {
    let (identity, (sender, answer)) = (invocation.identity.clone(), std::sync::mpsc::channel());
    let ask = move || Link::connect(&paths)?.call(&identity, Outlook::NAME, serde_json::Value::Null);
    std::thread::spawn(move || sender.send(ask()).is_ok());
    let answer = answer.recv_timeout(std::time::Duration::from_secs(1)).ok()?.ok()?;
    Detach::output(&answer.result).map(Detach::show).ok()
}

/// Attaches, and follows the person from fleet to fleet.
fn show(invocation: &Invocation, mut paths: FleetPaths, mut link: Link, mut options: Options) -> Result<()> {
    loop {
        if !options.read_only && invocation.identity.agent.is_none() {
            crate::home::login::lend(&paths);
        }
        paths = match client::attach(&paths, link, &invocation.identity, options.clone())? {
            Leave::Switch(project) => {
                FleetPaths::running().into_iter().find(|other| other.project == project).unwrap_or(paths)
            }
            Leave::Demo => crate::demo::prepare()?,
            Leave::Stopped => return output::text(&format!("[the fleet of {} has stopped]", paths.name())),
            Leave::Detached => {
                let is_here = FleetPaths::locate(None).is_ok_and(|here| here.project == paths.project);
                let project = paths.project.to_string_lossy();
                let place = shlex::try_quote(&project)
                    .ok()
                    .filter(|_| !is_here)
                    .map(|quoted| format!(" -C {quoted}"));
                // After a hang-up there is nowhere to say this.
                let _ = output::text(&format!(
                    "[detached from {}; `fleet{}` brings it back]",
                    paths.name(),
                    place.unwrap_or_default()
                ));
                if let Some(lines) = outlook(invocation, paths) {
                    let _ = output::text(&lines);
                }
                return Ok(());
            }
        };
        client::check(&paths)?;
        (link, options.name) = (Link::connect(&paths)?, None);
    }
}
