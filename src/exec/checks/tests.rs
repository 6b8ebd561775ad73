use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use jiff::Timestamp;

use super::*;
use crate::domain::Span;
use crate::domain::acceptance::parse;
use crate::git;

/// When the task was added, in seconds.
const ADDED: i64 = 1_700_000_000;

fn request(item: &str, hand_in: &str) -> Request {
    Request {
        checks: parse(&format!("Acceptance:\n- {item}")).unwrap(),
        hand_in: hand_in.into(),
        base: None,
        added: Timestamp::from_second(ADDED).unwrap(),
        committed: false,
        confined: true,
        timeout: Span::seconds(60),
        env: [("PATH".to_owned(), std::env::var("PATH").unwrap())].into(),
    }
}

#[track_caller]
fn expect(request: &Request, folder: &Path, passed: bool, evidence: &str) {
    let finding = run(request, folder).checks.remove(0);
    assert!(finding.passed == Some(passed) && finding.evidence.contains(evidence), "{finding:?}");
}

/// A web server, and the paths that it was asked for. It never answers for `/slow`.
fn serve() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (asked, paths)) = (listener.local_addr().unwrap().port(), channel());
    std::thread::spawn(move || {
        let mut held = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            let _ = asked.send(path.to_owned());
            let status = match path {
                "/health" => "200 OK".to_owned(),
                "/moved" => "302 Found\r\nLocation: health".to_owned(),
                "/loop" => "302 Found\r\nLocation: /loop".to_owned(),
                "/away" => format!("302 Found\r\nLocation: http://localhost:{port}/health"),
                "/slow" => {
                    held.push(stream);
                    continue;
                }
                _ => "404 Not Found".to_owned(),
            };
            let _ = write!(stream, "HTTP/1.1 {status}\r\nContent-Length: 6\r\n\r\nall ok");
        }
    });
    (format!("http://127.0.0.1:{port}"), paths)
}

#[test]
fn a_file_is_quoted_where_it_holds_the_text() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a b.md"), b"first\r\n\xff p99 is 12ms\n").unwrap();
    assert!(std::process::Command::new("mkfifo").arg(folder.path().join("pipe")).status().unwrap().success());
    for (item, passed, evidence) in [
        ("file \"a b.md\"", true, "21 bytes"),
        ("file \"a b.md\" contains p99", true, "line 2: \u{fffd} p99 is 12ms"),
        ("file \"a b.md\" contains P99", false, "no \"P99\""),
        ("file gone/b.md", false, "there is no gone/b.md"),
        ("file ./", false, "a folder"),
        ("file pipe contains x", false, "no plain file"),
    ] {
        expect(&request(item, ""), folder.path(), passed, evidence);
    }
}

#[test]
fn a_confined_file_stays_in_the_folder() {
    let outer = tempfile::tempdir().unwrap();
    let (folder, outside) = (outer.path().join("work"), outer.path().join("work.txt"));
    fs::create_dir(&folder).unwrap();
    fs::write(&outside, "x").unwrap();
    fs::write(folder.join("own"), "x").unwrap();
    for (link, target) in [("out", "../work.txt"), ("up", ".."), ("in", "own"), ("loose", "../absent")] {
        symlink(target, folder.join(link)).unwrap();
    }
    for path in ["../work.txt", "out", "up/work.txt", outside.to_str().unwrap()] {
        let request = request(&format!("file {path} contains x"), "");
        expect(&request, &folder, false, "leads outside");
        expect(&Request { confined: false, ..request }, &folder, true, "line 1");
    }
    expect(&request("file ../absent", ""), &folder, false, "leads outside");
    expect(&request("file loose", ""), &folder, false, "leads outside");
    expect(&request("file in", ""), &folder, true, "1 byte");
}

