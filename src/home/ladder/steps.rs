//! The text of each kind of step.

use std::io::Write;
use std::time::Instant;

use super::changes::Watch;
use super::reach::{Hitch, Reach};
use super::{brief, stale};
use crate::domain::Span;
use crate::domain::agents::Agent;
use crate::domain::bus::Message;
use crate::domain::memory::{self, Memory};
use crate::domain::prelude::*;
use crate::domain::wake::{CARDS, Kind, Ladder, Rung, WakeSettings, projects, without_preamble};
use crate::home::goals;
use crate::os::files;
use crate::os::shell::{self, Ran};

pub const CARD: &str = include_str!("../../../config/home/wake/card.md");

/// The anchor of an agent that has no project.
const COMMON_GOAL: &str = "ACTIVE-TASK.md";

/// How long `lint_cmd` and `density_cmd` may each take.
const CHECK_TIMEOUT: Duration = Duration::from_secs(20);

/// The texts that come from the ledger and the map, and so were written on the loop.
#[derive(Default)]
pub struct Known {
    pub owns: String,
    pub mail: String,
    pub decided: String,
    pub tasks: String,
    /// Those on the bus that concern it, the latest first.
    pub decisions: Vec<String>,
    /// Of every task on record, in lower case. Their specs' files say nothing of their states.
    pub task_ids: std::collections::HashSet<String>,
    /// Its conversation goes on after a sleep, so it has its notes and is not given them again.
    pub is_resumed: bool,
}

/// All that one agent's steps are made from.
pub struct Sources {
    pub agent: Agent,
    pub project: Option<String>,
    pub known: Known,
    pub watch: Watch,
    pub settings: WakeSettings,
    pub env: BTreeMap<String, String>,
}

/// A step's whole text, and the file that holds it.
pub(super) type Draft = (String, Option<PathBuf>);

pub(super) struct Writer<'a> {
    pub sources: &'a Sources,
    pub reach: &'a Reach,
    pub ladder: &'a Ladder,
    /// When a hook must have its answer.
    pub deadline: Option<Instant>,
    /// The last draft has had to leave something out.
    pub is_abridged: std::cell::Cell<bool>,
}

