//! What has become of the paths and symbols that an agent's notes name.
//!
//! Something is marked only when a commit is seen to take it, so a word that never was in the code is left alone.

use std::time::Instant;

use super::Reach;
use crate::code::Language;
use crate::code::definitions::{self, Definition};
use crate::domain::CommitId;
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
/// How long the search may take, since a hook waits for it.
const PATIENCE: Duration = Duration::from_secs(6);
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
    /// After this, no more is looked for.
    deadline: Instant,
}

/// For each mention in `text` that has moved or gone since the day `since`: what became of it.
pub fn fates(
    text: &str,
    since: jiff::civil::Date,
    agent: &Agent,
    reach: &Reach,
) -> BTreeMap<Mention, String> {
    let (paths, mut codes, deadline) = (&reach.paths, Vec::new(), Instant::now() + PATIENCE);
    // A commit may land long after it was made.
    let since = format!("--since={}", since.saturating_sub(jiff::Span::new().days(90)));
    for repo in reach.workspace.repos() {
        let Ok(tip) = repo.line(repo.target(paths).ok().as_deref()).commit() else { continue };
        let own = repo.checkout_of(agent, paths).filter(|own| own.is_dir());
        codes.push(Code { root: &repo.root, tip: tip.to_string(), own, since: since.clone(), deadline });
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
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    for (name, file) in codes.iter().flat_map(|code| homes_of(code.root, &code.tip, &symbols)) {
        homes.entry(name).or_default().push(file);
    }
    // To say that a symbol is elsewhere helps only beside a path where it is not.
    let lines: Vec<_> = text.lines().map(mentions).collect();
    let beside = |name: &str| {
        let own = lines.iter().filter(|line| line.contains(&Mention::Symbol(name.to_owned())));
        own.flatten().filter(|it| matches!(it, Mention::Path(_))).collect::<Vec<_>>()
    };
    let is_in_doubt = |name: &&str| match homes.get(*name).map(Vec::as_slice) {
        Some([home]) => !beside(name).is_empty() && !beside(name).iter().any(|path| path.covers(home)),
        found => found.is_none(),
    };
    let doubtful: Vec<_> = symbols.iter().copied().filter(is_in_doubt).collect();
    for code in &codes {
        let moves = if missing.is_empty() { Vec::new() } else { code.log("--diff-filter=DR") };
        fates.extend(
            missing
                .iter()
                .filter_map(|(written, path)| Some(((*written).clone(), code.fate_of_path(path, &moves)?))),
        );
        for (name, edit) in code.takings(&doubtful) {
            let fate = match homes.get(&name) {
                Some(home) => (beside(&name).iter().any(|path| path.covers(&edit.file))
                    && home[0] != edit.file)
                    .then(|| format!("moved to {} by {}", home[0], edit.by)),
                None => code.fate_of_symbol(&name, edit),
            };
            fates.extend(fate.map(|fate| (Mention::Symbol(name), fate)));
        }
    }
    fates
}

/// Each of `names` with each file that defines it, in the commit `at` of `folder`.
fn homes_of(folder: &Path, at: &str, names: &[&str]) -> Vec<(String, String)> {
    let patterns = names.iter().flat_map(|name| ["-e", name]);
    let grep = || {
        git::run(folder, ["grep", "-z", "-o", "-I", "-w", "-F"].into_iter().chain(patterns).chain([at, "--"]))
            .ok()
    };
    let listed = (!names.is_empty()).then(grep).flatten().unwrap_or_default();
    let mut users = BTreeMap::<_, BTreeSet<_>>::new();
    for (path, name) in
        listed.lines().filter_map(|line| line.strip_prefix(at)?.strip_prefix(':')?.split_once('\0'))
    {
        users.entry(name).or_default().extend(Language::of(path).map(|_| path));
    }
    let mut parsed = BTreeMap::new();
    let mut defines = |path: &str, name: &str| {
        let read = || {
            definitions::of(path, &git::run(folder, ["cat-file", "blob", &format!("{at}:./{path}")]).ok()?)
        };
        parsed
            .entry(path.to_owned())
            .or_insert_with(read)
            .as_ref()
            .is_none_or(|all| all.iter().any(|it| it.name == name))
    };
    // One that so many files name is still there.
    let pairs = users
        .iter()
        .flat_map(|(name, paths)| paths.iter().map(move |path| (*name, *path, paths.len() > FILES)));
    pairs
        .filter(|(name, path, is_common)| *is_common || defines(path, name))
        .map(|(name, path, _)| (name.to_owned(), path.to_owned()))
        .collect()
}

fn cite(commit: &Commit) -> String {
    format!("{:.9} \"{}\"", commit.id, brief(&commit.subject, 50))
}

/// The taking of a definition out of a file.
struct Taking {
    commit: CommitId,
    by: String,
    file: String,
    /// The new definition there that is most like it, if any is like it.
    successor: Option<String>,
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
        let log = || history::log(self.root, &[filter, &self.since, &range]).ok();
        (Instant::now() < self.deadline).then(log).flatten().unwrap_or_default()
    }

    /// The agent's checkout, if it has `commit`. If what that commit removed is there, the agent has put it back.
    fn past(&self, commit: &str) -> Option<&Path> {
        self.own.as_deref().filter(|own| contains(own, "HEAD", commit))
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
        if self.past(&last.id).is_some_and(|own| own.join(old).exists()) {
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
        // If the notes name a folder, `old` is one file in it, so the part below the folder is left off.
        let below = old.rsplit_once(written.as_str()).map_or("", |(_, below)| below);
        Some(match now {
            Some(now) => format!("renamed to {} by {}", now.strip_suffix(below).unwrap_or(now), cite(last)),
            None => format!("deleted by {}", cite(last)),
        })
    }

    /// For each of these names, the latest commit that took its definition out of a file.
    fn takings(&self, names: &[&str]) -> BTreeMap<String, Taking> {
        let (mut found, mut parsed) = (BTreeMap::new(), BTreeMap::new());
        let commits = if names.is_empty() { Vec::new() } else { self.log(&format!("-G{}", names.join("|"))) };
        let is_source = |side: &(String, String)| Language::of(&side.0).is_some();
        for commit in commits.iter().take_while(|_| Instant::now() < self.deadline) {
            let pairs: Vec<_> = commit
                .files
                .iter()
                .filter_map(|file| Some((file.old.as_ref().filter(|old| is_source(old))?, &file.new)))
                .take(FILES)
                .collect();
            let blobs =
                pairs.iter().flat_map(|(old, new)| new.iter().chain([*old])).map(|(_, blob)| blob.as_str());
            let texts = changes::read_blobs(self.root, blobs).unwrap_or_default();
            for (old, new) in pairs {
                let had = |name: &str| texts.get(&old.1).is_some_and(|text| text.contains(name));
                let suspects: Vec<_> =
                    names.iter().filter(|name| !found.contains_key(**name) && had(name)).collect();
                if suspects.is_empty() {
                    continue;
                }
                for (path, blob) in new.iter().chain([old]) {
                    parsed.entry(blob.clone()).or_insert_with(|| {
                        texts.get(blob).and_then(|text| definitions::of(path, text)).unwrap_or_default()
                    });
                }
                let (before, after) =
                    (&parsed[&old.1], new.as_ref().map_or(&[][..], |(_, blob)| &parsed[blob]));
                let lacks = |all: &[Definition], name: &str| all.iter().all(|it| it.name != name);
                for gone in
                    before.iter().filter(|it| suspects.contains(&&it.name.as_str()) && lacks(after, &it.name))
                {
                    let added = after
                        .iter()
                        .filter(|it| lacks(before, &it.name))
                        .map(|it| (gone.likeness(it), &it.name));
                    let successor =
                        added.filter(|(likeness, _)| *likeness >= ALIKE).max().map(|(_, name)| name.clone());
                    found.insert(
                        gone.name.clone(),
                        Taking {
                            commit: commit.id.clone(),
                            by: cite(commit),
                            file: old.0.clone(),
                            successor,
                        },
                    );
                }
            }
        }
        found
    }

    /// Of one that the target no longer defines.
    fn fate_of_symbol(&self, name: &str, mut last: Taking) -> Option<String> {
        if self.past(&last.commit).is_some_and(|own| !homes_of(own, "HEAD", &[name]).is_empty()) {
            return None;
        }
        for _ in 0..RENAMES {
            let Some(lost) = last.successor.take_if(|now| homes_of(self.root, &self.tip, &[now]).is_empty())
            else {
                break;
            };
            last = self.takings(&[&lost]).remove(&lost).unwrap_or(last);
        }
        Some(
            last.successor
                .map_or(format!("removed by {}", last.by), |now| format!("renamed to {now} by {}", last.by)),
        )
    }
}
