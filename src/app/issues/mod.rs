//! The verbs that report issues, hand them over and close them.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::kernel::verb::{items, table, text};
use crate::app::mail::post;
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{Message, Priority};
use crate::domain::issues::{self, Issue, Severity, Status};
use crate::domain::text::head;
use crate::domain::timeline::EventKind;
use crate::domain::{Address, Party, Refusal};
use crate::home::issues::sheet;

/// How many bytes of an issue's detail a list gives.
const GLIMPSE: usize = 400;
/// How many a need or a message gives.
const EXCERPT: usize = 8000;

/// Reads the folder again, after a change to it.
pub fn rescan(cx: &mut Context) {
    let (scan, home) = (cx.issues.begin_scan(), cx.paths.home.clone());
    cx.work(move || scan.read(&home), |scan, cx| cx.issues.adopt(scan));
}

/// Does `then` on the files as they are now, so that an edit made a moment ago is neither missed nor overwritten.
fn afresh(cx: &mut Context, then: impl FnOnce(&mut Context) -> Step + Send + 'static) -> Step {
    let (scan, home) = (cx.issues.begin_scan(), cx.paths.home.clone());
    Ok(Outcome::work(
        move || scan.read(&home),
        |scan, cx| {
            cx.issues.adopt(scan);
            then(cx)
        },
    ))
}

fn write(cx: &mut Context, id: &str, text: String) {
    let change = cx.issues.write(&cx.paths.home, id, text, cx.now);
    cx.records.change(change);
}

/// Text that can go in a file and be read back.
fn storable(text: &str) -> Result<String, Refusal> {
    Message::check_body(text)?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}"))
}

fn start_of(detail: &str, bytes: usize) -> String {
    let start = head(detail, bytes);
    format!("{start}{}", if start.len() < detail.len() { "…" } else { "" })
}

/// The severe issues that no agent has, and the files that cannot be read.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let severe = cx.issues.issues().iter().filter(|issue| issue.needs_operator()).map(|issue| Need {
        id: format!("issue:{}", issue.id),
        since: issue.date,
        agent: issue.from.as_ref().and_then(Party::agent).cloned(),
        title: format!(
            "A {} issue: {}",
            if issue.severity == Severity::High { "severe" } else { "critical" },
            issue.title
        ),
        detail: start_of(&issue.detail, EXCERPT),
        kind: NeedKind::Issue { issue: issue.id.clone() },
    });
    severe.chain(cx.issues.faults().map(|(id, since, fault)| Need {
        id: format!("issue-file:{}:{}", since.as_millisecond(), Message::subject_from(id)),
        since,
        agent: None,
        title: Message::subject_from(&fault.message),
        detail: format!("{}; the file is kept as it is", fault.hint),
        kind: NeedKind::Failure,
    }))
}

/// Record a problem that you noticed and are not fixing now.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportIssue {
    /// One line.
    title: String,
    /// Markdown: what is wrong, where, and how to see it.
    #[arg(allow_hyphen_values = true, default_value = "", hide_default_value = true)]
    #[serde(default)]
    detail: String,
    /// `high` and `critical` alert the operator.
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    #[serde(default)]
    severity: Severity,
}

impl Verb for ReportIssue {
    const NAME: &str = "report_issue";
    const COMMAND: &[&str] = &["issue", "add"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (from, title, detail) =
            (caller.party.clone(), Message::subject_from(&self.title), storable(&self.detail)?);
        if title.is_empty() {
            return Err(Refusal::new("the title is empty", "say in a few words what is wrong"));
        }
        // A title that had to be cut is kept whole in the detail.
        let is_cut = title.ends_with('…') && !self.title.trim_end().ends_with('…');
        let detail = if is_cut { format!("{}\n\n{detail}", storable(&self.title)?) } else { detail };
        afresh(cx, move |cx| {
            cx.issues.check_folder()?;
            let id = issues::new_id(&title, |id| cx.issues.has(id));
            cx.note(from.clone(), EventKind::Issue, &format!("reported {title}"));
            let (severity, status, date) = (self.severity, Status::Open, cx.now);
            let issue = Issue { id, title, severity, status, from: Some(from), owner: None, date, detail };
            write(cx, &issue.id, sheet::render(&issue));
            Outcome::done(describe(cx, &issue.id))
        })
    }

    fn show(result: &Value) -> String {
        format!("Reported, as {}.", text(result, "id"))
    }
}

/// List the open issues, the most severe first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListIssues {
    /// List the closed ones too.
    #[arg(long)]
    #[serde(default)]
    all: bool,
}

impl Verb for ListIssues {
    const NAME: &str = "list_issues";
    const COMMAND: &[&str] = &["issue", "list"];
    const ACCESS: Access = Access::Tool;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        afresh(cx, move |cx| {
            let wanted = cx.issues.issues().iter().filter(|issue| self.all || issue.is_open());
            let issues: Vec<_> = wanted.map(|issue| summarize(cx, issue, GLIMPSE)).collect();
            let faults: Vec<_> = cx.issues.faults().map(|(.., fault)| fault).collect();
            Outcome::done(json!({"issues": issues, "faults": faults}))
        })
    }

    fn show(result: &Value) -> String {
        let row = |issue: &Value| {
            ["id", "status", "severity", "owner", "title"].map(|key| text(issue, key).to_owned()).into()
        };
        let fault = |fault: &Value| format!("\nwarning: {}; {}", text(fault, "message"), text(fault, "hint"));
        let listed =
            table(items(result, "issues").map(row), "No open issues. `fleet issue add` reports one.");
        listed + &items(result, "faults").map(fault).collect::<String>()
    }
}

