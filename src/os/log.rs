//! The log of the keeper and the server. It must never hold a message's text, a command or a secret.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::blocking::{self, Allowed};

/// At this many bytes the log replaces the one before it, which has `.1` added to its name.
const LARGEST: u64 = 2 << 20;

/// Opened for each line, since two processes write it and either may find it deleted or turned over.
#[derive(Clone)]
struct LogFile(PathBuf);

impl LogFile {
    fn open(&self) -> io::Result<File> {
        let _io = blocking::allow(Allowed::Log);
        if fs::metadata(&self.0).is_ok_and(|found| found.len() >= LARGEST) {
            fs::rename(&self.0, self.0.with_added_extension("1"))?;
        }
        let file = File::options().append(true).create(true).open(&self.0)?;
        // A panic is told on standard error.
        rustix::stdio::dup2_stderr(&file)?;
        Ok(file)
    }
}

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.open()?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Has this process log to `path`, as much as `FLEET_LOG` asks for.
pub fn start(path: &Path) {
    let (file, usual) = (LogFile(path.to_owned()), Targets::new().with_default(Level::INFO));
    let _ = file.open();
    let asked =
        std::env::var("FLEET_LOG").ok().filter(|text| !text.is_empty()).map(|text| text.parse::<Targets>());
    let (filter, fault) = match asked.transpose() {
        Ok(asked) => (asked.unwrap_or(usual), None),
        Err(fault) => (usual, Some(fault)),
    };
    // On a full disk, its own report of the failure would panic.
    let lines = tracing_subscriber::fmt::layer().with_writer(move || file.clone()).log_internal_errors(false);
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
    if let Some(fault) = fault {
        tracing::warn!("FLEET_LOG is ignored: {fault}; write it as `debug` or `warn,merge=info`");
    }
}
