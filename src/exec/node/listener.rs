//! What the home hears on a link, less what needs no thought: a login's greeting, beats, and the parts of a pack.

use std::fs::File;
use std::io::Write;

use super::link::AT_A_TIME;
use super::ssh;
use crate::domain::NodeName;
use crate::domain::prelude::*;
use crate::git::pack;
use crate::os::duplex::{Ear, timeout};
use crate::os::{files, threads};
use crate::wire::node::{FromNode, ToNode, VERSION};

/// How long a link may say nothing. A node beats every five seconds.
const SILENCE: Duration = Duration::from_secs(20);

/// It gives one message at a turn, so a node cannot flood the loop.
pub struct Listener {
    ear: Ear,
    node: NodeName,
    /// A job is told that its home is still there.
    is_job: bool,
    is_greeted: bool,
    is_steady: bool,
    /// Where packs are kept while they come.
    scratch: PathBuf,
    /// The next pack, as far as it is on disk, and the rest that has come.
    pack: Option<File>,
    unwritten: Vec<u8>,
}

/// How a link has ended.
pub struct Break {
    pub cause: Refusal,
    /// It had lasted until a beat.
    pub was_steady: bool,
}

pub fn trouble(node: &str, cause: &str) -> Refusal {
    refusal!("cannot reach the node {node}: {cause}", "see `fleet node check {node}`")
}

impl Listener {
    pub fn new(ear: Ear, node: NodeName, is_job: bool, scratch: PathBuf) -> Self {
        let (is_greeted, is_steady, pack, unwritten) = Default::default();
        Self { ear, node, is_job, is_greeted, is_steady, scratch, pack, unwritten }
    }

    pub async fn next(mut self) -> Result<(Self, FromNode), Break> {
        let heard = match self.hear().await {
            Ok(Some(message)) => return Ok((self, message)),
            other => other,
        };
        let node = &self.node;
        let cause = match (heard, self.ear.part().await) {
            (Err(refusal), _) => refusal,
            (_, (Some(ssh::NOT_FOUND), _)) if !self.is_greeted => {
                refusal!("fleet is not installed on the node {node}", "run `fleet node install {node}`")
            }
            (_, (_, said)) => {
                trouble(node, ssh::last_words(&said).as_deref().unwrap_or("the link has ended"))
            }
        };
        Err(Break { cause, was_steady: self.is_steady })
    }

    async fn hear(&mut self) -> Result<Option<FromNode>> {
        let node = self.node.clone();
        let silent = |_| trouble(&node, &format!("it has said nothing for {} s", SILENCE.as_secs()));
        while let Some(line) = timeout(SILENCE, self.ear.hear()).await.map_err(silent)? {
            match serde_json::from_slice(&line) {
                Ok(FromNode::Hello { protocol, fleet }) if protocol != VERSION => refuse!(
                    format!(
                        "the node {node} has fleet {}, which speaks protocol {protocol} and not {VERSION}",
                        fleet.escape_debug()
                    ),
                    "run `fleet node install {node}`"
                ),
                Ok(hello @ FromNode::Hello { .. }) => {
                    self.is_greeted = true;
                    return Ok(Some(hello));
                }
                _ if !self.is_greeted => {}
                Ok(FromNode::Beat) => {
                    self.is_steady = true;
                    if self.is_job
                        && let Ok(line) = crate::os::channel::line(&ToNode::Beat)
                    {
                        self.ear.answer(line);
                    }
                }
                Ok(FromNode::Part(bytes)) => {
                    self.unwritten.extend(bytes.0);
                    if self.unwritten.len() >= AT_A_TIME {
                        self.pack = Some(threads::in_turn(self.take_pack()).await?);
                    }
                }
                Ok(message) => return Ok(Some(message)),
                Err(error) => refuse!(
                    "the node {node} cannot be understood: {error}",
                    "run `fleet node install {node}`"
                ),
            }
        }
        Ok(None)
    }

    /// The job of writing out the pack that has come.
    pub fn take_pack(&mut self) -> impl FnOnce() -> Result<File> + Send + use<> {
        let (pack, bytes, scratch) =
            (self.pack.take(), std::mem::take(&mut self.unwritten), self.scratch.clone());
        move || {
            let mut pack = pack.map_or_else(|| pack::spool(&scratch), Ok)?;
            pack.write_all(&bytes)
                .map(|()| pack)
                .map_err(|error| files::refusal("write in", &scratch, &error))
        }
    }
}