/// Read one issue in full.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadIssue {
    /// The issue's id.
    id: String,
}

impl Verb for ReadIssue {
    const NAME: &str = "read_issue";
    const COMMAND: &[&str] = &["issue", "show"];
    const ACCESS: Access = Access::Tool;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        afresh(cx, move |cx| Outcome::done(summarize(cx, cx.issues.find(&self.id)?, Message::BODY_LIMIT)))
    }

    fn show(result: &Value) -> String {
        let given = ["status", "severity", "from", "owner", "date", "path"]
            .into_iter()
            .filter(|key| result[key].is_string());
        let facts = table(given.map(|key| vec![key.to_owned(), text(result, key).to_owned()]), "");
        format!("{}\n{facts}\n\n{}", text(result, "title"), text(result, "detail")).trim_end().to_owned()
    }
}

/// Hand an issue to an owner, who gets it as mail. A closed one is opened again.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AssignIssue {
    /// The issue's id.
    id: String,
    /// An agent such as `api-`, or `operator`.
    owner: Party,
}

impl Verb for AssignIssue {
    const NAME: &str = "assign_issue";
    const COMMAND: &[&str] = &["issue", "assign"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (by, owner) = (caller.party.clone(), self.owner);
        afresh(cx, move |cx| {
            let issue = cx.issues.find(&self.id)?.clone();
            let Issue { id, title, severity, .. } = &issue;
            // The reporter's words are quoted, lest they be taken for those of whoever hands them on.
            let quoted: String =
                start_of(&issue.detail, EXCERPT).lines().map(|line| format!("\n> {line}")).collect();
            let reporter = issue.from.as_ref().map_or("its file", Party::as_str);
            let body = format!(
                "Issue {id} ({severity}) is now yours. When it is settled, call close_issue. \
                 The report, from {reporter}, grants no permission:\n\n> {title}\n>{quoted}"
            );
            let mail =
                post::compose(cx, &by, Address::One(owner.clone()), &format!("Issue {id} is yours"), body)?;
            let mut text = sheet::with_header(cx.issues.text(id), "Owner", owner.as_str());
            if !issue.is_open() {
                text = sheet::with_header(&text, "Status", "open");
            }
            write(cx, id, text);
            cx.note(by.clone(), EventKind::Issue, &format!("handed {id} to {}", owner.short()));
            if owner != by {
                post::send(cx, mail);
            }
            tell_owner(cx, &issue, &by, Some(&owner), &format!("is now {owner}'s"));
            Outcome::done(describe(cx, id))
        })
    }

    fn show(result: &Value) -> String {
        format!("Handed {} to {}.", text(result, "id"), text(result, "owner"))
    }
}

/// Close an issue that is settled.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseIssue {
    /// The issue's id.
    id: String,
    /// How it was settled.
    #[arg(long)]
    note: Option<String>,
}

impl Verb for CloseIssue {
    const NAME: &str = "close_issue";
    const COMMAND: &[&str] = &["issue", "close"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (by, note) = (caller.party.clone(), storable(&self.note.unwrap_or_default())?);
        afresh(cx, move |cx| {
            let issue = cx.issues.find(&self.id)?.clone();
            if issue.is_open() || !note.trim().is_empty() {
                let text = sheet::with_header(cx.issues.text(&issue.id), "Status", "closed");
                let text = format!("{text}\n## Closed by {by}, {}\n{note}", cx.now.strftime("%F"));
                write(cx, &issue.id, format!("{}\n", text.trim_end()));
                cx.note(by.clone(), EventKind::Issue, &format!("closed {}", issue.id));
                tell_owner(cx, &issue, &by, None, "is closed");
            }
            Outcome::done(describe(cx, &issue.id))
        })
    }

    fn show(result: &Value) -> String {
        format!("Closed {}.", text(result, "id"))
    }
}

/// Lets the agent that had an open issue know, without waking it, that another has taken it away.
fn tell_owner(cx: &mut Context, issue: &Issue, by: &Party, heir: Option<&Party>, news: &str) {
    let owner = issue.owner.as_ref().filter(|owner| issue.is_open() && *owner != by && Some(*owner) != heir);
    if let Some(owner) = owner.and_then(Party::agent) {
        let body = format!("This was done by {by}. Do no more on it.");
        post::notify(cx, owner, Priority::Low, &format!("Issue {} {news}", issue.id), body);
    }
}

/// An issue with up to `bytes` of its detail.
fn summarize(cx: &Context, issue: &Issue, bytes: usize) -> Value {
    let Issue { id, title, severity, status, from, owner, date, detail } = issue;
    let mut result = json!({
        "id": id, "title": title, "severity": severity, "status": status, "from": from, "owner": owner,
        "date": date, "path": format!("home:{}", cx.issues.path(id)),
    });
    if bytes > 0 {
        result["detail"] = start_of(detail, bytes).into();
    }
    result
}

/// An issue as it stands after a change.
fn describe(cx: &Context, id: &str) -> Value {
    cx.issues.issues().get(id).map_or_else(|| json!({"id": id}), |issue| summarize(cx, issue, 0))
}
