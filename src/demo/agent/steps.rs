//! Carrying out a script's steps, each tool call between its hooks.

use std::fs;
use std::path::Component;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Agent;
use super::console::{Break, Event};
use super::page::Voice;
use crate::demo::script::Step;
use crate::domain::prelude::*;
use crate::git;
use crate::os::process;

/// The pause before each step of a scene, so that a person can follow it.
const BEAT: Duration = Duration::from_millis(350);

/// How often a hold looks for its file.
const GLANCE: Duration = Duration::from_millis(20);

static BLANK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{body\}|\{lessons\}|\{thread(?::([\w-]+))?\}").expect("a fixed pattern"));

/// What a tool gives the model, or why it failed.
type Outcome = Result<String, String>;

/// A tool call, as hooks and the screen are told of it.
struct Tool {
    name: String,
    input: Value,
    /// What it acts on.
    about: String,
}

impl Tool {
    fn of(step: &Step, home: &Path) -> Option<Self> {
        let file =
            |path: &str| locate(path, home).unwrap_or_else(|_| path.into()).to_string_lossy().into_owned();
        let (name, input, about) = match step {
            Step::Read(path) => ("Read".into(), json!({"file_path": file(path)}), path.clone()),
            Step::Write { path, text } => {
                ("Write".into(), json!({"file_path": file(path), "content": text}), path.clone())
            }
            Step::Edit { path, old, new } => (
                "Edit".into(),
                json!({"file_path": file(path), "old_string": old, "new_string": new}),
                path.clone(),
            ),
            Step::Commit(message) => {
                ("Bash".into(), json!({"command": format!("git commit -m {message:?}")}), "git commit".into())
            }
            Step::Ask(command) => ("Bash".into(), json!({"command": command}), command.clone()),
            Step::Call { verb, args } => {
                let about = ["to", "prefix", "query", "path"].iter().find_map(|key| args[key].as_str());
                (format!("mcp__fleet__{verb}"), args.clone(), about.unwrap_or_default().to_owned())
            }
            _ => return None,
        };
        Some(Self { name, input, about })
    }

    fn title(&self) -> String {
        format!("{} {}", self.name.trim_start_matches("mcp__fleet__"), self.about)
    }

    fn payload(&self) -> Value {
        json!({"tool_name": self.name, "tool_input": self.input})
    }
}

/// A file in its own folder, or with `home:` in the home. Anyone who can mail it can direct it, so no other.
fn locate(path: &str, home: &Path) -> Result<PathBuf, String> {
    let here = std::env::current_dir().map_err(|error| error.to_string())?;
    let (root, below) = path.strip_prefix("home:").map_or((here.as_path(), path), |below| (home, below));
    let full = root.join(below);
    let inside = full.starts_with(root) && !full.components().any(|part| part == Component::ParentDir);
    if inside { Ok(full) } else { Err(format!("{path} is outside my folder")) }
}

impl Agent {
    /// Plays the steps that an input, whose text is `body`, called for.
    pub(super) fn play(&mut self, steps: Vec<Step>, body: &str) -> Result<(), Break> {
        for step in steps {
            self.console.work(if self.script.is_empty() { Duration::ZERO } else { BEAT })?;
            let fill = |blank: &Captures| match &blank[0] {
                "{body}" => body.trim().to_owned(),
                "{lessons}" => self.lessons.clone(),
                _ => self
                    .threads
                    .get(blank.get(1).map_or("", |from| from.as_str().trim_end_matches('-')))
                    .cloned()
                    .unwrap_or_default(),
            };
            match step.filled(&|text| BLANK.replace_all(text, &fill).into_owned()) {
                Step::Permit { step, otherwise } if !self.use_tool(&step, true)? => {
                    return self.play(otherwise, body);
                }
                Step::Permit { .. } => {}
                step => self.take(step)?,
            }
        }
        Ok(())
    }

