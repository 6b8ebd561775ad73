//! Finding out what a node has, and giving it this binary. All of it blocks.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::process::Stdio;

use super::ssh;
use crate::domain::nodes::NodeSettings;
use crate::domain::prelude::*;
use crate::exec::command::{Ended, finish};
use crate::exec::engine::{Door, Engine};
use crate::os::files;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Longer than ssh takes to give up by itself, so that its own reason is the one shown.
const SURVEY_PATIENCE: Duration = Duration::from_secs(30);

/// Enough for the binary at 50 KB/s.
const COPY_PATIENCE: Duration = Duration::from_mins(10);

/// How much is read of what a node prints.
const OUTPUT_KEPT: u64 = 64 << 10;

/// Begins each line of the scripts below, since a login may print a greeting of its own.
const MARK: &str = "fleet-says ";

const SURVEY: &str = r#"
say() { printf '\nfleet-says %s %s\n' "$1" "$2"; }
say system "$(uname -s)"
say machine "$(uname -m)"
say git "$(git --version 2>/dev/null)"
say path "$(command -v fleet)"
say fleet "$(fleet --version 2>&1)"
"#;

/// Takes the binary from standard input. A link that breaks looks like the input's end, hence the size.
const RECEIVE: &str = r#"
size=$1 version=$2 folder="${HOME:?}/.local/bin"
mkdir -p "$folder" && new=$(mktemp "$folder/.fleet.XXXXXX") || exit 1
trap 'rm -f "$new"' EXIT
trap 'exit 1' HUP INT PIPE TERM
cat > "$new" && chmod 755 "$new" || exit 1
[ $(wc -c < "$new") -eq "$size" ] || { echo "only a part of it arrived" >&2; exit 1; }
[ "$("$new" --version)" = "$version" ] || exit 3
if [ -d "$folder/fleet" ]; then echo "$folder/fleet is a folder" >&2; exit 1; fi
if [ -e "$folder/fleet" ] && ! cmp -s "$new" "$folder/fleet"; then
    rm -f "$folder/fleet.old" && cp -pP "$folder/fleet" "$folder/fleet.old" || exit 1
fi
mv -f "$new" "$folder/fleet"
"#;

/// The code with which [`RECEIVE`] says that the binary does not run there.
const DOES_NOT_RUN: i32 = 3;

/// A node that the operator trusts.
pub struct Target {
    pub name: String,
    pub settings: NodeSettings,
    /// Where a `command` is run.
    pub folder: PathBuf,
    /// The socket of the ssh agent, if it is not this process's.
    pub agent: Option<PathBuf>,
    /// For an engine: a job of it that is running.
    pub job: Option<(Arc<dyn Engine>, Door)>,
}

/// What a node has.
#[derive(Debug, Serialize, Deserialize)]
pub struct NodeSurvey {
    /// In Rust's words, such as `linux x86_64`.
    pub platform: String,
    /// Its version.
    pub git: Option<String>,
    pub fleet: Option<Installed>,
}

/// The program that `fleet` names on a node.
#[derive(Debug, Serialize, Deserialize)]
pub struct Installed {
    pub path: String,
    /// None if it does not run, or is another program of that name.
    pub version: Option<String>,
}

impl NodeSurvey {
    fn read(output: &str) -> Option<Self> {
        let said = |key: &str| {
            let mut values = output.lines().filter_map(|line| line.strip_prefix(MARK)?.strip_prefix(key));
            ssh::last_words(values.next()?.as_bytes())
        };
        let version = said("fleet ").and_then(|line| Some(line.strip_prefix("fleet ")?.to_owned()));
        let version = version.filter(|version| version.starts_with(|c: char| c.is_ascii_digit()));
        Some(Self {
            platform: platform(&said("system ")?, &said("machine ")?),
            git: said("git git version "),
            fleet: said("path ").map(|path| Installed { path, version }),
        })
    }

    /// Whether this binary was built for such a machine.
    pub fn is_alike(&self) -> bool {
        self.platform == format!("{OS} {ARCH}")
    }

    pub fn is_current(&self) -> bool {
        self.fleet.as_ref().is_some_and(|fleet| fleet.version.as_deref() == Some(VERSION))
    }
}

/// What `uname` says, in the words of [`OS`] and [`ARCH`].
fn platform(system: &str, machine: &str) -> String {
    let system = if system == "Darwin" { "macos".to_owned() } else { system.to_lowercase() };
    let machine = match machine {
        "arm64" => "aarch64",
        "amd64" => "x86_64",
        "i386" | "i686" => "x86",
        "armv6l" | "armv7l" => "arm",
        "ppc64" | "ppc64le" => "powerpc64",
        other => other,
    };
    format!("{system} {machine}")
}

impl Target {
    pub fn survey(&self) -> Result<NodeSurvey> {
        let ended = self.run(SURVEY, &[], Stdio::null(), SURVEY_PATIENCE)?;
        NodeSurvey::read(&ended.stdout).ok_or_else(|| self.unreachable(&ended.complaint))
    }

