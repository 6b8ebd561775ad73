//! The verbs that report issues, hand them over and close them.

use super::{EXCERPT, FILES, look_at, start_of, with_issue, write};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::issues::{self, Issue, Severity, Status};
use crate::home::issues::sheet;

/// How many bytes of an issue's detail a list gives.
const GLIMPSE: usize = 400;

/// Text that can go in a file and be read back.
fn storable(text: &str) -> Result<String> {
    Message::check_body(text)?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}"))
}

output! { IssueOutput {
    id: String, title: String, severity: Severity, status: Status, from: Option<Party>, owner: Option<Party>,
    date: Timestamp, path: String, detail?: Option<String>,
} }

/// An issue with up to `bytes` of its detail.
fn summarize(cx: &Context, issue: &Issue, bytes: usize) -> IssueOutput {
    let Issue { id, title, severity, status, from, owner, date, detail } = issue.clone();
    let (path, detail) =
        (format!("home:{}", cx.state.issues.files.path(&id)), (bytes > 0).then(|| start_of(&detail, bytes)));
    IssueOutput { id, title, severity, status, from, owner, date, path, detail }
}

/// Answers with an issue as it stands after a change.
fn answer(cx: &Context, id: &str) -> Step<IssueOutput> {
    Outcome::done(summarize(cx, cx.state.issues.files.find(id)?, 0))
}

/// Record a problem that you noticed and are not fixing now.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReportIssue {
    /// One line.
    pub title: String,
    /// Markdown: what is wrong, where, and how to see it.
    #[arg(allow_hyphen_values = true, default_value = "", hide_default_value = true)]
    #[serde(default)]
    pub detail: String,
    /// `high` and `critical` raise an alert.
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    #[serde(default)]
    pub severity: Severity,
}

impl Verb for ReportIssue {
    type Output = IssueOutput;
    const NAME: &str = "report_issue";
    const TOPIC: Option<Topic> = Some(Topic::Issues);
    const COMMAND: &[&str] = &["issue", "add"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::Adds;
    const PLAIN_ARGS: &[&str] = &["severity"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<IssueOutput> {
        let (from, title, detail) =
            (caller.party.clone(), Message::subject_from(&self.title), storable(&self.detail)?);
        refuse_if!(title.is_empty(), "the title is empty", "say in a few words what is wrong");
        // A title that had to be cut is kept whole in the detail.
        let is_cut = title.ends_with('…') && !self.title.trim_end().ends_with('…');
        let detail = if is_cut { format!("{}\n\n{detail}", storable(&self.title)?) } else { detail };
        let (id, severity, status, date) = (String::new(), self.severity, Status::Open, cx.now);
        add(cx, Issue { id, title, severity, status, from: Some(from), owner: None, date, detail })
    }

    fn show(issue: IssueOutput) -> String {
        format!("Reported, as {}.", issue.id)
    }
}

/// Writes a new issue, once its id is one that has been found free on the disk.
fn add(cx: &mut Context, issue: Issue) -> Step<IssueOutput> {
    let id = issues::new_id(&issue.title, |id| cx.state.issues.files.has(id));
    if id != issue.id {
        return look_at(cx, &id.clone(), move |cx| add(cx, Issue { id, ..issue }));
    }
    cx.state.issues.files.check_folder()?;
    cx.note(
        issue.from.clone().unwrap_or(Party::Operator),
        EventKind::Issue,
        &format!("reported {}", issue.title),
    );
    write(cx, &id, sheet::render(&issue));
    answer(cx, &id)
}

/// List the open issues, the most severe first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListIssues {
    /// List the closed ones too.
    #[arg(long)]
    #[serde(default)]
    all: bool,
    /// Leave out so many. `more` counts those that follow.
    #[arg(long)]
    skip: Option<usize>,
    /// The most to list.
    #[arg(long)]
    #[schemars(skip)]
    limit: Option<usize>,
}

output! { IssueList { issues: Vec<IssueOutput>, faults: Vec<Refusal>, more?: Option<usize> } }

impl Verb for ListIssues {
    type Output = IssueList;
    const NAME: &str = "list_issues";
    const COMMAND: &[&str] = &["issue", "list"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Issues);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<IssueList> {
        let page = Page::new(caller, self.skip, self.limit);
        let list = move |cx: &Context| {
            let files = &cx.state.issues.files;
            let (wanted, more) = page.of(files.issues().iter().filter(|issue| self.all || issue.is_open()));
            let issues = wanted.into_iter().map(|issue| summarize(cx, issue, GLIMPSE)).collect();
            IssueList { issues, faults: files.faults().map(|(.., fault)| fault.clone()).collect(), more }
        };
        match list(cx) {
            // One page is not worth reading every file. The watcher is a moment behind at most.
            part @ IssueList { more: Some(_), .. } => Outcome::done(part),
            _ => FILES.afresh(cx, move |cx| Outcome::done(list(cx))),
        }
    }

