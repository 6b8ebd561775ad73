//! A forge, through shell commands: `gh`, or the operator's own. Whatever varies reaches them as a variable or a file.

pub mod push;
mod reading;

use std::io::Write;
use std::sync::LazyLock;

use crate::domain::merge::pull::{ForgeKeys, Pull, PullState, Sighting};
use crate::domain::prelude::*;
use crate::domain::text::tail;
use crate::os::{files, shell};

/// For one request. A forge that takes longer is asked again later.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// The field in which `gh` gives a pull request's checks.
const CHECKS: &str = "statusCheckRollup";

static GH: LazyLock<ForgeKeys> = LazyLock::new(|| {
    let text = include_str!("../../../config/forges/gh.yaml");
    crate::formats::yaml::parse(text, "gh.yaml".as_ref()).unwrap_or_default()
});

/// The forge of one repo, as it concerns one branch. Every request blocks.
pub struct Forge {
    /// The operator's own commands.
    pub own: ForgeKeys,
    /// Where the commands run.
    pub root: PathBuf,
    pub env: BTreeMap<String, String>,
}

impl Forge {
    /// What the command with this key prints; nothing if there is no such command.
    fn ask(&self, key: &str, variables: &[(&str, &str)]) -> Result<String> {
        let commands = self.own.over(&GH);
        let Some((_, command)) = commands.named().find(|(name, _)| *name == key) else {
            return Ok(String::new());
        };
        let mut env = self.env.clone();
        let plain = [("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("NO_COLOR", "1")];
        env.extend(
            plain.iter().chain(variables).map(|(name, value)| ((*name).to_owned(), value.replace('\0', ""))),
        );
        env.retain(|name, _| name != "GH_FORCE_TTY" && name != "CLICOLOR_FORCE");
        let mut ran = shell::read(command, &self.root, &env, TIMEOUT);
        // A fine-grained token cannot read checks, and `gh` then fails the whole request.
        if ran.code != Some(0) && !self.is_own(key) && ran.output.contains(CHECKS) {
            ran = shell::read(&command.replace(&format!("{CHECKS},"), ""), &self.root, &env, TIMEOUT);
        }
        let end = tail(&ran.output, 1000).trim();
        match ran.code {
            Some(0) => Ok(ran.stdout),
            _ if ran.timed_out => Err(self.fault(key, "timed out")),
            _ if end.contains("rate limit") => Err(refusal!(
                "the forge limits how often it may be asked: {end}",
                "wait; fleet asks again by itself"
            )),
            _ => Err(self.fault(key, &format!("failed: {end}"))),
        }
    }

    fn is_own(&self, key: &str) -> bool {
        self.own.named().any(|(name, _)| name == key)
    }

    fn fault(&self, key: &str, what: &str) -> Refusal {
        let hint = match self.is_own(key) {
            true => format!("mend merge.forge.{key} in fleet.yaml"),
            false => "install gh and run `gh auth login`; for another forge, set merge.forge in fleet.yaml"
                .to_owned(),
        };
        refusal!("the forge's `{key}` command {what}", hint)
    }

    /// The address of the branch's open pull request. `known` is that of the last one, if there was one.
    pub fn find(&self, known: Option<&Pull>) -> Result<Option<String>> {
        if let Some(known) = known
            && self.status(known)?.state == PullState::Open
        {
            return Ok(Some(known.url.clone()));
        }
        // With `open` and `status` both for another forge, `gh` has nothing to say.
        if self.is_foreign() && !self.is_own("find") {
            return Ok(None);
        }
        Ok(reading::found(&self.ask("find", &[])?))
    }

    fn is_foreign(&self) -> bool {
        self.is_own("open") && self.is_own("status")
    }

    /// Opens a pull request, and returns its address.
    pub fn open(&self, title: &str, body: &str) -> Result<String> {
        let file = tempfile::NamedTempFile::new()
            .and_then(|mut file| file.write_all(body.as_bytes()).map(|()| file));
        let file = file.map_err(|error| files::refusal("write in", &std::env::temp_dir(), &error))?;
        let printed =
            self.ask("open", &[("FLEET_TITLE", title), ("FLEET_BODY_FILE", &file.path().to_string_lossy())])?;
        reading::address(&printed).ok_or_else(|| self.fault("open", "printed no address"))
    }

    fn ask_about(&self, key: &str, pull: &Pull) -> Result<String> {
        let path = pull.url.split_once("://").map_or("", |(_, rest)| rest);
        let mut steps = path.split('/');
        let (host, repo) = (steps.next().unwrap_or_default(), steps.take(2).collect::<Vec<_>>().join("/"));
        let number = pull.number().map(|number| number.to_string()).unwrap_or_default();
        let variables = [
            ("FLEET_PR_URL", pull.url.as_str()),
            ("FLEET_PR_NUMBER", &number),
            ("FLEET_PR_HOST", host),
            ("FLEET_PR_REPO", &repo),
        ];
        self.ask(key, &variables)
    }

    /// How a pull request stands, less the comments that take a request of their own.
    pub fn status(&self, pull: &Pull) -> Result<Sighting> {
        let printed = self.ask_about("status", pull)?;
        reading::sighting(&printed).map_err(|cause| self.fault("status", &cause))
    }

    /// Adds those comments, and what its merge queue did.
    pub fn complete(&self, pull: &Pull, sighting: &mut Sighting) -> Result<()> {
        if sighting.state == PullState::Open && (self.is_own("queue") || !self.is_foreign()) {
            // A server that has no merge queues refuses the question.
            sighting.unqueued =
                self.ask_about("queue", pull).ok().and_then(|printed| reading::removal(&printed));
        }

        // On GitHub, a comment on a line is always part of a review.
        if self.is_own("comments") || (!self.is_foreign() && sighting.has_reviews) {
            let remarks = reading::remarks(&self.ask_about("comments", pull)?);
            sighting.remarks.extend(remarks.map_err(|cause| self.fault("comments", &cause))?);
        }
        Ok(())
    }
}
