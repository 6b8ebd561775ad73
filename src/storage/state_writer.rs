//! The writer of the state folder: screens, the session and the timeline. Nothing waits for it but a restart.

use std::io;
use std::sync::mpsc;
use std::thread::JoinHandle;

use crate::domain::prelude::*;
use crate::os::{files, threads};

type Write = Box<dyn Fn(&Path) -> io::Result<()> + Send>;

struct Job {
    path: PathBuf,
    /// It leaves nothing of what was there, so earlier jobs for its path can be skipped.
    whole: bool,
    write: Write,
}

pub struct StateWriter {
    jobs: mpsc::Sender<Job>,
    thread: JoinHandle<()>,
}

impl StateWriter {
    /// `report` hears when writing starts to fail, and when it works again.
    pub fn start(report: impl Fn(Result<()>) + Send + 'static) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        let thread = threads::background(move || {
            let (mut due, mut failing) = (Vec::<Job>::new(), false);
            while let Ok(first) = threads::next_or_retry(&queue, failing) {
                for job in first.into_iter().chain(queue.try_iter()) {
                    due.retain(|earlier| !job.whole || earlier.path != job.path);
                    due.push(job);
                }
                let mut outcome = Ok(());
                for job in std::mem::take(&mut due) {
                    if let Err(error) = (job.write)(&job.path) {
                        outcome = Err(files::refusal("write", &job.path, &error));
                        // Lines that could not be added are let go, or they would pile up.
                        if job.whole {
                            due.push(job);
                        }
                    }
                }
                if failing != outcome.is_err() {
                    failing = outcome.is_err();
                    report(outcome);
                }
            }
        });
        Self { jobs, thread }
    }

    /// Has `write` make `path` anew, or remove it.
    pub fn replace(&self, path: PathBuf, write: impl Fn(&Path) -> io::Result<()> + Send + 'static) {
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
