//! Secrets and huge files in a hand-in, the operator's hooks, and what a review is shown.

use std::fs;

use serde_json::json;

use crate::landing::{Worker, assert_outcome, commit, reaches, shop_with};
use crate::landing_checkout::script;
use crate::mail::needs;
use crate::secrets::token;

fn key() -> String {
    format!("-----BEGIN OPENSSH {}-----\nb3BlbnNzaC1rZXk\n", "PRIVATE KEY")
}

#[test]
fn a_message_sweeps_in_no_secret_and_no_huge_file() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    let utf16: String = format!("token={}", token()).chars().flat_map(|c| [c, '\0']).collect();
    for (name, text) in [
        (".env", "DB_PASSWORD=hunter22".to_owned()),
        ("id_rsa", key()),
        ("notes.txt", utf16),
        ("core", "\0".repeat(51 << 20)),
    ] {
        api.write(name, &text);
        assert_outcome(&api.wrap_up(json!({"message": "Fix", "wait": true})), "refused", name);
        assert_eq!(rig.git(&["log", "--single-worktree", "--all", "--format=%s", "--", name]), "");
        fs::remove_file(api.folder.join(name)).unwrap();
    }
    api.write("src/api/new.rs", "let token = next_token2;");
    let merged = api.wrap_up(json!({"message": "Fix", "wait": true}));
    assert_outcome(&merged, "merged", "New files: src/api/new.rs.");
    assert_eq!(merged["new_files"], json!(["src/api/new.rs"]));
    assert!(!needs(&rig).iter().any(|need| need["kind"] == "review"));
}

#[test]
fn they_are_refused_however_they_were_committed() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    let start = api.git(&["rev-parse", "HEAD"]);
    let refuses = |reason: &str| {
        assert_outcome(&api.land(), "refused", reason);
        api.git(&["reset", "-q", "--hard", &start]);
    };
    api.commit("src/api/key", &key());
    api.git(&["rm", "-q", "src/api/key"]);
    api.git(&["commit", "-qm", "Remove it again"]);
    refuses("src/api/key line 1 holds a private key");

    api.commit("src/api/dump", &"\0".repeat(51 << 20));
    refuses("src/api/dump has 51 MB");

    api.git(&["commit", "-qm", &format!("Tried with {}", token()), "--allow-empty"]);
    refuses("the message of the commit");

    commit(&rig, "notes", "x");
    api.commit("src/api/a", "x");
    api.git(&["merge", "-q", "--no-commit", "main"]);
    api.commit("src/api/in-the-merge", &token());
    refuses("src/api/in-the-merge");
}

#[test]
fn a_key_that_the_repo_already_has_may_be_moved_and_edited_around() {
    let rig = shop_with(json!({}));
    commit(&rig, "src/api/fixture", &key());
    let api = Worker::spawn(&rig, "api");
    api.git(&["mv", "src/api/fixture", "src/api/moved"]);
    api.commit("src/api/moved", &format!("# For tests\n{}", key()));
    assert_outcome(&api.land(), "merged", "");
}

#[test]
fn a_false_alarm_is_overruled_in_review_and_the_test_still_runs() {
    let rig = shop_with(json!({"merge": {"test": "touch ~/tested"}}));
    let api = Worker::spawn(&rig, "api");
    api.write("src/api/fixture", &key());
    let refused = api.wrap_up(json!({"message": "Add a fixture", "wait": true}));
    rig.kill_server_process();

    let client = rig.attach(&[], 120, 35);
    client.keys("C-b a");
    client.wait_for("was refused: src/api/fixture line 1");
    client.keys("Enter");
    client.wait_for("Refused: src/api/fixture");
    client.wait_for("b3BlbnNzaC1rZXk");
    client.keys("y");
    crate::rig::until("the landing", || (rig.read("src/api/fixture") == key()).then_some(()));
    reaches(&rig, &refused, "merged");
    assert!(rig.user_home().join("tested").exists());
    assert_eq!(api.git(&["status", "--porcelain"]), "");
}

#[test]
fn hooks_run_on_a_commit_unless_a_branch_could_edit_them() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    script(&rig, ".git/hooks/pre-commit", "echo \"not for $FLEET_AGENT\" >&2; exit 1");
    api.write("src/api/new", "x");
    assert_outcome(&api.wrap_up(json!({"message": "Fix", "wait": true})), "refused", "not for api-:");

    rig.git(&["config", "core.hooksPath", "hooks"]);
    script(&rig, api.folder.join("hooks/pre-commit"), "touch ~/ran");
    assert_outcome(&api.wrap_up(json!({"message": "Fix", "wait": true})), "merged", "");
    assert!(!rig.user_home().join("ran").exists());
}

#[test]
fn a_diff_names_each_file_that_it_leaves_out_and_spells_out_direction_controls() {
    let rig = shop_with(json!({"merge": {"review": "operator"}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/a long file", &"A line of it.\n".repeat(100_000));
    api.commit("src/api/z\u{202e}sr.txt", "if admin \u{202e} {");
    api.land();
    let diff = rig.ok(&["merge", "diff", "api"]);
    assert!(diff.contains("left out:\n  src/api/a long file\n"), "{diff}");
    assert!(diff.contains("+if admin <U+202E> {") && diff.contains("z<U+202E>sr.txt"), "{diff}");
    for args in [&["merge", "list"][..], &["--json", "merge", "diff", "api"], &["needs"], &["timeline"]] {
        assert!(!rig.ok(args).contains('\u{202e}'), "{args:?}");
    }
}
