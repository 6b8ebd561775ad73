//! One sync: the exchange with the remote, and then taking in what came.

use crate::app::prelude::*;
use crate::app::{CallState, RawStep, agents, erase, memory};
use crate::domain::provenance;
use crate::team::{self, Arrivals, Exchange, Local, Report, Role};

const FIRST_TIME: &str = "\
Shared: the spec, the architecture and ownership; cards, issues and goals; each agent's role, guardrails and lessons;
  decisions, closed threads between agents, and which commits each agent made.
Stays here: settings, approvals and private/; processes, folders and flags; agents' working notes; your own mail and open
  threads; tasks, claims and usage.";

/// Share the specialists and what they know with a team, through a git remote.
#[derive(Args, Default, Serialize, Deserialize, JsonSchema)]
pub struct SyncHome {
    /// One of the project's remotes, such as `origin`, or any address that git takes. It is needed only the first time.
    pub(super) remote: Option<String>,
    /// List what would be sent and received, and change nothing.
    #[arg(long)]
    #[serde(default)]
    pub(super) dry_run: bool,
}

impl Verb for SyncHome {
    type Output = Report;
    const NAME: &str = "sync";
    const COMMAND: &[&str] = &["sync"];
    const DOING: &str = "Syncing with the team";
    const OFFLINE: Option<Offline<Self>> = Some(super::offline::sync);

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Report> {
        if cx.state.team.is_syncing {
            let mut call = Some(self);
            return Outcome::wait(None, None, move |cx| {
                call.take_if(|_| !cx.state.team.is_syncing).map(|call| call.begin(cx))
            });
        }
        self.begin(cx)
    }

    fn localize(&mut self, here: &Path) {
        if let Some(folder) = self.remote.as_mut().filter(|remote| remote.starts_with('.')) {
            *folder = here.join(&folder).display().to_string();
        }
    }

    fn show(report: Report) -> String {
        let (sent, came) =
            if report.dry_run { ("Would send", "Would receive") } else { ("Sent", "Received") };
        let mut lines = vec![format!(
            "{} the branch {} of {}.",
            if report.dry_run { "Compared with" } else { "In step with" },
            team::BRANCH,
            report.remote
        )];
        lines.extend((report.first || report.dry_run).then(|| FIRST_TIME.to_owned()));
        let list = |items: Vec<String>| match report.dry_run {
            true => items.iter().map(|item| format!("\n  {item}")).collect(),
            false => format!(" {}.", some_of(items)),
        };
        lines.extend((!report.sent.is_empty()).then(|| format!("{sent}:{}", list(report.sent.clone()))));
        lines.extend(
            by_person(&report)
                .into_iter()
                .map(|(person, items)| format!("{came} from {person}:{}", list(items))),
        );
        lines.extend(report.conflicts.iter().map(|path| {
            format!(
                "In conflict: {path}. Yours stays in force. Merge {} into it, and delete that.",
                team::theirs(path)
            )
        }));
        lines.join("\n")
    }
}

fn by_person(report: &Report) -> BTreeMap<&str, Vec<String>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for it in &report.received {
        all.entry(it.person.as_str()).or_default().push(it.what.clone());
    }
    all
}

/// The first few. A change to ownership is always among them.
fn some_of(mut items: Vec<String>) -> String {
    items.sort_by_key(|item| (!item.starts_with(crate::domain::ownership::FILE), item.contains('/')));
    crate::git::merge::name_some(&items)
}

pub(super) fn local(cx: &Context) -> Local {
    let lasting =
        cx.records.roster.iter().filter(|agent| !agent.job && agent.lifecycle != Lifecycle::Unspawned);
    Local {
        paths: cx.paths.clone(),
        responsibilities: lasting.map(|agent| (agent.prefix.clone(), agent.responsibility.clone())).collect(),
        unwritten: cx.state.memory.unwritten().clone(),
        ..Local::default()
    }
}