    fn take(&mut self, step: Step) -> Result<(), Break> {
        match step {
            Step::Reply(body) if !self.muted => {
                let args = json!({"thread": self.threads.get(""), "body": body});
                self.use_tool(&Step::Call { verb: "reply_to_thread".to_owned(), args }, false)?;
                self.take(Step::Say(body))?;
            }
            Step::Say(text) | Step::Reply(text) => {
                self.console.print(Voice::Speech, &text);
                self.last_words = text;
            }
            Step::Tip(text) => self.console.tip(text),
            Step::Offer(prompt) => self.console.offer(prompt),
            Step::Spend(tokens) => self.hooks.transcribe(tokens),
            Step::Menu => self.show_menu(),
            Step::Think(seconds) => {
                self.console.work(Duration::try_from_secs_f32(seconds.min(3600.0)).unwrap_or_default())?
            }
            Step::Hold(file) => {
                self.console.print(Voice::Detail, &format!("holding for {file}"));
                while !Path::new(&file).exists() {
                    self.console.work(GLANCE)?;
                }
                self.console.print(Voice::Detail, "released");
            }
            Step::Mute => {
                self.muted = true;
                self.take(Step::Say("I answer only here.".to_owned()))?;
            }
            Step::Fail(error) => return Err(Break::Failed(error)),
            Step::Exit(code) => return Err(Break::Exit(code)),
            tool => drop(self.use_tool(&tool, matches!(tool, Step::Ask(_)))?),
        }
        Ok(())
    }

    /// Says whether the call was let through.
    fn use_tool(&mut self, step: &Step, asks: bool) -> Result<bool, Break> {
        let Some(tool) = Tool::of(step, &self.home) else { return Ok(true) };
        self.console.print(Voice::Tool, tool.title().trim_end());
        let verdict = match self.hook("PreToolUse", tool.payload()).decision() {
            Some(verdict) => verdict,
            None if asks => self.ask_permission(&tool)?,
            None => Ok(()),
        };
        if let Err(reason) = verdict {
            self.console.print(Voice::Trouble, &format!("denied: {}\n{reason}", tool.about));
            return Ok(false);
        }
        let (outcome, voice) = match step {
            Step::Call { verb, args } => (self.mcp.call(verb, args, &mut self.console)?, Voice::Given),
            _ => (self.work_locally(step), Voice::Detail),
        };
        match &outcome {
            Ok(text) => self.console.print(voice, text),
            Err(text) => self.console.print(Voice::Trouble, text),
        }
        let mut payload = tool.payload();
        payload["tool_response"] = json!(outcome.unwrap_or_else(|error| error));
        self.hook("PostToolUse", payload);
        Ok(true)
    }

    /// Shows the dialog while the hook runs. Whichever is answered first decides.
    fn ask_permission(&mut self, tool: &Tool) -> Result<Result<(), String>, Break> {
        let (id, events) = (process::random(), self.console.sender());
        let answered = move |reply| drop(events.send(Event::Answer(id, reply)));
        self.console.open_dialog(tool.title());
        let _hook = self.hooks.start("PermissionRequest", tool.payload(), answered);
        self.console.verdict(id)
    }

    fn work_locally(&self, step: &Step) -> Outcome {
        let read = |path: &str| {
            fs::read_to_string(locate(path, &self.home)?).map_err(|error| format!("{path}: {error}"))
        };
        let write = |path, text: &str| {
            crate::demo::write(&locate(path, &self.home)?, text).map_err(|refusal| refusal.message)
        };
        match step {
            Step::Read(path) => read(path).map(|_| String::new()),
            Step::Write { path, text } => write(path, text).map(|()| format!("wrote {} bytes", text.len())),
            Step::Edit { path, old, new } => {
                let text = Some(read(path)?).filter(|text| text.contains(old));
                write(path, &text.ok_or(format!("{path} lacks the text to replace"))?.replacen(old, new, 1))?;
                let lines = |sign, of: &str, but: &str| -> String {
                    let changed = of.lines().filter(|line| !but.lines().any(|kept| kept == *line));
                    changed.map(|line| format!("{sign} {line}\n")).collect()
                };
                Ok(lines('-', old, new) + &lines('+', new, old))
            }
            Step::Commit(message) => {
                let git = |args: &[&str]| git::run(Path::new("."), args).map_err(|refusal| refusal.message);
                let author = format!("--author={} <scripted@example.invalid>", self.name);
                git(&["add", "--all"])?;
                git(&["commit", "--quiet", &author, "--message", message])?;
                git(&["log", "-1", "--format=%h %s"])
            }
            Step::Ask(command) => Ok(format!("allowed: {command}")),
            _ => Ok(String::new()),
        }
    }
}
