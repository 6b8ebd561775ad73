//! What has become of the paths and symbols that an agent's notes name.
//!
//! Something is marked only when a commit is seen to take it, so a word that never was in the code is left alone.

use super::Reach;
use crate::code::definitions::{self, Definition};
use crate::domain::agents::Agent;
use crate::domain::memory::{Mention, mentions};
use crate::domain::prelude::*;
use crate::domain::text::brief;
use crate::git::history::{self, Commit};
use crate::git::merge::contains;
use crate::git::{self, changes};

/// How many commits are looked through, and how many symbols for.
const COMMITS: usize = 2000;
const SYMBOLS: usize = 150;
/// How many files are parsed for one symbol's history, and to see whether it is still there.
const FILES: usize = 40;
/// How alike, in percent, a new definition must be to count as the old one renamed.
const ALIKE: usize = 70;
/// How many renames in a row are followed.
const RENAMES: usize = 4;

/// One repo, as its target has it.
struct Code<'a> {
    root: &'a Path,
    tip: String,
    /// The agent's own checkout.
    own: Option<PathBuf>,
    /// The argument of `git log` that says how far back to look.
    since: String,
}

/// For each mention in `text` that has moved or gone since the day `since`: what became of it.
pub fn fates(
    text: &str,
    since: jiff::civil::Date,
    agent: &Agent,
    reach: &Reach,
) -> BTreeMap<Mention, String> {
    let (paths, mut codes) = (&reach.paths, Vec::new());
    // A commit may land long after it was made.
    let since = format!("--since={}", since.saturating_sub(jiff::Span::new().days(90)));
    for repo in reach.workspace.repos() {
        let Ok(tip) = repo.line(repo.target(paths).ok().as_deref()).commit() else { continue };
        let own = repo.checkout_of(agent, paths).filter(|own| own.is_dir());
        codes.push(Code { root: &repo.root, tip: tip.to_string(), own, since: since.clone() });
    }
    let (named, mut fates) = (mentions(text), BTreeMap::new());
    let files: Vec<String> = codes.iter().flat_map(Code::files).collect();
    let relative = |mention: &Mention| {
        let Mention::Path(path) = mention else { return None };
        let inside =
            codes.iter().find_map(|code| Path::new(path).strip_prefix(code.own.as_ref()?).ok()?.to_str());
        Some(Mention::Path(inside.unwrap_or(path).to_owned()))
    };
    let missing: Vec<_> = named
        .iter()
        .filter_map(|it| Some((it, relative(it)?)))
        .filter(|(_, path)| !files.iter().any(|file| path.covers(file)))
        .collect();
    let symbols: Vec<_> = named
        .iter()
        .filter_map(|it| if let Mention::Symbol(name) = it { Some(name.as_str()) } else { None })
        .take(SYMBOLS)
        .collect();
    for code in &codes {
        let moves = if missing.is_empty() { Vec::new() } else { code.log("--diff-filter=DR") };
        fates.extend(
            missing
                .iter()
                .filter_map(|(written, path)| Some(((*written).clone(), code.fate_of_path(path, &moves)?))),
        );
        let edits = code.edits_of(&symbols);
        let fate = |name: &&str| {
            Some((Mention::Symbol(name.to_string()), code.fate_of_symbol(name, &edits, &named, &codes)?))
        };
        fates.extend(symbols.iter().filter_map(fate));
    }
    fates
}

fn cite(commit: &Commit) -> String {
    format!("{:.9} \"{}\"", commit.id, brief(&commit.subject, 50))
}

/// What a commit did to the definitions in the files that it touched.
struct Edit {
    commit: Commit,
    /// Each with its file.
    removed: Vec<(String, Definition)>,
    added: Vec<(String, Definition)>,
}

