//! `MAP.md`: the projects, and the file that anchors each.

use super::without_preamble;
use crate::domain::Refusal;

#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub name: String,
    pub anchor: String,
}

/// The lines of `name | path`, whether bare, in a list or in a table.
pub fn parse(text: &str) -> Vec<Project> {
    let lines: Vec<_> = without_preamble(text).lines().map(str::trim).collect();
    let is_rule = |line: &str| line.contains('|') && line.chars().all(|c| "|-: ".contains(c));
    let read = |(place, line): (usize, &&str)| {
        if line.starts_with('#') || is_rule(line) || lines.get(place + 1).is_some_and(|next| is_rule(next)) {
            return None;
        }
        let cells = line.trim_start_matches(['-', '*', '|', ' ']).split('|');
        let mut cells = cells.map(|cell| cell.trim().trim_matches(['`', '*']).to_owned());
        let (name, anchor) = (cells.next()?, cells.next()?);
        (!name.is_empty() && !anchor.is_empty()).then_some(Project { name, anchor })
    };
    lines.iter().enumerate().filter_map(read).collect()
}

pub fn find<'a>(projects: &'a [Project], name: &str) -> Result<&'a Project, Refusal> {
    projects.iter().find(|project| project.name.to_lowercase() == name.trim().to_lowercase()).ok_or_else(
        || {
            let known = projects.iter().map(|project| &project.name);
            Refusal::unknown(
                "project",
                name,
                known,
                "leave it out, or add `name | path of its anchor` to MAP.md",
            )
        },
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn projects_may_be_bare_listed_or_in_a_table() {
        let text = "<!-- x | y -->\n# A | B\nкасса | a.md\n- web | `b.md`\n\n| Name | Path |\n|---|:-|\n| db | c.md | late |";
        let found: Vec<_> = super::parse(text).iter().map(|p| format!("{}={}", p.name, p.anchor)).collect();
        assert_eq!(found, ["касса=a.md", "web=b.md", "db=c.md"]);
    }
}
