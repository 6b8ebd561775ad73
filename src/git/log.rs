//! The latest commits, as a graph with one row for each.
//!
//! `git log --graph` would walk the whole history before it printed a line, so the lanes are laid out here.

use std::collections::HashMap;

use super::run;
use crate::domain::CommitId;
use crate::domain::prelude::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub at: Timestamp,
    pub author: String,
    /// The branches and tags that point at it.
    pub refs: Vec<String>,
    pub subject: String,
    /// Its row of the graph, two cells to a lane.
    pub graph: String,
}

/// Up to `limit` commits that lead to `tips`, which are ids; children come before their parents.
pub fn read(top: &Path, tips: &[CommitId], limit: usize) -> Result<Vec<Commit>> {
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let count = format!("--max-count={limit}");
    let format = "--format=%H%n%P%n%at%n%an%n%D%n%<(300,trunc)%s";
    let flags = ["log", "-z", "--no-show-signature", "--no-color", "--decorate=short", format, &count];
    let listed = run(top, flags.into_iter().chain(tips.iter().map(AsRef::as_ref)).chain(["--"]))?;
    let mut commits = children_first(listed.split('\0').filter_map(parse).collect());
    let mut lanes = Vec::new();
    commits.iter_mut().for_each(|commit| commit.graph = row(&mut lanes, &commit.id, &commit.parents));
    Ok(commits)
}

fn parse(entry: &str) -> Option<Commit> {
    let [id, parents, at, author, refs, subject] =
        entry.splitn(6, '\n').collect::<Vec<_>>().try_into().ok()?;
    let refs = refs.split(", ").filter_map(|name| name.rsplit(' ').next());
    Some(Commit {
        id: id.to_owned(),
        parents: parents.split_whitespace().map(str::to_owned).collect(),
        at: at.parse().ok().and_then(|at| Timestamp::from_second(at).ok()).unwrap_or_default(),
        author: author.to_owned(),
        refs: refs.filter(|name| !name.is_empty() && !name.ends_with("HEAD")).map(str::to_owned).collect(),
        subject: subject.trim_end().to_owned(),
        graph: String::new(),
    })
}

/// Git's order is by date, which puts a parent first if the two share a second or a clock was wrong.
fn children_first(mut left: Vec<Commit>) -> Vec<Commit> {
    let mut children: HashMap<String, usize> = HashMap::new();
    for parent in left.iter().flat_map(|commit| &commit.parents) {
        *children.entry(parent.clone()).or_default() += 1;
    }
    let mut sorted = Vec::with_capacity(left.len());
    while let Some(at) =
        left.iter().position(|commit| children.get(&commit.id).is_none_or(|count| *count == 0))
    {
        let commit = left.remove(at);
        for parent in &commit.parents {
            children.entry(parent.clone()).and_modify(|count| *count -= 1);
        }
        sorted.push(commit);
    }
    sorted
}

/// Draws one commit's row. Each lane holds the commit that it leads down to.
fn row(lanes: &mut Vec<Option<String>>, id: &str, parents: &[String]) -> String {
    let leading_to =
        |lanes: &[Option<String>], id: &str| lanes.iter().position(|to| to.as_deref() == Some(id));
    let mut marks: Vec<char> = lanes.iter().map(|lane| if lane.is_some() { '│' } else { ' ' }).collect();
    let free = |lanes: &mut Vec<Option<String>>, marks: &mut Vec<char>| {
        marks.iter().position(|mark| *mark == ' ').unwrap_or_else(|| {
            lanes.push(None);
            marks.push(' ');
            marks.len() - 1
        })
    };
    let own = leading_to(lanes, id).unwrap_or_else(|| free(lanes, &mut marks));
    (lanes[own], marks[own]) = (parents.first().cloned(), '●');
    let mut reach = own..own;
    while let Some(lane) = leading_to(lanes, id) {
        (lanes[lane], marks[lane], reach.end) = (None, '╯', lane);
    }
    for parent in parents.iter().skip(1) {
        // A lane that has just ended goes on, to keep the graph narrow.
        let ended = marks.iter().position(|mark| *mark == '╯');
        let known = leading_to(lanes, parent).filter(|lane| *lane != own).or(ended);
        let lane = known.unwrap_or_else(|| free(lanes, &mut marks));
        let corners = if known.is_some() { ['├', '┤'] } else { ['╭', '╮'] };
        (lanes[lane], marks[lane]) = (Some(parent.clone()), corners[usize::from(lane > own)]);
        reach = reach.start.min(lane)..reach.end.max(lane);
    }
    let cells = marks.into_iter().enumerate().flat_map(|(lane, mark)| match reach.contains(&lane) {
        true => [if mark == ' ' { '─' } else { mark }, '─'],
        false => [mark, ' '],
    });
    cells.collect::<String>().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a commit's letter and then its parents'.
    fn graph(history: &str) -> Vec<String> {
        let commit = |word: &str| {
            let parents: Vec<_> = word[1..].chars().map(String::from).collect();
            parse(&format!("{}\n{}\n0\n\n\n", &word[..1], parents.join(" "))).unwrap()
        };
        let mut lanes = Vec::new();
        let sorted = children_first(history.split(' ').map(commit).collect());
        sorted
            .iter()
            .map(|commit| format!("{} {}", commit.id, row(&mut lanes, &commit.id, &commit.parents)))
            .collect()
    }

    #[test]
    fn branches_part_and_join() {
        assert_eq!(graph("ca ba a"), ["c ●", "b │ ●", "a ●─╯"]);
        assert_eq!(graph("dcb ca ba a"), ["d ●─╮", "c ● │", "b │ ●", "a ●─╯"]);
        assert_eq!(graph("fd ed dcb ca ba a"), ["f ●", "e │ ●", "d ●─┤", "c ● │", "b │ ●", "a ●─╯"]);
        assert_eq!(graph("eb dcb ca ba a"), ["e ●", "d ├─●", "c │ ●", "b ● │", "a ●─╯"]);
    }

    #[test]
    fn a_parent_never_comes_before_its_child() {
        assert_eq!(graph("a cb ba"), ["c ●", "b ●", "a ●"]);
    }
}