impl Code<'_> {
    fn files(&self) -> Vec<String> {
        let listed =
            git::run(self.root, ["ls-tree", "-r", "-z", "--name-only", &self.tip]).unwrap_or_default();
        listed.split_terminator('\0').map(str::to_owned).collect()
    }

    fn log(&self, filter: &str) -> Vec<Commit> {
        let horizon =
            git::run(self.root, ["rev-parse", "--verify", "--quiet", &format!("{}~{COMMITS}", self.tip)]);
        let range = horizon.map_or(self.tip.clone(), |horizon| format!("{horizon}..{}", self.tip));
        history::log(self.root, &[filter, &self.since, &range]).unwrap_or_default()
    }

    /// The agent's checkout, if that has had `commit`. What is there all the same, the agent has put back.
    fn past(&self, commit: &Commit) -> Option<&Path> {
        self.own.as_deref().filter(|own| contains(own, "HEAD", &commit.id))
    }

    fn fate_of_path(&self, mention: &Mention, moves: &[Commit]) -> Option<String> {
        let Mention::Path(written) = mention else { return None };
        let takes = |commit: &Commit| {
            commit
                .files
                .iter()
                .position(|file| file.old.as_ref().is_some_and(|(path, _)| mention.covers(path)))
        };
        let (place, file) =
            moves.iter().enumerate().find_map(|(place, commit)| Some((place, takes(commit)?)))?;
        let (mut last, first) = (&moves[place], &moves[place].files[file]);
        let old = first.paths().next()?;
        if self.past(last).is_some_and(|own| own.join(old).exists()) {
            return None;
        }
        let mut now = first.rename().map(|(_, to)| to);
        for later in moves[..place].iter().rev() {
            if let Some(file) =
                later.files.iter().find(|file| file.old.as_ref().map(|(path, _)| path.as_str()) == now)
            {
                (last, now) = (later, file.rename().map(|(_, to)| to));
            }
        }
        // Of a folder, this was one file.
        let below = old.rsplit_once(written.as_str()).map_or("", |(_, below)| below);
        Some(match now {
            Some(now) => format!("renamed to {} by {}", now.strip_suffix(below).unwrap_or(now), cite(last)),
            None => format!("deleted by {}", cite(last)),
        })
    }

    /// The commits that take a definition with one of these names out of a file, the latest first.
    fn edits_of(&self, names: &[&str]) -> Vec<Edit> {
        let mut commits =
            if names.is_empty() { Vec::new() } else { self.log(&format!("-G{}", names.join("|"))) };
        commits.truncate(FILES * 5);
        let edit = |commit: Commit| {
            let source = |side: &Option<(String, String)>| {
                side.clone().filter(|(path, _)| crate::code::Language::of(path).is_some())
            };
            let pairs: Vec<_> = commit
                .files
                .iter()
                .map(|file| [source(&file.old), source(&file.new)])
                .filter(|[old, _]| old.is_some())
                .take(FILES)
                .collect();
            let texts = changes::read_blobs(
                self.root,
                pairs.iter().flatten().flatten().map(|(_, blob)| blob.as_str()),
            )
            .ok()?;
            let defined = |side: &Option<(String, String)>| {
                side.as_ref()
                    .and_then(|(path, blob)| definitions::of(path, texts.get(blob)?))
                    .unwrap_or_default()
            };
            let (mut removed, mut added) = (Vec::new(), Vec::new());
            for [old, new] in &pairs {
                let (before, after, path) = (defined(old), defined(new), &old.as_ref()?.0);
                let [had, has] = [&before, &after]
                    .map(|all| all.iter().map(|it| it.name.clone()).collect::<BTreeSet<_>>());
                let is_taken = |it: &Definition| names.contains(&it.name.as_str()) && !has.contains(&it.name);
                removed.extend(before.into_iter().filter(is_taken).map(|it| (path.clone(), it)));
                added.extend(
                    after.into_iter().filter(|it| !had.contains(&it.name)).map(|it| (path.clone(), it)),
                );
            }
            (!removed.is_empty()).then_some(Edit { commit, removed, added })
        };
        commits.into_iter().filter_map(edit).collect()
    }

    /// The files that define `name`, in the commit `at` of `folder`.
    fn homes(folder: &Path, at: &str, name: &str) -> Vec<String> {
        let listed =
            git::run(folder, ["grep", "-z", "-l", "-w", "-F", "-e", name, at, "--"]).unwrap_or_default();
        let paths =
            listed.split_terminator('\0').filter_map(|found| found.strip_prefix(at)?.strip_prefix(':'));
        let mut paths: Vec<_> =
            paths.filter(|path| crate::code::Language::of(path).is_some()).map(str::to_owned).collect();
        // One that so many files name is still there.
        if paths.len() <= FILES {
            paths.retain(|path| {
                let text =
                    git::run(folder, ["cat-file", "blob", &format!("{at}:./{path}")]).unwrap_or_default();
                definitions::of(path, &text).is_none_or(|all| all.iter().any(|it| it.name == name))
            });
        }
        paths
    }

    fn fate_of_symbol(
        &self,
        name: &str,
        edits: &[Edit],
        named: &BTreeSet<Mention>,
        all: &[Self],
    ) -> Option<String> {
        let taking = |edits: &[Edit], name: &str| {
            edits.iter().position(|edit| edit.removed.iter().any(|(_, it)| it.name == name))
        };
        let edit = &edits[taking(edits, name)?];
        let (file, _) = edit.removed.iter().find(|(_, it)| it.name == name)?;
        let homes: Vec<_> = all.iter().flat_map(|code| Self::homes(code.root, &code.tip, name)).collect();
        if let Some(home) = homes.first() {
            // To say that it is elsewhere helps only notes that say where it was.
            let has_moved = !homes.contains(file) && named.iter().any(|mention| mention.covers(file));
            return (has_moved && homes.len() == 1)
                .then(|| format!("moved to {home} by {}", cite(&edit.commit)));
        }
        if self.past(&edit.commit).is_some_and(|own| !Self::homes(own, "HEAD", name).is_empty()) {
            return None;
        }
        let (mut now, mut by) = (edit.successor(name), cite(&edit.commit));
        for _ in 0..RENAMES {
            let Some(lost) = now.clone().filter(|now| Self::homes(self.root, &self.tip, now).is_empty())
            else {
                break;
            };
            let later = self.edits_of(&[&lost]);
            let edit = taking(&later, &lost).map(|place| &later[place]);
            now = edit.and_then(|edit| edit.successor(&lost));
            by = edit.map_or(by, |edit| cite(&edit.commit));
        }
        Some(now.map_or(format!("removed by {by}"), |now| format!("renamed to {now} by {by}")))
    }
}

impl Edit {
    /// The new definition in its file that is most like the one that was removed, if any is like it.
    fn successor(&self, name: &str) -> Option<String> {
        let (file, old) = self.removed.iter().find(|(_, it)| it.name == name)?;
        let candidates = self
            .added
            .iter()
            .filter(|(place, _)| place == file)
            .map(|(_, new)| (old.likeness(new), &new.name));
        candidates.filter(|(likeness, _)| *likeness >= ALIKE).max().map(|(_, name)| name.clone())
    }
}
