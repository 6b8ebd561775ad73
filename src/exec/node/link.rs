//! A command that is spoken to in JSON lines.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::ssh;
use crate::domain::prelude::*;
use crate::os::channel::{self, LINE_LIMIT};
use crate::os::process::{self, Signal};

/// How long a command whose output has ended has to exit, and then to say why.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// How much of the end of its complaints is kept.
const ERRORS_KEPT: usize = 4096;

/// The next whole line. None at the end, and for a line that is too long to be one of ours.
pub fn read_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    input.take(2 * LINE_LIMIT as u64).read_until(b'\n', &mut line).ok()?;
    line.ends_with(b"\n").then_some(line)
}

/// The command's process, until it is reaped.
type Process = Arc<Mutex<Option<Child>>>;

fn kill(process: &Process) {
    if let Ok(Some(child)) = process.lock().as_deref() {
        process::signal_group(child.id(), Signal::KILL);
    }
}

/// The writing half, which never blocks. Dropping it closes the command's input.
pub struct Mouth {
    lines: Sender<Vec<u8>>,
    process: Process,
}

/// The reading half, for a worker.
pub struct Ear {
    output: BufReader<ChildStdout>,
    errors: Receiver<Vec<u8>>,
    process: Process,
}

/// How the command ended.
pub struct HangUp {
    pub code: Option<i32>,
    pub words: Option<String>,
}

pub fn open(mut command: Command) -> io::Result<(Mouth, Ear)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = command.spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, stdout), mut stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    let ((lines, queue), (complaints, errors)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    thread::spawn(move || queue.iter().try_for_each(|line| stdin.write_all(&line)));
    thread::spawn(move || {
        let (mut kept, mut chunk) = (Vec::new(), [0; 1024]);
        while let Ok(count @ 1..) = stderr.read(&mut chunk) {
            kept.extend_from_slice(&chunk[..count]);
            kept.drain(..kept.len().saturating_sub(ERRORS_KEPT));
        }
        complaints.send(kept)
    });
    let process = Arc::new(Mutex::new(Some(child)));
    Ok((Mouth { lines, process: process.clone() }, Ear { output: BufReader::new(stdout), errors, process }))
}

impl Mouth {
    /// A line that cannot be written is lost with the link, whose end the ear hears.
    pub fn say(&self, message: &impl Serialize) {
        let _ = channel::line(message).map(|line| self.lines.send(line));
    }

    /// Ends the command at once.
    pub fn cut(self) {
        kill(&self.process);
    }
}

impl Ear {
    /// Blocks for the next line.
    pub fn hear(&mut self) -> Option<Vec<u8>> {
        read_line(&mut self.output)
    }

    /// Ends the command, if it does not end by itself, and reaps it.
    pub fn part(self) -> HangUp {
        drop(self.output);
        // A program may close its output before it exits, and a kill then would take the place of its code.
        if let Some(id) = self.process.lock().ok().and_then(|child| child.as_ref().map(Child::id)) {
            process::await_end(id, LAST_WORDS);
        }
        kill(&self.process);
        let child = self.process.lock().ok().and_then(|mut child| child.take());
        let code = child.and_then(|mut child| child.wait().ok()?.code());
        HangUp { code, words: ssh::last_words(&self.errors.recv_timeout(LAST_WORDS).unwrap_or_default()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_closes_its_output_first_keeps_its_exit_code() {
        let mut command = Command::new("sh");
        command.args(["-c", "echo missing >&2; exec >&- 2>&-; sleep 0.02; exit 127"]);
        let (_mouth, mut ear) = open(command).unwrap();
        assert_eq!(ear.hear(), None);
        let HangUp { code, words } = ear.part();
        assert_eq!((code, words.as_deref()), (Some(127), Some("missing")));
    }
}