impl SyncHome {
    fn begin(self, cx: &mut Context) -> Step<Report> {
        let closed =
            cx.records.bus.threads().filter(|thread| thread.is_closed() || thread.first().is_decision());
        let local = Local {
            threads: closed.cloned().collect(),
            work: provenance::handed_in(&cx.records.hand_ins),
            ..local(cx)
        };
        (cx.state.team.is_syncing, cx.state.team.has_changed) = (true, false);
        let Self { remote, dry_run } = self;
        let is_usual = remote.is_none() && !dry_run && cx.state.team.has_remote;
        let exchange = move || crate::app::contain(|| team::exchange(&local, remote.as_deref(), dry_run));
        Outcome::work(exchange, move |exchange, cx| match exchange {
            Ok(exchange) if !dry_run => take_in(cx, exchange),
            Err(refusal) if is_usual => fail(cx, refusal),
            other => {
                cx.state.team.is_syncing = false;
                Outcome::done(other?.report)
            }
        })
    }
}

/// A sync that nobody waits for. If it fails, the top bar says so.
pub(super) fn begin_unasked(cx: &mut Context) {
    carry_on(erase(SyncHome::default().begin(cx)), cx);
}

fn carry_on(step: RawStep, cx: &mut Context) {
    if let Ok(CallState::Work(job)) = step {
        cx.work(job, |sequel, cx| carry_on(sequel(cx), cx));
    }
}

fn fail(cx: &mut Context, refusal: Refusal) -> Step<Report> {
    let team = &mut cx.state.team;
    let since = team.failure.take().map_or(cx.now, |(_, since)| since);
    (team.is_syncing, team.tried, team.failure) = (false, Some(cx.now), Some((refusal.clone(), since)));
    Err(refusal)
}

fn take_in(cx: &mut Context, exchange: Exchange) -> Step<Report> {
    let (local, revision) = (local(cx), cx.state.memory.revision());
    let prepare = move || (crate::app::contain(|| local.arrivals(&exchange)), exchange);
    Outcome::work(prepare, move |(arrivals, exchange), cx| {
        if cx.state.memory.revision() != revision {
            return take_in(cx, exchange);
        }
        let Arrivals { changes, memories, roles, decisions } = match arrivals {
            Ok(arrivals) => arrivals,
            Err(refusal) => return fail(cx, refusal),
        };
        changes.into_iter().for_each(|change| cx.records.change(change));
        memories.into_iter().for_each(|(agent, text)| memory::write(cx, &agent, text));
        roles.into_iter().for_each(|(agent, role)| take_role(cx, agent, role));
        decisions.into_iter().for_each(|thread| cx.record(Fact::Recalled { thread }));
        for (person, items) in by_person(&exchange.report) {
            cx.note(Party::Fleet, EventKind::Lifecycle, &format!("from {person}: {}", some_of(items)));
        }
        let (team, now) = (&mut cx.state.team, Some(cx.now));
        (team.has_remote, team.synced, team.tried, team.failure) = (true, now, now, None);
        (team.is_syncing, team.is_concluding, team.conflicts) =
            (false, true, exchange.report.conflicts.clone());
        Outcome::done(exchange.report)
    })
}

/// A new agent arrives asleep, and its terms are not approved. One whose name is in use here is passed over.
fn take_role(cx: &mut Context, name: Prefix, Role { responsibility, .. }: Role) {
    if cx.records.roster.get(&name).is_some() {
        return cx.amend(&name, |agent| {
            if !agent.job {
                agent.responsibility = responsibility;
            }
        });
    }
    let isolated = name != cx.settings.config().coordinator;
    if let Ok(agent) =
        agents::SpawnAgent::new(name, &responsibility, None).record(&Caller::OPERATOR, isolated, cx)
    {
        let asleep = Agent { lifecycle: Lifecycle::Dehydrated, slept: Some(cx.now), ..agent };
        cx.records.record(Fact::Agent(asleep), cx.now);
    }
}
