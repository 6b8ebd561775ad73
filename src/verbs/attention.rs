//! The one queue of all that needs the operator, and the verbs that add to it and settle it.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spec::{items, table, text};
use super::{Access, Caller, Context, Outcome, Step, Verb, Wait, delivery, post};
use crate::domain::activity::Activity;
use crate::domain::agents::Lifecycle;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{Message, Standing};
use crate::domain::{Address, Party, Refusal, Span};
use crate::os::process::Exit;
use crate::panes::Pane;
use crate::wire::Answer;

/// Everything that waits for the operator, the oldest first.
pub fn gather(cx: &Context) -> Vec<Need> {
    let standing = cx
        .failures
        .iter()
        .cloned()
        .chain(resume(cx))
        .chain(super::leases::needs(cx))
        .chain(super::issues::needs(cx))
        .chain(delivery::needs(cx))
        .chain(super::outages::needs(cx))
        .chain(super::sleep::needs(cx))
        .chain(super::wake::needs(cx))
        .chain(super::sessions::needs(cx))
        .chain(super::pauses::needs(cx))
        .chain(super::usage::budgets::needs(cx))
        .chain(super::landing::needs(cx))
        .chain(super::tasks::needs(cx))
        .chain(super::guard::needs(cx));
    let all = dialogs(cx).chain(threads(cx)).chain(proposals(cx)).chain(untrusted(cx)).chain(standing);
    let mut needs: Vec<Need> = Vec::new();
    let mut seen = std::collections::HashSet::new();
    needs.extend(all.filter(|need| !cx.failures.is_dismissed(&need.id) && seen.insert(need.id.clone())));
    needs.sort_by_key(|need| need.since);
    needs
}

fn dialogs(cx: &Context) -> impl Iterator<Item = Need> {
    cx.panes.iter().filter_map(|pane| {
        let occupant =
            pane.occupant.as_ref().filter(|occupant| occupant.condition.activity() == Activity::Blocked)?;
        let (asked, since) = (occupant.permission.as_ref(), occupant.condition.since);
        let what = match (asked, occupant.condition.reading.detail.as_deref()) {
            // Its outage is told of, once for all who share it.
            (_, Some("limit")) if pane.agent.is_some() => return None,
            (_, Some("question")) => "has a question".to_owned(),
            (Some(asked), _) => format!("asks permission: {}", asked.summary),
            (None, Some("permission")) => "asks permission".to_owned(),
            (None, Some("trust")) => "asks whether to trust its folder".to_owned(),
            (None, _) => "shows a dialog".to_owned(),
        };
        Some(Need {
            id: format!("dialog:{}:{}", pane.id, since.as_millisecond()),
            since,
            agent: pane.agent.clone(),
            title: Message::subject_from(&format!("{} {what}", pane.name)),
            detail: asked.map(|asked| asked.detail.clone()).unwrap_or_default(),
            kind: NeedKind::Dialog {
                pane: pane.name.clone(),
                answerable: asked.is_some_and(|asked| asked.answerable),
            },
        })
    })
}

fn threads(cx: &Context) -> impl Iterator<Item = Need> {
    /// A need shows the start of a message; its thread has the rest.
    const SHOWN: usize = 4000;
    cx.records.bus().shelf(Standing::NeedsAttention).filter_map(|open| {
        let thread = open.id().clone();
        let (message, kind) = match open.open_question() {
            Some(asked) => {
                (asked, NeedKind::Question { thread, options: asked.options.clone().unwrap_or_default() })
            }
            None => (open.unread_by_operator()?, NeedKind::Mail { thread }),
        };
        let unverified = if message.verified { "" } else { " (unverified)" };
        Some(Need {
            id: format!("mail:{}", message.id),
            since: message.date,
            agent: message.from.agent().cloned(),
            title: format!("{}{unverified}: {}", message.from, message.subject),
            detail: message.body[..message.body.floor_char_boundary(SHOWN)].to_owned(),
            kind,
        })
    })
}

