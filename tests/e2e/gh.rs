//! The built-in forge commands, run by the real `gh`. Its every request goes to a socket of the test's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::gate::shop;
use crate::landing::{Worker, assert_outcome};
use crate::pull_requests::{hosted, on_forge, one_mail, poll};
use crate::rig::installed;

const URL: &str = "https://forge.invalid/acme/shop/pull/7";

/// As much of GitHub's API as `gh` asks of it, for one pull request.
#[derive(Default)]
struct Api {
    /// What it was created with, each time that it was.
    created: Vec<Value>,
    pull: Value,
}

impl Api {
    fn answer(&mut self, path: &str, request: &Value) -> Value {
        if path.starts_with("/api/v3/repos/acme/shop/pulls/7/comments") {
            return json!([{"id": 5, "user": {"login": "ann"}, "path": "one", "line": 3, "body": "Why?"}]);
        }
        let query = request["query"].as_str().unwrap_or_default();
        let data = if query.contains("createPullRequest") {
            self.created.push(request["variables"]["input"].clone());
            json!({"createPullRequest": {"pullRequest": {"id": "P", "url": URL}}})
        } else if query.contains("pullRequests(") {
            let fork = json!({"number": 6, "url": "https://forge.invalid/acme/shop/pull/6", "isCrossRepository": true});
            let own =
                self.created.iter().map(|_| json!({"number": 7, "url": URL, "isCrossRepository": false}));
            let nodes: Vec<_> = [fork].into_iter().chain(own).collect();
            json!({"repository": {"pullRequests": {"totalCount": nodes.len(), "nodes": nodes}}})
        } else if query.contains("pullRequest(") {
            json!({"repository": {"pullRequest": self.pull}})
        } else if query.contains("RemovedFromMergeQueueEvent") && request["variables"]["url"] == URL {
            json!({"resource": {"timelineItems": {"nodes": [{"id": "E1", "reason": "merge_conflict"}]}}})
        } else if query.contains("__type") {
            json!({})
        } else {
            let repo = json!({
                "id": "R", "name": "shop", "owner": {"login": "acme"}, "defaultBranchRef": {"name": "main"},
                "viewerPermission": "WRITE",
            });
            json!({"repository": repo})
        };
        json!({"data": data})
    }
}

fn serve(mut stream: &UnixStream, api: &Mutex<Api>) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let (path, request) =
        (head[0].split(' ').nth(1).unwrap(), serde_json::from_slice(&body).unwrap_or_default());
    let answer = api.lock().unwrap().answer(path, &request).to_string();
    let head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close";
    write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{answer}", answer.len()).unwrap();
}

#[test]
#[ignore = "needs gh"]
fn the_real_gh_takes_every_flag_and_prints_every_field_that_fleet_reads() {
    let mut rig = shop();
    let _ = std::os::unix::fs::symlink(installed("gh"), rig.bin().join("gh"));
    let (socket, api) = (rig.root().join("api"), Arc::new(Mutex::new(Api::default())));
    let (listener, served) = (UnixListener::bind(&socket).unwrap(), api.clone());
    thread::spawn(move || listener.incoming().for_each(|stream| serve(&stream.unwrap(), &served)));
    let config = format!("version: '1'\nhttp_unix_socket: {}\n", socket.display());
    rig.write(rig.user_home().join(".config/gh/config.yml"), &config);
    rig.set_env("GH_HOST", "forge.invalid");
    rig.set_env("GH_REPO", "forge.invalid/acme/shop");
    rig.set_env("GH_ENTERPRISE_TOKEN", "dummy");
    // `gh` wants a remote on its host. Nothing is fetched from this one, or pushed to it.
    rig.git(&["remote", "add", "hub", "https://forge.invalid/acme/shop"]);
    let rig = hosted(rig, json!({}));

    let fix = Worker::spawn(&rig, "fix");
    fix.write("one", "");
    let opened = fix.wrap_up(json!({"message": "--web it\n\nFor a reason.", "wait": true}));
    assert_eq!(opened["url"], URL, "{opened:#}");
    let created = api.lock().unwrap().created[0].clone();
    assert_eq!(
        ["headRefName", "baseRefName", "title"].map(|key| &created[key]),
        ["fleet/fix", "main", "--web it"]
    );
    assert!(created["body"].as_str().unwrap().starts_with("For a reason."));
    fix.mail();

    let head = fix.git(&["rev-parse", "HEAD"]);
    let checks = json!([
        {
            "__typename": "CheckRun", "name": "unit", "status": "COMPLETED", "conclusion": "FAILURE",
            "detailsUrl": "https://ci.invalid/1", "checkSuite": {"workflowRun": {"workflow": {"name": "CI"}}},
        },
        {"__typename": "StatusContext", "context": "deploy", "state": "ERROR", "targetUrl": "https://ci.invalid/2"},
    ]);
    let review =
        json!({"id": "R1", "author": {"login": "ann"}, "state": "CHANGES_REQUESTED", "body": "Too slow"});
    let comments = json!([
        {"id": "C1", "author": {"login": "bo"}, "body": "Add docs"},
        {"id": "C2", "author": {"login": "eve"}, "body": "Spam", "isMinimized": true},
    ]);
    api.lock().unwrap().pull = json!({
        "id": "P", "number": 7, "state": "OPEN", "headRefOid": head, "reviewDecision": "CHANGES_REQUESTED",
        "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": checks}}}}]},
        "reviews": {"nodes": [review]}, "comments": {"nodes": comments},
    });
    poll(&rig);
    let news = [
        "\"CI / unit\" failed: https://ci.invalid/1",
        "\"deploy\" failed: https://ci.invalid/2",
        "ann wrote:\n> Too slow",
        "merge queue took it out (merge_conflict)",
        "bo wrote:\n> Add docs",
        "ann wrote on one:3:\n> Why?",
    ];
    assert!(!one_mail(&fix, &news).contains("Spam"));
    assert_eq!(rig.agent("fix")["pull_requests"][0]["review"], "changes_requested");

    // With the record no help, `gh pr list` finds the pull request that is there.
    api.lock().unwrap().pull["state"] = "CLOSED".into();
    assert_outcome(&poll(&rig), "refused", "was closed");
    assert_eq!(fix.land()["url"], URL);
    assert_eq!(api.lock().unwrap().created.len(), 1);

    let squash =
        "git merge -q --squash origin/fleet/fix; git commit -qm Squashed; git commit -qm Next --allow-empty";
    let merged = on_forge(&rig, &format!("{squash}; git push -q origin @:main; git rev-parse @^"));
    api.lock().unwrap().pull = json!({"id": "P", "number": 7, "state": "MERGED", "headRefOid": head, "mergeCommit": {"oid": merged}});
    assert_eq!(poll(&rig)["commit"], merged);
}
