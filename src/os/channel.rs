//! JSON lines over a Unix socket, each of which may bring a descriptor.

use std::collections::VecDeque;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use serde::de::DeserializeOwned;

use crate::domain::prelude::*;

/// The longest line that is read: room for the largest file that an agent's hook may carry.
pub const LINE_LIMIT: usize = 64 << 20;

/// The most that is read at a time.
const CHUNK: usize = 16 << 10;

/// The most values in a request. Each takes some hundred bytes once it is read, however short it is written.
const VALUE_LIMIT: usize = 500_000;

/// Reads JSON that anyone may have sent, or says why it is not read.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    if json.len() >= LINE_LIMIT {
        return Err(too_long().to_string());
    }
    let (mut values, mut in_text, mut escaped) = (0, false, false);
    for byte in json.iter().filter(|_| json.len() > VALUE_LIMIT) {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\\' => escaped = true,
            b'"' => in_text = !in_text,
            b',' | b'[' | b'{' if !in_text => values += 1,
            _ => {}
        }
    }
    if values > VALUE_LIMIT {
        return Err(format!("a request may hold at most {VALUE_LIMIT} values"));
    }
    serde_json::from_slice(json).map_err(|error| error.to_string())
}

fn too_long() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("a request may hold at most {} MB", LINE_LIMIT >> 20))
}

/// `message` as one line.
pub fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

/// A connection on which neither connecting nor any write blocks for longer than `patience`.
pub fn connect_within(socket: &Path, patience: Duration) -> io::Result<UnixStream> {
    let stream = net::socket(net::AddressFamily::UNIX, net::SocketType::STREAM, None)?;
    rustix::io::fcntl_setfd(&stream, rustix::io::FdFlags::CLOEXEC)?;
    net::sockopt::set_socket_timeout(&stream, net::sockopt::Timeout::Send, Some(patience))?;
    net::connect(&stream, &net::SocketAddrUnix::new(socket)?)?;
    Ok(stream.into())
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
            return Err(too_long());
        }
        let mut chunk = [0; CHUNK];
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
        self.take_with(|line| serde_json::from_slice(line))
    }

    /// What `read` makes of the next whole line, if one has come.
    pub fn take_with<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let Some(found) = self.bytes[self.searched..].iter().position(|&byte| byte == b'\n') else {
            self.searched = self.bytes.len();
            return None;
        };
        let end = std::mem::take(&mut self.searched) + found;
        let message = read(&self.bytes[..end]);
        self.bytes.drain(..=end);
        self.bytes.shrink_to(4 * CHUNK);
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
