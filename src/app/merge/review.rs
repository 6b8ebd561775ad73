//! What a reviewer does with hand-ins: list, read, send back, retry and cancel.

use std::str::FromStr;

use super::view::{self, HandInList, HandInView};
use super::{decision, outcome, queue};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::merge::{Objection, Part, Stage};
use crate::domain::text::{head, tail, visible};
use crate::domain::wake;
use crate::git::merge;

/// The hand-in, if it waits for review, or an alarm has refused it.
pub(super) fn reviewable(cx: &Context, id: &str) -> Result<HandIn> {
    let hand_in = cx.records.hand_ins.find(id)?;
    if !hand_in.is_reviewable() {
        let message = format!("the hand-in {} is {}, and not in review", hand_in.id, hand_in.stage);
        refuse!(message, "see `fleet merge list`");
    }
    Ok(hand_in.clone())
}

pub(super) fn answer(cx: &Context, id: &str) -> Step<HandInView> {
    Outcome::done(view::describe(cx, cx.records.hand_ins.find(id)?))
}

/// List the latest hand-ins that have ended, and then the queue.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListHandIns {
    /// How many of those that have ended; 10 unless given.
    #[arg(long)]
    ended: Option<usize>,
}

impl Verb for ListHandIns {
    type Output = HandInList;
    const NAME: &str = "list_hand_ins";
    const COMMAND: &[&str] = &["merge", "list"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<HandInList> {
        let hand_ins = &cx.records.hand_ins;
        let ended = hand_ins.iter().rev().filter(|hand_in| !hand_in.stage.is_open());
        let ended: Vec<_> = ended.take(self.ended.unwrap_or(10)).collect();
        let all = ended.into_iter().rev().chain(hand_ins.open()).map(|hand_in| view::describe(cx, hand_in));
        Outcome::done(HandInList { hand_ins: all.collect() })
    }

    fn show(list: HandInList) -> String {
        let row = |HandInView { reason, record, .. }| {
            let it = record?;
            let why = reason
                .as_ref()
                .and_then(|reason| reason.lines().next())
                .filter(|_| it.stage != Stage::Merged);
            Some(row![it.id, it.agent, word(it.stage), it.title, cell(why)])
        };
        table(list.hand_ins.into_iter().filter_map(row), "Nothing has been handed in.")
    }
}

/// Show the whole diff of a hand-in: what it would do to its targets.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct HandInDiff {
    /// The hand-in's id, or its agent's name.
    id: String,
}

output! { HandInPatch {
    #[serde(flatten)] hand_in: HandInView, truncated: bool, diff: String, left_out: Vec<String>,
    diff_since?: Option<String>,
} }

impl Verb for HandInDiff {
    type Output = HandInPatch;
    const NAME: &str = "hand_in_diff";
    const COMMAND: &[&str] = &["merge", "diff"];
    const ACCESS: Access = Access::Tool(Rank::Architect);
    const MUTATION: Mutation = Mutation::None;
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<HandInPatch> {
        // In bytes. However it is escaped, it fits in an answer; and the CLIs cut a tool's result that is long.
        let longest = if caller.agent().is_some() { 40 << 10 } else { 1 << 20 };
        let hand_in = cx.records.hand_ins.find(&self.id)?;
        let earlier = cx.records.hand_ins.answered_by(hand_in).map(|earlier| earlier.parts.clone());
        let (hand_in, parts) = (view::describe(cx, hand_in), hand_in.parts.clone());
        let workspace = cx.ownership.workspace().clone();
        let patch = move |part: &Part, earlier: Option<&[Part]>| {
            let label = part.repo.as_deref();
            let gone = || refusal!("one of its repos has left the workspace", "see repos in fleet.yaml");
            let root = &workspace.repo(label).ok_or_else(gone)?.root;
            match earlier {
                Some(earlier) => {
                    merge::patch(root, label, &merge::as_reviewed(root, earlier, part), &part.commit, None)
                }
                None => merge::patch(root, label, part.range().0, part.range().1, None),
            }
        };
        Outcome::compute(move || {
            let diff = parts.iter().map(|part| patch(part, None)).collect::<Result<String>>();
            let since = earlier.map(|earlier| {
                parts.iter().map(|part| patch(part, Some(&earlier))).collect::<Result<String>>()
            });
            let diff_since = since.transpose()?.map(|since| wake::cut(&visible(&since), longest / 2, None));
            let longest = longest - diff_since.as_ref().map_or(0, String::len);
            let (mut shown, mut left_out) = (String::new(), Vec::new());
            // A file that does not fit hides none of those after it.
            for file in files_of(&visible(&diff?)) {
                if shown.len() + file.len() <= longest {
                    shown += file;
                } else {
                    let header = file.lines().next().unwrap_or_default().trim_start_matches("diff --git ");
                    // Both halves name the same path.
                    left_out.push(tail(header, header.len() / 2).replacen("b/", "", 1));
                }
            }
            Ok(HandInPatch { hand_in, truncated: !left_out.is_empty(), diff: shown, left_out, diff_since })
        })
    }

