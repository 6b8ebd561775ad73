//! The server's log tells what happened, and nothing that anybody wrote.

use serde_json::json;

use crate::landing::{Worker, shop_with};
use crate::rig::{Rig, until};
use crate::tasks::wait_task;

fn log(rig: &Rig) -> String {
    rig.read(rig.state().join("server.log"))
}

#[test]
fn it_follows_a_launch_a_delivery_a_merge_and_a_run_and_holds_no_text() {
    let rig = shop_with(json!({"runner": "echo hush 1", "merge": {"test": "echo hush"}}));
    rig.spawn_scripted("api");
    let sent = rig.call("send_message", json!({"to": "api", "subject": "hush", "body": "@reply hush"}));
    let api = Worker::of(&rig, "api");
    api.commit("src/api/hush", "hush");
    let hand_in = api.land();
    rig.ok(&["task", "add", "count", "# hush\nAcceptance:\n- number hush >= 1\n"]);
    rig.ok(&["task", "launch", "count"]);
    wait_task(&rig, "count", "ok");

    let (mail, merge) = (sent["id"].as_str().unwrap(), hand_in["id"].as_str().unwrap());
    let log = until("the delivery", || {
        Some(log(&rig)).filter(|log| log.contains(&format!("delivered ids={mail}")))
    });
    let lines = [
        "launch: started pane=api".to_owned(),
        format!("mail: sent id={mail} from=operator to=api"),
        format!("merge: Checking id={merge}"),
        format!("merge: Merged id={merge}"),
        "task: Ended id=count run=".to_owned(),
        "task: Ok id=count".to_owned(),
    ];
    assert!(lines.iter().all(|line| log.contains(line)) && !log.contains("hush"), "{log}");
}

#[test]
fn it_is_filtered_and_turned_over() {
    let mut rig = Rig::new();
    rig.set_env("FLEET_LOG", "warn,mail=info");
    rig.ok(&["start"]);
    rig.spawn_shell("api");
    assert_eq!(log(&rig), "");
    rig.write(rig.state().join("server.log"), &"old\n".repeat(1 << 19));
    rig.ok(&["mail", "send", "api", "Hello", "There"]);
    assert!(log(&rig).contains("mail: sent") && log(&rig).lines().count() == 1);
    assert!(rig.read(rig.state().join("server.log.1")).starts_with("old\n"));
}
