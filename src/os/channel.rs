//! JSON lines over a Unix socket, each of which may bring a descriptor.

use std::collections::VecDeque;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The longest line that is read: room for the largest file that an agent's hook may carry.
pub const LINE_LIMIT: usize = 64 << 20;

/// `message` as one line.
pub fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

/// Writes one message, blocking until it is sent.
pub fn send(mut socket: &UnixStream, message: &impl Serialize, fd: Option<BorrowedFd>) -> io::Result<()> {
    let line = line(message)?;
    let mut sent = 0;
    if let Some(fd) = fd {
        let fds = [fd];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&fds));
        sent = rustix::io::retry_on_intr(|| {
            net::sendmsg(socket, &[IoSlice::new(&line)], &mut control, net::SendFlags::empty())
        })?;
    }
    socket.write_all(&line[sent..])
}

/// What has come in and is not yet taken.
#[derive(Default)]
pub struct Incoming {
    bytes: Vec<u8>,
    /// How much of `bytes` is known to hold no newline.
    searched: usize,
    fds: VecDeque<OwnedFd>,
}

impl Incoming {
    /// Reads once. False means that the other end has closed.
    pub fn fill(&mut self, socket: impl AsFd) -> io::Result<bool> {
        if self.searched > LINE_LIMIT {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a request may hold at most 64 MB"));
        }
        let mut chunk = [0; 16 << 10];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        #[cfg(target_os = "linux")]
        let flags = net::RecvFlags::CMSG_CLOEXEC;
        #[cfg(not(target_os = "linux"))]
        let flags = net::RecvFlags::empty();
        let read = rustix::io::retry_on_intr(|| {
            net::recvmsg(&socket, &mut [IoSliceMut::new(&mut chunk)], &mut control, flags)
        })?;
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(fds) = message {
                for fd in fds {
                    rustix::io::fcntl_setfd(&fd, rustix::io::FdFlags::CLOEXEC)?;
                    self.fds.push_back(fd);
                }
            }
        }
        self.bytes.extend_from_slice(&chunk[..read.bytes]);
        Ok(read.bytes > 0)
    }

    /// The next whole message, if one has come.
    pub fn take<T: DeserializeOwned>(&mut self) -> Option<serde_json::Result<T>> {
        let Some(found) = self.bytes[self.searched..].iter().position(|&byte| byte == b'\n') else {
            self.searched = self.bytes.len();
            return None;
        };
        let end = std::mem::take(&mut self.searched) + found;
        let message = serde_json::from_slice(&self.bytes[..end]);
        self.bytes.drain(..=end);
        Some(message)
    }

    /// The oldest descriptor not yet taken. It arrives no later than its message.
    pub fn take_fd(&mut self) -> Option<OwnedFd> {
        self.fds.pop_front()
    }

    /// Blocks for the next message; none once the other end has closed.
    pub fn receive<T: DeserializeOwned>(&mut self, socket: &UnixStream) -> io::Result<Option<T>> {
        loop {
            if let Some(message) = self.take() {
                return Ok(Some(message?));
            }
            if !self.fill(socket)? {
                return Ok(None);
            }
        }
    }
}
