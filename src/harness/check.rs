//! What `fleet doctor` says of one harness.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;

use super::definition::Bell;
use super::launch::{self, Env};
use super::template::Placeholders;
use super::{Harness, settings};
use crate::domain::checkup::{Finding, fault, fine, remark};
use crate::domain::prelude::*;
use crate::os::process::{Signal, signal_group};

/// Gemini CLI takes seconds to print its version on a busy machine.
const VERSION_TIMEOUT: Duration = Duration::from_secs(20);

/// A CLI that is not installed is no fault: nobody needs all of them.
pub fn check(harness: &Harness, env: &Env, project: &Path) -> Vec<Finding> {
    let (definition, title) = (&harness.definition, harness.title());
    let mut values = Placeholders::default();
    values.set("shell", launch::shell(env));
    if let Some(config) = settings::folder(definition, env) {
        values.set("config", config.to_string_lossy());
    }
    let command: Vec<String> = values.fill_all(&definition.command).collect();
    let program = match launch::locate(harness, &command[0], env, Path::new(".")) {
        Ok(program) => program,
        Err(absent) => return vec![remark(absent.message, &absent.hint)],
    };

    let mut findings = vec![match &definition.tested_with {
        Some(tested) => judge_version(harness, tested, &program, version(&program, &command[1..], env)),
        None => fine(format!("{title} is {}", program.display())),
    }];
    findings.push(fine(format!("{title}: {}", abilities(harness))));
    for (_, why) in settings::faults(definition, env, project) {
        findings.push(fault(refusal!(format!("{title}: {}", why.message), why.hint)));
    }
    findings
}

fn abilities(harness: &Harness) -> String {
    let definition = &harness.definition;
    let state = if definition.shows_state() { "shows its state" } else { "does not show its state" };
    let mail = match (definition.doorbell, &definition.hooks) {
        (Bell::Inbox, _) => "is woken through its inbox",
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
        Some(found) if numbers(&found) > numbers(tested) => remark(
            format!("{title} {found} is {program}, and is newer than {tested}, which fleet is tested with"),
            &format!("`fleet doctor --try {}` shows whether it works", harness.name()),
        ),
        Some(found) => fine(format!("{title} {found} is {program}")),
    }
}

pub fn novelty(harness: &Harness, env: &Env) -> Option<String> {
    let (tested, command) = (harness.definition.tested_with.as_ref()?, &harness.definition.command);
    let program = launch::locate(harness, &command[0], env, Path::new(".")).ok()?;
    let found = version(&program, &command[1..], env).filter(|found| numbers(found) > numbers(tested))?;
    Some(format!("{} {found}, which is newer than the tested {tested}", harness.title()))
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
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
    signal_group(child.id(), Signal::KILL);
    let _ = child.wait();
    let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    printed
        .ok()?
        .split_whitespace()
        .map(|word| word.trim_start_matches('v').trim_end_matches('.'))
        .find(is_version)
        .map(str::to_owned)
}