    fn show(patch: HandInPatch) -> String {
        let findings = patch.hand_in.record.iter().flat_map(|record| &record.findings);
        let mut text: String = findings.map(|finding| format!("▲ {finding}\n")).collect();
        if let Some(earlier) = patch.hand_in.record.as_ref().and_then(|record| record.sent_back.as_ref()) {
            let said: String = earlier.remarks.iter().map(|remark| wake::quote(remark)).collect();
            let since = patch.diff_since.as_deref().map(str::trim).filter(|since| !since.is_empty());
            text += &format!(
                "{} sent it back:\n{said}\nChanged since:\n{}\n\nThe whole of it:\n",
                earlier.by,
                since.unwrap_or("Nothing.")
            );
        }
        text += patch.diff.trim_end_matches('\n');
        if let Some(record) = patch.hand_in.record.filter(|_| patch.truncated) {
            text += "\n\nThe diff is too long to show whole. These files are left out:";
            text.extend(patch.left_out.iter().map(|path| format!("\n  {path}")));
            text += "\nFor all of it:";
            text.extend(
                record.parts.iter().map(|part| format!("\n  git diff {} {}", part.base, part.commit)),
            );
        }
        text
    }
}

/// The part of a patch that each file has.
fn files_of(patch: &str) -> Vec<&str> {
    let starts: Vec<_> = patch.match_indices("\ndiff --git ").map(|(at, _)| at + 1).collect();
    let ends = starts.iter().copied().chain([patch.len()]);
    [0].into_iter().chain(starts.iter().copied()).zip(ends).map(|(start, end)| &patch[start..end]).collect()
}

/// A remark on one place in a diff.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remark {
    pub path: String,
    pub line: Option<usize>,
    /// The lines of the diff that it is about.
    pub hunk: Option<String>,
    pub text: String,
}

impl FromStr for Remark {
    type Err = &'static str;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        let (place, text) = written.split_once(": ").ok_or("write `PATH: TEXT` or `PATH:LINE: TEXT`")?;
        let numbered = place.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
        let (path, line) = numbered.map_or((place, None), |(path, line)| (path, Some(line)));
        Ok(Self { path: path.to_owned(), line, hunk: None, text: text.to_owned() })
    }
}

impl Remark {
    fn render(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let quoted: String =
            self.hunk.iter().flat_map(|hunk| hunk.lines()).map(|line| format!("> {line}\n")).collect();
        format!("{}{line}\n{quoted}{}", self.path, self.text.trim())
    }
}

/// Send a hand-in that waits for review back to its agent, with all your comments in one mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SendBack {
    /// The hand-in's id, or its agent's name.
    pub id: String,
    /// What you have to say of the whole.
    pub note: Option<String>,
    /// A comment on one place.
    #[arg(long = "comment", value_name = "PATH[:LINE]: TEXT")]
    #[serde(default)]
    pub comments: Vec<Remark>,
}

