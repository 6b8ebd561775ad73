//! `fleet mcp`, as an agent CLI speaks to it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::rig::{Output, PATIENCE, Rig, until};

pub struct Session {
    child: Child,
    answers: Receiver<String>,
}

impl Session {
    pub fn of(rig: &Rig, agent: &str) -> Self {
        Self::start(&mut rig.command(&["--as", agent, "mcp"]))
    }

    fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, answers)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { answers, child }
    }

    fn write(&mut self, line: impl std::fmt::Display) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn read(&mut self) -> Value {
        serde_json::from_str(&self.answers.recv_timeout(PATIENCE).expect("a line from `fleet mcp`")).unwrap()
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        self.read()
    }

    pub fn tool(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"].take()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn two_agents() -> Rig {
    let rig = Rig::started();
    rig.spawn_shell("api");
    rig.spawn_shell("db");
    rig
}

#[test]
fn the_handshake_goes_as_the_clis_make_it() {
    let rig = two_agents();
    let mut session = Session::of(&rig, "api");
    assert_eq!(session.ask("server/discover", json!({}))["result"]["supportedVersions"][4], "2026-07-28");

    let version = json!({"protocolVersion": "2025-06-18"});
    assert_eq!(session.ask("initialize", version)["result"]["protocolVersion"], "2025-06-18");
    session.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));

    let tools = session.ask("tools/list", json!({}))["result"]["tools"].take();
    let tool = |name: &str| tools.as_array().unwrap().iter().find(|tool| tool["name"] == name);
    assert_eq!(tool("send_message").unwrap()["inputSchema"]["required"], json!(["to", "subject", "body"]));
    assert!(tool("spawn_agent").is_some() && tool("kill_server").is_none());
    for tool in tools.as_array().unwrap() {
        let properties = tool["inputSchema"]["properties"].as_object().unwrap();
        assert!(tool["description"].is_string() && tool["annotations"].is_object(), "{tool}");
        assert!(properties.values().all(|schema| schema["type"].is_string()), "{tool}");
    }
}

#[test]
fn mail_travels_by_tools_and_is_delivered_once_written() {
    let rig = two_agents();
    let (mut api, mut db) = (Session::of(&rig, "api"), Session::of(&rig, "db"));
    let sent = api
        .tool("send_message", json!({"to": "DB", "subject": "Index", "body": "Add one", "priority": null}));
    let inbox = db.tool("check_inbox", json!({}));
    assert_eq!(inbox["structuredContent"]["messages"][0]["from"], "api-");
    assert_eq!(inbox["content"][0]["text"], inbox["structuredContent"].to_string());
    assert_eq!(db.tool("check_inbox", json!({}))["structuredContent"]["messages"], json!([]));
    let thread = api.tool("read_thread", json!({"thread": sent["structuredContent"]["thread"]}));
    assert_eq!(thread["structuredContent"]["messages"][0]["state"], "delivered");
}

#[test]
fn a_refusal_reaches_the_model_with_its_hint() {
    let rig = two_agents();
    let mut session = Session::of(&rig, "api");
    let refused = session.tool("send_message", json!({"to": "bd", "subject": "x", "body": "y"}));
    assert_eq!(refused["isError"], true);
    assert!(refused["content"][0]["text"].as_str().unwrap().contains("hint: "));
    assert_eq!(session.tool("kill_server", json!({}))["isError"], true);
}

