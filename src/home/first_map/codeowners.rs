//! Owners from a CODEOWNERS file. There the last match wins, and in fleet's map the most specific, so a line that a
//! later one overrides is left out, and a later line is repeated wherever an earlier one would beat it.

use std::path::Path;

use super::folders::{escaped, subfolders};
use super::{Draft, is_plain, name_like};
use crate::domain::ownership::{Pattern, RepoPath};

/// Lines are compared in pairs, so only this many of the last are read.
const MOST_LINES: usize = 2000;

/// Stands for any name in a path that is made up to try a pattern.
const ANY: &str = "\u{e000}";

struct Line {
    text: String,
    pattern: Pattern,
    /// Those that it names, and then only the one who gets it. With none, it makes its paths nobody's.
    owners: Vec<String>,
    /// Paths that stand for all that it matches.
    samples: Vec<RepoPath>,
}

impl Line {
    fn read(text: String, owners: Vec<String>) -> Option<Self> {
        let sample = text.trim_matches('/').replace("**", "*").replace(['*', '?'], ANY).replace('\\', "");
        let mut samples = vec![format!("{sample}/{ANY}")];
        samples.extend((!is_anchored(&text)).then(|| format!("{ANY}/{sample}/{ANY}")));
        let samples = samples.iter().map(|sample| sample.parse().ok()).collect::<Option<_>>()?;
        Some(Self { pattern: text.parse().ok()?, text, owners, samples })
    }

    fn covers(&self, other: &Self) -> bool {
        // For GitHub, `docs/*` stops at the files that are right in `docs`.
        let is_deeper = other.text.trim_start_matches('/').matches('/').count()
            > self.text.trim_start_matches('/').matches('/').count();
        let stops_short =
            self.text.ends_with("/*") && is_anchored(&self.text) && (is_deeper || other.text.ends_with("**"));
        !stops_short && other.samples.iter().all(|sample| self.pattern.matches(sample))
    }

    /// The part of an anchored line that lies in `folder`, where only a wildcard takes it there.
    fn narrowed(&self, folder: &str) -> Option<String> {
        let mut own = self.text.trim_start_matches('/');
        for name in folder.split('/') {
            match own.split_once('/')? {
                ("**", _) => break,
                (step, rest) if step == name || step == "*" => own = rest,
                _ => return None,
            }
        }
        let is_new = !own.is_empty() && !self.text.trim_start_matches('/').starts_with(&format!("{folder}/"));
        is_new.then(|| format!("/{folder}/{own}"))
    }

    /// The folder that it takes in whole, if that is all that it does.
    fn folder(&self) -> Option<&str> {
        let folder = self.text.trim_end_matches('*').trim_matches('/');
        let is_file =
            !self.text.ends_with(['/', '*']) && folder.rsplit('/').next()?.chars().skip(1).any(|c| c == '.');
        Some(folder).filter(|folder| !folder.is_empty() && !folder.contains(['*', '?']) && !is_file)
    }
}

fn is_anchored(pattern: &str) -> bool {
    pattern.trim_end_matches('/').contains('/') && !pattern.starts_with("**/")
}

