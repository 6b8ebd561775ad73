//! What will stand still once the operator has gone.

use crate::app::prelude::*;
use crate::app::{ForClients, throttle, waits};
use crate::domain::activity::InputBox;
use crate::domain::courier::Doorbell;
use crate::domain::waits::Wait;

/// Say what is blocked, or about to be, if you leave now. Detaching prints the same.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Outlook {}

output! { Blocking { detached?: Option<usize>, blocking: Vec<Blocker>, #[serde(default)] waits: Vec<Wait> } }

output! { Blocker { kind: String, agent: Option<Prefix>, text: String } }

/// What is likely to stop the agent in a pane.
fn risk(cx: &Context, pane: &Pane) -> Option<Blocker> {
    let (prefix, cli) = (pane.agent.as_ref()?, pane.cli.as_ref()?);
    let harness = cx.settings.harnesses().get(&cli.harness).ok()?;
    let is_typed_at = matches!(harness.doorbell(), Doorbell::Typed { .. });
    let (kind, text) = if is_typed_at && harness.input_box(&pane.terminal) == InputBox::Draft {
        ("draft", "has a draft in its input box, so mail cannot wake it")
    } else if cli.has_asked && cli.condition.activity() == Activity::Working {
        ("may_ask", "has asked permission before, and may stop to ask again")
    } else {
        return None;
    };
    Some(Blocker { kind: kind.to_owned(), agent: Some(prefix.clone()), text: format!("{prefix} {text}") })
}

fn gather(cx: &Context) -> Vec<Blocker> {
    let held = cx.records.throttle.paused.and_then(|_| throttle::start_hold(cx, None));
    let held = held.map(|hold| Blocker { kind: hold.kind, agent: None, text: hold.why });
    // Nobody waits for the operator to read their mail.
    let needs = cx.needs().into_iter().filter(|need| !matches!(need.kind, NeedKind::Mail { .. }));
    let needs = needs.map(|need| Blocker {
        kind: word(&json!(need.kind)["kind"]),
        agent: need.agent,
        text: need.title,
    });
    let stopped = cx.state.waits.stopped().map(|(agent, why)| Blocker {
        kind: "stalled".to_owned(),
        agent: Some(agent.clone()),
        text: why.to_owned(),
    });
    held.into_iter()
        .chain(needs)
        .chain(stopped)
        .chain(cx.panes.iter().filter_map(|pane| risk(cx, pane)))
        .collect()
}

fn outlook(cx: &mut Context, detached: Option<usize>) -> Step<Blocking> {
    waits::afresh(cx, move |cx| {
        let waits =
            cx.state.waits.all().iter().filter(|wait| wait.agent != Party::Operator).cloned().collect();
        Outcome::done(Blocking { detached, blocking: gather(cx), waits })
    })
}

/// The lines that tell of what is blocking; none if nothing is.
fn lines(blocking: &[Blocker]) -> Option<String> {
    const SHOWN: usize = 10;
    let mut all: Vec<_> =
        blocking.iter().map(|it| format!("\n  - {}", it.text.replace(char::is_control, " "))).collect();
    if all.len() > SHOWN {
        let more = all.split_off(SHOWN).len();
        all.push(format!("\n  and {more} more: see `fleet needs`"));
    }
    (!all.is_empty()).then(|| format!("While you are away:{}", all.concat()))
}

impl Verb for Outlook {
    type Output = Blocking;
    const NAME: &str = "outlook";
    const COMMAND: &[&str] = &["outlook"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Blocking> {
        outlook(cx, None)
    }

    fn show(it: Blocking) -> String {
        let line = |wait: &Wait| {
            let who = wait.agent.agent().map_or("", Prefix::short);
            format!("\n  - {who} {}, {}", wait.describe(), Span::between(wait.since, Timestamp::now()))
        };
        let waiting = (!it.waits.is_empty())
            .then(|| format!("Waiting:{}", it.waits.iter().map(line).collect::<String>()));
        let parts: Vec<_> = lines(&it.blocking).into_iter().chain(waiting).collect();
        if parts.is_empty() { "Nothing is about to block.".to_owned() } else { parts.join("\n") }
    }
}

/// Detach every client. All else keeps running.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Detach {}

impl Verb for Detach {
    type Output = Blocking;
    const NAME: &str = "detach";
    const COMMAND: &[&str] = &["detach"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Blocking> {
        cx.effect(Effect::Clients(ForClients::Detach));
        outlook(cx, Some(cx.presence.clients))
    }

    fn show(it: Blocking) -> String {
        cell(lines(&it.blocking))
    }
}
