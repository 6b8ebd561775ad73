//! A command that is spoken to in lines. It costs no thread: both halves are tasks of the event loop.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};
pub use tokio::time::timeout;

use super::channel::LINE_LIMIT;
use super::process::{self, Signal};
use super::threads;
use crate::domain::prelude::*;

/// How long a command has to exit once it is done with, and then to say why.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// How much of the end of its complaints is kept.
const ERRORS_KEPT: usize = 4096;

/// Stretches of bytes, each of which may block while it is made.
pub type Source = Box<dyn Iterator<Item = io::Result<Vec<u8>>> + Send>;

enum Parcel {
    Line(Vec<u8>),
    Stream(Source),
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
            Parcel::Stream(mut source) => {
                while let (Some(bytes), rest) =
                    threads::in_turn(move || Ok((source.next(), source))).await.ok()?
                {
                    input.write_all(&bytes.ok()?).await.ok()?;
                    source = rest;
                }
            }
        }
    }
}

impl Mouth {
    pub fn say(&self, line: Vec<u8>) {
        let _ = self.parcels.send(Parcel::Line(line));
    }

    /// Sends it as fast as the command takes it.
    pub fn stream(&self, source: Source) {
        let _ = self.parcels.send(Parcel::Stream(source));
    }
}

/// Sends one line to a socket, and returns the line that comes back.
pub async fn ask(socket: &Path, question: &[u8]) -> io::Result<Vec<u8>> {
    let (mut socket, mut line) = (tokio::net::UnixStream::connect(socket).await?, Vec::new());
    socket.write_all(question).await?;
    BufReader::new(socket).read_until(b'\n', &mut line).await.map(|_| line)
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
                    if count == 0 {
                        self.errors = None;
                    }
                    self.complaints.extend_from_slice(&chunk[..count]);
                    self.complaints.drain(..self.complaints.len().saturating_sub(ERRORS_KEPT));
                }
            }
        }
    }

    /// Says something, unless the mouth has gone.
    pub fn answer(&self, line: Vec<u8>) {
        if let Some(parcels) = self.parcels.upgrade() {
            let _ = parcels.send(Parcel::Line(line));
        }
    }

    /// Ends the command, if it does not end by itself, and gives its code and the end of its complaints.
    pub async fn part(mut self) -> (Option<i32>, Vec<u8>) {
        // A program may close its output before it exits, and a kill then would take the place of its code.
        if let (Err(_), Some(id)) = (timeout(LAST_WORDS, self.child.wait()).await, self.child.id()) {
            process::signal_group(id, Signal::KILL);
        }
        let code = self.child.wait().await.ok().and_then(|status| status.code());
        if let Some(errors) = self.errors {
            let _ = timeout(LAST_WORDS, errors.take(1 << 16).read_to_end(&mut self.complaints)).await;
        }
        (code, self.complaints)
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
        assert_eq!(ear.part().await, (Some(127), b"missing\n".to_vec()));
    }
}
