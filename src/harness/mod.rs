//! How each agent CLI is launched, resumed, read and answered. See `docs/reference/harnesses.md`.
//!
//! A harness is data, in `config/harnesses/` or the operator's `fleet.yaml`. What data cannot say
//! is in `dialects/`.

mod answer;
mod catalogue;
mod check;
mod conversations;
mod definition;
mod dialects;
mod edit;
mod hook;
mod inbox;
mod launch;
mod markers;
mod outage;
mod pattern;
mod prose;
mod screen;
mod settings;
mod subscription;
mod tally;
mod template;
#[cfg(test)]
mod tests;
mod tool_call;
mod transcript;
mod watcher;

use self::definition::{Bell, Definition};
use crate::domain::Span;
use crate::domain::activity::{Activity, InputBox};
use crate::domain::courier::Doorbell;
use crate::domain::prelude::*;
use crate::term::emulator::Terminal;

pub use answer::HookReply;
pub use catalogue::Harnesses;
pub use conversations::Archive;
pub use definition::Channel;
pub use dialects::Dialect;
pub use edit::Edit;
pub use hook::{Hook, HookEvent};
pub use launch::{Launch, LaunchRequest, find as find_program};
pub use markers::is_marker;
pub use outage::reset_time;
pub use prose::{conversation_text, first_prompt};
pub use tally::{Count, Tally, sources_in};
pub use tool_call::ToolCall;
pub use transcript::context_percent;
pub use watcher::Watcher;

/// One kind of agent CLI.
#[derive(Debug)]
pub struct Harness {
    name: String,
    definition: Definition,
}

impl Harness {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Writes the files that a launch needs, and returns what to run. Blocks.
    pub fn prepare(&self, request: &LaunchRequest) -> Result<Launch> {
        launch::prepare(self, request)
    }

    /// Refuses a CLI that is not installed, saying how to get it.
    pub fn check_installed(&self, env: &launch::Env, folder: &Path) -> Result<()> {
        match self.definition.command.first() {
            // A placeholder has no value until the launch.
            Some(program) if !program.contains('{') => launch::locate(self, program, env, folder).map(drop),
            _ => Ok(()),
        }
    }

    /// Puts the folders of `later` first on the PATH of `env`, if only they have the CLI.
    pub fn look_further(&self, env: &mut launch::Env, later: &str) {
        let own = env.get("PATH").cloned().unwrap_or_default();
        let has_it = |path: &str| {
            let program = self.definition.command.first().filter(|program| !program.contains('/'));
            program.is_some_and(|program| launch::find(program, path.as_ref(), Path::new(".")).is_some())
        };
        if !has_it(&own) && has_it(later) {
            env.insert("PATH".to_owned(), format!("{later}:{own}"));
        }
    }

    /// Whether the screen of a CLI that has ended says that the conversation to resume is gone.
    pub fn has_lost_conversation(&self, terminal: &Terminal) -> bool {
        let lost = self.definition.lost_conversation.as_ref();
        lost.is_some_and(|lost| lost.matches(&terminal.text().replace('\n', "")))
    }

    /// Whether a resumed conversation goes on with the prompt with which it began.
    pub fn keeps_prompt(&self) -> bool {
        self.definition.keeps_prompt
    }

    /// What its model needs to be told of how the CLI hands over fleet's words.
    pub fn note(&self) -> Option<&str> {
        self.definition.note.as_deref()
    }

    /// Whether the hook at a turn's start would change this text.
    pub fn would_garble(&self, text: &str) -> bool {
        self.dialect().habits().escapes_context && text.contains(['<', '>'])
    }

    /// Where it keeps its settings.
    pub fn config_folder(&self, env: &launch::Env) -> Option<PathBuf> {
        settings::folder(&self.definition, env)
    }

