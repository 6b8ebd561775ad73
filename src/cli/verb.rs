//! Calling a verb from the command line.

use std::io::{self, Read};

use clap::ArgMatches;

use super::{Invocation, lifecycle, output, progress};
use crate::app::agents::DoJob;
use crate::app::control::{self, KillServer, ListFleets, Restart};
use crate::app::{self, Spec, Verb};
use crate::domain::RefusalKind;
use crate::domain::prelude::*;
use crate::os::channel::{self, LINE_LIMIT};
use crate::wire::link::Link;
use crate::wire::{Op, Request, Response};

/// The arguments that hold long text, for which `-` means standard input.
const LONG_TEXT: &[&str] = &["body", "launch_prompt", "question", "detail", "text", "spec", "note", "prompt"];

fn read_input() -> Result<String> {
    let mut bytes = Vec::new();
    let read = io::stdin().take(LINE_LIMIT as u64).read_to_end(&mut bytes).map_err(|error| error.to_string());
    if bytes.len() == LINE_LIMIT {
        let message = format!("standard input holds more than {} MB", LINE_LIMIT >> 20);
        refuse!(message, "put the text in a file, and give its path");
    }
    read.and_then(|_| crate::formats::text::verbatim(&bytes))
        .map_err(|cause| refusal!("cannot read standard input: {cause}", "give it UTF-8 text"))
}

/// Runs a verb's own subcommand.
pub fn run(invocation: &Invocation, verb: &Spec, arguments: &ArgMatches) -> Result<()> {
    let paths = invocation.paths()?;
    invocation.lend_login(&paths);
    let here = std::path::absolute(invocation.folder.as_deref().unwrap_or(".".as_ref()));
    let mut args = (verb.parse)(arguments, &here.unwrap_or_else(|_| paths.project.clone()))?;
    if let Some(key) = LONG_TEXT.iter().copied().find(|key| args[key] == "-") {
        args[key] = read_input()?.into();
    }
    if verb.name == DoJob::NAME && !paths.is_running() {
        lifecycle::start_for_job(invocation, &paths, args["prompt"].as_str().unwrap_or_default())?;
    }
    let result = match verb.name {
        // These three must work when no server answers.
        ListFleets::NAME => {
            invocation.check_operator("fleet ls")?;
            json!(control::survey_fleets(&paths))
        }
        Restart::NAME => lifecycle::restart(invocation, &paths, args)?,
        KillServer::NAME => lifecycle::kill_server(invocation, &paths)?,
        _ if let Some(offline) = verb.offline.filter(|_| !paths.is_running() || (verb.is_local)(&args)) => {
            progress::during(verb.doing, || offline(args, &paths, &invocation.claimed()?))?
        }
        _ => {
            let mut link = Link::connect(&paths)?;
            // An older server then understands the call, unless an option that is new to it was given.
            if let Some(args) = args.as_object_mut() {
                args.retain(|_, value| !value.is_null());
            }
            let answer = progress::during(verb.doing, || link.call(&invocation.identity, verb.name, args));
            let answer = answer.map_err(blame_version)?;
            print(invocation, verb, &answer.result)?;
            let verdict = (verb.verdict)(&answer.result);
            return link.confirm(&invocation.identity, answer).and(verdict);
        }
    };
    print(invocation, verb, &result)?;
    (verb.verdict)(&result)
}

fn print(invocation: &Invocation, verb: &Spec, result: &Value) -> Result<()> {
    if invocation.json { output::json(result) } else { output::text(&(verb.show)(result)?) }
}

/// A subcommand's arguments come from the verb's own type, so only another version can fail to know them.
fn blame_version(refusal: Refusal) -> Refusal {
    let hint = "the running server is of another version; run `fleet restart`";
    if refusal.kind == RefusalKind::Arguments { refusal!(refusal.message, hint) } else { refusal }
}

/// `fleet call`.
pub fn call(invocation: &Invocation, verb: &str, args: Option<String>) -> Result<()> {
    let args = match args.as_deref() {
        None => Ok(Value::Null),
        Some("-") => channel::parse(read_input()?.as_bytes()),
        Some(json) => channel::parse(json.as_bytes()),
    };
    let args = args.map_err(|error| {
        refusal!("cannot read the arguments as JSON: {error}", r#"give an object, such as '{{"limit": 5}}'"#)
    })?;
    let paths = invocation.paths()?;
    invocation.lend_login(&paths);
    if let Some(offline) = app::find(verb).ok().and_then(|verb| verb.offline).filter(|_| !paths.is_running())
    {
        return output::json(&offline(args, &paths, &invocation.claimed()?)?);
    }
    let mut link = Link::connect(&paths)?;
    let answer = link.call(&invocation.identity, verb, args)?;
    output::json(&answer.result)?;
    link.confirm(&invocation.identity, answer)
}

/// `fleet events`: goes on through restarts, and ends with the fleet.
pub fn events(invocation: &Invocation, mut after: Option<u64>) -> Result<()> {
    let paths = invocation.paths()?;
    let mut next = Some(Link::connect(&paths)?);
    while let Some(mut link) = next {
        let _ = link.send(&Request::new(&invocation.identity, Op::Events { after }), None);
        while let Some(response) = link.receive()? {
            match response {
                Response::Event(event) => {
                    after = Some(event.seq);
                    output::json_text(&format!("{}\n", serde_json::json!(event)))?;
                }
                Response::Done { answer, .. } => after = answer.result["seq"].as_u64(),
                Response::Refused { refusal, .. } => return Err(refusal),
                Response::Leave(_) => {}
            }
        }
        next = Link::connect(&paths).ok();
    }
    Ok(())
}
