//! `fleet hook`. It decides the gate itself, and relays everything to the server.
//!
//! Only the hook before an edit fails closed. Any other, whatever goes wrong, prints nothing and succeeds.

use std::io::{self, Read};
use std::panic::catch_unwind;
use std::sync::LazyLock;

use super::{Invocation, output};
use crate::domain::config::GateMode;
use crate::domain::ownership::Breach;
use crate::domain::prelude::*;
use crate::gate::Gate;
use crate::harness::{Dialect, HookEvent, HookReply};
use crate::home::paths::FleetPaths;
use crate::os::channel::{self, LINE_LIMIT};
use crate::wire::link::Link;
use crate::wire::{Op, Request};

/// How long a hook waits for a server that is restarting.
const PATIENCE: Duration = Duration::from_secs(5);

/// The CLIs' names for the hook before a tool.
const BEFORE_TOOL: [&str; 2] = ["PreToolUse", "BeforeTool"];

/// What the gate made of a hook.
#[derive(Default)]
struct Ruling {
    breaches: Vec<Breach>,
    /// What the hook prints to stop the edit.
    denial: Option<String>,
    /// It is an edit that may go ahead, to which the server has nothing to add.
    is_cleared: bool,
}

pub fn run(invocation: &Invocation, harness: String) -> Result<()> {
    // Read even when it is not wanted, since the CLI takes a closed pipe for a failure.
    let mut bytes = Vec::new();
    let _ = io::stdin().take(LINE_LIMIT as u64).read_to_end(&mut bytes);
    if bytes.len() == LINE_LIMIT {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    }
    let Some(identity) = invocation.agent() else { return Ok(()) };
    // A headless run has no paths of its own and gets no mail, but its CLI may have fleet's hooks installed.
    if identity.starts_with("task-") && std::env::var_os("FLEET_TASK").is_some() {
        return Ok(());
    }
    let Ok(mut payload) = channel::parse::<Value>(&bytes) else {
        if BEFORE_TOOL.iter().any(|name| String::from_utf8_lossy(&bytes).contains(&format!("\"{name}\""))) {
            block(&refusal!("fleet cannot read this tool call", "if it is very large, make it in parts"));
        }
        return Ok(());
    };

    let paths = invocation.paths();
    let joined = identity.parse::<Prefix>().ok().filter(|_| invocation.identity.agent.is_none());
    let folder = payload["cwd"].as_str().map(PathBuf::from);
    let gate = LazyLock::new(|| match &joined {
        Some(agent) => Gate::for_session(&paths.clone()?, agent, folder.as_deref()),
        None => Gate::read(&paths.clone()?),
    });
    let gated = || Some(<dyn Dialect>::of(&harness, &gate.as_ref().ok()?.harnesses));
    if let Some(dialect) = <dyn Dialect>::named(&harness).or_else(gated) {
        dialect.complete(&mut payload);
    }
    let mut ruling = Ruling::default();
    if BEFORE_TOOL.iter().any(|name| payload["hook_event_name"] == *name) {
        ruling =
            catch_unwind(|| rule(&gate, identity, joined.clone(), &harness, &payload)).unwrap_or_else(|_| {
                block(&refusal!("fleet's gate hit a bug", "tell the operator with ask_operator"))
            });
    }
    if let Some(denial) = &ruling.denial {
        output::raw(denial.as_bytes())?;
    }
    let hook =
        Op::Hook { harness, payload, parent: std::os::unix::process::parent_id(), breaches: ruling.breaches };
    if let Ok(paths) = &paths {
        let _ = relay(invocation, paths, hook, ruling.is_cleared);
    }
    Ok(())
}

/// Stops the tool in the way that every CLI understands.
fn block(refusal: &Refusal) -> ! {
    output::refuse(refusal);
    std::process::exit(2)
}

/// `identity` is a launch's `FLEET_AGENT`, unless a session has `joined` under that name.
fn rule(
    gate: &Result<Gate>,
    identity: &str,
    joined: Option<Prefix>,
    harness: &str,
    payload: &Value,
) -> Ruling {
    let dialect = <dyn Dialect>::of(harness, gate.as_ref().map_or(&BTreeMap::new(), |gate| &gate.harnesses));
    let hook = dialect.read(payload);
    let (edits, is_command) = match &hook.event {
        HookEvent::BeforeTool(call) if call.edits => (&call.changes, call.is_command),
        _ => return Ruling::default(),
    };
    let deny = |reason: String| dialect.print(&hook, HookReply::Deny(reason));
    let undecided = |cause: &str| {
        let refusal =
            refusal!("fleet cannot tell whether you may edit this: {cause}", "tell the operator, and stop");
        Ruling { denial: deny(refusal.report()), ..Ruling::default() }
    };
    match gate.as_ref().map(|gate| (gate, joined.or_else(|| gate.identify(identity)))) {
        Err(refusal) => undecided(&refusal.message),
        Ok((gate, _)) if gate.mode == GateMode::Off => Ruling::default(),
        Ok((_, None)) => undecided("FLEET_AGENT is unknown or outdated"),
        Ok((gate, Some(agent))) => {
            let breaches = gate.check_edits(&agent, edits);
            let stops = gate.stops(&agent, &breaches);
            let denial = stops.then(|| deny(Breach::report(&breaches))).flatten();
            Ruling { denial, is_cleared: breaches.is_empty() && !is_command, breaches }
        }
    }
}

fn relay(invocation: &Invocation, paths: &FleetPaths, hook: Op, is_cleared: bool) -> Result<()> {
    let mut link = Link::connect_within(paths, PATIENCE)?;
    if matches!(&hook, Op::Hook { breaches, .. } if !breaches.is_empty()) {
        // A hook that runs into the CLI's timeout is ignored, denial and all, so a stuck server must not hold it.
        let _ = link.socket().set_read_timeout(Some(PATIENCE));
    }
    let request = Request::new(&invocation.identity, hook);
    if is_cleared && link.send(&request, None).is_ok() {
        return Ok(());
    }
    let answer = link.ask(&request)?;
    if let Some(text) = answer.result.as_str() {
        output::raw(text.as_bytes())?;
    }
    link.confirm(&invocation.identity, answer)
}
