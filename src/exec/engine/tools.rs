//! Running an engine's own commands.

use std::io::{self, Seek, Write};
use std::process::Command;

use crate::domain::nodes::EngineKind;
use crate::domain::prelude::*;
use crate::exec::command::finish;

/// Longer than Slurm's tools and `kubectl` take to give up by themselves, so that their reason is the one shown.
const PATIENCE: Duration = Duration::from_secs(90);

/// The longest answer that is read. Ten thousand Kubernetes jobs with their pods fit.
const ANSWER_LIMIT: u64 = 256 << 20;

pub struct Tools {
    kind: EngineKind,
    pub env: BTreeMap<String, String>,
    folder: PathBuf,
}

impl Tools {
    pub fn new(kind: EngineKind, mut env: BTreeMap<String, String>, folder: &Path) -> Self {
        env.retain(|name, _| !name.starts_with("FLEET_"));
        Self { kind, env, folder: folder.to_owned() }
    }

    pub fn command(&self, program: &str) -> Command {
        // With a whole path, starting it does not copy the server's memory.
        let path = self.env.get("PATH").map_or("", String::as_str);
        let found = crate::harness::find_program(program, path.as_ref(), &self.folder);
        let mut command = Command::new(found.unwrap_or(program.into()));
        command.env_clear().envs(&self.env).current_dir(&self.folder);
        command
    }

    /// What a command prints, given `input`.
    pub fn run(&self, mut command: Command, input: &str) -> Result<String> {
        let program = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
        let ran = (|| -> io::Result<_> {
            let mut file = tempfile::tempfile()?;
            file.write_all(input.as_bytes()).and_then(|()| file.rewind())?;
            command.stdin(file);
            finish(command, PATIENCE, ANSWER_LIMIT)
        })();
        let hint =
            format!("check the node's settings in fleet.yaml, and that `{program}` works in your shell");
        match ran {
            Ok(Some(ended)) if ended.stdout.len() as u64 >= ANSWER_LIMIT => {
                refuse!(
                    format!("{program} gave more than {} MB", ANSWER_LIMIT >> 20),
                    "lower the node's `max_runs`"
                )
            }
            Ok(Some(ended)) if ended.code == Some(0) => Ok(ended.stdout),
            Ok(Some(ended)) if ended.stderr.trim().is_empty() => {
                refuse!(format!("{program}: {}", ended.complaint), hint)
            }
            Ok(Some(ended)) => {
                // The cause is often on the line before the last.
                let lines: Vec<_> =
                    ended.stderr.lines().filter(|line| !line.trim().is_empty()).map(plain).collect();
                refuse!(lines[lines.len().saturating_sub(2)..].join("; "), hint)
            }
            Ok(None) => refuse!(format!("{program} gave no answer in {} s", PATIENCE.as_secs()), hint),
            Err(error) => {
                refuse!("cannot run {program}: {error}", format!("install {}'s tools here", self.kind))
            }
        }
    }
}

/// An engine's words, fit for one line of the screen.
pub fn plain(words: &str) -> String {
    words.trim().chars().map(|c| if c.is_control() { ' ' } else { c }).take(300).collect()
}