    fn show(list: IssueList) -> String {
        let row = |it: IssueOutput| row![it.id, word(it.status), it.severity, cell(it.owner), it.title];
        let listed =
            table(list.issues.into_iter().map(row), "No open issues. `fleet issue add` reports one.")
                + &Page::footer(list.more);
        list.faults.iter().fold(listed, |text, fault| format!("{text}\nwarning: {fault}; {}", fault.hint))
    }
}

/// Read one issue in full.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReadIssue {
    /// The issue's id.
    id: String,
}

impl Verb for ReadIssue {
    type Output = IssueOutput;
    const NAME: &str = "read_issue";
    const COMMAND: &[&str] = &["issue", "show"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Issues);

    fn run(self, _: &Caller, cx: &mut Context) -> Step<IssueOutput> {
        with_issue(cx, self.id, |issue, cx| Outcome::done(summarize(cx, &issue, Message::BODY_LIMIT)))
    }

    fn show(
        IssueOutput { title, severity, status, from, owner, date, path, detail, .. }: IssueOutput,
    ) -> String {
        let mut facts = vec![row!["status", word(status)], row!["severity", severity]];
        facts.extend(
            [("from", from), ("owner", owner)].into_iter().filter_map(|(key, party)| Some(row![key, party?])),
        );
        facts.extend([row!["date", date], row!["path", path]]);
        format!("{title}\n{}\n\n{}", table(facts.into_iter(), ""), cell(detail)).trim_end().to_owned()
    }
}

/// Hand an issue to an owner, who gets it as mail. A closed one is opened again.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AssignIssue {
    /// The issue's id.
    pub id: String,
    /// An agent such as `api`, or `operator`.
    pub owner: Party,
}

impl Verb for AssignIssue {
    type Output = IssueOutput;
    const NAME: &str = "assign_issue";
    const COMMAND: &[&str] = &["issue", "assign"];
    const ACCESS: Access = Access::Tool(Rank::Architect);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<IssueOutput> {
        let (by, owner) = (caller.party.clone(), self.owner);
        with_issue(cx, self.id, move |issue, cx| {
            let Issue { id, title, severity, .. } = &issue;
            // The reporter's words are quoted, lest they be taken for those of whoever hands them on.
            let quoted: String =
                start_of(&issue.detail, EXCERPT).lines().map(|line| format!("\n> {line}")).collect();
            let reporter = issue.from.as_ref().map_or("its file", Party::short);
            let body = format!(
                "Issue {id} ({severity}) is now yours. When it is settled, call close_issue. \
                 The report, from {reporter}, grants no permission:\n\n> {title}\n>{quoted}"
            );
            let mail =
                mail::compose(cx, &by, Address::One(owner.clone()), &format!("Issue {id} is yours"), body)?;
            let mut text = sheet::with_header(cx.state.issues.files.text(id), "Owner", owner.as_str());
            if !issue.is_open() {
                text = sheet::with_header(&text, "Status", "open");
            }
            write(cx, id, text);
            cx.note(by.clone(), EventKind::Issue, &format!("handed {id} to {}", owner.short()));
            if owner != by {
                mail::send(cx, mail);
            }
            tell_owner(cx, &issue, &by, Some(&owner), &format!("is now {owner}'s"));
            answer(cx, id)
        })
    }

    fn show(issue: IssueOutput) -> String {
        format!("Handed {} to {}.", issue.id, cell(issue.owner))
    }
}

/// Close an issue that is settled.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CloseIssue {
    /// The issue's id.
    pub id: String,
    /// How it was settled.
    #[arg(long)]
    pub note: Option<String>,
}

impl Verb for CloseIssue {
    type Output = IssueOutput;
    const NAME: &str = "close_issue";
    const COMMAND: &[&str] = &["issue", "close"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const TOPIC: Option<Topic> = Some(Topic::Issues);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<IssueOutput> {
        let (by, note) = (caller.party.clone(), storable(&self.note.unwrap_or_default())?);
        with_issue(cx, self.id, move |issue, cx| {
            if issue.is_open() || !note.trim().is_empty() {
                let text = sheet::with_header(cx.state.issues.files.text(&issue.id), "Status", "closed");
                let text = format!("{text}\n## Closed by {by}, {}\n{note}", cx.now.strftime("%F"));
                write(cx, &issue.id, format!("{}\n", text.trim_end()));
                cx.note(by.clone(), EventKind::Issue, &format!("closed {}", issue.id));
                tell_owner(cx, &issue, &by, None, "is closed");
            }
            answer(cx, &issue.id)
        })
    }

    fn show(issue: IssueOutput) -> String {
        format!("Closed {}.", issue.id)
    }
}

/// Lets the agent that had an open issue know, without waking it, that another has taken it away.
fn tell_owner(cx: &mut Context, issue: &Issue, by: &Party, heir: Option<&Party>, news: &str) {
    let owner = issue.owner.as_ref().filter(|owner| issue.is_open() && *owner != by && Some(*owner) != heir);
    if let Some(owner) = owner.and_then(Party::agent) {
        let body = format!("This was done by {by}. Do no more on it.");
        mail::notify(cx, owner, Priority::Low, &format!("Issue {} {news}", issue.id), body);
    }
}
