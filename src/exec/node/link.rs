//! A command that is spoken to in JSON lines. It costs no thread: both halves are tasks of the event loop.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::ssh;
use crate::domain::prelude::*;
use crate::os::channel::{self, LINE_LIMIT};
use crate::os::process::{self, Signal};
use crate::os::{files, threads};
use crate::wire::node::{Bytes, PART, ToNode};

/// How long a command has to exit once it is done with, and then to say why.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// How much of the end of its complaints is kept.
const ERRORS_KEPT: usize = 4096;

/// How much of a pack is held in memory on its way to or from the disk.
pub const AT_A_TIME: usize = 4 * PART;

/// Packs, each with the message that ends it.
pub type Packs = Vec<(Arc<File>, ToNode)>;

enum Parcel {
    Line(Vec<u8>),
    Packs(Packs),
}

/// The writing half, which never blocks. Once it is dropped, the command has a moment to take the rest, and is ended.
pub struct Mouth {
    parcels: mpsc::UnboundedSender<Parcel>,
    _held: oneshot::Sender<()>,
}

/// The reading half.
pub struct Ear {
    child: Child,
    output: BufReader<ChildStdout>,
    errors: Option<ChildStderr>,
    complaints: Vec<u8>,
    parcels: mpsc::WeakUnboundedSender<Parcel>,
    hung_up: oneshot::Receiver<()>,
}

/// How the command ended.
pub struct HangUp {
    pub code: Option<i32>,
    pub words: Option<String>,
}

/// The command starts when the ear is awaited.
pub fn open(mut command: Command) -> (Mouth, impl Future<Output = Result<Ear>>) {
    let ((parcels, queue), (held, hung_up)) = (mpsc::unbounded_channel(), oneshot::channel());
    let mouth = Mouth { parcels, _held: held };
    let parcels = mouth.parcels.downgrade();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let ear = async move {
        let program = command.get_program().display().to_string();
        let spawn = move || {
            let child = tokio::process::Command::from(command).spawn();
            child.map_err(|error| refusal!("cannot run {program}: {error}", "install it"))
        };
        let mut child = threads::in_turn(spawn).await?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| refusal!("the link has no pipes", "please report it"))?;
        tokio::spawn(feed(input, queue));
        let errors = child.stderr.take();
        Ok(Ear { child, output: BufReader::new(output), errors, complaints: Vec::new(), parcels, hung_up })
    };
    (mouth, ear)
}

/// A line that cannot be written is lost with the link, whose end the ear hears.
async fn feed(mut input: ChildStdin, mut queue: mpsc::UnboundedReceiver<Parcel>) -> Option<()> {
    loop {
        match queue.recv().await? {
            Parcel::Line(line) => input.write_all(&line).await.ok()?,
            Parcel::Packs(packs) => {
                for (pack, end) in packs {
                    let mut offset = 0;
                    while let (lines, count @ 1..) = parts(pack.clone(), offset).await.ok()? {
                        input.write_all(&lines).await.ok()?;
                        offset += count as u64;
                    }
                    input.write_all(&channel::line(&end).ok()?).await.ok()?;
                }
            }
        }
    }
}

/// The lines for the next stretch of a pack, and how many of its bytes they hold.
async fn parts(pack: Arc<File>, offset: u64) -> Result<(Vec<u8>, usize)> {
    let read = move || {
        let mut bytes = vec![0; AT_A_TIME];
        let count = pack.read_at(&mut bytes, offset)?;
        let lines =
            bytes[..count].chunks(PART).map(|part| channel::line(&ToNode::Part(Bytes(part.to_vec()))));
        Ok((lines.collect::<Result<Vec<_>, _>>()?.concat(), count))
    };
    threads::in_turn(move || read().map_err(|error| files::unexpected("cannot read a pack", error))).await
}

impl Mouth {
    pub fn say(&self, message: &ToNode) {
        let _ = channel::line(message).map(|line| self.parcels.send(Parcel::Line(line)));
    }

    /// Sends them as fast as the command takes them.
    pub fn send(&self, packs: Packs) {
        let _ = self.parcels.send(Parcel::Packs(packs));
    }
}

impl Ear {
    /// The next whole line. None at the end, and for a line that is too long to be one of ours.
    pub async fn hear(&mut self) -> Option<Vec<u8>> {
        let (mut line, mut chunk) = (Vec::new(), [0; 512]);
        let mut output = (&mut self.output).take(2 * LINE_LIMIT as u64);
        loop {
            tokio::select! {
                read = output.read_until(b'\n', &mut line) => return (read.is_ok() && line.ends_with(b"\n")).then_some(line),
                _ = &mut self.hung_up => return None,
                Some(count) = async { Some(self.errors.as_mut()?.read(&mut chunk).await.unwrap_or(0)) } => {
                    self.errors.take_if(|_| count == 0);
                    self.complaints.extend_from_slice(&chunk[..count]);
                    self.complaints.drain(..self.complaints.len().saturating_sub(ERRORS_KEPT));
                }
            }
        }
    }

    /// Says something, unless the mouth has gone.
    pub fn answer(&self, message: &ToNode) {
        if let Some((parcels, line)) = self.parcels.upgrade().zip(channel::line(message).ok()) {
            let _ = parcels.send(Parcel::Line(line));
        }
    }

    /// Ends the command, if it does not end by itself, and reaps it.
    pub async fn part(mut self) -> HangUp {
        // A program may close its output before it exits, and a kill then would take the place of its code.
        if let (Err(_), Some(id)) = (timeout(LAST_WORDS, self.child.wait()).await, self.child.id()) {
            process::signal_group(id, Signal::KILL);
        }
        let code = self.child.wait().await.ok().and_then(|status| status.code());
        if let Some(errors) = self.errors {
            let _ = timeout(LAST_WORDS, errors.take(1 << 16).read_to_end(&mut self.complaints)).await;
        }
        HangUp { code, words: ssh::last_words(&self.complaints) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_command_that_closes_its_output_first_keeps_its_exit_code() {
        let mut command = Command::new("sh");
        command.args(["-c", "echo missing >&2; exec >&- 2>&-; sleep 0.02; exit 127"]);
        let (_mouth, ear) = open(command);
        let mut ear = ear.await.unwrap();
        assert_eq!(ear.hear().await, None);
        let HangUp { code, words } = ear.part().await;
        assert_eq!((code, words.as_deref()), (Some(127), Some("missing")));
    }
}
