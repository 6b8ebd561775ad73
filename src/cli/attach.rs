//! The commands that show a fleet on this terminal.

use super::{Invocation, lifecycle, output, progress};
use crate::client::{self, Options};
use crate::domain::Refusal;
use crate::home::site::Site;
use crate::wire::Leave;
use crate::wire::link::Link;

/// `fleet`, with no command.
pub fn default(invocation: &Invocation) -> Result<(), Refusal> {
    invocation.check_operator("fleet")?;
    let site = invocation.site()?;
    client::check(&site)?;
    let link = progress::during(lifecycle::STARTING, || Link::start(&site))?;
    show(invocation, site, link, Options::default())
}

pub fn existing(invocation: &Invocation, options: Options) -> Result<(), Refusal> {
    if let Some(address) = options.ssh.clone() {
        invocation.check_operator("fleet attach --ssh")?;
        return client::remote::attach(&address, options);
    }
    let site = invocation.site()?;
    let link = Link::connect(&site)?;
    client::check(&site)?;
    show(invocation, site, link, options)
}

pub fn demo(invocation: &Invocation) -> Result<(), Refusal> {
    invocation.check_operator("fleet demo")?;
    client::check_terminal()?;
    let site = crate::demo::prepare()?;
    client::check(&site)?;
    let link = Link::connect(&site)?;
    show(invocation, site, link, Options::default())
}

/// What is about to block, unless the server is slow to say: the shell must come back.
fn outlook(invocation: &Invocation, site: Site) -> Option<String> {
    let (identity, (sender, answer)) = (invocation.identity.clone(), std::sync::mpsc::channel());
    let ask = move || Link::connect(&site)?.call(&identity, "outlook", serde_json::json!({}));
    std::thread::spawn(move || sender.send(ask()).is_ok());
    crate::app::control::outlook::lines(
        &answer.recv_timeout(std::time::Duration::from_secs(1)).ok()?.ok()?.result,
    )
}

/// Attaches, and follows the person from fleet to fleet.
fn show(
    invocation: &Invocation,
    mut site: Site,
    mut link: Link,
    mut options: Options,
) -> Result<(), Refusal> {
    loop {
        site = match client::attach(&site, link, &invocation.identity, options.clone())? {
            Leave::Switch(project) => {
                Site::running().into_iter().find(|other| other.project == project).unwrap_or(site)
            }
            Leave::Demo => crate::demo::prepare()?,
            Leave::Stopped => return output::text(&format!("[the fleet of {} has stopped]", site.name())),
            Leave::Detached => {
                let is_here = Site::locate(None).is_ok_and(|here| here.project == site.project);
                let project = site.project.to_string_lossy();
                let place = shlex::try_quote(&project)
                    .ok()
                    .filter(|_| !is_here)
                    .map(|quoted| format!(" -C {quoted}"));
                // After a hang-up there is nowhere to say this.
                let _ = output::text(&format!(
                    "[detached from {}; `fleet{}` brings it back]",
                    site.name(),
                    place.unwrap_or_default()
                ));
                let _ = outlook(invocation, site).map(|lines| output::text(&lines));
                return Ok(());
            }
        };
        client::check(&site)?;
        (link, options.name) = (Link::connect(&site)?, None);
    }
}
