//! `fleet scripted-agent`: a stand-in for an agent CLI, for the demo and the tests.
//!
//! It has a script in place of a model. It reaches fleet only as Claude Code does: by the hooks and the
//! MCP server that its flags name, and by what it writes to its terminal.

mod console;
mod hooks;
mod mail;
mod mcp;
mod menu;
mod page;
mod steps;

use std::collections::{HashMap, VecDeque};
use std::{env, fs, io};

use clap::Parser;

use self::console::{Break, Console, State};
use self::hooks::Hooks;
use self::mail::Mail;
use self::mcp::Mcp;
use self::page::Voice;
use super::script::{self, Script, Step};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::files;

#[derive(Parser)]
#[command(name = "fleet scripted-agent", no_binary_name = true)]
struct Flags {
    #[arg(long, required_unless_present = "resume")]
    session_id: Option<String>,
    #[arg(long)]
    resume: Option<String>,
    #[arg(long)]
    settings: PathBuf,
    #[arg(long)]
    mcp_config: PathBuf,
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    append_system_prompt: String,
    /// The operator's own flags, which it only shows.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    others: Vec<String>,
}

struct Agent {
    name: Prefix,
    home: PathBuf,
    script: Script,
    console: Console,
    hooks: Hooks,
    mcp: Mcp,
    /// What it has been given in this turn, and has yet to act on.
    unread: VecDeque<Mail>,
    /// The thread of the last mail from each sender; under the empty name, from anyone.
    threads: HashMap<String, String>,
    /// The encores that the menu offers, by their numbers. None until it is first shown.
    encores: Option<BTreeMap<usize, String>>,
    /// The lessons of its saved context, as fleet handed them over.
    lessons: String,
    last_words: String,
    muted: bool,
}

pub fn run(args: Vec<String>) -> Result<()> {
    let misused = |what: &str| refusal!(what, "fleet starts it: spawn an agent with the harness `scripted`");
    let flags = Flags::try_parse_from(args).map_err(|_| misused("the scripted agent lacks its flags"))?;
    let identity = env::var("FLEET_AGENT").map_err(|_| misused("FLEET_AGENT is not set"))?;
    let name = identity.split(':').next().unwrap_or_default().parse::<Prefix>();
    let (name, paths) = (name.map_err(|_| misused("FLEET_AGENT names no agent"))?, FleetPaths::locate(None)?);
    let script = Script::load(&script::folder(&paths), &name)?;
    let session = flags.resume.clone().or(flags.session_id.clone()).unwrap_or_default();
    let hooks = Hooks::new(read_json(&flags.settings)?, session, &paths.state.join("transcripts"));
    let failed = |error: io::Error| misused(&format!("the scripted agent cannot start: {error}"));
    let console = Console::open(!script.is_empty()).map_err(failed)?;
    let mcp = Mcp::start(&read_json(&flags.mcp_config)?, console.sender()).map_err(failed)?;
    let (unread, threads, last_words) = Default::default();
    let mut agent = Agent {
        name,
        home: paths.home,
        script,
        console,
        hooks,
        mcp,
        unread,
        threads,
        last_words,
        encores: None,
        lessons: String::new(),
        muted: false,
    };
    let code = agent.live(&flags);
    drop(agent);
    std::process::exit(code)
}

fn read_json(path: &std::path::Path) -> Result<Value> {
    let read = fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    read.map_err(|error| files::refusal("read", path, &error))
}

impl Agent {
    /// Takes one turn after another, and returns its exit code.
    fn live(&mut self, flags: &Flags) -> i32 {
        let mut outcome = self.begin(flags);
        loop {
            let state = match outcome {
                Ok(()) => State::Idle,
                Err(Break::Interrupted) => {
                    self.console.print(Voice::Trouble, "Interrupted");
                    State::Idle
                }
                Err(Break::Failed(error)) => {
                    self.console.print(Voice::Trouble, &error);
                    self.hooks
                        .run("StopFailure", json!({"error": "unknown", "last_assistant_message": error}));
                    State::Failed
                }
                Err(Break::Exit(code)) => return code,
            };
            self.unread.clear();
            self.console.set_state(state);
            outcome = self.console.prompt().and_then(|prompt| self.turn(&prompt));
        }
    }

    fn begin(&mut self, flags: &Flags) -> Result<(), Break> {
        self.console.print(Voice::Title, &format!("{}, a scripted agent", self.name.short()));
        self.console.print(Voice::Given, &flags.append_system_prompt);
        if !flags.others.is_empty() {
            self.console.print(Voice::Given, &format!("flags: {}", flags.others.join(" ")));
        }
        if let Some(conversation) = &flags.resume {
            self.console.print(Voice::Detail, &format!("resumed {conversation}"));
        }
        let source = if flags.resume.is_some() { "resume" } else { "startup" };
        self.hook("SessionStart", json!({"source": source}));
        self.play(if flags.resume.is_some() { Vec::new() } else { self.script.opening() }, "")
    }

    fn turn(&mut self, prompt: &str) -> Result<(), Break> {
        self.console.set_state(State::Working);
        self.last_words.clear();
        if prompt.starts_with("[fleet ") {
            self.console.print(Voice::Given, prompt);
        } else {
            let prompt = self.choose(prompt);
            self.console.print(Voice::Prompt, &prompt);
            self.unread.push_back(Mail::typed(&prompt));
        }
        self.hook("UserPromptSubmit", json!({"prompt": prompt}));
        let mut extended = false;
        loop {
            while let Some(mail) = self.unread.pop_front() {
                self.answer(&mail)?;
            }
            let stop = json!({"stop_hook_active": extended, "last_assistant_message": self.last_words});
            if self.hook("Stop", stop).context().is_none() {
                return Ok(());
            }
            extended = true;
        }
    }

    /// Runs a hook, and takes in any text that it has for the model.
    fn hook(&mut self, event: &str, fields: Value) -> hooks::Reply {
        let reply = self.hooks.run(event, fields);
        if let Some(context) = reply.context() {
            self.console.print(Voice::Given, context.trim_end());
            self.unread.extend(Mail::all_in(context));
            if let Some((_, below)) = context.split_once("\n## Lessons\n") {
                let items = below.split("\n\n").next().unwrap_or_default().lines();
                // Each has its date before it.
                let texts = items.map(|item| {
                    item.strip_prefix("- (")
                        .and_then(|item| item.split_once(") "))
                        .map_or(item.trim(), |(_, text)| text)
                });
                self.lessons = texts.collect::<Vec<_>>().join(" ");
            }
        }
        reply
    }

    fn answer(&mut self, mail: &Mail) -> Result<(), Break> {
        if let Some(from) = &mail.from {
            self.console.print(Voice::Mail, &format!("{}: {}", from.trim_end_matches('-'), mail.subject));
        }
        if let Some((from, thread)) = mail.from.clone().zip(mail.thread.clone()) {
            self.threads.extend([(from, thread.clone()), (String::new(), thread)]);
        }
        let mut steps = self.script.steps_for(&format!("{}\n{}", mail.subject, mail.body));
        if steps.is_empty() {
            steps.push(match mail.from {
                None => Step::Say("I am scripted, and have no lines for that.".to_owned()),
                // Answering every reply would keep two of these agents at it for ever.
                Some(_) if mail.wants_answer => Step::Reply(format!("{} has read this.", self.name)),
                Some(_) => Step::Say("Noted.".to_owned()),
            });
        }
        self.play(steps, &mail.body)
    }
}