fn proposals(cx: &Context) -> impl Iterator<Item = Need> {
    let unspawned = cx.records.roster().awake().filter(|agent| agent.lifecycle == Lifecycle::Unspawned);
    unspawned.filter(|agent| cx.launches.stage(&agent.prefix).is_none()).map(|agent| {
        let unsigned = if cx.records.listings().contains_key(&agent.prefix) {
            crate::home::proposals::FILE
        } else {
            "operator"
        };
        let proposer = agent.parent.as_ref().map_or(unsigned, |parent| parent.as_str());
        let model = agent.model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
        let place = if agent.isolated { "a worktree of its own" } else { "your checkout" };
        let queued = cx.records.bus().queued(&agent.party()).next().map(|mail| mail.body.as_str());
        let first = super::proposals::launch_prompt(cx, &agent.prefix).or(queued);
        let first = first.map(|body| format!("\n\nFirst mail:\n{body}"));
        let paths =
            if agent.owns.is_empty() { String::new() } else { format!("\nOwns {}", agent.owns.join(", ")) };
        Need {
            id: format!("proposal:{}", agent.prefix),
            since: agent.created,
            agent: agent.parent.clone(),
            title: format!("{proposer} proposes {}", agent.prefix),
            detail: format!(
                "{}{paths}\nRuns {}{model} in {place}.{}",
                agent.responsibility,
                agent.harness,
                first.unwrap_or_default()
            ),
            kind: NeedKind::Proposal { prefix: agent.prefix.clone() },
        }
    })
}

fn untrusted(cx: &Context) -> impl Iterator<Item = Need> {
    cx.launches.untrusted().flat_map(|(prefix, since, commands)| {
        commands.iter().map(move |command| Need {
            id: format!("trust:{}", command.digest),
            since,
            agent: Some(prefix.clone()),
            title: Message::subject_from(&format!("{prefix} waits for you to approve {}", command.source)),
            detail: command.text.clone(),
            kind: NeedKind::Trust { digest: command.digest.clone() },
        })
    })
}

/// The panes that a shutdown ended.
pub fn resumable(cx: &Context) -> impl Iterator<Item = &Pane> {
    let starting =
        |pane: &Pane| pane.agent.as_ref().is_some_and(|prefix| cx.launches.stage(prefix).is_some());
    cx.panes
        .iter()
        .filter(move |pane| pane.exit() == Some(Exit::Shutdown) && pane.run.is_none() && !starting(pane))
}

fn resume(cx: &Context) -> Option<Need> {
    let line = |pane: &Pane| format!("{}  {}\n", pane.name, pane.command().join(" "));
    let lines: Vec<String> = resumable(cx).map(line).collect();
    (!lines.is_empty()).then(|| Need {
        id: "resume".to_owned(),
        since: cx.presence.started,
        agent: None,
        title: format!(
            "Resume {} that a shutdown ended",
            if lines.len() == 1 { "the pane" } else { "the panes" }
        ),
        detail: lines.concat(),
        kind: NeedKind::Resume,
    })
}

/// List all that needs you, the oldest first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListNeeds {}

impl Verb for ListNeeds {
    const NAME: &str = "list_needs";
    const COMMAND: &[&str] = &["needs"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        Outcome::done(json!({"needs": gather(cx)}))
    }

    fn show(result: &Value) -> String {
        let row = |need: &Value| {
            let settle = match text(need, "kind") {
                "dialog" if need["answerable"] == true => {
                    format!("agent permit {} allow|deny", text(need, "pane"))
                }
                "dialog" => format!("attach {}", text(need, "pane")),
                "question" => format!("mail reply {} ANSWER", text(need, "thread")),
                "mail" => format!("mail show {}", text(need, "thread")),
                "proposal" => format!("agent approve|reject {}", text(need, "prefix")),
                "paused" => {
                    let agents: Vec<_> = items(need, "agents").filter_map(Value::as_str).collect();
                    format!("mail release {}", agents.join(" "))
                }
                "claim" => format!(
                    "release {} --holder {}",
                    shlex::try_quote(text(need, "resource")).unwrap_or_default(),
                    text(need, "holder")
                ),
                "issue" => format!(
                    "issue show|assign|close {}",
                    shlex::try_quote(text(need, "issue")).unwrap_or_default()
                ),
                "breach" => {
                    let path = shlex::try_quote(text(need, "path")).unwrap_or_default();
                    format!("grant {} {path}", text(need, "prefix"))
                }
                "budget" => format!("budget allow {}", text(need, "agent")).trim_end().to_owned(),
                "review" => format!("merge diff|approve|send-back {}", text(need, "hand_in")),
                "blocked" => format!("merge retry|cancel {}", text(need, "hand_in")),
                "task" => format!("task show|accept|retry|cancel {}", text(need, "task")),
                "failure" => format!("dismiss {}", text(need, "id")),
                other => other.to_owned(),
            };
            let options =
                items(need, "options").filter_map(Value::as_str).map(|option| format!("- {option}"));
            let detail = text(need, "detail").lines().take(8).map(str::to_owned).chain(options);
            let detail: String = detail.map(|line| format!("    {line}\n")).collect();
            vec![format!("{}\n{detail}  $ fleet {settle}", text(need, "title"))]
        };
        table(items(result, "needs").map(row), "Nothing needs you.")
    }
}

