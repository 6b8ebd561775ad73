//! An approved shell command, run to its end under a timeout. It outlives neither the call nor this process.

use std::fs::{self, File};
use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;

use super::process::signal_group;
use crate::domain::prelude::*;

/// How much of the end of the output is returned.
const OUTPUT_KEPT: usize = 16 << 10;

/// How much of the start of standard output is returned.
const STDOUT_KEPT: usize = 4 << 20;

/// How much of the start of the output is logged. Its end is logged too.
const LOG_KEPT: usize = 4 << 20;

/// How long a command that has timed out has to tidy up.
const GRACE: Duration = Duration::from_secs(2);

/// Leads the command's group, and kills it once its input ends, as that does however this process dies.
const WARDEN: &str = "trap '' HUP INT TERM; echo >&2; read line; kill -s KILL 0";

/// How a command ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ran {
    pub ok: bool,
    pub timed_out: bool,
    /// As a shell reports it. None if it timed out, or could not be started.
    pub code: Option<i32>,
    /// The end of both streams; or why it could not be started.
    pub output: String,
    /// Only [`read`] gives it.
    pub stdout: String,
}

/// How a command's two streams are taken.
#[derive(Clone, Copy, PartialEq)]
enum Streams {
    /// Through one pipe, which alone keeps their order. The last lines are what a reader is shown.
    Together,
    Apart,
}

/// Lets another thread end the commands that are run on it.
#[derive(Clone, Default)]
pub struct Leash(Arc<Mutex<Hold>>);

#[derive(Default)]
struct Hold {
    is_cut: bool,
    warden_input: Option<PipeWriter>,
}

impl Leash {
    /// Ends the command that is running, and any that follows.
    pub fn cut(&self) {
        if let Ok(mut hold) = self.0.lock() {
            *hold = Hold { is_cut: true, warden_input: None };
        }
    }

    pub fn is_cut(&self) -> bool {
        self.0.lock().is_ok_and(|hold| hold.is_cut)
    }

    fn attach(&self, warden_input: PipeWriter) {
        if let Ok(mut hold) = self.0.lock() {
            hold.warden_input = (!hold.is_cut).then_some(warden_input);
        }
    }
}

/// A command and its terms.
pub struct ShellCommand<'a> {
    pub command: &'a str,
    pub folder: &'a Path,
    /// Its whole environment.
    pub env: &'a BTreeMap<String, String>,
    pub timeout: Duration,
    pub log: Option<&'a Path>,
    pub leash: Leash,
    /// A lock that stays held until the command is dead, even if this process dies first.
    pub lock: Option<&'a File>,
}

/// Runs `command` with `sh`, with no input and no variable but `env`. Blocks.
///
/// What it leaves running in its process group is ended with it.
pub fn run(
    command: &str,
    folder: &Path,
    env: &BTreeMap<String, String>,
    timeout: Duration,
    log: Option<&Path>,
) -> Ran {
    ShellCommand { command, folder, env, timeout, log, leash: Leash::default(), lock: None }.run()
}

/// The same for a command whose standard output is its answer.
pub fn read(command: &str, folder: &Path, env: &BTreeMap<String, String>, timeout: Duration) -> Ran {
    ShellCommand { command, folder, env, timeout, log: None, leash: Leash::default(), lock: None }
        .run_with(Streams::Apart)
}

impl ShellCommand<'_> {
    pub fn run(&self) -> Ran {
        self.run_with(Streams::Together)
    }

    fn run_with(&self, streams: Streams) -> Ran {
        let ran = self.start_warden().and_then(|mut warden| {
            let ran = self.supervise(warden.id(), streams);
            signal_group(warden.id(), Signal::KILL);
            let _ = warden.wait();
            ran
        });
        ran.unwrap_or_else(|error| Ran {
            output: format!("cannot run a command in {}: {error}", self.folder.display()),
            ..Ran::default()
        })
    }

    fn start_warden(&self) -> io::Result<Child> {
        let (input, held) = io::pipe()?;
        let lock = self.lock.map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from);
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WARDEN]).env_clear().current_dir("/").process_group(0);
        let mut warden = command.stdin(input).stdout(lock).stderr(Stdio::piped()).spawn()?;
        // Until it says that its trap is set, a `kill 0` in the command would end it.
        if let Some(mut ready) = warden.stderr.take() {
            let _ = ready.read_exact(&mut [0]);
        }
        self.leash.attach(held);
        Ok(warden)
    }

    fn supervise(&self, group: u32, streams: Streams) -> io::Result<Ran> {
        let (ended, ending) = io::pipe()?;
        let mut command = super::sandbox::command("/bin/sh", self.folder, self.env);
        command.args(["-c", "--", self.command]).current_dir(self.folder).process_group(group.cast_signed());
        command.env_clear().envs(self.env).env("PWD", self.folder);
        let (errors, to_errors) = io::pipe()?;
        let stdout = match streams {
            Streams::Together => to_errors.try_clone()?.into(),
            Streams::Apart => Stdio::piped(),
        };
        let mut child = command.stdin(Stdio::null()).stdout(stdout).stderr(to_errors).spawn()?;
        // It holds the pipe's other end.
        drop(command);
        // The warden may have struck before the command had joined its group.
        if self.leash.is_cut() {
            signal_group(group, Signal::KILL);
        }
        let streams = [child.stdout.take().map(OwnedFd::from), Some(errors.into())];
        let mut capture = Capture::new(streams.map(|stream| stream.map(File::from)), self.log);
        let ended = OwnedFd::from(ended);
        let waiter = std::thread::spawn(move || (child.wait(), drop(ending)).0);

        let timed_out = !capture.read_until(&ended, self.timeout);
        if timed_out {
            signal_group(group, Signal::TERM);
            capture.read_until(&ended, GRACE);
        }
        signal_group(group, Signal::KILL);
        // One that has left the group and ignores its end is not waited for.
        let status = capture.read_until(&ended, GRACE).then(|| waiter.join().ok()?.ok()).flatten();
        let code = status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        let (code, (output, stdout)) = (code.filter(|_| !timed_out), capture.finish());
        Ok(Ran { ok: code == Some(0), timed_out, code, output, stdout })
    }
}

