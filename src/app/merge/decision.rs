//! Letting a hand-in land, and keeping the reason.

use super::review::{answer, reviewable};
use super::view::{self, HandInView};
use super::{queue, routing};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::merge::Stage;
use crate::domain::text::brief;
use crate::git;
use crate::home::architecture;

/// Merge a hand-in that waits for review, or that a false alarm has refused.
///
/// This accepts its findings, and draws the arrows that its imports lack.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ApproveHandIn {
    /// The hand-in's id, or its agent's name.
    pub id: String,
    /// Why its findings are right for the system; kept as a decision.
    pub reason: Option<String>,
}

/// Refuses an agent that has no say in a hand-in. Returns whether the caller's say covers its findings.
pub fn check_say(cx: &Context, caller: &Caller, hand_in: &HandIn, verb: &str) -> Result<bool> {
    let Some(agent) = caller.agent() else { return Ok(true) };
    let decides =
        routing::architect_for(cx, hand_in).as_ref() == Some(agent) && hand_in.scrutiny.undecided() > 0;
    let has_lent = hand_in.scrutiny.loans.iter().any(|loan| loan.owner == *agent);
    if hand_in.stage != Stage::InReview || !(decides || has_lent) {
        caller.check_operator(&format!("{verb} on {}", hand_in.id))?;
    }
    Ok(decides)
}

/// Keeps a decision as a closed thread. It names the commits, and so `why` leads to it.
fn record(cx: &mut Context, by: &Party, hand_in: &HandIn, reason: &str) -> Result<()> {
    let commits = commas(
        hand_in.parts.iter().flat_map(|part| &part.commits).map(|commit| format!("{commit:.12}")).take(500),
    );
    let body = format!(
        "{reason}\n\nThis accepts, in the hand-in {} ({}):\n- {}\n\nCommits: {commits}",
        hand_in.id,
        hand_in.title,
        hand_in.scrutiny.drift.lines(40).join("\n- ")
    );
    let to = cx.records.roster.get(&hand_in.agent).map_or(Party::Operator, Agent::party);
    let message = mail::compose(cx, by, Address::One(to), &format!("Decision: {reason}"), body)?;
    mail::send(cx, Message { priority: Priority::Info, closing: true, ..message });
    Ok(())
}

/// Draws the arrows that a hand-in lacks, unless it brings a diagram of its own. Blocks.
fn draw(paths: &FleetPaths, hand_in: &HandIn, reason: &str) -> Result<()> {
    let own = hand_in.parts.iter().find(|part| part.repo.is_none()).map(|part| part.range());
    let is_redrawn = own.zip(architecture::in_repo(paths)).is_some_and(|((from, to), file)| {
        git::run(&paths.project, ["diff", "--quiet", from, to, "--", file]).is_err()
    });
    if is_redrawn {
        Ok(())
    } else {
        architecture::draw(paths, &hand_in.scrutiny.drift.arrows, &brief(reason, 60))
    }
}

fn approve(cx: &mut Context, by: &Party, mut hand_in: HandIn, reason: Option<&str>) -> Step<HandInView> {
    if let Some(reason) = reason {
        record(cx, by, &hand_in, reason)?;
        hand_in.scrutiny.accept();
    }
    cx.note(by.clone(), EventKind::Merge, &format!("approved: {}", hand_in.title));
    let (id, is_operator) = (hand_in.id.clone(), by.agent().is_none());
    hand_in.approved |= is_operator;
    for loan in &mut hand_in.scrutiny.loans {
        loan.is_settled |= is_operator || by.agent() == Some(&loan.owner);
    }
    match hand_in.stage {
        // The rest of its checks have yet to run.
        Stage::Refused => {
            queue::store(cx, HandIn { stage: Stage::Queued, reason: None, notice: None, ..hand_in })
        }
        _ => routing::route(cx, hand_in),
    }
    answer(cx, &id)
}

impl Verb for ApproveHandIn {
    type Output = HandInView;
    const NAME: &str = "approve_hand_in";
    const COMMAND: &[&str] = &["merge", "approve"];
    const ACCESS: Access = Access::Tool(Rank::Architect);
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;
    const WITNESS: Witnessed = Some((Move::Verdict, &["id", "reason"]));

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<HandInView> {
        let (hand_in, by) = (reviewable(cx, &self.id)?, caller.party.clone());
        if !check_say(cx, caller, &hand_in, Self::NAME)? || hand_in.scrutiny.undecided() == 0 {
            return approve(cx, &by, hand_in, None);
        }
        let given = self.reason.map(|reason| reason.trim().to_owned()).filter(|reason| !reason.is_empty());
        let usual = caller.agent().is_none().then(|| format!("approved in review: {}", hand_in.title));
        let reason = given.or(usual).ok_or_else(|| {
            refusal!("findings are accepted with a reason", "give `reason`: why this is right for the system")
        })?;
        let (paths, id) = (cx.paths.clone(), hand_in.id.clone());
        Outcome::work(
            move || draw(&paths, &hand_in, &reason).map(|()| reason),
            move |reason, cx| approve(cx, &by, reviewable(cx, &id)?, Some(&reason?)),
        )
    }
}
