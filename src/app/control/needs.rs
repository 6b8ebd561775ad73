//! The verbs that list what needs the operator, add to it and settle it.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attention::gather;
use crate::app::kernel::verb::{items, table, text};
use crate::app::mail::post;
use crate::app::{Access, Caller, Context, Outcome, Step, Verb, Wait};
use crate::domain::attention::NeedKind;
use crate::domain::bus::Message;
use crate::domain::{Address, Party, Refusal, Span};
use crate::wire::Answer;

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
            ) => cx.failures.dismiss(&self.id, cx.now),
            // It has been refused already, so nobody waits.
            Some(NeedKind::Review { id })
                if cx.records.ledger().hand_ins().alarmed().any(|own| own.id == *id) =>
            {
                cx.failures.dismiss(&self.id, cx.now);
            }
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
        let asked = pane.cli.as_mut().and_then(|cli| cli.permission.as_mut());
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
    const DOING: &str = "Waiting for an answer";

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
