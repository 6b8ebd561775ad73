//! Handing work in: what is taken, what is refused, and what the agent is told.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::gate::shop;
use crate::rig::{Rig, process, until};

/// An agent's worktree, worked in from outside.
pub struct Worker<'a> {
    rig: &'a Rig,
    name: &'a str,
    pub folder: PathBuf,
}

impl<'a> Worker<'a> {
    pub fn spawn(rig: &'a Rig, name: &'a str) -> Self {
        rig.spawn_shell(name);
        Self::of(rig, name)
    }

    pub fn of(rig: &'a Rig, name: &'a str) -> Self {
        Self { rig, name, folder: rig.agent(name)["worktree"].as_str().unwrap().into() }
    }

    /// In its folder, which for a project within a larger repo is not the worktree's top.
    pub fn at(rig: &'a Rig, name: &'a str) -> Self {
        Self { rig, name, folder: rig.agent(name)["folder"].as_str().unwrap().into() }
    }

    /// The same agent in another repo.
    pub fn beside(&self, repo: &str) -> Self {
        Self { folder: self.folder.with_file_name(repo), ..*self }
    }

    pub fn write(&self, path: &str, text: &str) {
        self.rig.write(self.folder.join(path), text);
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.rig.git(&[&["-C", self.folder.to_str().unwrap()], args].concat())
    }

    /// Commits one file, and returns the commit.
    #[track_caller]
    pub fn commit(&self, path: &str, text: &str) -> String {
        self.write(path, text);
        self.git(&["add", "--force", path]);
        self.git(&["commit", "-qm", &format!("Write {path}")]);
        self.git(&["rev-parse", "HEAD"])
    }

    #[track_caller]
    pub fn wrap_up(&self, args: Value) -> Value {
        self.rig.call_as(self.name, "wrap_up", args)
    }

    /// Hands in, and waits for the outcome.
    #[track_caller]
    pub fn land(&self) -> Value {
        self.wrap_up(json!({"wait": true}))
    }

    /// The subjects and bodies of its new mail.
    pub fn mail(&self) -> Vec<String> {
        let inbox = self.rig.call_as(self.name, "check_inbox", json!({}));
        let text = |mail: &Value| {
            format!("{}\n{}", mail["subject"].as_str().unwrap(), mail["body"].as_str().unwrap())
        };
        inbox["messages"].as_array().unwrap().iter().map(text).collect()
    }
}

/// The shop, running with these settings, none of them approved.
///
/// Work lands with no review unless they say otherwise.
pub fn untrusted(mut settings: Value) -> Rig {
    if settings["merge"]["review"].is_null() {
        settings["merge"]["review"] = "none".into();
    }
    let rig = shop();
    rig.ok(&["start"]);
    rig.write(".fleet/fleet.yaml", &settings.to_string());
    rig
}

pub fn shop_with(settings: Value) -> Rig {
    let rig = untrusted(settings);
    trust_all(&rig);
    rig
}

pub fn trust_all(rig: &Rig) {
    for command in rig.call("list_commands", json!({}))["commands"].as_array().unwrap() {
        rig.call("trust", json!({"digest": command["digest"]}));
    }
}

/// Commits one file as the operator.
pub fn commit(rig: &Rig, path: &str, text: &str) {
    rig.write(path, text);
    rig.git(&["add", path]);
    rig.git(&["commit", "-qm", &format!("Operator writes {path}")]);
}

/// Waits until a hand-in is at `stage`, and returns it.
#[track_caller]
pub fn reaches(rig: &Rig, hand_in: &Value, stage: &str) -> Value {
    until(&format!("{hand_in} to be {stage}"), || {
        let all = rig.call("list_hand_ins", json!({}));
        let now = all["hand_ins"].as_array()?.iter().find(|known| known["id"] == hand_in["id"])?.clone();
        assert!(now["outcome"] == "queued" || now["stage"] == stage, "not {stage}: {now:#}");
        (now["stage"] == stage).then_some(now)
    })
}

#[track_caller]
pub fn assert_outcome(result: &Value, outcome: &str, reason: &str) {
    let said = result["reason"].as_str().unwrap_or_default();
    assert!(
        result["outcome"] == outcome && said.contains(reason),
        "not {outcome} with {reason:?}: {result:#}"
    );
}

/// A test that notes its process in `~/runs`, and passes once `~/go` exists.
pub const HELD_TEST: &str = "echo $$ >> ~/runs; until [ -e ~/go ]; do sleep 0.02; done";