impl Verb for SendBack {
    type Output = HandInView;
    const NAME: &str = "send_back";
    const COMMAND: &[&str] = &["merge", "send-back"];
    const ACCESS: Access = Access::Tool(Rank::Architect);
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;
    const WITNESS: Witnessed = Some((Move::Verdict, &["id"]));

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<HandInView> {
        let mut hand_in = reviewable(cx, &self.id)?;
        decision::check_say(cx, caller, &hand_in, Self::NAME)?;
        let note = self.note.map(|note| note.trim().to_owned()).filter(|note| !note.is_empty());
        let remarks: Vec<_> = note.into_iter().chain(self.comments.iter().map(Remark::render)).collect();
        if remarks.is_empty() {
            let hint = "give a note or a comment; or drop the hand-in with `fleet merge cancel`";
            refuse!("the agent would not know what to change", hint);
        }
        let next =
            "Your branch is as you left it: change it, and call wrap_up again. That answers this mail.";
        let body = format!("{}\n\n{}\n\n{next}", outcome::summary(&hand_in), remarks.join("\n\n"));
        let (to, id) = (Address::One(hand_in.agent.party()), hand_in.id.clone());
        // A run hears of it from its task.
        if !outcome::is_of_a_run(cx, &hand_in) {
            let mail = mail::compose(cx, &caller.party, to, &format!("Sent back: {}", hand_in.title), body)?;
            hand_in.notice = Some(mail.id.clone());
            mail::send(cx, Message { awaited: true, ..mail });
        }
        let remarks = remarks.iter().take(100).map(|remark| head(remark, 4000).to_owned()).collect();
        let objection = Some(Objection { by: caller.party.clone(), remarks });
        outcome::close(
            cx,
            HandIn { alarms: Vec::new(), objection, ..hand_in },
            Stage::Refused,
            format!("{} sent it back", caller.agent().map_or("the operator", Prefix::short)),
        );
        answer(cx, &id)
    }
}

/// Try a hand-in again now, if your checkout or a failing target held it up.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RetryHandIn {
    /// The hand-in's id, or its agent's name.
    pub id: String,
}

impl Verb for RetryHandIn {
    type Output = HandInView;
    const NAME: &str = "retry_hand_in";
    const COMMAND: &[&str] = &["merge", "retry"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<HandInView> {
        // It may have gone on by itself a moment ago, which is no fault.
        let hand_in = cx.records.hand_ins.find(&self.id)?.clone();
        let id = hand_in.id.clone();
        if hand_in.stage == Stage::Blocked && hand_in.failing_target.is_some() {
            queue::store(cx, HandIn { stage: Stage::Queued, reason: None, ..hand_in });
        }
        cx.state.merge.look_now(&id);
        answer(cx, &id)
    }
}

/// Take a hand-in out of the queue, ending its test. The agent keeps its branch, and is told.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CancelHandIn {
    /// The hand-in's id, or its agent's name.
    pub id: String,
}

impl Verb for CancelHandIn {
    type Output = HandInView;
    const NAME: &str = "cancel_hand_in";
    const COMMAND: &[&str] = &["merge", "cancel"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<HandInView> {
        let id = cx.records.hand_ins.find(&self.id)?.id.clone();
        let mut is_cancelled = false;
        Outcome::wait(None, None, move |cx| {
            let hand_in = cx.records.hand_ins.get(&id)?.clone();
            if is_cancelled {
                return cx.state.merge.is_saved().then(|| answer(cx, &id));
            }
            if !hand_in.stage.is_open() {
                let message = format!("the hand-in {id} is already {}", hand_in.stage);
                return Some(Err(refusal!(message, "see `fleet merge list`")));
            }
            // A target that is being moved is not stopped halfway.
            if !cx.state.merge.is_moving(&hand_in) {
                let reason = "the operator took it out of the queue; your branch is as you left it";
                outcome::turn_down(cx, hand_in, Stage::Cancelled, reason.to_owned());
                is_cancelled = true;
            }
            None
        })
    }
}
