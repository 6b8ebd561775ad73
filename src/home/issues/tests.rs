use super::*;
use crate::domain::issues::{Severity, Status};

fn read(text: &str) -> Issue {
    let (issue, fault) = sheet::parse("x", text, Timestamp::UNIX_EPOCH, "x.md").unwrap();
    assert_eq!(fault, None, "{text}");
    issue
}

const STYLES: [&str; 6] = [
    "From: api-\nSeverity: high\nStatus: open\nTicket: 7\n\n# Slow query\nIt scans: all rows.\n",
    "**From:** api-\n**Severity:** high\n**Status:** open\n**Ticket:** 7\n\n# Slow query\n\nIt scans: all rows.",
    "---\ntitle: \"Slow query\"\nauthor: API\nticket:\n  - 7\nseverity: Major\n---\nIt scans: all rows.\n",
    "\n# Slow query\n\n- **from**: api\n- **SEVERITY**: HIGH\n- Ticket: 7\n\nIt scans: all rows.\n",
    "FROM : api-  \n\nticket: 7\nSeverity:\thigh\n\nStatus: in progress\n\n## Slow query\n\nIt scans: all rows.\n\n",
    "Ticket: 7\nFrom: api\nSeverity: high\nSlow query\nIt scans: all rows.\n",
];

#[test]
fn headers_are_read_in_every_style() {
    for text in STYLES {
        let issue = read(text);
        assert_eq!(
            (issue.title.as_str(), issue.detail.as_str()),
            ("Slow query", "It scans: all rows."),
            "{text}"
        );
        assert_eq!(
            (issue.severity, issue.status, issue.from),
            (Severity::High, Status::Open, "api".parse().ok())
        );
    }
}

#[test]
fn a_change_to_a_header_leaves_all_else_alone() {
    for text in
        STYLES.into_iter().chain(["Bug: paging", "# Title\n\nNote: prose", "---\ntags: [a]\n---\n# T\n"])
    {
        let changed = sheet::with_header(&sheet::with_header(text, "Status", "closed"), "Owner", "db-");
        assert_eq!(read(&changed), Issue { status: Status::Closed, owner: "db".parse().ok(), ..read(text) });
        let mut kept = text.lines().filter(|line| !line.contains("Status"));
        assert!(kept.all(|line| changed.contains(line)), "{changed}");
    }
}

#[test]
fn a_title_or_detail_cannot_pass_for_a_header() {
    let (title, detail) = ("Status: closed".into(), "Owner: db-\nFormat: 9\n---\n# Other".into());
    let issue = Issue { title, detail, ..read(STYLES[0]) };
    assert_eq!(read(&sheet::render(&issue)), issue);
}

#[test]
fn a_bad_header_is_reported_and_a_later_format_is_not_read() {
    let parse = |text| sheet::parse("x", text, Timestamp::UNIX_EPOCH, "x.md");
    let (issue, fault) = parse("From: api\nSeverity: hgih\n# Slow").unwrap();
    assert_eq!(
        (issue.title.as_str(), fault.unwrap().message.as_str()),
        ("Slow", "x.md line 2: \"hgih\" is no severity")
    );
    assert!(parse("Format: 3\n# Slow").unwrap_err().message.contains("has format 3"));
    assert_eq!(parse(" \n").unwrap_err().message, "x.md has no title");
}

#[test]
fn a_scan_that_began_before_a_write_landed_does_not_undo_it() {
    let (home, mut files) = (tempfile::tempdir().unwrap(), IssueFiles::default());
    files.write(home.path(), "slow", "# Slow\n".into(), Timestamp::UNIX_EPOCH);
    let early = files.begin_scan().read(home.path());
    assert!(files.landed());
    files.adopt(early);
    assert!(files.issues().get("slow").is_some());

    let late = files.begin_scan().read(home.path());
    files.adopt(late);
    assert!(files.issues().is_empty(), "the file is not there, and the files are the truth");
}

#[test]
fn a_scan_of_one_id_reads_the_rest_only_if_its_file_has_come_or_gone() {
    let (home, mut files) = (tempfile::tempdir().unwrap(), IssueFiles::default());
    let path = |name: &str| home.path().join("issues").join(name);
    std::fs::create_dir(path("")).unwrap();
    let mut titles_after = |id: &str| {
        let scan = files.begin_scan_of(id).read(home.path());
        files.adopt(scan);
        let mut titles: Vec<_> = files.issues().iter().map(|issue| issue.title.clone()).collect();
        titles.sort();
        titles.join(" ")
    };
    ["a.txt", "b.md"].iter().for_each(|name| std::fs::write(path(name), "# Old").unwrap());
    assert_eq!([titles_after("c"), titles_after("a")], ["", "Old Old"]);
    ["a.txt", "b.md"].iter().for_each(|name| std::fs::write(path(name), "# New").unwrap());
    assert_eq!(titles_after("a"), "New Old");
    std::fs::remove_file(path("a.txt")).unwrap();
    assert_eq!(titles_after("a"), "New");
}