/// Waits until that test has been started `count` times, and returns the latest process.
pub fn test_started(rig: &Rig, count: usize) -> u32 {
    until("the test to start", || rig.read(rig.user_home().join("runs")).lines().nth(count - 1)?.parse().ok())
}

pub fn let_test_pass(rig: &Rig) {
    rig.write(rig.user_home().join("go"), "");
}

#[test]
fn work_lands_in_the_operators_checkout_and_the_outcome_comes_by_mail() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    let own = api.commit("src/api/new.rs", "fn new() {}\n");
    commit(&rig, "NEWS", "Soon\n");

    let queued = api.wrap_up(json!({}));
    assert_eq!((&queued["outcome"], &queued["commit"]), (&json!("queued"), &json!(own)));
    let merged = reaches(&rig, &queued, "merged");
    assert_eq!(merged["commit"], rig.git(&["rev-parse", "main"]));
    assert_eq!(
        (rig.read("src/api/new.rs").as_str(), rig.git(&["status", "--porcelain"]).as_str()),
        ("fn new() {}\n", "")
    );
    assert!(matches!(api.mail().as_slice(), [mail] if mail.contains("was merged: Write src/api/new.rs")));
    assert_eq!(api.git(&["rev-parse", "HEAD"]), merged["commit"], "it goes on from the new target");
    assert_eq!(rig.agent("api")["lifecycle"], "live");

    let journal = rig.read(rig.home().join(rig.segment()));
    let fact: Value =
        serde_json::from_str(journal.lines().rfind(|line| line.contains("\"hand_in\"")).unwrap()).unwrap();
    assert_eq!((&fact["agent"], &fact["parts"][0]["commits"]), (&json!("api-"), &json!([own])));
}

#[test]
fn an_outcome_that_was_waited_for_is_not_mailed_too() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    let own = api.commit("src/api/new.rs", "");
    assert!(rig.ok(&["--as", "api", "agent", "wrap-up", "--wait"]).contains("is merged into main"));
    assert_eq!((api.mail().len(), rig.git(&["rev-parse", "main"])), (0, own));

    api.commit("src/api/more.rs", "");
    rig.ok(&["agent", "wrap-up", "api", "--wait=60s"]);
    assert_eq!(api.mail().len(), 1, "the operator's waiting tells the agent nothing");
}

#[test]
fn two_branches_that_pass_alone_and_fail_together_do_not_both_land() {
    let test = "if [ -e src/api/a ] && [ -e src/db/b ]; then seq 5000; echo a and b clash >&2; exit 7; fi";
    let rig = shop_with(json!({"merge": {"test": test}}));
    let [api, db] = ["api", "db"].map(|name| Worker::spawn(&rig, name));
    let (first, second) = (api.commit("src/api/a", ""), db.commit("src/db/b", ""));
    let queued = [api.wrap_up(json!({})), db.wrap_up(json!({}))];

    reaches(&rig, &queued[0], "merged");
    assert_outcome(&reaches(&rig, &queued[1], "refused"), "refused", "exit 7");
    assert_eq!((rig.git(&["rev-parse", "main"]), db.git(&["rev-parse", "HEAD"])), (first, second));
    let mail = db.mail().concat();
    assert!(mail.contains("\n5000\n") && mail.contains("\na and b clash\n") && mail.len() < 6000, "{mail}");
    let log = mail.split("The whole log is ").nth(1).unwrap().lines().next().unwrap();
    assert!(rig.read(log).starts_with("1\n2\n"));
}

#[test]
fn loose_files_are_refused_unless_a_message_commits_them() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    rig.git(&["config", "status.showUntrackedFiles", "no"]);
    api.commit("src/api/done.rs", "");
    api.write("src/api/loose.rs", "fn loose() {}\n");
    assert_outcome(&api.land(), "refused", "src/api/loose.rs");
    assert!(rig.refused(&["agent", "wrap-up", "api"]).contains("hint: commit or remove them"));

    api.git(&["init", "-q", "src/api/vendored"]);
    let args = json!({"message": "--amend $(touch x) #1", "wait": true});
    assert_outcome(&api.wrap_up(args.clone()), "refused", "src/api/vendored/ holds a git repo");
    fs::remove_dir_all(api.folder.join("src/api/vendored")).unwrap();

    fs::write(rig.user_home().join(".gitconfig"), "[user]\nuseConfigOnly = true\n").unwrap();
    assert_outcome(&api.wrap_up(args), "merged", "2 commits");
    assert_eq!(rig.git(&["log", "-1", "--format=%s"]), "--amend $(touch x) #1");
    assert_eq!(rig.read("src/api/loose.rs"), "fn loose() {}\n");
}

