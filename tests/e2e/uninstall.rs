//! `fleet uninstall`.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::rig::{Rig, until};

#[test]
fn work_memory_and_conversations_stay_and_all_else_goes() {
    let rig = Rig::started();
    rig.skip_review();
    let [landed, dirty, ahead] = ["landed", "dirty", "ahead"]
        .map(|name| PathBuf::from(rig.spawn_shell(name)["worktree"].as_str().unwrap()));
    let talker = PathBuf::from(rig.spawn_scripted("talker")["worktree"].as_str().unwrap());
    rig.call("send_message", json!({"to": "talker", "subject": "Hello", "body": "Hello"}));
    until("its conversation", || {
        (rig.json(&["uninstall", "--dry-run"])["conversations"][0]["agent"] == "talker-").then_some(())
    });
    rig.write(landed.join("done"), "x");
    let merged = rig.call_as("landed", "wrap_up", json!({"message": "Do", "keep": true, "wait": true}));
    assert_eq!(merged["outcome"], "merged");
    rig.write(dirty.join("draft"), "half");
    rig.git(&["-C", ahead.to_str().unwrap(), "commit", "-q", "--allow-empty", "-m", "Unlanded"]);
    rig.call_as("dirty", "save_context", json!({"text": "## Next\nThe draft"}));
    let extension = rig.user_home().join(".gemini/extensions/fleet");
    rig.write(extension.join("run"), "");
    rig.write(rig.user_home().join(".gemini/settings.json"), "{}");
    let state = rig.state();

    assert!(rig.ok(&["uninstall", "--dry-run"]).contains("Would remove"));
    assert!(rig.status()["pid"].is_number() && extension.exists() && landed.exists());

    let said = rig.ok(&["uninstall"]);
    assert!(
        said.contains(&format!("talker: cd {} && ", talker.display())) && said.contains("--resume"),
        "{said}"
    );
    assert!(rig.refused(&["status"]).contains("no fleet is running"));
    assert_eq!(
        [&landed, &ahead, &extension, &state.join("merge")].map(|path| path.exists()),
        [false; 4],
        "{said}"
    );
    assert_eq!(rig.read(dirty.join("draft")), "half");
    assert_eq!(rig.read(rig.user_home().join(".gemini/settings.json")), "{}");
    assert!(rig.read(".fleet/channel/saved-context/dirty.md").contains("The draft"));
    let branches = rig.git(&["branch", "--list", "fleet/*", "--format=%(refname:short)"]);
    assert_eq!(branches, "fleet/ahead\nfleet/dirty\nfleet/talker");
    let worktrees = rig.git(&["worktree", "list", "--porcelain"]);
    assert!(worktrees.matches("worktree ").count() == 3 && !worktrees.contains("locked"), "{worktrees}");
    let left: Vec<_> = state.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, [Path::new("worktrees")]);
}
