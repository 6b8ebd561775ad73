//! A terminal's descriptor, read and written without ever blocking the loop.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::task::{Context, Poll, ready};

use tokio::io::unix::AsyncFd;
use tokio::io::{Interest, Ready};

/// A terminal gives fewer bytes than this only when it has no more, and says so anew when more come.
pub const SHORT_READ: usize = 1024;

/// What wakes the loop.
#[derive(Clone, Copy, PartialEq)]
enum Heed {
    Nothing,
    Input,
    /// Only while a write waits: a terminal announces its room after every write, and after every read of its own.
    InputAndRoom,
}

pub struct Stream {
    /// Declared first, so that it goes before the descriptor does.
    watch: Option<AsyncFd<RawFd>>,
    heed: Heed,
    fd: OwnedFd,
}

impl Stream {
    pub fn new(fd: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&fd, true)?;
        let mut stream = Self { watch: None, heed: Heed::Nothing, fd };
        stream.heed(Heed::Input).map(|()| stream)
    }

    /// Forgets whoever was waiting, so the stream must be polled again.
    fn heed(&mut self, heed: Heed) -> io::Result<()> {
        (self.watch, self.heed) = (None, heed);
        let interest = match heed {
            Heed::Nothing => return Ok(()),
            Heed::Input => Interest::READABLE,
            Heed::InputAndRoom => Interest::READABLE | Interest::WRITABLE,
        };
        // SAFETY: `fd` keeps the descriptor open and unchanged, and outlives `watch`.
        #[allow(unsafe_code)]
        let watch = unsafe { AsyncFd::register_with_interest(self.fd.as_raw_fd(), interest) }?;
        self.watch = Some(watch);
        Ok(())
    }

    /// Keeps its input from waking the loop, or lets it again. While it is muted, only `read_now` reads.
    pub fn mute(&mut self, muted: bool) {
        if muted != self.is_muted() {
            // One that can no longer be watched reads as ended.
            let _ = self.heed(if muted { Heed::Nothing } else { Heed::Input });
        }
    }

    pub fn is_muted(&self) -> bool {
        self.heed == Heed::Nothing
    }

    /// Reads what has come. 0 means that the other end has gone.
    pub fn poll_read(&self, task: &mut Context, buffer: &mut [u8]) -> Poll<usize> {
        let Some(watch) = &self.watch else {
            return if self.is_muted() { Poll::Pending } else { Poll::Ready(0) };
        };
        loop {
            let Ok(mut ready) = ready!(watch.poll_read_ready(task)) else { return Poll::Ready(0) };
            let hung_up = ready.ready().is_read_closed();
            match ready.try_io(|_| Ok(rustix::io::read(&self.fd, &mut *buffer)?)) {
                Ok(Err(error)) if error.kind() == ErrorKind::Interrupted => {}
                Ok(Ok(count @ 1..SHORT_READ)) if count < buffer.len() => {
                    // This saves the read that would only find nothing.
                    ready.clear_ready_matching(Ready::READABLE);
                    return Poll::Ready(count);
                }
                Ok(read) => return Poll::Ready(read.unwrap_or(0)),
                // tokio never forgets a hang-up, so waiting on this descriptor again would spin.
                Err(_) if hung_up => return Poll::Ready(0),
                Err(_) => {}
            }
        }
    }

    /// Reads what has come, whether or not the loop has heard of it.
    pub fn read_now(&self, buffer: &mut [u8]) -> usize {
        rustix::io::read(&self.fd, buffer).unwrap_or(0)
    }

    /// Writes what there is room for. What cannot ever be written counts as written.
    pub fn write_now(&self, bytes: &[u8]) -> usize {
        match rustix::io::write(&self.fd, bytes) {
            Ok(written) => written,
            Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => 0,
            Err(_) => bytes.len(),
        }
    }

    /// Writes once there is room.
    pub fn poll_write(&mut self, task: &mut Context, bytes: &[u8]) -> Poll<usize> {
        let written = match self.heed {
            Heed::InputAndRoom => ready!(self.write_when_ready(task, bytes)),
            Heed::Nothing | Heed::Input => self.write_now(bytes),
        };
        let heed = if written < bytes.len() { Heed::InputAndRoom } else { Heed::Input };
        if heed != self.heed {
            let _ = self.heed(heed);
            task.waker().wake_by_ref();
        }
        if written == 0 { Poll::Pending } else { Poll::Ready(written) }
    }

    fn write_when_ready(&self, task: &mut Context, bytes: &[u8]) -> Poll<usize> {
        let Some(watch) = &self.watch else { return Poll::Ready(bytes.len()) };
        loop {
            let Ok(mut ready) = ready!(watch.poll_write_ready(task)) else { return Poll::Ready(bytes.len()) };
            match self.write_now(bytes) {
                0 if ready.ready().is_write_closed() => return Poll::Ready(bytes.len()),
                0 => ready.clear_ready(),
                written => return Poll::Ready(written),
            }
        }
    }
}

impl AsFd for Stream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}