/// What a command prints, within bounds.
struct Capture {
    /// Standard output and error, while they are open.
    streams: [Option<File>; 2],
    stdout: Vec<u8>,
    end: Vec<u8>,
    log: Option<File>,
    total: usize,
}

impl Capture {
    fn new(streams: [Option<File>; 2], log: Option<&Path>) -> Self {
        for stream in streams.iter().flatten() {
            let _ = rustix::io::ioctl_fionbio(stream, true);
        }
        let create = |path: &Path| fs::create_dir_all(path.parent()?).and_then(|()| File::create(path)).ok();
        Self { streams, stdout: Vec::new(), end: Vec::new(), log: log.and_then(create), total: 0 }
    }

    /// Reads until `ended` is closed, and says whether that was in time.
    fn read_until(&mut self, ended: &OwnedFd, patience: Duration) -> bool {
        let began = Instant::now();
        loop {
            let left = patience.saturating_sub(began.elapsed());
            let mut watched = vec![PollFd::new(ended, PollFlags::IN)];
            watched.extend(self.streams.iter().flatten().map(|stream| PollFd::new(stream, PollFlags::IN)));
            let _ = poll(&mut watched, Timespec::try_from(left.min(Duration::from_hours(24))).ok().as_ref());
            let has_ended = !watched[0].revents().is_empty();
            self.read_ready();
            if has_ended || left.is_zero() {
                return has_ended;
            }
        }
    }

    fn read_ready(&mut self) {
        /// More than a pipe holds, and yet an end to a writer that never pauses.
        const AT_A_TIME: u64 = 1 << 20;
        for index in 0..self.streams.len() {
            let (Some(stream), mut bytes) = (&self.streams[index], Vec::new()) else { continue };
            if stream.take(AT_A_TIME).read_to_end(&mut bytes).is_ok_and(|count| count == 0) {
                self.streams[index] = None;
            }
            let start = |room: usize| &bytes[..bytes.len().min(room)];
            if index == 0 {
                self.stdout.extend(start(STDOUT_KEPT - self.stdout.len()));
            }
            if let Some(log) = &mut self.log {
                let _ = log.write_all(start(LOG_KEPT.saturating_sub(self.total)));
            }
            self.total += bytes.len();
            self.end.extend(bytes);
            self.end.drain(..self.end.len().saturating_sub(OUTPUT_KEPT));
        }
    }

    /// The end of both streams, and standard output.
    fn finish(self) -> (String, String) {
        if let Some((mut log, unlogged)) = self.log.zip(self.total.checked_sub(LOG_KEPT)) {
            if unlogged > self.end.len() {
                let _ = write!(log, "\n[{} bytes left out]\n", unlogged - self.end.len());
            }
            let _ = log.write_all(&self.end[self.end.len().saturating_sub(unlogged)..]);
        }
        [self.end, self.stdout].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(60);

    fn env() -> BTreeMap<String, String> {
        [("PATH".to_owned(), std::env::var("PATH").unwrap()), ("WORD".to_owned(), "given".to_owned())].into()
    }

    #[test]
    fn it_reports_the_status_and_both_streams() {
        let ran = read("echo $WORD$HOME; echo wrong >&2; exit 3", Path::new("/"), &env(), AMPLE);
        assert_eq!((ran.ok, ran.code, ran.stdout.as_str()), (false, Some(3), "given\n"));
        assert!(ran.output.contains("given\n") && ran.output.contains("wrong\n"));
        assert!(run("true", Path::new("/no/such"), &env(), AMPLE, None).output.contains("cannot run"));
    }

    #[test]
    fn the_two_streams_keep_their_order() {
        let ran =
            run("for n in $(seq 500); do echo out; echo err >&2; done", Path::new("/"), &env(), AMPLE, None);
        assert_eq!(ran.output, "out\nerr\n".repeat(500));
    }

    #[test]
    fn neither_a_hang_nor_a_straggler_holds_it_up() {
        assert!(run("sleep 600", Path::new("/"), &env(), Duration::from_millis(20), None).timed_out);
        assert!(run("sleep 600 & true", Path::new("/"), &env(), AMPLE, None).ok);
    }

    #[test]
    fn a_flood_is_logged_by_its_start_and_its_end() {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("logs/flood");
        let ran =
            run("echo first; yes | head -c 6000000; echo last", folder.path(), &env(), AMPLE, Some(&log));
        let text = fs::read_to_string(log).unwrap();
        assert!(ran.ok && ran.output.ends_with("last\n") && ran.output.len() == OUTPUT_KEPT);
        assert!(text.starts_with("first\n") && text.ends_with("last\n") && text.len() < 5 << 20);
    }
}
