//! Questions for the operator, and the mail that waits for them.

use super::post;
use crate::app::prelude::*;
use crate::domain::bus::Standing;
use crate::domain::text::head;

/// Ask for a decision that only a person can make.
///
/// If `answer` is null, it comes later as mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AskOperator {
    /// The question, with what they need to know to answer it.
    question: String,
    /// Answers that they can pick with one key.
    #[arg(long = "option")]
    #[serde(default)]
    options: Vec<String>,
    /// Such as `90s`.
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

output! { Asked { thread: ThreadId, answer: Option<String> } }

impl Verb for AskOperator {
    type Output = Asked;
    const NAME: &str = "ask_operator";
    const COMMAND: &[&str] = &["ask"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::Adds;
    const DOING: &str = "Waiting for an answer";

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Asked> {
        const MOST_OPTIONS: usize = 9;
        if self.options.len() > MOST_OPTIONS {
            refuse!("a question has at most {MOST_OPTIONS} options", "offer fewer");
        }
        let subject =
            self.question.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().to_owned();
        let question =
            post::compose(cx, &caller.party, Address::One(Party::Operator), &subject, self.question)?;
        let thread = question.thread.clone();
        let options = self.options.iter().map(|option| Message::subject_from(option)).collect();
        post::send(cx, Message { options: Some(options), ..question });

        let deadline = self.wait.map_or(cx.now, |wait| wait.after(cx.now));
        Outcome::wait(Some(Asked { thread: thread.clone(), answer: None }), Some(deadline), move |cx| {
            let open = cx.records.bus.thread(&thread)?;
            let reply =
                open.posts().iter().skip(1).map(|post| &post.message).find(|reply| reply.is_operators());
            (reply.is_some() || open.is_closed() || deadline <= cx.now).then(|| {
                let asked = Asked { thread: thread.clone(), answer: reply.map(|reply| reply.body.clone()) };
                Outcome::done_with_mail(asked, Vec::from_iter(reply.map(|reply| reply.id.clone())))
            })
        })
    }

    fn show(Asked { thread, answer }: Asked) -> String {
        answer.unwrap_or_else(|| format!("Asked, as thread {thread}. The answer will come as mail."))
    }
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    /// A need shows the start of a message; its thread has the rest.
    const SHOWN: usize = 4000;
    cx.records.bus.shelf(Standing::NeedsAttention).filter_map(|open| {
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
            detail: head(&message.body, SHOWN).to_owned(),
            kind,
        })
    })
}

/// Nobody would read the answers to the questions of an agent that has left.
pub fn on_event(cx: &mut Context, event: &AppEvent) {
    let AppEvent::Removed(agent) = event else { return };
    let asked = cx.records.bus.shelf(Standing::NeedsAttention).filter_map(|thread| thread.open_question());
    let own = asked.filter(|asked| asked.from.agent() == Some(agent)).map(|asked| asked.thread.clone());
    for thread in own.collect::<Vec<_>>() {
        post::settle(cx, &thread);
    }
}
