//! Looking at agents, and starting them again.

use super::view::{self, AgentView};
use crate::app::prelude::*;
use crate::app::sessions::SessionView;
use crate::app::throttle::{self, Hold};
use crate::app::{launch, sleep};
use crate::domain::activity::{InputBox, Reading};

/// List the agents, their parts and their states.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListFleet {}

output! { AgentList { agents: Vec<AgentView> } }

impl Verb for ListFleet {
    type Output = AgentList;
    const NAME: &str = "list_fleet";
    const COMMAND: &[&str] = &["agent", "list"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<AgentList> {
        let mut sessions = SessionView::all(cx);
        let describe = |(_, agent): (_, &Agent)| {
            let own: Vec<_> = sessions.extract_if(.., |view| view.session.agent == agent.prefix).collect();
            let is_attended =
                agent.lifecycle == Lifecycle::Exited && own.iter().any(|view| !view.session.orphan);
            let lifecycle = if is_attended { Lifecycle::Live } else { agent.lifecycle };
            AgentView { lifecycle, sessions: (!own.is_empty()).then_some(own), ..view::describe(cx, agent) }
        };
        Outcome::done(AgentList { agents: cx.records.roster.tree().map(describe).collect() })
    }

    fn show(list: AgentList) -> String {
        let rows = |agent: &AgentView| {
            let state =
                if agent.lifecycle == Lifecycle::Live { word(agent.activity) } else { word(agent.lifecycle) };
            let mut rows = vec![row![agent.prefix, state, agent.harness, agent.responsibility]];
            rows.extend(
                agent
                    .sessions
                    .iter()
                    .flatten()
                    .map(|it| row![format!("  @{}", it.session.label), it.state(), "outside", it.shares]),
            );
            let age = |since| Span::between(since, Timestamp::now());
            rows.extend(
                agent
                    .waits
                    .iter()
                    .map(|wait| row!["", "", "", format!("{}, {}", wait.describe(), age(wait.since))]),
            );
            rows.extend(
                agent.pull_requests.iter().map(|pull| row!["  PR", word(pull.standing), "", pull.url]),
            );
            rows
        };
        table(list.agents.iter().flat_map(rows), "No agents. Start the first with `fleet agent architect`.")
    }
}

/// Read the screen of an agent below you.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReadAgent {
    /// The agent's name.
    prefix: Prefix,
}

impl ReadAgent {
    /// How much is given of what a sleeper last showed.
    const LAST_LINES: usize = 60;
}

impl Verb for ReadAgent {
    type Output = Text;
    const NAME: &str = "read_agent";
    const COMMAND: &[&str] = &["agent", "read"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Children);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Text> {
        let lifecycle = cx.records.roster.find(&self.prefix)?.lifecycle;
        caller.check_above(&self.prefix, &cx.records.roster)?;
        if lifecycle == Lifecycle::Dehydrated {
            return Outcome::work(sleep::last_screen(cx, &self.prefix), |text, _| {
                let start = text.rmatch_indices('\n').nth(Self::LAST_LINES).map_or(0, |(end, _)| end + 1);
                Outcome::done(Text { text: text[start..].to_owned() })
            });
        }
        let pane = cx.panes.of_agent(&self.prefix).ok_or_else(|| {
            refusal!(
                format!("{} is {lifecycle}, and has no screen", self.prefix),
                "list_fleet shows who is live"
            )
        })?;
        Outcome::done(Text { text: pane.terminal.text() })
    }

    fn show(screen: Text) -> String {
        screen.text
    }
}

/// Get an agent's colour, for diagrams.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AgentColor {
    /// The agent's name.
    prefix: Prefix,
}

output! { HexColor { color: String } }

impl Verb for AgentColor {
    type Output = HexColor;
    const NAME: &str = "agent_color";
    const COMMAND: &[&str] = &["agent", "color"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Seldom);

    fn run(self, _: &Caller, cx: &mut Context) -> Step<HexColor> {
        Outcome::done(HexColor { color: view::color(cx, cx.records.roster.find(&self.prefix)?).to_owned() })
    }

    fn show(it: HexColor) -> String {
        it.color
    }
}

/// Say why an agent is in its state: each piece of evidence, and which one decided.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ExplainAgent {
    /// The name of an agent, or of a pane in which an agent CLI runs.
    name: String,
}

output! { Explanation {
    name: String, activity: Activity, #[serde(flatten)] cli: Option<CliState>, evidence: Vec<String>,
    held?: Option<Option<Hold>>,
} }

output! { CliState { detail: Option<String>, harness: String, since: Timestamp, input_box: InputBox } }

impl Verb for ExplainAgent {
    type Output = Explanation;
    const NAME: &str = "explain_agent";
    const COMMAND: &[&str] = &["agent", "explain"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Explanation> {
        let pane = cx.panes.find(&self.name)?;
        let name = pane.name.clone();
        let Some(cli) = &pane.cli else {
            let why = pane
                .exit()
                .map_or("no agent CLI is known to run there".to_owned(), |exit| format!("it ended: {exit}"));
            return Outcome::done(Explanation {
                name,
                activity: Activity::Unknown,
                cli: None,
                evidence: vec![why],
                held: None,
            });
        };
        let harness = cx.settings.harnesses().get(&cli.harness)?;
        let (evidence, input_box) =
            (cli.watcher.explain(&harness, &pane.terminal), harness.input_box(&pane.terminal));
        let Reading { activity, detail } = cli.condition.reading.clone();
        let cli =
            Some(CliState { detail, harness: cli.harness.clone(), since: cli.condition.since, input_box });
        let held = Some(pane.agent.as_ref().and_then(|prefix| throttle::hold(cx, prefix)));
        Outcome::done(Explanation { name, activity, cli, evidence, held })
    }

    fn show(Explanation { name, activity, cli, evidence, held }: Explanation) -> String {
        let detail = cell(cli.and_then(|cli| cli.detail).map(|detail| format!(" ({detail})")));
        let evidence: String = evidence.iter().map(|line| format!("\n  {line}")).collect();
        let held = cell(held.flatten().map(|hold| format!("\nIts mail is held: {}", hold.why)));
        format!("{} is {}{detail}{evidence}{held}", name.trim_end_matches('-'), word(activity))
    }
}

/// Start an agent again, in its folder and with its conversation. A live one is ended first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RestartAgent {
    /// The agent's name.
    pub prefix: Prefix,
    /// Begin a new conversation.
    #[arg(long)]
    #[serde(default)]
    pub fresh: bool,
}

impl Verb for RestartAgent {
    type Output = AgentView;
    const NAME: &str = "restart_agent";
    const COMMAND: &[&str] = &["agent", "restart"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<AgentView> {
        let conversation = cx.records.roster.find(&self.prefix)?.conversation.clone();
        if self.fresh {
            if launch::is_under_way(cx, &self.prefix) {
                refuse!(format!("{} is already starting", self.prefix), "try again once it has");
            }
            cx.amend(&self.prefix, |agent| agent.conversation = None);
        }
        if let Err(refusal) = launch::start(cx, &self.prefix) {
            cx.amend(&self.prefix, |agent| agent.conversation = conversation);
            return Err(refusal);
        }
        view::once_launched(cx, self.prefix)
    }

    fn show(agent: AgentView) -> String {
        view::show(agent)
    }
}
