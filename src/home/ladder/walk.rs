//! Taking the next steps of a climb.

use std::collections::HashSet;
use std::time::Instant;

use super::reach::{Hitch, Reach};
use super::steps::{Sources, Writer};
use crate::domain::approval::Command;
use crate::domain::memory::Seen;
use crate::domain::prelude::*;
use crate::domain::wake::{self, Fate, Kind, Occasion, Off, Rung, Tread, projects};

/// How long a hook spends on commands. The CLIs give it 20 s, and ending a command may take 4.
const HOOK_PATIENCE: Duration = Duration::from_secs(8);

const DOCUMENTS: &str = "[{id: spec, kind: file, src: home:spec.md, max: 24000}, {id: architecture, kind: file, src: home:architecture.md, max: 24000}]";

/// How far to go.
pub enum Leg {
    /// To the next step that has something to say.
    Next,
    /// Only the step with this id.
    Only(String),
    /// As many steps as fit in so many bytes, and in a hook's time.
    Fitting(usize),
}

pub struct Walk {
    pub sources: Sources,
    pub leg: Leg,
    pub occasion: Occasion,
    /// The ids of the steps that are behind the reader.
    pub passed: HashSet<String>,
    pub off: Vec<Off>,
    pub is_coordinator: bool,
    /// The reader has just named its project, so a wrong name is refused.
    pub names_project: bool,
}

/// One step taken.
pub struct Stride {
    pub tread: Tread,
    /// The reader got the report of what has changed, or there was nothing to report.
    tells_changes: bool,
    pub title: String,
    pub text: String,
    pub untrusted: Option<Command>,
    /// What a check said in rejecting it. That may quote the text, so it is for the operator alone.
    pub objection: Option<String>,
}

impl Stride {
    /// As a model reads it among others.
    pub fn section(&self) -> String {
        if self.tread.fate == Fate::Skipped {
            String::new()
        } else {
            format!("\n## {}\n{}\n", self.title, self.text)
        }
    }
}

pub struct Walked {
    pub strides: Vec<Stride>,
    /// No step is left.
    pub is_top: bool,
    /// The manual steps that the reader may ask for.
    pub on_request: Vec<String>,
    pub fault: Option<Refusal>,
    /// Set if the reader has been told what has changed.
    pub seen: Option<Seen>,
}

impl Walk {
    pub fn take(&self, reach: &Reach, now: Timestamp) -> Result<Walked> {
        let walked = self.strides(reach, now)?;
        // The report is also made just to see whether a manual step has anything to offer.
        let is_told = walked.strides.iter().any(|stride| stride.tells_changes);
        let seen = self.sources.watch.reached.get().filter(|_| is_told).cloned();
        Ok(Walked { seen, ..walked })
    }

