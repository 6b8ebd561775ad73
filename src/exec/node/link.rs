//! The home's end of a link: messages as JSON lines, and packs in parts.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::process::Command;

use crate::domain::prelude::*;
use crate::os::channel;
use crate::os::duplex::{self, Ear};
use crate::wire::node::{Bytes, PART, ToNode};

/// How much of a pack is held in memory on its way to or from the disk.
pub const AT_A_TIME: usize = 4 * PART;

/// Packs, each with the message that ends it.
pub type Packs = Vec<(Arc<File>, ToNode)>;

pub struct Mouth(duplex::Mouth);

/// The command starts when the ear is awaited.
pub fn open(command: Command) -> (Mouth, impl Future<Output = Result<Ear>>) {
    let (mouth, ear) = duplex::open(command);
    (Mouth(mouth), ear)
}

impl Mouth {
    pub fn say(&self, message: &ToNode) {
        if let Ok(line) = channel::line(message) {
            self.0.say(line);
        }
    }

    pub fn send(&self, packs: Packs) {
        let lines = |(pack, end)| parts(pack).chain([channel::line(&end)]);
        self.0.stream(Box::new(packs.into_iter().flat_map(lines)));
    }
}

/// The lines for one stretch of a pack after another.
fn parts(pack: Arc<File>) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut offset = 0;
    let mut read = move || {
        let mut bytes = vec![0; AT_A_TIME];
        let count = pack.read_at(&mut bytes, offset)?;
        offset += count as u64;
        let lines =
            bytes[..count].chunks(PART).map(|part| channel::line(&ToNode::Part(Bytes(part.to_vec()))));
        Ok(Some(lines.collect::<io::Result<Vec<_>>>()?.concat()).filter(|_| count > 0))
    };
    std::iter::from_fn(move || read().transpose())
}