impl Writer<'_> {
    pub fn draft(&self, rung: &Rung) -> Result<Draft, Hitch> {
        let (Sources { agent, known, .. }, home) = (self.sources, &self.reach.paths.home);
        let text = match rung.kind {
            Kind::File => return self.file(rung),
            Kind::Goal | Kind::GoalFull => return self.goal(rung),
            Kind::Context => return self.memory(rung),
            Kind::Project => self.projects()?,
            Kind::Dispatch => self.dispatch(rung)?,
            Kind::Cmd => self.command(rung)?,
            Kind::Loops => {
                self.reach.open(&home.join("OPEN-LOOPS.md"))?;
                goals::open_loops(home)
            }
            Kind::Mail => known.mail.clone(),
            Kind::Owns => {
                known.owns.clone()
                    + &brief::write(&agent.prefix, &self.sources.watch.map, &known.decisions, self.reach)
            }
            Kind::Changes => {
                self.stale_notes() + &self.sources.watch.report(agent, self.reach, &known.decided)
            }
        };
        Ok((text, None))
    }

    /// For a resumed conversation, the lines of its saved context that have a mark.
    fn stale_notes(&self) -> String {
        const LINES: usize = 8;
        let Sources { agent, known, .. } = self.sources;
        let read = || self.reach.read(&self.reach.paths.home.join(memory::document(&agent.prefix))).ok()?;
        let Some(text) = known.is_resumed.then(read).flatten() else { return String::new() };
        let marked = memory::mark(&text, &self.fates(&text, agent.saved.unwrap_or(agent.created)));
        let lines = marked.lines().zip(text.lines()).filter(|(marked, plain)| marked != plain).take(LINES);
        let lines: String =
            lines.map(|(line, _)| format!("{}\n", crate::domain::text::head(line, 400))).collect();
        match lines.is_empty() {
            true => lines,
            false => format!(
                "Your notes name what has since moved or gone; mend them when you next save:\n{lines}"
            ),
        }
    }

    /// What has become of the names in a context that was `saved` then.
    fn fates(&self, text: &str, saved: Timestamp) -> BTreeMap<memory::Mention, String> {
        let day = jiff::tz::TimeZone::UTC.to_datetime(saved).date();
        let oldest =
            Memory::parse(text).oldest().and_then(|oldest| oldest.parse().ok()).unwrap_or(day).min(day);
        stale::fates(text, oldest, &self.sources.agent, self.reach)
    }

    /// Its saved context, dated, and with a mark on each name that the code no longer has.
    fn memory(&self, rung: &Rung) -> Result<Draft, Hitch> {
        let (agent, path) =
            (&self.sources.agent, self.reach.paths.home.join(memory::document(&self.sources.agent.prefix)));
        let Some(text) = self.reach.read(&path)?.filter(|text| !text.trim().is_empty()) else {
            return Ok(Draft::default());
        };
        let saved = agent
            .saved
            .or_else(|| path.metadata().ok()?.modified().ok()?.try_into().ok())
            .unwrap_or(agent.created);
        let fates = self.fates(&text, saved);
        let marks = if fates.is_empty() {
            ""
        } else {
            " A mark in brackets says what has since moved or gone: mend that when you next save."
        };
        let heading = format!(
            "Saved {}, {} ago.{marks}\n\n",
            saved.strftime("%F %H:%M UTC"),
            Span::between(saved, Timestamp::now())
        );
        let (marked, room) = (memory::mark(&text, &fates), rung.max().saturating_sub(heading.len()));
        self.is_abridged.set(marked.len() > room);
        let fitted = if marked.len() <= room {
            marked
        } else {
            Memory::parse(&marked).fitted(room, &path.to_string_lossy())
        };
        Ok((heading + &fitted, Some(path)))
    }

    fn locate(&self, src: &str) -> PathBuf {
        let project = self.sources.project.as_deref().unwrap_or_default();
        self.reach
            .locate(&src.replace("{agent}", self.sources.agent.prefix.short()).replace("{project}", project))
    }

    /// A document's text. If it is missing and not optional, a note that says so.
    fn document(&self, path: PathBuf, is_optional: bool) -> Result<Draft, Hitch> {
        Ok(match self.reach.read(&path)? {
            Some(text) => (without_preamble(&text).to_owned(), Some(path)),
            None if is_optional => Draft::default(),
            None => (format!("[missing: {} does not exist]", path.display()), None),
        })
    }

    fn file(&self, rung: &Rung) -> Result<Draft, Hitch> {
        let (src, agent) = (rung.src().unwrap_or_default(), &self.sources.agent);
        let path = self.locate(src);
        if src == format!("{CARDS}{{agent}}.md") {
            // A blank card shows people where to write, and nothing is lost if it cannot be made.
            let _ = std::fs::File::create_new(&path).and_then(|mut card| card.write_all(CARD.as_bytes()));
        }
        let is_stock = super::stock().iter().any(|stock| stock.src() == Some(src));
        let (mut text, path) = self.document(path, is_stock || src.contains('{'))?;
        if rung.is_card() {
            text = text
                .replace("{name}", agent.prefix.as_str())
                .replace("{responsibility}", &agent.responsibility);
        }
        Ok((text, path))
    }

    fn goal(&self, rung: &Rung) -> Result<Draft, Hitch> {
        let listed = self.reach.projects(self.ladder)?;
        let project = self.sources.project.as_ref().and_then(|name| projects::find(&listed, name).ok());
        let has_own_step = |rung: &Rung| rung.kind == Kind::File && rung.src() == Some(COMMON_GOAL);
        let (text, path) = match project.map(|project| project.anchor.as_str()).or(rung.src()) {
            Some(anchor) => self.document(self.locate(anchor), false)?,
            None if self.ladder.iter().any(has_own_step) => Draft::default(),
            None => self.document(self.reach.paths.home.join(COMMON_GOAL), true)?,
        };
        Ok((if rung.kind == Kind::Goal && path.is_some() { goals::digest(&text) } else { text }, path))
    }

    fn projects(&self) -> Result<String, Hitch> {
        let listed = self.reach.projects(self.ladder)?;
        let own = self.sources.project.as_ref().and_then(|name| projects::find(&listed, name).ok());
        let lines: String =
            listed.iter().map(|project| format!("\n- {} | {}", project.name, project.anchor)).collect();
        Ok(match own {
            Some(own) => {
                format!("Yours is {}, anchored in {}.", own.name, self.locate(&own.anchor).display())
            }
            None if listed.is_empty() => String::new(),
            None => {
                format!("You belong to none. To read up on one, give wake_next its name as `project`.{lines}")
            }
        })
    }

    fn dispatch(&self, rung: &Rung) -> Result<String, Hitch> {
        let sources = rung.src().map_or(vec!["home:tasks", "home:tasks/dispatch"], |src| vec![src]);
        let mut lines = self.sources.known.tasks.clone();
        for src in sources {
            let Some(folder) = self.reach.open(&self.locate(src))? else { continue };
            let mut paths = files::children(&folder);
            paths.retain(|path| {
                let id = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
                path.extension().is_some_and(|end| end == "md")
                    && id != "readme"
                    && !self.sources.known.task_ids.contains(&id)
            });
            for path in paths {
                let text = match self.reach.read(&path) {
                    Err(Hitch::Fault(_)) => "(it cannot be read)".to_owned(),
                    read => read?.unwrap_or_default(),
                };
                lines.extend(open_task(&text).map(|title| format!("- {}: {title}\n", path.display())));
            }
        }
        Ok(lines)
    }

    fn command(&self, rung: &Rung) -> Result<String, Hitch> {
        super::step_command(rung).map_or(Ok(()), |command| self.reach.check(command))?;
        let ran = self.run(rung.cmd().unwrap_or_default(), rung.timeout().0, Path::new("/dev/null"))?;
        // What went wrong goes first, where no cut can take it.
        Ok(match ran.code {
            Some(0) => ran.stdout,
            Some(code) => format!("[failed with exit code {code}]\n{}", ran.output),
            None if ran.timed_out => format!("[timed out after {}]\n{}", rung.timeout(), ran.output),
            None => format!("[failed]\n{}", ran.output),
        })
    }

    /// Puts a step's text before `lint_cmd` and `density_cmd`. A check that cannot be run rejects it.
    pub fn lint(&self, text: &str) -> Result<(), Hitch> {
        let (settings, state) = (&self.sources.settings, &self.reach.paths.state);
        super::check_commands(settings).try_for_each(|command| self.reach.check(command))?;
        for (key, line) in settings.checks() {
            let written = tempfile::NamedTempFile::new_in(state)
                .and_then(|mut file| writeln!(file, "{text}").map(|()| file));
            let file = written.map_err(|error| Hitch::Fault(files::refusal("write in", state, &error)))?;
            let ran = self.run(line, CHECK_TIMEOUT, file.path())?;
            if !ran.ok {
                return Err(Hitch::Rejected(
                    key,
                    if ran.timed_out { "It timed out.".to_owned() } else { ran.output },
                ));
            }
        }
        Ok(())
    }

    /// Runs in the operator's checkout, since a worktree holds what an agent wrote.
    fn run(&self, line: &str, timeout: Duration, input: &Path) -> Result<Ran, Hitch> {
        let left =
            self.deadline.map_or(timeout, |deadline| deadline.saturating_duration_since(Instant::now()));
        if left.is_zero() && !timeout.is_zero() {
            return Err(Hitch::Late);
        }
        let (Sources { agent, project, .. }, paths) = (self.sources, &self.reach.paths);
        let own = [
            ("WAKE_AGENT", agent.prefix.as_str().to_owned()),
            ("WAKE_PROJECT", project.clone().unwrap_or_default()),
            ("WAKE_HOME", paths.home.display().to_string()),
            ("WAKE_FILE", input.display().to_string()),
        ];
        let mut env = self.sources.env.clone();
        env.extend(own.map(|(name, value)| (name.to_owned(), value)));
        let line = as_variable(&as_variable(line, "{home}", "WAKE_HOME"), "{file}", "WAKE_FILE");
        let ran =
            shell::read(&format!("exec <\"$WAKE_FILE\"; {line}"), &paths.project, &env, timeout.min(left));
        if ran.timed_out && left < timeout { Err(Hitch::Late) } else { Ok(ran) }
    }
}

/// `line` with a variable for each placeholder, so that no path is spliced into it. The shell's own `${home}` stays.
fn as_variable(line: &str, placeholder: &str, name: &str) -> String {
    let shells = format!("${placeholder}");
    let parts = line.split(&shells).map(|part| part.replace(placeholder, &format!("\"${name}\"")));
    parts.collect::<Vec<_>>().join(&shells)
}

/// The title of a task, unless a line near its top says that it has ended.
fn open_task(text: &str) -> Option<String> {
    const ENDED: [&str; 4] = ["done", "closed", "accepted", "cancelled"];
    let says_ended = |line: &str| {
        let line = line.replace('*', "").to_lowercase();
        line.split_once(':').is_some_and(|(key, value)| {
            ["status", "state"].contains(&key.trim()) && ENDED.contains(&value.trim())
        })
    };
    let heading = text.lines().find(|line| line.starts_with('#'));
    let title = heading.or_else(|| text.lines().find(|line| !line.trim().is_empty()))?;
    (!text.lines().take(20).any(says_ended)).then(|| Message::subject_from(title.trim_start_matches('#')))
}
