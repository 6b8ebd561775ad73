//! What `fleet doctor` says of one harness.

use std::fs;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;

use super::definition::Bell;
use super::launch::{self, Env};
use super::template::Placeholders;
use super::{Harness, settings};

/// Gemini CLI takes seconds to print its version on a busy machine.
const VERSION_TIMEOUT: Duration = Duration::from_secs(20);

/// One line of the report. A CLI that is not installed is `ok`, with a hint: nobody needs all of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub ok: bool,
    pub text: String,
    pub hint: Option<String>,
}

pub fn check(harness: &Harness, env: &Env) -> Vec<Finding> {
    let (definition, title) = (&harness.definition, harness.title());
    let mut values = Placeholders::default();
    values.set("shell", launch::shell(env));
    if let Some(config) = settings::folder(definition, env) {
        values.set("config", config.to_string_lossy());
    }
    let command: Vec<String> = values.fill_all(&definition.command).collect();
    let program = match launch::locate(harness, &command[0], env, Path::new(".")) {
        Ok(program) => program,
        Err(absent) => return vec![Finding { ok: true, text: absent.message, hint: Some(absent.hint) }],
    };

    let mut findings = vec![match &definition.tested_with {
        Some(tested) => judge_version(harness, tested, &program, version(&program, &command[1..], env)),
        None => Finding { ok: true, text: format!("{title} is {}", program.display()), hint: None },
    }];
    findings.push(Finding { ok: true, text: format!("{title}: {}", abilities(harness)), hint: None });
    for fault in &definition.faults {
        let file = values.fill(&fault.file);
        if fs::read_to_string(&file).is_ok_and(|text| fault.pattern.matches(&text)) {
            let text = format!("{title}: in {file}, {}", fault.text);
            findings.push(Finding { ok: false, text, hint: Some(fault.hint.clone()) });
        }
    }
    findings
}

fn abilities(harness: &Harness) -> String {
    let definition = &harness.definition;
    let state = if definition.shows_state() { "shows its state" } else { "does not show its state" };
    let mail = match (definition.doorbell, &definition.hooks) {
        (Bell::Inbox, _) => "is woken on its inbox socket",
        (Bell::Typed, _) => "is woken by typing into its empty input box",
        (Bell::None, Some(_)) => "gets mail with its next turn",
        (Bell::None, None) => "pulls its mail",
    };
    let resume =
        if definition.resume.is_some() { "resumes its conversation" } else { "always starts afresh" };
    format!("{state}, {mail}, and {resume}")
}

fn judge_version(harness: &Harness, tested: &str, program: &Path, found: Option<String>) -> Finding {
    let (title, program) = (harness.title(), program.display());
    let reinstall = harness.definition.install.as_ref().map(|install| format!("run `{install}`"));
    let numbers =
        |version: &str| version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    match found {
        None => Finding {
            ok: false,
            text: format!("{title}: `{program} --version` gave no version"),
            hint: reinstall,
        },
        Some(found) if numbers(&found) < numbers(tested) => Finding {
            ok: true,
            text: format!("{title} {found} is older than {tested}, which fleet is tested with"),
            hint: reinstall.map(|run| format!("if it fails to start or to show its state, {run}")),
        },
        Some(found) => Finding { ok: true, text: format!("{title} {found} is {program}"), hint: None },
    }
}

/// The first word like `1.2.3` that `--version` prints.
fn version(program: &Path, args: &[String], env: &Env) -> Option<String> {
    let mut command = Command::new(program);
    command.args(args).arg("--version").env_clear().envs(env).process_group(0);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let stdout = child.stdout.take()?;
    let (done, printed) = mpsc::channel();
    thread::spawn(move || {
        let mut text = String::new();
        let _ = stdout.take(4096).read_to_string(&mut text);
        let _ = done.send(text);
    });
    let printed = printed.recv_timeout(VERSION_TIMEOUT);
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let _ = child.wait();
    let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    printed
        .ok()?
        .split_whitespace()
        .map(|word| word.trim_start_matches('v'))
        .find(is_version)
        .map(str::to_owned)
}
