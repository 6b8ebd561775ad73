//! From lines to facts, in the order in which they happened.
//!
//! The facts of another writer count only as far as this one inherited them. So a home that was copied to another machine
//! opens whole there, and after that neither machine hears of the other's processes.

use std::collections::HashMap;

use super::line::{Counts, Head, is_writer};
use super::streams::{Raw, Streams, Text, stream_of};
use crate::domain::prelude::*;
use crate::domain::{Fact, Ledger};
use crate::os::threads;
use crate::storage::vault::{self, Vault};

/// How many lines one thread reads at a time. A fact takes far more room than its line.
const STINT: usize = 512;

/// What some of the journal comes to.
#[derive(Default, Serialize, Deserialize)]
pub struct Replay {
    pub ledger: Ledger,
    pub faults: Vec<Refusal>,
    pub counts: Counts,
}

#[derive(Deserialize)]
struct Numbered {
    #[serde(default)]
    n: u64,
    #[serde(flatten)]
    fact: Fact,
}

impl Replay {
    pub fn go_on(&mut self, streams: &Streams, texts: &[Text]) {
        read(streams, texts, |line, read| match read {
            Ok(Numbered { n, fact }) => {
                match self.counts.get_mut(line.stream()) {
                    Some(count) => *count = (*count).max(n + 1),
                    None => drop(self.counts.insert(line.stream().to_owned(), n + 1)),
                }
                self.ledger.apply(fact);
            }
            // A crash tore it, so it was never acknowledged.
            Err(error) if error.is_eof() => {}
            Err(error) => self.faults.push(refusal!(
                format!("{} was skipped: {error}", line.place(&streams.paths.home)),
                "mend or delete the line, and run `fleet restart`"
            )),
        });
    }
}

/// Gives every fact to `take`.
pub fn each_fact(streams: &Streams, mut take: impl FnMut(Fact)) -> Result<()> {
    read(streams, &streams.read(None)?, |_, read| {
        if let Ok(line) = read {
            take(line.fact);
        }
    });
    Ok(())
}

fn read(streams: &Streams, texts: &[Text], mut take: impl FnMut(&Raw, serde_json::Result<Numbered>)) {
    let (private, inheritance) = (Vault::open(streams.paths).texts(), streams.inheritance());
    let is_inherited = |text: &&Text| match &inheritance {
        Some(counts) => counts.contains_key(stream_of(&text.path)),
        None => !streams.is_own(&text.path),
    };
    let (earlier, later): (Vec<_>, Vec<_>) = texts.iter().partition(is_inherited);
    let counts = |line: &Raw, read: &serde_json::Result<Numbered>| {
        let stream = line.stream();
        let is_foreign = is_writer(stream) && streams.own.as_deref() != Some(stream);
        let end = inheritance
            .as_ref()
            .filter(|_| is_foreign)
            .map(|counts| counts.get(stream).copied().unwrap_or(0));
        end.is_none_or(|end| read.as_ref().is_ok_and(|line| line.n < end))
    };
    for lines in [merged(&earlier), merged(&later)] {
        let stints: Vec<_> = lines.chunks(STINT).collect();
        let parse_all = |stint: &&[Raw]| stint.iter().map(|line| parse(line, &private)).collect::<Vec<_>>();
        let mut lines = lines.iter();
        threads::in_order(&stints, parse_all, |stint| {
            let pairs = stint.into_iter().zip(lines.by_ref());
            pairs.filter(|(read, line)| counts(line, read)).for_each(|(read, line)| take(line, read));
        });
    }
}

fn parse(line: &Raw, private: &HashMap<String, String>) -> serde_json::Result<Numbered> {
    let unsealed = vault::unseal(line.bytes, private);
    serde_json::from_slice(unsealed.as_ref().map_or(line.bytes, String::as_bytes))
}

/// Streams are merged by time, but within one the order of lines stands, whatever the clock did.
fn merged<'a>(texts: &[&'a Text]) -> Vec<Raw<'a>> {
    let streams = texts.chunk_by(|one, next| stream_of(&one.path) == stream_of(&next.path));
    let mut streams: Vec<Vec<_>> =
        streams.map(|stream| stream.iter().flat_map(|text| text.lines()).collect()).collect();
    streams.retain(|lines| !lines.is_empty());
    if streams.len() <= 1 {
        return streams.pop().unwrap_or_default();
    }
    let mut dated = Vec::new();
    for lines in streams {
        let mut latest = Timestamp::MIN;
        for line in lines {
            latest = Head::of(line.bytes).and_then(|head| head.at).map_or(latest, |at| latest.max(at));
            dated.push((latest, line));
        }
    }
    dated.sort_by_key(|(at, _)| *at);
    dated.into_iter().map(|(_, line)| line).collect()
}