    /// What it needs in a sandbox where it works in `folder`, with full paths. Makes the folders among them. Blocks.
    pub fn sandbox_needs(&self, env: &launch::Env, folder: &Path) -> Result<definition::SandboxNeeds> {
        let mut values = template::Placeholders::default();
        values.set("slug", folder.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
        let mut needs = self.definition.sandbox.clone().unwrap_or_default();
        for value in needs.env.values_mut() {
            *value = values.fill(value);
        }
        let Some(config) = self.config_folder(env) else { return Ok(needs) };
        refuse_if!(
            self.definition.sandbox.is_none(),
            format!("{} cannot run in a sandbox", self.title()),
            "use another CLI, or set `sandbox: false`"
        );
        for path in &mut needs.write {
            let named = values.fill(&path.to_string_lossy());
            *path = config.join(&named).components().collect();
            if named.ends_with('/') {
                crate::os::files::private_folder(path)?;
            }
        }
        Ok(needs)
    }

    /// Whether Ctrl-Z has it wait for a shell's `fg`.
    pub fn suspends(&self) -> bool {
        self.definition.suspends
    }

    /// What [`Self::prepare`] installs in the user's home, in words for them to approve.
    pub fn setup(&self) -> Option<&str> {
        self.definition.setup.as_deref()
    }

    pub fn can_resume(&self) -> bool {
        self.definition.resume.is_some()
    }

    /// Whether its title or its screen shows when it is at work.
    pub fn animates_work(&self) -> bool {
        self.definition.titles.iter().chain(&self.definition.screens).any(|rule| rule.is == Activity::Working)
    }

    /// Whether it tells of its turns.
    pub fn has_hooks(&self) -> bool {
        self.definition.hooks.is_some()
    }

    pub fn doorbell(&self) -> Doorbell {
        match self.definition.doorbell {
            Bell::Inbox => Doorbell::Inbox,
            Bell::Typed => self.typed_doorbell(),
            Bell::None => Doorbell::None,
        }
    }

    /// Starts a turn through its inbox. Blocks.
    pub fn ring(&self, inbox: &Path, line: &str) -> std::io::Result<()> {
        self.dialect().ring(inbox, line)
    }

    /// The keys that break off its turn.
    pub fn interrupt_keys(&self) -> Vec<String> {
        self.definition.interrupt.clone().unwrap_or(vec!["Escape".to_owned()])
    }

    /// If the CLI is newer than the one that was tested, a phrase that says so. Runs it, so it blocks.
    pub fn novelty(&self, env: &launch::Env) -> Option<String> {
        check::novelty(self, env)
    }

    /// For a launch whose inbox socket is shut.
    pub fn typed_doorbell(&self) -> Doorbell {
        Doorbell::Typed { submit_delay: Duration::from_millis(self.definition.submit_delay_ms.into()) }
    }

    /// How long a call of its may take before it stops listening for the answer.
    pub fn wait_limit(&self) -> Option<Span> {
        self.definition.wait_limit.map(|seconds| Span::seconds(seconds.into()))
    }

    pub fn shows_state(&self) -> bool {
        self.definition.shows_state()
    }

    /// Whether it runs a hook as it starts, and not only with its first turn.
    pub fn hooks_at_start(&self) -> bool {
        !self.dialect().habits().starts_silent
    }

    pub fn connects(&self) -> bool {
        self.definition.connects
    }

    /// Whether an interrupt takes tools' results out of its conversation too.
    pub fn drops_interrupted_turns(&self) -> bool {
        self.dialect().habits().drops_interrupted_turns
    }

    pub fn reports_cost(&self) -> bool {
        self.has_hooks() && self.dialect().habits().reports_cost
    }

    /// The bytes that one hook's answer carries whole.
    pub fn mail_limit(&self) -> usize {
        self.definition.mail_limit
    }

    /// Makes sense of what a hook got on its standard input. Anything unknown is [`HookEvent::Other`].
    pub fn read_hook(&self, payload: &Value) -> Hook {
        self.dialect().read(payload)
    }

    /// What the hook prints to give this answer, or `None` if that hook cannot carry it.
    pub fn answer(&self, hook: &Hook, answer: HookReply) -> Option<String> {
        self.dialect().print(hook, answer)
    }

    /// What the screen shows where a prompt would be typed.
    pub fn input_box(&self, terminal: &Terminal) -> InputBox {
        screen::input_box(&self.definition, terminal)
    }

    /// Whether its input box holds an earlier ring, and nothing else.
    pub fn holds_ring(&self, terminal: &Terminal) -> bool {
        screen::holds_ring(&self.definition, terminal)
    }

    /// The key that leaves the menu of a usage limit, if the screen shows one.
    pub fn limit_menu_key(&self, terminal: &Terminal) -> Option<String> {
        self.definition.outages.menu(terminal).map(|(_, key)| key)
    }

    /// How to log in again, in a sentence.
    pub fn login_hint(&self) -> Option<&str> {
        self.definition.outages.hint.as_deref()
    }

    /// What works and what does not, in this environment. Runs the CLI to ask its version, so it blocks.
    pub fn check(&self, env: &launch::Env, project: &Path) -> Vec<crate::domain::checkup::Finding> {
        check::check(self, env, project)
    }

    /// The command that resumes a conversation with none of fleet's additions.
    pub fn resume_by_hand(&self, conversation: &str) -> Option<Vec<String>> {
        let resume = self.definition.resume.as_ref()?;
        let last = resume.iter().position(|word| word.contains("{conversation}"))?;
        let words = self.definition.command.iter().chain(&resume[..=last]);
        Some(
            words
                .map(|word| word.replace("{fleet}", "fleet").replace("{conversation}", conversation))
                .collect(),
        )
    }

    /// A harness that subscribes to no hooks may still be given them by hand, in the commonest dialect.
    fn dialect(&self) -> &'static dyn Dialect {
        self.definition.hooks.as_ref().map_or(dialects::USUAL, |hooks| hooks.dialect)
    }

    /// The CLI's name as people know it.
    pub fn title(&self) -> &str {
        self.definition.title.as_deref().unwrap_or(&self.name)
    }
}
