//! Mail that is held because two agents would not stop answering each other.

use crate::app::prelude::*;
use crate::domain::bus::loop_guard;

/// Pauses the sender and recipient of `message`, just sent, if it is one round too many.
pub fn guard(cx: &mut Context, message: &Message) {
    if let Some(agents) = cx.records.loop_guard.overheated(message, cx.settings.config().limits) {
        cx.note(
            Party::Fleet,
            EventKind::Failure,
            &format!("paused the mail between {} and {}", agents[0], agents[1]),
        );
        cx.record(Fact::Paused { agents, since: cx.now });
    }
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let limits = cx.settings.config().limits;
    cx.records.loop_guard.paused().map(move |(agents @ [one, other], since)| Need {
        id: format!("paused:{one:#}:{other:#}"),
        since,
        agent: None,
        title: format!("{one} and {other} are going in circles; their mail is held"),
        detail: format!(
            "They went back and forth {} times within {}. Nothing is dropped: it is delivered when you release it.",
            limits.rounds, limits.rounds_within
        ),
        kind: NeedKind::Paused { agents: agents.clone() },
    })
}

/// Let two agents whose mail was paused write to each other again.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReleaseMail {
    /// One of the agents.
    pub one: Prefix,
    /// The other.
    pub other: Prefix,
}

output! { Released { agents: [Prefix; 2] } }

impl Verb for ReleaseMail {
    type Output = Released;
    const NAME: &str = "release_mail";
    const COMMAND: &[&str] = &["mail", "release"];
    const WITNESS: Witnessed = Some((Move::Approval, &[]));

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Released> {
        let agents = loop_guard::pair(self.one, self.other);
        let between = format!("the mail between {} and {}", agents[0], agents[1]);
        if cx.records.loop_guard.paused().all(|(paused, _)| *paused != agents) {
            refuse!("{between} is not paused", "`fleet needs` lists what is");
        }
        cx.note(Party::Operator, EventKind::Lifecycle, &format!("released {between}"));
        cx.record(Fact::Unpaused { agents: agents.clone() });
        Outcome::done(Released { agents })
    }
}