#[test]
fn only_a_commit_made_for_the_task_counts() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    git::run(folder, ["init", "-q"]).unwrap();
    let [old, base, new] = [("old", -1), ("base", 1), ("new", 2)].map(|(subject, offset)| {
        let mut command = git::command(folder);
        command.args(["-c", "user.name=a", "-c", "user.email=a@a.test", "commit", "-q", "--allow-empty"]);
        command
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_COMMITTER_DATE", format!("{} +0000", ADDED + offset));
        assert!(command.args(["-m", subject]).status().unwrap().success());
        git::run(folder, ["rev-parse", "HEAD"]).unwrap()
    });
    git::run(folder, ["branch", "abcdef12"]).unwrap();
    let based = |hand_in: &str| Request { base: Some(base.clone().into()), ..request("commit", hand_in) };
    expect(&request("commit", &old), folder, false, "\"old\" predates the task");
    expect(&based(&base), folder, false, "\"base\" predates the task");
    expect(&based("Done."), folder, false, "names no commit");
    expect(&based("abcdef12"), folder, false, "abcdef12 is no commit");
    expect(&based(&format!("After {old}, see `{}`.", &new[..7])), folder, true, "\"new\"");
}

#[test]
fn a_url_is_followed_only_to_hosts_that_the_block_names() {
    let ((paths, asked), folder) = (serve(), Path::new("/"));
    expect(&request(&format!("url {paths}/away"), ""), folder, false, "no check names localhost");
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), ["/away"]);
    for (rest, passed, evidence) in [
        ("health", true, "200 OK"),
        ("moved contains \"ok\"", true, "/health\nline 1: all ok"),
        ("health contains down", false, "no \"down\""),
        ("gone contains ok", false, "404"),
        ("loop", false, "more than 10 redirects"),
    ] {
        expect(&request(&format!("url {paths}/{rest}"), ""), folder, passed, evidence);
    }
    let timeout = Span(Duration::from_millis(100));
    expect(&Request { timeout, ..request(&format!("url {paths}/slow"), "") }, folder, false, "timed out");
}

#[test]
fn an_https_url_begins_a_handshake() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let item = format!("url https://{}/", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut record = [0; 2];
        std::io::Read::read_exact(&mut listener.accept().unwrap().0, &mut record).map(|()| record)
    });
    expect(&request(&item, ""), Path::new("/"), false, "https://127.0.0.1");
    assert_eq!(server.join().unwrap().unwrap(), [0x16, 3]);
}

#[test]
fn a_command_gives_its_status_its_last_lines_and_its_number() {
    let folder = tempfile::tempdir().unwrap();
    for (item, passed, evidence) in [
        ("run echo fine", true, "exit 0\nfine"),
        ("run echo broken >&2; exit 3", false, "exit 3\nbroken"),
        ("number >= 80 from printf 'of 3 files: \\033[32m85,5%%\\033[0m'; echo 1 >&2", true, "85.5, from"),
        ("number coverage >= 80 from echo 79", false, "79, from"),
        ("number coverage >= 80 from echo coverage 81 >&2", true, "81, from"),
        ("number coverage >= 80 from echo 99 files", false, "no number for coverage"),
        ("number >= 80 from echo 99; false", false, "exit 1"),
    ] {
        expect(&request(item, "coverage 100"), folder.path(), passed, evidence);
    }
    let timeout = Span(Duration::from_millis(50));
    expect(
        &Request { timeout, ..request("run sleep 600 & sleep 600", "") },
        folder.path(),
        false,
        "timed out",
    );
}

#[test]
fn what_rests_on_the_hand_in_alone_is_marked_as_reported() {
    let items = "number итог >= 80\n- letter >= 10\n- number > 0 from echo 1\n- It reads well";
    let report = run(&request(items, " итог: 81% \n"), Path::new("/"));
    let found: Vec<_> = report.checks.iter().map(|finding| (finding.passed, finding.as_reported)).collect();
    assert_eq!(found, [(Some(true), true), (Some(false), true), (Some(true), false), (None, false)]);
    assert_eq!(report.failing(), "- failed: letter >= 10\n  as reported: the hand-in has 9 characters\n");
}

#[test]
fn a_word_is_found_in_either_unicode_form() {
    for (text, needle) in [("cafe\u{301}", "caf\u{e9}"), ("caf\u{e9}", "cafe\u{301}")] {
        assert!(super::search(text.as_bytes(), needle).unwrap().is_ok());
    }
}