#[test]
fn what_cannot_be_handed_in_gets_a_clear_answer() {
    let rig = shop_with(json!({}));
    rig.spawn_shell("overview");
    let [api, _db] = ["api", "db"].map(|name| Worker::spawn(&rig, name));
    assert_outcome(&rig.call_as("overview", "wrap_up", json!({})), "refused", "main checkout");
    assert_outcome(&api.land(), "refused", "nothing to merge");
    assert!(rig.refused(&["agent", "wrap-up"]).contains("name the agent"));
    assert!(rig.refused(&["--as", "db", "agent", "wrap-up", "api"]).contains("is the operator's"));
    assert!(rig.refused(&["--as", "api", "call", "wrap_up", r#"{"wait": "soon"}"#]).contains("such as 90s"));

    api.commit("README.md", "Mine\n");
    commit(&rig, "README.md", "Theirs\n");
    assert_outcome(&api.land(), "refused", "conflicts with main in README.md");
    rig.program("git", &["-C", api.folder.to_str().unwrap(), "merge", "main"]).output().unwrap();
    assert_outcome(
        &api.wrap_up(json!({"message": "Markers and all"})),
        "refused",
        "conflict markers are left",
    );
    api.commit("README.md", "Ours\n");
    api.git(&["switch", "-q", "--detach"]);
    assert_outcome(&api.land(), "refused", "not on a branch");
    api.git(&["switch", "-q", "-"]);
    assert_outcome(&api.land(), "merged", "");

    api.commit(".fleet/channel/inbox/forged.md", "");
    assert_outcome(&api.land(), "refused", "into the fleet's home");
    rig.write(".fleet/fleet.yaml", "merge: {into: mian}");
    assert_outcome(&api.land(), "refused", "no branch \"mian\"");
}

#[test]
fn the_real_diff_is_judged_however_it_was_made() {
    let rig = shop_with(json!({}));
    let [api, _db] = ["api", "db"].map(|name| Worker::spawn(&rig, name));
    let start = rig.git(&["rev-parse", "main"]);
    let tries = [
        ("sed -i.bak s/pool/mine/ src/db/pool.rs && rm src/db/*.bak", "src/db/pool.rs belongs to db"),
        ("git mv src/db/pool.rs src/api/pool.rs", "src/db/pool.rs belongs to db"),
        ("echo '*.rs -diff' > .gitattributes; echo 'thread::spawn(x)' > src/api/x.rs", "one scheduler"),
        ("echo 'owners: {}' > ownership.yaml", "sets ownership"),
    ];
    for (script, reason) in tries {
        api.git(&["reset", "-q", "--hard", &start]);
        assert!(rig.program("sh", &["-c", script]).current_dir(&api.folder).status().unwrap().success());
        assert_outcome(&api.wrap_up(json!({"message": "Try", "wait": true})), "refused", reason);
    }
    assert_eq!(rig.git(&["rev-parse", "main"]), start);

    rig.write(".fleet/fleet.yaml", "{gate: warn, merge: {review: none}}");
    api.git(&["reset", "-q", "--hard", &start]);
    api.commit("src/db/pool.rs", "fn mine() {}\n");
    assert_outcome(&api.land(), "merged", "belongs to db");
    rig.wait_need("had work merged that breaches");
}

#[test]
fn what_came_from_the_target_is_nobodys_breach_and_a_grant_ends_as_its_work_lands() {
    let rig = shop_with(json!({}));
    let [api, _db, web] = ["api", "db", "web"].map(|name| Worker::spawn(&rig, name));
    rig.call_as("db", "grant_access", json!({"to": "api", "paths": ["src/db/pool.rs"]}));
    api.commit("src/db/pool.rs", "fn lent() {}\n");
    web.commit("web/new.html", "");
    assert_outcome(&web.land(), "merged", "");
    api.git(&["merge", "-q", "--no-edit", "main"]);
    assert_outcome(&api.land(), "merged", "");
    api.commit("src/db/pool.rs", "fn again() {}\n");
    assert_outcome(&api.land(), "refused", "belongs to db");
}

#[test]
fn a_hand_in_is_the_commit_at_the_call_and_is_checked_again_if_the_target_moves() {
    let rig = shop_with(json!({"merge": {"test": format!("ls >> ~/seen; {HELD_TEST}")}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/a", "");
    let queued = api.wrap_up(json!({}));
    test_started(&rig, 1);
    assert_eq!(api.wrap_up(json!({}))["id"], queued["id"], "the same commit is not queued twice");
    let later = api.commit("src/api/later", "");
    commit(&rig, "NEWS", "");
    let_test_pass(&rig);

    assert_outcome(&reaches(&rig, &queued, "merged"), "merged", "was left as it is");
    assert!(rig.read(rig.user_home().join("seen")).contains("NEWS"), "what landed was tested");
    assert_eq!(rig.git(&["ls-files", "NEWS", "src/api/a", "src/api/later"]), "NEWS\nsrc/api/a");
    assert_eq!(api.git(&["rev-parse", "HEAD"]), later);
}

#[test]
fn a_test_waits_for_trust_and_runs_as_the_agent_in_a_warm_tree() {
    let test = "echo $FLEET_AGENT >> warm.cache; cp warm.cache ~/warm; test ! -e litter && touch litter \
                && echo spoilt > README.md && ! fleet merge cancel $FLEET_HAND_IN";
    let rig = untrusted(json!({"merge": {"test": test, "cache": ["*.cache"]}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/a", "");
    let queued = api.land();
    assert_outcome(&queued, "queued", "fleet trust");
    let need = rig.wait_need("approve merge.test");
    assert!(need["detail"].as_str().unwrap().contains("their own code with your rights"));
    assert!(rig.ok(&["trust", "--list"]).contains("their own code with your rights"));
    assert!(!rig.user_home().join("warm").exists() && !rig.project().join("src/api/a").exists());

    rig.call("trust", json!({"digest": need["digest"]}));
    reaches(&rig, &queued, "merged");
    api.commit("src/api/b", "");
    assert_outcome(&api.land(), "merged", "");
    assert_eq!(rig.read(rig.user_home().join("warm")).matches("api-:").count(), 2);
    assert_eq!(rig.git(&["show", "main:README.md"]), "# Shop\nSells things.");
}

#[test]
fn a_test_that_hangs_is_ended_by_its_timeout_or_by_the_operator() {
    let hangs = format!("test ! -e src/api/a || {{ {HELD_TEST}; }}");
    let rig = shop_with(json!({"merge": {"test": hangs}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/a", "");
    let queued = api.wrap_up(json!({}));
    let test = test_started(&rig, 1);
    assert_eq!(rig.call("cancel_hand_in", json!({"id": queued["id"]}))["stage"], "cancelled");
    until("the test to end", || (!process::is_alive(test)).then_some(()));
    assert!(api.mail().concat().contains("the operator took it out"));

    rig.write(".fleet/fleet.yaml", &json!({"merge": {"test": hangs, "timeout": 2}}).to_string());
    assert_outcome(&api.land(), "refused", "timed out");
    assert!(!rig.project().join("src/api/a").exists());
}

#[test]
fn under_review_the_diff_waits_to_be_sent_back_or_approved() {
    let rig = shop_with(json!({"merge": {"review": "operator"}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/.gitattributes", "*.rs -diff\n");
    api.commit("src/api/new.rs", "fn first() {}\n");
    let id = api.land()["id"].clone();
    assert_eq!(rig.wait_need("asks for review")["hand_in"], id);
    assert!(
        rig.ok(&["merge", "diff", "api"]).contains("+++ b/src/api/new.rs\n@@ -0,0 +1 @@\n+fn first() {}")
    );
    assert!(rig.refused(&["--as", "api", "merge", "approve", "api"]).contains("is the operator's"));

    let comments = json!([
        {"path": "src/api/new.rs", "line": 1, "hunk": "+fn first() {}", "text": "Name it better"},
        {"path": "src/api/.gitattributes", "text": "Why?"},
    ]);
    rig.call("send_back", json!({"id": id, "comments": comments, "note": "Nearly"}));
    let all = "Nearly\n\nsrc/api/new.rs:1\n> +fn first() {}\nName it better\n\nsrc/api/.gitattributes\nWhy?";
    assert!(matches!(api.mail().as_slice(), [mail] if mail.contains(all)));

    api.commit("src/api/new.rs", "fn second() {}\n");
    let outdated = api.land();
    api.commit("src/api/new.rs", "fn third() {}\n");
    let latest = api.land();
    assert!(rig.refused(&["merge", "approve", outdated["id"].as_str().unwrap()]).contains("is cancelled"));
    assert_eq!(rig.read("src/api/new.rs"), "");
    commit(&rig, "NEWS", "");
    rig.kill_server_process();
    rig.ok(&["merge", "approve", "api"]);
    reaches(&rig, &latest, "merged");
    assert_eq!(rig.read("src/api/new.rs"), "fn third() {}\n");
}