    fn strides(&self, reach: &Reach, now: Timestamp) -> Result<Walked> {
        let super::Loaded { mut ladder, fault } = super::load(&reach.paths);
        if self.occasion != Occasion::Asked {
            ladder.keep_memory(&super::stock());
        }
        if let (true, Some(name), Ok(listed)) =
            (self.names_project, &self.sources.project, reach.projects(&ladder))
        {
            projects::find(&listed, name)?;
        }
        let deadline = matches!(self.leg, Leg::Fitting(_)).then(|| Instant::now() + HOOK_PATIENCE);
        let writer =
            Writer { sources: &self.sources, reach, ladder: &ladder, deadline, is_abridged: false.into() };
        let mut walked =
            Walked { strides: Vec::new(), is_top: false, on_request: Vec::new(), fault, seen: None };
        if let Leg::Only(id) = &self.leg {
            // Every agent's prompt names these two, whatever its ladder has.
            let documents = super::parse(DOCUMENTS, Path::new("")).unwrap_or_default();
            let rung = ladder.find(id).or_else(|unknown| documents.find(id).map_err(|_| unknown))?;
            if let Some(why) = self.bar(rung) {
                refuse!(format!("the step {} is {why}", rung.id), "go on without it");
            }
            walked.strides.extend(stride(&writer, rung, now));
            return Ok(walked);
        }
        for rung in ladder.iter().filter(|rung| rung.suits(self.occasion) && !self.passed.contains(&rung.id))
        {
            let next = match self.bar(rung).or(rung.is_manual().then(|| "manual".to_owned())) {
                Some(why) => Some(plain(rung, Fate::Skipped, Some(why), String::new(), now)),
                None => stride(&writer, rung, now),
            };
            let size = |next: &Stride| {
                walked.strides.iter().chain([next]).map(|stride| stride.section().len()).sum::<usize>()
            };
            let fits = |next: &Stride| !matches!(self.leg, Leg::Fitting(room) if size(next) > room);
            let Some(next) = next.filter(fits) else { return Ok(walked) };
            let is_enough = matches!(self.leg, Leg::Next) && next.tread.fate != Fate::Skipped;
            walked.strides.push(next);
            if is_enough {
                return Ok(walked);
            }
        }
        let is_offered = |rung: &&Rung| {
            rung.is_manual()
                && rung.suits(self.occasion)
                && self.bar(rung).is_none()
                && (rung.cmd().is_some() || !writer.draft(rung).is_ok_and(|(text, _)| text.trim().is_empty()))
        };
        let on_request = ladder.iter().filter(is_offered).map(|rung| rung.id.clone()).collect();
        Ok(Walked { is_top: true, on_request, ..walked })
    }

    /// Why this reader gets nothing of a step, even on request.
    fn bar(&self, rung: &Rung) -> Option<String> {
        match self.off.iter().find(|off| off.step.eq_ignore_ascii_case(&rung.id)) {
            Some(off) => Some(format!("off: {}", off.reason)),
            None if !rung.is_on() => Some("off in the ladder's file".to_owned()),
            None => {
                (rung.is_coordinators() && !self.is_coordinator).then(|| "for the architect only".to_owned())
            }
        }
    }
}

fn plain(rung: &Rung, fate: Fate, reason: Option<String>, text: String, at: Timestamp) -> Stride {
    let tread =
        Tread { step: rung.id.clone(), fate, at, bytes: text.len(), reason, awaits: None, aside: false };
    Stride {
        tread,
        tells_changes: false,
        title: rung.title().to_owned(),
        text,
        untrusted: None,
        objection: None,
    }
}

/// None if it must be left for a later call.
fn stride(writer: &Writer, rung: &Rung, now: Timestamp) -> Option<Stride> {
    let given = writer.draft(rung).and_then(|(whole, path)| {
        let (whole, is_abridged) = (whole.trim_end(), writer.is_abridged.take());
        if whole.is_empty() {
            return Ok(plain(rung, Fate::Skipped, Some("empty".to_owned()), String::new(), now));
        }
        let text = wake::cut(whole, rung.max(), path.as_ref().and_then(|path| path.to_str()));
        if rung.is_linted() {
            writer.lint(&text)?;
        }
        let fate = if is_abridged || whole.len() > rung.max() { Fate::Cut } else { Fate::Given };
        Ok(plain(rung, fate, None, text, now))
    });
    let (reason, untrusted, objection) = match given {
        Ok(stride) => return Some(Stride { tells_changes: rung.kind == Kind::Changes, ..stride }),
        Err(Hitch::Late) => return None,
        Err(Hitch::Fault(refusal)) => (refusal.message, None, Some(refusal.hint)),
        Err(Hitch::Rejected(key, output)) => (format!("{key} rejected it"), None, Some(output)),
        Err(Hitch::Untrusted(command)) => {
            (format!("{} waits for `fleet trust`", command.source), Some(command), None)
        }
    };
    let text = wake::cut(&format!("[withheld: {reason}]"), rung.max(), None);
    let mut stride = Stride { untrusted, objection, ..plain(rung, Fate::Withheld, Some(reason), text, now) };
    stride.tread.awaits = stride.untrusted.as_ref().map(|command| command.digest.clone());
    Some(stride)
}