#[test]
fn nonsense_gets_an_error_and_the_session_goes_on() {
    let rig = two_agents();
    let mut session = Session::of(&rig, "api");
    for (line, code) in [("{not json", -32700), ("[]", -32600), (r#"{"id":2,"method":"tools/call"}"#, -32602)]
    {
        session.write(line);
        assert_eq!(session.read()["error"]["code"], code, "{line}");
    }
    assert_eq!(session.tool("list_fleet", json!("text"))["isError"], true);
    assert_eq!(
        session.tool("agent_color", json!({"prefix": "db"}))["structuredContent"]["color"],
        rig.agent("db")["color"]
    );
}

#[test]
fn outside_a_fleet_there_are_no_tools_and_hooks_do_nothing() {
    let rig = Rig::new();
    let mut session = Session::start(&mut rig.command(&["mcp"]));
    assert_eq!(session.ask("initialize", json!({}))["result"]["serverInfo"]["name"], "fleet");
    assert_eq!(session.ask("tools/list", json!({}))["result"]["tools"], json!([]));
    let hook = rig.run_with_input(&["hook", "claude"], r#"{"hook_event_name": "Stop"}"#);
    assert_eq!((hook.code, hook.stdout.as_str(), hook.stderr.as_str()), (0, "", ""));
}

#[test]
fn a_call_that_a_crash_left_unanswered_is_answered_and_not_repeated() {
    let rig = two_agents();
    let mut session = Session::of(&rig, "api");
    let ask = json!({"name": "ask_operator", "arguments": {"question": "Ship it?", "wait": "10m"}});
    session.write(json!({"jsonrpc": "2.0", "id": "q", "method": "tools/call", "params": ask}));
    let thread =
        until("the question", || rig.json(&["needs"])["needs"].get(0).map(|need| need["thread"].clone()));
    // Batches reach the disk in order, so once this is answered the question is there too.
    rig.ok(&["mail", "send", "db", "Later", "text"]);
    rig.kill_server_process();

    assert_eq!(session.read()["result"]["structuredContent"], json!({"thread": thread, "answer": null}));
    assert_eq!(rig.json(&["needs"])["needs"].as_array().unwrap().len(), 1);
    assert_eq!(session.tool("list_fleet", json!({}))["isError"], false);
}

#[test]
fn a_batch_is_answered_on_one_line_and_an_unknown_version_with_those_that_are_spoken() {
    let rig = two_agents();
    let mut session = Session::of(&rig, "api");
    rig.ok(&["mail", "send", "api", "Hello", "There"]);
    session.write(json!([
        {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": {"name": "check_inbox"}},
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        7,
        {"jsonrpc": "2.0", "id": 2, "method": "ping"},
    ]));
    let answers = session.read();
    let of = |id: Value| answers.as_array().unwrap().iter().find(|answer| answer["id"] == id).unwrap();
    assert_eq!(answers.as_array().unwrap().len(), 3);
    assert_eq!(of(json!("a"))["result"]["structuredContent"]["messages"][0]["body"], "There");
    assert_eq!([&of(json!(2))["result"], &of(Value::Null)["error"]["code"]], [&json!({}), &json!(-32600)]);
    until("the mail to count as delivered", || (rig.agent("api")["queued"] == 0).then_some(()));

    let meta = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}});
    let error = session.ask("tools/list", meta)["error"].take();
    assert_eq!([&error["code"], &error["data"]["supported"][4]], [&json!(-32022), &json!("2026-07-28")]);
}

#[test]
fn the_relay_ends_with_its_input_though_a_call_still_waits() {
    let rig = two_agents();
    let mut session = Session::of(&rig, "api");
    let ask = json!({"name": "ask_operator", "arguments": {"question": "Ship it?", "wait": "10m"}});
    session.write(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": ask}));
    rig.wait_need("Ship it?");
    drop(session.child.stdin.take());
    assert!(until("its end", || session.child.try_wait().unwrap()).success());
}

#[test]
#[ignore = "needs the Python SDK, which .ci/install puts in target/python"]
fn the_official_client_works_in_both_eras_across_a_restart() {
    let [python, client] = ["target/python/bin/python", "tests/e2e/mcp_client.py"]
        .map(|path| format!("{}/{path}", env!("CARGO_MANIFEST_DIR")));
    for (mode, version) in [("auto", "2026-07-28"), ("legacy", "2025-11-25")] {
        let rig = two_agents();
        let ran = Output::of(&mut rig.program(&python, &[&client, mode]));
        let seen: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr));
        assert_eq!(["version", "server", "answer"].map(|key| &seen[key]), [version, "fleet", "Yes"]);
        assert!(seen["progress"].is_string() && (mode == "legacy" || seen["new_tool"] == true), "{seen}");
        let reads = seen["read_only"].to_string();
        assert!(reads.contains("search_docs") && !reads.contains("wrap_up"), "{reads}");
        assert_eq!(
            rig.call("read_thread", json!({"thread": seen["thread"]}))["messages"][0]["body"],
            "Add one"
        );
    }
}
