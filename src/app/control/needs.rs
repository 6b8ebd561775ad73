//! The verbs that list what needs the operator, and settle it.

use crate::app::prelude::*;

/// List all that needs you, beginning with what somebody waits on.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListNeeds {
    /// Leave out so many. `more` counts those that follow.
    #[arg(long)]
    skip: Option<usize>,
    /// The most to list.
    #[arg(long)]
    #[schemars(skip)]
    limit: Option<usize>,
}

output! { NeedList { needs: Vec<Need>, more?: Option<usize> } }

impl Verb for ListNeeds {
    type Output = NeedList;
    const NAME: &str = "list_needs";
    const COMMAND: &[&str] = &["needs"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<NeedList> {
        let all = cx.recent_needs();
        let (needs, more) = Page::new(caller, self.skip, self.limit).of(all.iter());
        Outcome::done(NeedList { needs: needs.into_iter().cloned().collect(), more })
    }

    fn show(list: NeedList) -> String {
        let row = |need: &Need| {
            let options =
                if let NeedKind::Question { options, .. } = &need.kind { options.as_slice() } else { &[] };
            let detail = need
                .detail
                .lines()
                .take(8)
                .map(str::to_owned)
                .chain(options.iter().map(|option| format!("- {option}")));
            let detail: String = detail.map(|line| format!("    {line}\n")).collect();
            vec![format!("{}\n{detail}  $ fleet {}", need.title, settling_command(need))]
        };
        table(list.needs.iter().map(row), "Nothing needs you.") + &Page::footer(list.more)
    }
}

fn settling_command(need: &Need) -> String {
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    match &need.kind {
        NeedKind::Dialog { pane, answerable: true } => format!("agent permit {pane} allow|deny"),
        NeedKind::Dialog { pane, .. } => {
            format!("attach {}", need.agent.as_ref().map_or(pane.clone(), Prefix::to_string))
        }
        NeedKind::Question { thread, .. } => format!("mail reply {thread} ANSWER"),
        NeedKind::Mail { thread } => format!("mail show {thread}"),
        NeedKind::Proposal { prefix } => format!("agent approve|reject {prefix}"),
        NeedKind::Paused { agents: [one, other] } => format!("mail release {one} {other}"),
        NeedKind::Claim { resource, holder } => {
            format!("release {} --holder {holder}", quoted(&resource.to_string()))
        }
        NeedKind::Issue { issue } => format!("issue show|assign|close {}", quoted(issue)),
        NeedKind::Breach { prefix, path } => format!("grant {prefix} {}", quoted(path)),
        NeedKind::Budget { .. } => {
            format!("budget allow {}", cell(need.agent.as_ref())).trim_end().to_owned()
        }
        NeedKind::Review { id } => format!("merge diff|approve|send-back {id}"),
        NeedKind::Blocked { id } => format!("merge retry|cancel {id}"),
        NeedKind::Task { task } => format!("task show|accept|retry|cancel {task}"),
        NeedKind::Stalled { unmerged: true } => format!("agent wrap-up {}", cell(need.agent.as_ref())),
        NeedKind::Failure | NeedKind::Stalled { .. } => format!("dismiss {}", quoted(&need.id)),
        NeedKind::Limit { agents, to } => {
            format!("agent move {} --to {to}", agents.iter().map(Prefix::short).collect::<Vec<_>>().join(" "))
        }
        NeedKind::Trust { .. } => "trust".to_owned(),
        NeedKind::Resume => "resume".to_owned(),
    }
}

/// Take a failure or an offer off the list of what needs you.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Dismiss {
    /// Its id, from `fleet needs`.
    pub id: String,
}

output! { Dismissed { id: String } }

impl Verb for Dismiss {
    type Output = Dismissed;
    const NAME: &str = "dismiss";
    const COMMAND: &[&str] = &["dismiss"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Dismissed> {
        let needs = cx.needs();
        match needs.iter().find(|need| need.id == self.id).map(|need| &need.kind) {
            Some(
                NeedKind::Breach { .. }
                | NeedKind::Failure
                | NeedKind::Limit { .. }
                | NeedKind::Stalled { .. }
                | NeedKind::Resume
                | NeedKind::Budget { stopped: false }
                | NeedKind::Claim { .. }
                | NeedKind::Issue { .. },
            ) => cx.failures.dismiss(&self.id, cx.now),
            // It has been refused already, so nobody waits.
            Some(NeedKind::Review { id }) if cx.records.hand_ins.alarmed().any(|own| own.id == *id) => {
                cx.failures.dismiss(&self.id, cx.now);
            }
            Some(_) => {
                refuse!("someone is waiting on that", "`fleet needs` says how to answer it");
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
        Outcome::done(Dismissed { id: self.id })
    }
}

/// Allow or deny what an agent is asking permission for.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AnswerPermission {
    /// The agent's name.
    pub name: String,
    /// Whether it may go ahead.
    #[arg(action = clap::ArgAction::Set, value_name = "allow|deny", value_parser = verdict)]
    pub allow: bool,
}

fn verdict(word: &str) -> Result<bool, &'static str> {
    match word {
        "allow" => Ok(true),
        "deny" => Ok(false),
        _ => Err("write allow or deny"),
    }
}

output! { Permitted { name: String, allowed: bool, request: String } }

impl Verb for AnswerPermission {
    type Output = Permitted;
    const NAME: &str = "answer_permission";
    const COMMAND: &[&str] = &["agent", "permit"];
    const WITNESS: Witnessed = Some((Move::Approval, &["name", "allow"]));

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Permitted> {
        let pane = cx.panes.find_mut(&self.name)?;
        let asked = pane.cli.as_mut().and_then(|cli| cli.permission.as_mut());
        let Some(asked) = asked.filter(|asked| asked.answerable) else {
            let message = format!("{} has no request that can be answered from outside its pane", self.name);
            refuse!(message, format!("look at it with `fleet attach {}`", self.name));
        };
        asked.allowed = Some(self.allow);
        Outcome::done(Permitted {
            request: asked.summary.clone(),
            name: pane.name.clone(),
            allowed: self.allow,
        })
    }
}
