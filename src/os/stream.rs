//! A terminal's descriptor, read and written without ever blocking the loop.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::task::{Context, Poll, ready};

use tokio::io::Ready;
use tokio::io::unix::AsyncFd;

/// A terminal gives fewer bytes than this only when it has no more, and says so anew when more come.
pub const SHORT_READ: usize = 1024;

pub struct Stream(AsyncFd<OwnedFd>);

impl Stream {
    pub fn new(fd: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&fd, true)?;
        // SAFETY: an `OwnedFd` keeps its descriptor open and unchanged for as long as it lives.
        #[allow(unsafe_code)]
        Ok(Self(unsafe { AsyncFd::register(fd) }?))
    }

    /// Reads what has come. 0 means that the other end has gone.
    pub fn poll_read(&self, task: &mut Context, buffer: &mut [u8]) -> Poll<usize> {
        loop {
            let Ok(mut ready) = ready!(self.0.poll_read_ready(task)) else { return Poll::Ready(0) };
            let hung_up = ready.ready().is_read_closed();
            match ready.try_io(|fd| Ok(rustix::io::read(fd, &mut *buffer)?)) {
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
        rustix::io::read(&self.0, buffer).unwrap_or(0)
    }

    /// Writes what there is room for. What cannot ever be written counts as written.
    pub fn write_now(&self, bytes: &[u8]) -> usize {
        match rustix::io::write(&self.0, bytes) {
            Ok(written) => written,
            Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => 0,
            Err(_) => bytes.len(),
        }
    }

    /// Writes once there is room.
    pub fn poll_write(&self, task: &mut Context, bytes: &[u8]) -> Poll<usize> {
        loop {
            let Ok(mut ready) = ready!(self.0.poll_write_ready(task)) else {
                return Poll::Ready(bytes.len());
            };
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
        self.0.as_fd()
    }
}
