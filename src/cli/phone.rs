//! `fleet phone`, on a terminal and off it.

use super::{Invocation, output};
use crate::app::Verb;
use crate::app::control::ListNeeds;
use crate::client::{self, phone};
use crate::domain::prelude::*;

pub fn run(invocation: &Invocation) -> Result<()> {
    invocation.check_operator("fleet phone")?;
    if !invocation.json && client::check_terminal().is_ok() {
        return phone::run(&invocation.identity);
    }
    output::result(invocation, &phone::survey(), |survey| {
        let fleets: Vec<_> = survey["fleets"].as_array().into_iter().flatten().map(show).collect();
        if fleets.is_empty() { "No fleet is running.".to_owned() } else { fleets.join("\n\n") }
    })
}

/// One fleet's needs as `fleet needs` prints them, with commands that work from any folder.
fn show(fleet: &Value) -> String {
    let [name, project] = ["name", "project"].map(|key| fleet[key].as_str().unwrap_or_default());
    let needs = ListNeeds::output(fleet).map_or_else(|unread| unread.message, ListNeeds::show);
    let needs = fleet["error"].as_str().unwrap_or(&needs);
    let command = format!("\n  $ fleet -C {} ", shlex::try_quote(project).unwrap_or_default());
    format!("== {name}\n{}", needs.replace("\n  $ fleet ", &command))
}
