//! Owners from a CODEOWNERS file. There the last match wins, and in fleet's map the most specific, so a line that a
//! later one overrides is left out, and a later line is repeated wherever an earlier one would beat it.

use super::{Draft, is_plain, name_like};
use crate::domain::ownership::{Pattern, RepoPath};

/// Lines are compared in pairs, so only this many of the last are read.
const MOST_LINES: usize = 2000;

/// Stands for any name in a path that is made up to try a pattern.
const ANY: &str = "\u{e000}";

struct Line {
    text: String,
    pattern: Pattern,
    /// The first that the line names. With none, it makes its paths nobody's.
    owner: Option<String>,
    /// Paths that stand for all that it matches.
    samples: Vec<RepoPath>,
}

impl Line {
    fn read(text: String, owner: Option<String>) -> Option<Self> {
        let sample = text.trim_matches('/').replace("**", "*").replace(['*', '?'], ANY).replace('\\', "");
        let mut samples = vec![format!("{sample}/{ANY}")];
        samples.extend((!is_anchored(&text)).then(|| format!("{ANY}/{sample}/{ANY}")));
        let samples = samples.iter().map(|sample| sample.parse().ok()).collect::<Option<_>>()?;
        Some(Self { pattern: text.parse().ok()?, text, owner, samples })
    }

    fn covers(&self, other: &Self) -> bool {
        other.samples.iter().all(|sample| self.pattern.matches(sample))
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
    let (mut lines, mut section_owner) = (Vec::new(), None);
    let first_owner = |rest: &str| {
        let mut words = rest.split_whitespace().take_while(|word| !word.starts_with('#'));
        words.find(|word| word.contains('@')).map(str::to_owned)
    };
    for (number, line) in
        (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
    {
        // A section of GitLab's may name the owner of its lines.
        if line.starts_with('[') || line.starts_with("^[") {
            section_owner = first_owner(line.rsplit(']').next().unwrap_or_default());
            continue;
        }
        let end = line.match_indices([' ', '\t']).map(|(at, _)| at).find(|at| !line[..*at].ends_with('\\'));
        let (pattern, rest) = line.split_at(end.unwrap_or(line.len()));
        let pattern = pattern.replace("\\ ", " ").replace(':', "?");
        let owner = first_owner(rest).or(section_owner.clone());
        match Some(pattern).filter(|text| text.chars().all(is_plain)).and_then(|text| Line::read(text, owner))
        {
            Some(line) => lines.push(line),
            None => draft.notes.push(format!("Line {number} of CODEOWNERS could not be read.")),
        }
    }
    let excess = lines.len().saturating_sub(MOST_LINES);
    draft.notes.extend((excess > 0).then(|| format!("The first {excess} rules of CODEOWNERS are left out.")));
    lines.split_off(excess)
}

pub(super) fn draft(text: &str) -> Draft {
    let mut draft = Draft::default();
    let all = lines(text, &mut draft);
    let stands = |(place, line): &(usize, &Line)| !all[place + 1..].iter().any(|later| later.covers(line));
    let standing: Vec<&Line> = all.iter().enumerate().filter(stands).map(|(_, line)| line).collect();
    let mut names = std::collections::HashMap::new();
    for (place, line) in standing.iter().enumerate() {
        let Some(owner) = &line.owner else {
            // What is exempt cannot be owned again further down.
            match standing[place + 1..].iter().any(|later| later.owner.is_some() && line.covers(later)) {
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
            .filter(|earlier| earlier.owner.as_ref().is_some_and(|other| other != owner));
        for rival in rivals.filter(|_| !is_anchored(&line.text)) {
            let Some(folder) = rival.folder() else { continue };
            let anywhere = if is_anchored(&rival.text) { "" } else { "**/" };
            draft.give(&name, format!("{anywhere}{folder}/**/{}", line.text.trim_start_matches("**/")));
        }
    }
    draft
}
