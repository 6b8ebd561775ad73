//! Requests, from their bytes to their verbs. No worker runs and no effect is carried out.

use std::cell::RefCell;

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::app::{self, CallState, Context, Presence, Rank, Records, call, delivery, mail};
use crate::domain::{Fact, Ledger, Size};
use crate::home::paths::FleetPaths;
use crate::mcp::{self, Routed};
use crate::wire::{Identity, Op, Request};

const CALLERS: [&str; 3] = ["operator", "api-", "db-"];

thread_local! {
    /// Made once, since that reads every harness.
    static FLEET: RefCell<(Context, TempDir)> = RefCell::new(scratch_fleet());
}

fn scratch_fleet() -> (Context, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let [project, home, state, socket] =
        ["shop", "home", "state", "socket"].map(|name| folder.path().join(name));
    let documents = Default::default();
    let presence = Presence::new(Timestamp::UNIX_EPOCH, 0, Size { cols: 80, rows: 24 }, documents);
    let paths = FleetPaths { project, home, state, socket, ..FleetPaths::default() };
    (Context::new(paths, Records::new(Ledger::default(), Default::default()), presence), folder)
}

fn start_afresh(cx: &mut Context) {
    cx.records = Records::new(Ledger::default(), Default::default());
    (cx.panes, cx.windows, cx.timeline, cx.failures, cx.state) = Default::default();
    cx.take_effects();
    for prefix in &CALLERS[1..] {
        let agent = json!({
            "fact": "agent", "prefix": prefix, "responsibility": "Its part", "harness": "shell", "color": 0,
            "lifecycle": "exited", "created": cx.now, "isolated": false,
        });
        cx.record(serde_json::from_value::<Fact>(agent).unwrap());
    }
}

/// Each line is a request, or else shorthand for one.
pub fn requests(data: &[u8]) {
    FLEET.with_borrow_mut(|(cx, _)| {
        start_afresh(cx);
        for request in data
            .split(|byte| *byte == b'\n')
            .filter_map(|line| Request::parse(line).ok().or_else(|| shorthand(line)))
        {
            handle(request, cx);
            cx.reconcile();
            cx.needs();
        }
        for line in cx.records.take_batch().into_iter().flat_map(|batch| batch.lines) {
            assert!(
                serde_json::from_str::<Fact>(&line).is_ok(),
                "the journal could not be read back: {line}"
            );
        }
    });
}

/// A byte for the verb and one for the caller, then the arguments in order with tabs between. Mutation alone would
/// seldom find the names of either.
fn shorthand(line: &[u8]) -> Option<Request> {
    let [verb, caller, values @ ..] = line else { return None };
    let verb = app::catalog().nth(usize::from(*verb))?;
    let (schema, values) = ((verb.schema)(), str::from_utf8(values).ok()?);
    let value = |kind: &Value, text: &str| match kind.as_str() {
        Some("string") => json!(text),
        Some("array") => json!(text.split(',').collect::<Vec<_>>()),
        Some("boolean") => json!(true),
        _ => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
    };
    let given =
        schema["properties"].as_object()?.iter().zip(values.split('\t')).filter(|(_, text)| !text.is_empty());
    let args: Map<_, _> =
        given.map(|((name, about), text)| (name.clone(), value(&about["type"], text))).collect();
    let acting_as = Some(CALLERS[usize::from(*caller) % CALLERS.len()].to_owned());
    let op = Op::Call { verb: verb.name.to_owned(), args: args.into() };
    Some(Request { id: String::new(), identity: Identity { acting_as, ..Identity::default() }, op })
}

fn handle(Request { identity, op, .. }: Request, cx: &mut Context) -> Option<()> {
    let caller = call::identify(cx, &identity, &op).ok()?;
    let (verb, args) = match op {
        Op::Call { verb, args } => (verb, args),
        Op::Mcp { message } => match mcp::route(
            &message,
            Some(&mcp::Offer { rank: Rank::Architect, topics: Default::default() }),
        ) {
            Routed::Call { verb, args, .. } => (verb.name.to_owned(), args),
            Routed::Answer(_) | Routed::Cancel(_) => return None,
        },
        Op::Hook { harness, payload, parent, breaches } => {
            return delivery::handle_hook(cx, &caller, &harness, &payload, parent, breaches).map(drop).ok();
        }
        Op::Confirm { receipt } => {
            mail::confirm(cx, &caller.party, &receipt);
            return None;
        }
        Op::Attach(_) | Op::Resized | Op::Goodbye | Op::Events { .. } => return None,
    };
    match call::run(cx, &caller, &verb, args).ok()? {
        CallState::Done(answer) => drop((app::find(&verb).unwrap().show)(&answer.result).unwrap()),
        CallState::Wait(mut wait) => drop((wait.check)(cx)),
        CallState::Work(_) => {}
    }
    Some(())
}
