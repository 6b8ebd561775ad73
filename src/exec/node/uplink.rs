//! What a node says to its home, from any of its threads.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Mutex;

use super::call_proxy::locked;
use super::log::RunFolder;
use crate::domain::prelude::*;
use crate::domain::{CommitId, RunId};
use crate::git::merge::{name_some, work};
use crate::git::{self, pack};
use crate::os::channel;
use crate::wire::node::{Bytes, FromNode, PART, Posting};

pub struct Uplink {
    out: Mutex<Box<dyn Write + Send>>,
    /// The commit that a job last sent. Held while a pack is sent, so that the parts of two do not mix.
    sent: Mutex<Option<CommitId>>,
}

impl Uplink {
    pub fn new(out: impl Write + Send + 'static) -> Arc<Self> {
        Arc::new(Self { out: Mutex::new(Box::new(out)), sent: Mutex::default() })
    }

    pub fn say(&self, message: &FromNode) -> io::Result<()> {
        let (line, mut out) = (channel::line(message)?, locked(&self.out));
        out.write_all(&line).and_then(|()| out.flush())
    }

    /// Sends home the commits that a run has made, if it has made any.
    pub fn send_code(&self, run: &RunId, folder: &RunFolder) -> io::Result<()> {
        let Ok(Posting { order, worktree, setup }) = folder.read_order() else { return Ok(()) };
        let Some(top) = folder.worktree(&worktree).ok().filter(|top| top.join(".git").exists()) else {
            return Ok(());
        };
        let (mut sent, head) = (locked(&self.sent), git::changes::commit(&top, "HEAD").ok());
        if head.as_ref() == Some(sent.as_ref().unwrap_or(&order.base)) {
            return Ok(());
        }
        let tip = match pack::make(&top, "HEAD", &[order.base], &folder.0) {
            Ok((tip, pack)) => self.send_parts(pack).map(|()| Ok(tip))?,
            Err(refusal) => Err(refusal),
        };
        *sent = tip.as_ref().ok().filter(|_| setup.is_some()).map(|tip| tip.commit.clone());
        self.say(&FromNode::Code { run: run.clone(), tip })
    }

    /// The same for a run that is over. A job's folder goes with the job, so what is uncommitted there is sent too.
    pub fn send_all(&self, run: &RunId, folder: &RunFolder) -> io::Result<()> {
        self.send_code(run, folder)?;
        let Ok(Posting { order, setup: Some(_), .. }) = folder.read_order() else { return Ok(()) };
        let Ok((top, _)) = folder.workplace() else { return Ok(()) };
        let packed = |(draft, left_out): (CommitId, Vec<String>)| {
            Ok((pack::make(&top, &draft, &[order.base], &folder.0)?, left_out))
        };
        let say = |tip| self.say(&FromNode::Loose { run: run.clone(), tip });
        let Some(made) = loose(&top).transpose().map(|draft| draft.and_then(packed)) else { return Ok(()) };
        let _turn = locked(&self.sent);
        let ((tip, pack), left_out) = match made {
            Ok(made) => made,
            Err(refusal) => return say(Err(refusal)),
        };
        self.send_parts(pack)?;
        say(Ok(tip))?;
        if left_out.is_empty() {
            return Ok(());
        }
        say(Err(refusal!(
            format!("these uncommitted files did not come home: {}", name_some(&left_out)),
            "the rest is at refs/fleet/loose/{run}. A huge file or another repo must be stored by the run itself"
        )))
    }

    fn send_parts(&self, mut pack: File) -> io::Result<()> {
        let mut part = vec![0; PART];
        pack.rewind()?;
        while let count @ 1.. = pack.read(&mut part)? {
            self.say(&FromNode::Part(Bytes(part[..count].to_vec())))?;
        }
        Ok(())
    }
}

/// A commit, on no branch, of what is changed or untracked in a worktree; and the paths that it cannot take.
pub fn loose(top: &Path) -> Result<Option<(CommitId, Vec<String>)>> {
    if work::uncommitted(top)?.is_empty() {
        return Ok(None);
    }
    work::salvage(top, "Keep what the run left uncommitted").map(Some)
}