fn lines(text: &str, draft: &mut Draft) -> Vec<Line> {
    let (mut lines, mut section_owners) = (Vec::new(), Vec::new());
    let named = |rest: &str| -> Vec<String> {
        let words = rest.split_whitespace().take_while(|word| !word.starts_with('#'));
        words.filter(|word| word.contains('@')).map(str::to_owned).collect()
    };
    for (number, line) in
        (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
    {
        // A section of GitLab's may name the owner of its lines.
        if line.starts_with('[') || line.starts_with("^[") {
            section_owners = named(line.rsplit(']').next().unwrap_or_default());
            continue;
        }
        let end = line.match_indices([' ', '\t']).map(|(at, _)| at).find(|at| !line[..*at].ends_with('\\'));
        let (pattern, rest) = line.split_at(end.unwrap_or(line.len()));
        let pattern = pattern.replace("\\ ", " ").replace(':', "?").replace(", ", "\\, ");
        let owners = Some(named(rest)).filter(|owners| !owners.is_empty()).unwrap_or(section_owners.clone());
        match Some(pattern)
            .filter(|text| text.chars().all(is_plain))
            .and_then(|text| Line::read(text, owners))
        {
            Some(line) => lines.push(line),
            None => draft.notes.push(format!("Line {number} of CODEOWNERS could not be read.")),
        }
    }
    let excess = lines.len().saturating_sub(MOST_LINES);
    draft.notes.extend((excess > 0).then(|| format!("The first {excess} rules of CODEOWNERS are left out.")));
    let mut lines = lines.split_off(excess);
    choose_owners(&mut lines);
    lines
}

/// Leaves each line its first owner, passing over one who is on nearly every line and so tells no part from another.
fn choose_owners(lines: &mut [Line]) {
    let mut counts = std::collections::HashMap::<String, usize>::new();
    for owner in lines.iter().flat_map(|line| &line.owners) {
        *counts.entry(owner.clone()).or_default() += 1;
    }
    let owned = lines.iter().filter(|line| !line.owners.is_empty()).count();
    for line in lines {
        line.owners.sort_by_key(|owner| counts[owner] > 1 && counts[owner] * 10 >= owned * 9);
        line.owners.truncate(1);
    }
}

/// Fleet's `docs/*` takes in the folders in `docs`, so each gets a line for whoever GitHub would give it to.
fn spare_subfolders(lines: &mut Vec<Line>, root: &Path) {
    let is_shallow = |line: &Line| line.text.ends_with("/*") && is_anchored(&line.text);
    let shallow: Vec<_> =
        lines.iter().filter(|line| is_shallow(line)).filter_map(|line| line.folder()).collect();
    let inner: Vec<_> = shallow.iter().flat_map(|folder| subfolders(&root.join(folder))).collect();
    for folder in inner.iter().filter_map(|folder| folder.strip_prefix(root).ok()?.to_str()) {
        let Some(mut spared) = Line::read(format!("/{}/", escaped(folder)), Vec::new()) else { continue };
        let holder = lines.iter().rposition(|line| !is_shallow(line) && line.covers(&spared));
        spared.owners = holder.map(|place| lines[place].owners.clone()).unwrap_or_default();
        lines.insert(holder.map_or(0, |place| place + 1), spared);
    }
}

pub(super) fn draft(text: &str, root: &Path) -> Draft {
    let mut draft = Draft::default();
    let mut all = lines(text, &mut draft);
    spare_subfolders(&mut all, root);
    let stands = |(place, line): &(usize, &Line)| !all[place + 1..].iter().any(|later| later.covers(line));
    let standing: Vec<&Line> = all.iter().enumerate().filter(stands).map(|(_, line)| line).collect();
    let mut names = std::collections::HashMap::new();
    for (place, line) in standing.iter().enumerate() {
        let Some(owner) = line.owners.first() else {
            // What is exempt cannot be owned again further down.
            match standing[place + 1..].iter().any(|later| !later.owners.is_empty() && line.covers(later)) {
                true => draft
                    .notes
                    .push(format!("CODEOWNERS gives {} to nobody, apart from what is listed.", line.text)),
                false => draft.exempt.push(line.text.clone()),
            }
            continue;
        };
        let handle = owner.trim_start_matches('@').split('@').next().and_then(|name| name.rsplit('/').next());
        let name = names.entry(owner).or_insert_with(|| name_like(handle.unwrap_or_default(), &draft));
        let Some(name) = name.clone() else { continue };
        draft.give(&name, line.text.clone());
        let rivals = standing[..place]
            .iter()
            .filter(|earlier| earlier.owners.first().is_some_and(|other| other != owner));
        for rival in rivals {
            let Some(folder) = rival.folder() else { continue };
            if is_anchored(&line.text) {
                if let Some(part) = line.narrowed(folder).filter(|_| is_anchored(&rival.text)) {
                    draft.give(&name, part);
                }
                continue;
            }
            let anywhere = if is_anchored(&rival.text) { "" } else { "**/" };
            draft.give(&name, format!("{anywhere}{folder}/**/{}", line.text.trim_start_matches("**/")));
        }
    }
    draft
}
