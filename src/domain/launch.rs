//! How far each launch of an agent has got.

use super::approval::Command;
use super::moves::Machine;
use super::prelude::*;
use super::renaming::Renaming;

/// How far a launch has got.
#[derive(Debug, PartialEq)]
pub enum LaunchStage {
    /// Since then, it has waited for the operator to approve these.
    Untrusted(Timestamp, Vec<Command>),
    /// It waits for a hold to end.
    Held,
    Preparing,
    Spawning,
    /// It is being changed or removed, and may not start.
    Barred,
}

impl LaunchStage {
    /// Whether it has gone too far to be called off.
    pub fn is_under_way(&self) -> bool {
        matches!(self, Self::Preparing | Self::Spawning | Self::Barred)
    }
}

impl Machine for LaunchStage {
    fn leads_to(&self, next: &Self) -> bool {
        if *next == Self::Spawning { *self == Self::Preparing } else { !self.is_under_way() }
    }
}

/// The launches under way.
#[derive(Default)]
pub struct Launches(BTreeMap<Prefix, LaunchStage>);

impl Launches {
    pub fn stage(&self, prefix: &Prefix) -> Option<&LaunchStage> {
        self.0.get(prefix)
    }

    /// Each agent that waits for trust, since when, and for what.
    pub fn untrusted(&self) -> impl Iterator<Item = (&Prefix, Timestamp, &[Command])> {
        self.0.iter().filter_map(|(prefix, stage)| match stage {
            LaunchStage::Untrusted(since, commands) => Some((prefix, *since, commands.as_slice())),
            LaunchStage::Held | LaunchStage::Preparing | LaunchStage::Spawning | LaunchStage::Barred => None,
        })
    }

    /// Those that a new server must take up, each with whether its process has been asked for.
    pub fn unfinished(&self) -> Vec<(Prefix, bool)> {
        let begun =
            self.0.iter().filter(|(_, stage)| !matches!(stage, LaunchStage::Held | LaunchStage::Barred));
        begun.map(|(prefix, stage)| (prefix.clone(), matches!(stage, LaunchStage::Spawning))).collect()
    }

    /// How many agents are about to be live.
    pub fn preparing(&self) -> usize {
        self.0.values().filter(|stage| matches!(stage, LaunchStage::Preparing)).count()
    }

    /// Takes a launch to `next`. One that has not begun moves as one that is held does.
    pub fn advance(&mut self, prefix: &Prefix, next: LaunchStage) -> Result<()> {
        self.stage(prefix).unwrap_or(&LaunchStage::Held).check_move(&next, prefix.as_str())?;
        self.0.insert(prefix.clone(), next);
        Ok(())
    }

    pub fn rename(&mut self, renaming: &Renaming) {
        Renaming::rekey(&mut self.0, |(prefix, _)| renaming.prefix(prefix));
    }

    pub fn cancel(&mut self, prefix: &Prefix) {
        self.0.remove(prefix);
    }
}
