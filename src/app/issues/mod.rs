//! Issues: problems that someone noticed, each a file in the home.

mod verbs;

pub use self::verbs::{AssignIssue, CloseIssue, ReportIssue};
use crate::app::prelude::*;
use crate::domain::issues::{Issue, Severity};
use crate::domain::text::head;
use crate::home::issues::{FOLDER, IssueFiles, sheet};

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        160: verbs::ReportIssue, verbs::ListIssues, verbs::ReadIssue, verbs::AssignIssue, verbs::CloseIssue
    },
    needs: |cx| needs(cx).collect(),
    on_event,
    files: Some(FILES),
    ..Feature::NONE
};

const FILES: Files = Files {
    paths: &[FOLDER],
    scan: |cx| {
        let (scan, home) = (cx.state.issues.files.begin_scan(), cx.paths.home.clone());
        Box::new(move || {
            let scan = scan.read(&home);
            Box::new(|cx| cx.state.issues.files.adopt(scan))
        })
    },
    owned: |cx, owner| ids(cx, |issue| issue.is_open() && issue.owner.as_ref() == Some(owner)),
};

#[derive(Default)]
pub struct IssueState {
    files: IssueFiles,
}

impl IssueState {
    pub fn files(&self) -> &IssueFiles {
        &self.files
    }

    #[cfg(test)]
    pub fn with(files: IssueFiles) -> Self {
        Self { files }
    }
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::Saved { in_home: true } if cx.state.issues.files.landed() => FILES.rescan(cx),
        AppEvent::Renamed(Renaming { from, to }) => {
            let old = Some(from.party());
            set_header(cx, ids(cx, |issue| issue.owner == old), "Owner", to.as_str());
            set_header(cx, ids(cx, |issue| issue.from == old), "From", to.as_str());
        }
        AppEvent::Leaving { agent, heir } => set_header(cx, (FILES.owned)(cx, agent), "Owner", heir.as_str()),
        _ => {}
    }
}

/// Does `then` once the file with this id has been looked at, so that an edit made a moment ago is neither missed nor
/// overwritten.
fn look_at<T: Serialize + 'static>(
    cx: &mut Context,
    id: &str,
    then: impl FnOnce(&mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    let (scan, home) = (cx.state.issues.files.begin_scan_of(id), cx.paths.home.clone());
    Outcome::work(
        move || scan.read(&home),
        |scan, cx| {
            cx.state.issues.files.adopt(scan);
            then(cx)
        },
    )
}

/// The same for an issue as somebody has named it. Unless that is exactly a known id, every file is read.
fn with_issue<T: Serialize + 'static>(
    cx: &mut Context,
    named: String,
    then: impl FnOnce(Issue, &mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    let known = cx.state.issues.files.issues().get(&named).map(|issue| issue.id.clone());
    let then = move |cx: &mut Context| then(cx.state.issues.files.find(&named)?.clone(), cx);
    match known {
        Some(id) => look_at(cx, &id, then),
        None => FILES.afresh(cx, then),
    }
}

fn ids(cx: &Context, is_wanted: impl Fn(&&Issue) -> bool) -> Vec<String> {
    cx.state.issues.files.all().iter().filter(is_wanted).map(|issue| issue.id.clone()).collect()
}

fn set_header(cx: &mut Context, ids: Vec<String>, header: &str, value: &str) {
    for id in ids {
        write(cx, &id, sheet::with_header(cx.state.issues.files.text(&id), header, value));
    }
}

/// How many bytes of an issue's detail a need or a message gives.
const EXCERPT: usize = 8000;

fn write(cx: &mut Context, id: &str, text: String) {
    let change = cx.state.issues.files.write(&cx.paths.home, id, text, cx.now);
    cx.records.change(change);
}

fn start_of(detail: &str, bytes: usize) -> String {
    let start = head(detail, bytes);
    format!("{start}{}", if start.len() < detail.len() { "…" } else { "" })
}

/// The severe issues that no agent has, and the files that cannot be read.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let severe =
        cx.state.issues.files.issues().iter().filter(|issue| issue.needs_operator()).map(|issue| Need {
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
    severe.chain(cx.state.issues.files.faults().map(|(id, since, fault)| Need {
        id: format!("issue-file:{}:{}", since.as_millisecond(), Message::subject_from(id)),
        since,
        agent: None,
        title: Message::subject_from(&fault.message),
        detail: format!("{}; the file is kept as it is", fault.hint),
        kind: NeedKind::Failure,
    }))
}