    /// Puts `binary` in the node's `~/.local/bin`, once it has been seen to run there.
    pub fn install(&self, binary: &Path, survey: &NodeSurvey) -> Result<()> {
        let name = &self.name;
        if !survey.is_alike() {
            let message = format!("{name} is {}, and this binary is for {OS} {ARCH}", survey.platform);
            refuse!(message, self.how_to_build());
        }
        let unread = |error| files::refusal("read", binary, &error);
        let file = File::open(binary).map_err(unread)?;
        let args = [file.metadata().map_err(unread)?.len().to_string(), format!("fleet {VERSION}")];
        let Ended { code, complaint, .. } = self.run(RECEIVE, &args, file.into(), COPY_PATIENCE)?;
        match code {
            Some(0) => Ok(()),
            Some(DOES_NOT_RUN) => Err(refusal!(
                "this binary does not run on {name}, so nothing was replaced: {complaint}",
                self.how_to_build()
            )),
            Some(ssh::FAILED) => Err(self.unreachable(&complaint)),
            _ => Err(refusal!(
                "cannot install fleet on {name}: {complaint}",
                "nothing was replaced; see that ~/.local/bin there can be written and has room, and try again"
            )),
        }
    }

    pub fn how_to_build(&self) -> String {
        format!(
            "copy fleet's source to {}, and run `cargo install --path . --root ~/.local` in it",
            self.name
        )
    }

    fn unreachable(&self, cause: &str) -> Refusal {
        let hint = match &self.settings.ssh {
            Some(host) if cause.contains("Host key verification failed") => {
                format!("run `ssh {host}` once, and check the host's key")
            }
            Some(host) if cause.contains("Permission denied") => {
                format!(
                    "fleet cannot type a password; use `ssh-copy-id {host}`, or `ssh-add` for a locked key"
                )
            }
            Some(host) => format!("check that `ssh {host} true` works, and asks nothing"),
            None if let Some((engine, _)) = &self.job => engine.how_to_enter().to_owned(),
            None => format!("check that `{} sh -c true` works", self.settings.command.join(" ")),
        };
        refusal!(format!("cannot reach {}: {cause}", self.name), hint)
    }

    fn run(&self, script: &str, args: &[String], input: Stdio, patience: Duration) -> Result<Ended> {
        // On one line, which is all that a csh login takes between quotes.
        let script = script.trim().replace("then\n", "then ").replace('\n', "; ");
        let words = [&["sh".to_owned(), "-c".to_owned(), script, "sh".to_owned()], args].concat();
        let mut command = match &self.job {
            Some((engine, door)) => engine.enter(door, &words),
            None => ssh::on_node(&self.settings, &words)?,
        };
        command.current_dir(&self.folder).stdin(input);
        command.envs(self.agent.iter().map(|socket| ("SSH_AUTH_SOCK", socket)));
        let program = command.get_program().display().to_string();
        match finish(command, patience, OUTPUT_KEPT) {
            Ok(Some(ended)) => Ok(ended),
            Ok(None) => Err(self.unreachable(&format!("no answer in {} seconds", patience.as_secs()))),
            Err(error) => Err(self.unreachable(&format!("cannot run {program}: {error}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// A node whose home is `home`.
    fn target(home: &Path) -> Target {
        let command = vec!["env".to_owned(), format!("HOME={}", home.display())];
        let settings = NodeSettings { command, ..NodeSettings::default() };
        Target { name: "box".into(), settings, folder: home.into(), agent: None, job: None }
    }

    #[test]
    fn a_survey_is_read_past_a_greeting() {
        let said = "Welcome\nfleet-says system Darwin\nfleet-says machine arm64\nfleet-says git \n\
                    fleet-says path /opt/fleet\nfleet-says fleet fleet version 4\n";
        let survey = NodeSurvey::read(said).unwrap();
        assert_eq!((survey.platform.as_str(), survey.git), ("macos aarch64", None));
        assert_eq!(survey.fleet.unwrap().version, None);
        assert!(NodeSurvey::read("Welcome\n").is_none());
    }

    #[test]
    fn a_binary_that_does_not_run_or_arrives_in_part_replaces_nothing() {
        let home = tempfile::tempdir().unwrap();
        let (target, bin, new) =
            (target(home.path()), home.path().join(".local/bin"), home.path().join("new"));
        fs::create_dir_all(&bin).unwrap();
        fs::write(bin.join("fleet"), "old").unwrap();
        let survey = NodeSurvey { platform: format!("{OS} {ARCH}"), git: None, fleet: None };

        fs::write(&new, "#!/bin/sh\necho 'GLIBC_2.99 not found' >&2; exit 1\n").unwrap();
        let refusal = target.install(&new, &survey).unwrap_err();
        assert!(refusal.message.ends_with("GLIBC_2.99 not found") && refusal.hint.contains("cargo install"));
        fs::write(&new, format!("#!/bin/sh\necho fleet {VERSION}\n")).unwrap();
        let args = ["9999".to_owned(), format!("fleet {VERSION}")];
        let cut = target.run(RECEIVE, &args, File::open(&new).unwrap().into(), COPY_PATIENCE).unwrap();
        assert_eq!(cut.complaint, "only a part of it arrived");
        assert_eq!(fs::read_dir(&bin).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(bin.join("fleet")).unwrap(), "old");

        target.install(&new, &survey).unwrap();
        assert!(target.survey().unwrap().is_current());
        assert_eq!(fs::read_to_string(bin.join("fleet.old")).unwrap(), "old");
    }

    #[test]
    fn a_node_that_hangs_is_given_up() {
        let home = tempfile::tempdir().unwrap();
        let hung = target(home.path()).run("sleep 600", &[], Stdio::null(), Duration::from_millis(20));
        assert!(hung.err().unwrap().message.contains("no answer"));
    }
}
