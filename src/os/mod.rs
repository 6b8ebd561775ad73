//! The operating system: processes, terminals, locks and descriptors. The only home of `unsafe`.

pub mod blocking;
pub mod channel;
pub mod duplex;
pub mod files;
pub mod inspect;
pub mod lock;
pub mod log;
pub mod process;
pub mod pty;
pub mod sandbox;
pub mod shell;
pub mod stream;
pub mod threads;
pub mod tripwire;
pub mod tty;
pub mod watch;
