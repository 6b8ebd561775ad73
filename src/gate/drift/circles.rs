//! Whether a change closes a circle, which depends on all the code and must not cost a read of it.
//!
//! So the traffic between boxes is kept, and brought up to date by the files that have changed since. That misses an
//! import whose target has changed under it, so a circle is reported only once a whole read has confirmed it.

use crate::code::{Cache, Comparison, Reader, Source, Tip};
use crate::domain::architecture::{Boxes, Crossings, Finding, Import, Traffic};
use crate::domain::prelude::*;
use crate::domain::text::digest;

const FILE: &str = "traffic";

#[derive(Serialize, Deserialize)]
struct Kept {
    /// Stands for all that decides which box a file is in.
    key: String,
    /// Of each repo.
    commits: Vec<Option<String>>,
    traffic: Traffic,
}

pub struct Search<'a> {
    pub boxes: &'a Boxes<'a>,
    pub sources: &'a [Source],
    pub cache: &'a Arc<Cache>,
    /// The code before the change.
    pub base: &'a Reader,
}

impl Search<'_> {
    /// Given the imports that the changed files had `before`, and have `after`.
    pub fn run(&self, crossings: &Crossings, before: &[Import], after: &[Import]) -> Result<Vec<Finding>> {
        let (had, mut ways) = (Traffic::default().changed(self.boxes, &[], before), crossings.ways());
        ways.retain(|way| !had.has(*way));
        let closed = |base: Traffic| {
            let new: Vec<_> = ways.iter().copied().filter(|way| !base.has(*way)).collect();
            crossings.circles(new.into_iter(), &base.changed(self.boxes, before, after))
        };
        if ways.is_empty() || self.estimate().is_some_and(|traffic| closed(self.keep(traffic)).is_empty()) {
            return Ok(Vec::new());
        }
        Ok(closed(self.keep(Traffic::default().changed(self.boxes, &[], &self.base.read_all()?.imports))))
    }

    fn key(&self) -> String {
        let components = self.boxes.diagram.components.iter();
        let boxes: Vec<_> =
            components.map(|it| (&it.id, &it.label, &it.within, Vec::from_iter(it.paths()))).collect();
        let roots: Vec<_> = self.sources.iter().map(|source| (&source.label, &source.root)).collect();
        digest(json!([boxes, self.boxes.map, roots]).to_string().as_bytes(), 16)
    }

    fn commits(&self) -> Vec<Option<String>> {
        self.sources.iter().map(|source| source.base.clone()).collect()
    }

    fn keep(&self, traffic: Traffic) -> Traffic {
        let kept = Kept { key: self.key(), commits: self.commits(), traffic };
        self.cache.write(FILE, &kept);
        kept.traffic
    }

    fn estimate(&self) -> Option<Traffic> {
        let kept = self.cache.read::<Kept>(FILE).filter(|kept| kept.key == self.key())?;
        let since = |(source, then): (&Source, Option<String>)| {
            let tip = if then == source.base { Tip::Base } else { Tip::Commit(source.base.clone()?) };
            (then.is_some() || tip == Tip::Base).then(|| Source { base: then, tip, ..source.clone() })
        };
        let sources = self.sources.iter().zip(kept.commits).map(since).collect::<Option<Vec<_>>>()?;
        let Comparison { before, after, files } = Comparison::of(&sources, self.cache).ok()?;
        let gone = before.read(files.iter().filter_map(|file| file.before.as_ref())).ok()?;
        let new = after.read(files.iter().filter_map(|file| file.after.as_ref())).ok()?;
        Some(kept.traffic.changed(self.boxes, &gone.imports, &new.imports))
    }
}