/// Take a failure or an offer off the list of what needs you.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dismiss {
    /// Its id, from `fleet needs`.
    id: String,
}

impl Verb for Dismiss {
    const NAME: &str = "dismiss";
    const COMMAND: &[&str] = &["dismiss"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let needs = gather(cx);
        match needs.iter().find(|need| need.id == self.id).map(|need| &need.kind) {
            Some(
                NeedKind::Breach { .. }
                | NeedKind::Failure
                | NeedKind::Resume
                | NeedKind::Budget { stopped: false }
                | NeedKind::Claim { .. }
                | NeedKind::Issue { .. },
            ) => cx.failures.dismiss(&self.id),
            Some(_) => {
                return Err(Refusal::new(
                    "someone is waiting on that",
                    "`fleet needs` says how to answer it",
                ));
            }
            None => {
                return Err(Refusal::unknown(
                    "need",
                    &self.id,
                    needs.iter().map(|need| &need.id),
                    "see `fleet needs`",
                ));
            }
        }
        Outcome::done(json!({"id": self.id}))
    }
}

/// Allow or deny what an agent is asking permission for.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerPermission {
    /// The agent's name.
    name: String,
    /// Whether it may go ahead.
    #[arg(action = clap::ArgAction::Set, value_name = "allow|deny", value_parser = verdict)]
    allow: bool,
}

fn verdict(word: &str) -> Result<bool, &'static str> {
    match word {
        "allow" => Ok(true),
        "deny" => Ok(false),
        _ => Err("write allow or deny"),
    }
}

impl Verb for AnswerPermission {
    const NAME: &str = "answer_permission";
    const COMMAND: &[&str] = &["agent", "permit"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let pane = cx.panes.find_mut(&self.name)?;
        let asked = pane.occupant.as_mut().and_then(|occupant| occupant.permission.as_mut());
        let Some(asked) = asked.filter(|asked| asked.answerable) else {
            let message = format!("{} has no request that can be answered from outside its pane", pane.name);
            return Err(Refusal::new(message, format!("look at it with `fleet attach {}`", pane.name)));
        };
        asked.allowed = Some(self.allow);
        Outcome::done(json!({"name": pane.name, "allowed": self.allow, "request": asked.summary}))
    }
}

/// Ask for a decision that only a person can make.
///
/// If `answer` is null, it comes later as mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskOperator {
    /// The question, with what they need to know to answer it.
    question: String,
    /// Answers that they can pick with one key.
    #[arg(long = "option")]
    #[serde(default)]
    options: Vec<String>,
    /// How long to wait for it, such as `90s`.
    #[arg(long)]
    #[serde(default, deserialize_with = "patience")]
    wait: Option<Span>,
}

/// Reads `wait`, for which `true` means five minutes.
fn patience<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Span>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Bool(waits) => Ok(waits.then_some(Span::seconds(300))),
        other => Option::deserialize(other).map_err(serde::de::Error::custom),
    }
}

impl Verb for AskOperator {
    const NAME: &str = "ask_operator";
    const COMMAND: &[&str] = &["ask"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        const MOST_OPTIONS: usize = 9;
        if self.options.len() > MOST_OPTIONS {
            return Err(Refusal::new(
                format!("a question has at most {MOST_OPTIONS} options"),
                "offer fewer",
            ));
        }
        let subject =
            self.question.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().to_owned();
        let question =
            post::compose(cx, &caller.party, Address::One(Party::Operator), &subject, self.question)?;
        let thread = question.thread.clone();
        let options = self.options.iter().map(|option| Message::subject_from(option)).collect();
        post::send(cx, Message { options: Some(options), ..question });

        let (unanswered, deadline) =
            (json!({"thread": thread, "answer": null}), self.wait.map_or(cx.now, |wait| wait.after(cx.now)));
        let interim = Some(unanswered.clone());
        let check = move |cx: &mut Context| {
            let open = cx.records.bus().thread(&thread)?;
            let answer =
                open.posts().iter().skip(1).map(|post| &post.message).find(|reply| reply.is_operators());
            match answer {
                Some(reply) => {
                    let result = json!({"thread": thread, "answer": reply.body});
                    Some(Ok(Answer { result, receipt: vec![reply.id.clone()] }))
                }
                None => (open.is_closed() || deadline <= cx.now).then(|| Ok(unanswered.clone().into())),
            }
        };
        Ok(Outcome::Wait(Wait { check: Box::new(check), deadline: Some(deadline), interim }))
    }

    fn show(result: &Value) -> String {
        let later = || format!("Asked, as thread {}. The answer will come as mail.", text(result, "thread"));
        result["answer"].as_str().map_or_else(later, str::to_owned)
    }
}
