//! The writer of the state folder: screens, the session and the timeline. Nothing waits for it but a restart.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use crate::domain::Refusal;
use crate::os::files;

type Write = Box<dyn FnOnce(&Path) -> io::Result<()> + Send>;

struct Job {
    path: PathBuf,
    /// It leaves nothing of what was there, so earlier jobs for its path can be skipped.
    whole: bool,
    write: Write,
}

pub struct Scribe {
    jobs: mpsc::Sender<Job>,
    thread: JoinHandle<()>,
}

impl Scribe {
    /// `report` hears when writing starts to fail, and when it works again.
    pub fn start(report: impl Fn(Result<(), Refusal>) + Send + 'static) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        let thread = thread::spawn(move || {
            let mut failing = false;
            while let Ok(first) = queue.recv() {
                let mut due = vec![first];
                for job in queue.try_iter() {
                    due.retain(|earlier| !job.whole || earlier.path != job.path);
                    due.push(job);
                }
                let run = |Job { path, write, .. }| {
                    write(&path).map_err(|error| files::refusal("write", &path, &error))
                };
                let outcome =
                    due.into_iter().map(run).collect::<Vec<_>>().into_iter().collect::<Result<(), _>>();
                if std::mem::replace(&mut failing, outcome.is_err()) != failing {
                    report(outcome);
                }
            }
        });
        Self { jobs, thread }
    }

    /// Has `write` make `path` anew, or remove it.
    pub fn replace(&self, path: PathBuf, write: impl FnOnce(&Path) -> io::Result<()> + Send + 'static) {
        let _ = self.jobs.send(Job { path, whole: true, write: Box::new(write) });
    }

    pub fn append(&self, path: PathBuf, lines: Vec<u8>) {
        let write = Box::new(move |path: &Path| files::append_lines(path, &lines).map(drop));
        let _ = self.jobs.send(Job { path, whole: false, write });
    }

    /// Waits until all is written.
    pub fn finish(self) {
        drop(self.jobs);
        let _ = self.thread.join();
    }
}
