//! A Mermaid flowchart as a diagram: its nodes are boxes, its links arrows, and its subgraphs boundaries.

use super::code::{Code, looks_like_path};
use super::mermaid::check_size;
use super::statements::{body, excerpt, fault, plain};
use super::{Architecture, Component, Relation, Shape};
use crate::domain::ownership::Pattern;
use crate::domain::prelude::*;

/// The brackets round a label, the longer first.
const BRACKETS: [(&str, &str, Shape); 11] = [
    ("(((", ")))", Shape::Plain),
    ("[(", ")]", Shape::Database),
    ("([", "])", Shape::Plain),
    ("[[", "]]", Shape::Plain),
    ("((", "))", Shape::Plain),
    ("{{", "}}", Shape::Plain),
    ("@{", "}", Shape::Plain),
    ("[", "]", Shape::Plain),
    ("(", ")", Shape::Plain),
    ("{", "}", Shape::Plain),
    (">", "]", Shape::Plain),
];

#[derive(Default)]
struct Node {
    id: String,
    label: String,
    is_database: bool,
    is_subgraph: bool,
    within: Vec<String>,
    /// What `click` gives it.
    link: String,
    line: usize,
}

#[derive(Default)]
struct Reader<'a> {
    source: &'a str,
    rest: &'a str,
    first_line: usize,
    nodes: Vec<Node>,
    relations: Vec<Relation>,
    /// The subgraphs that have yet to end, by their places among the nodes.
    open: Vec<usize>,
}

pub(super) fn read(source: &str, first_line: usize) -> Result<Architecture> {
    let mut reader = Reader { source, rest: body(source), first_line, ..Reader::default() };
    reader.until(&['\n', ';']);
    while !reader.rest.is_empty() {
        reader.statement()?;
        check_size(reader.nodes.len(), 0, || reader.line())?;
    }
    if let Some(Node { label, line, .. }) = reader.open.pop().map(|place| &reader.nodes[place]) {
        return Err(fault(
            *line,
            format!("the subgraph {} is never closed", excerpt(label)),
            "add `end` after its last part",
        ));
    }
    let Reader { nodes, mut relations, .. } = reader;
    let (mut components, mut places) = (Vec::new(), Vec::new());
    for (place, node) in nodes.into_iter().enumerate() {
        places.push(components.len());
        // A subgraph that has an arrow becomes a box too.
        if !node.is_subgraph || relations.iter().any(|relation| relation.other(place).is_some()) {
            components.push(node.component()?);
        }
    }
    relations.iter_mut().for_each(|it| (it.from, it.to) = (places[it.from], places[it.to]));
    Ok(Architecture { title: String::new(), components, relations, source: source.trim_end().to_owned() })
}

/// The lines of a label, without its marks.
fn lines(label: &str) -> Vec<String> {
    let mut text = label.trim().trim_matches(['"', '`']).to_owned();
    for mark in ["<br/>", "<br />", "<br>", "\\n"] {
        text = text.replace(mark, "\n");
    }
    for mark in ["<b>", "</b>", "<i>", "</i>", "<code>", "</code>", "<small>", "</small>", "`"] {
        text = text.replace(mark, "");
    }
    let line =
        |line: &str| plain(line.strip_prefix("**").and_then(|it| it.strip_suffix("**")).unwrap_or(line));
    text.lines().map(line).filter(|line| !line.is_empty()).collect()
}

impl Node {
    fn component(self) -> Result<Component> {
        let lines = lines(&self.label);
        let words = lines.iter().flat_map(|line| line.split([' ', '(', ')', ',']));
        let paths =
            Vec::from_iter(words.filter(|word| looks_like_path(word) && word.parse::<Pattern>().is_ok()))
                .join(",");
        let is_linked = !self.link.is_empty() && !self.link.contains("://");
        let code =
            Code::read(&self.id, if is_linked { &self.link } else { &paths }, &[]).map_err(|cause| {
                fault(self.line, cause, "name code from the repo's root, as in: click api \"src/api\"")
            })?;
        Ok(Component {
            label: lines.first().unwrap_or(&self.id).clone(),
            description: lines.get(1..).unwrap_or_default().join(" "),
            technology: String::new(),
            shape: if self.is_database { Shape::Database } else { Shape::Plain },
            is_external: false,
            id: plain(&self.id),
            within: self.within,
            code,
        })
    }
}

impl<'a> Reader<'a> {
    fn line(&self) -> usize {
        self.first_line + self.source[..self.source.len() - self.rest.len()].matches('\n').count()
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start_matches([' ', '\t']);
        taken
    }

    fn until(&mut self, ends: &[char]) -> &'a str {
        self.take(self.rest.find(ends).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest.starts_with(mark) && !self.take(mark.len()).is_empty()
    }

    fn puzzled(&self) -> Refusal {
        let hint = "write id[Label] or from --> to; %% starts a comment";
        fault(self.line(), format!("{} does not belong here in a flowchart", excerpt(self.rest)), hint)
    }

    /// The text up to `close`, which may itself be in quotes.
    fn enclosed(&mut self, close: &str) -> Result<&'a str> {
        let quoted = self.rest.strip_prefix('"').and_then(|inside| inside.find('"')).map_or(0, |end| end + 2);
        let end = self.rest[quoted..].find(close).map(|end| quoted + end);
        let end = end.filter(|end| close == "}" || !self.rest[quoted..*end].contains('\n'));
        let text =
            self.take(end.ok_or_else(|| {
                fault(self.line(), "a label is never closed", format!("end it with {close}"))
            })?);
        self.eat(close);
        Ok(text)
    }

    fn id(&mut self) -> &'a str {
        let is_end = |(at, c): &(usize, char)| {
            let is_link = ["--", "-.", "->"].iter().any(|link| self.rest[*at..].starts_with(link));
            is_link || !(c.is_alphanumeric() || "_-./".contains(*c))
        };
        self.take(self.rest.char_indices().find(is_end).map_or(self.rest.len(), |(at, _)| at))
    }

    fn place(&mut self, id: &str) -> usize {
        let place = self.nodes.iter().position(|node| node.id == id).unwrap_or(self.nodes.len());
        if place == self.nodes.len() {
            self.nodes.push(Node { id: id.to_owned(), line: self.line(), ..Node::default() });
        }
        if self.nodes[place].within.is_empty() && !self.open.contains(&place) {
            let name = |open: &usize| {
                lines(&self.nodes[*open].label).into_iter().next().unwrap_or(self.nodes[*open].id.clone())
            };
            self.nodes[place].within = self.open.iter().map(name).collect();
        }
        place
    }

    fn statement(&mut self) -> Result<()> {
        self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        let start = self.rest;
        match self.id() {
            "" if self.rest.is_empty() || self.rest.starts_with("%%") => _ = self.until(&['\n']),
            "accDescr" if self.eat("{") => _ = self.enclosed("}")?,
            "classDef" | "class" | "style" | "linkStyle" | "direction" | "accTitle" | "accDescr" => {
                _ = self.until(&['\n']);
            }
            "end" => {
                self.open
                    .pop()
                    .ok_or_else(|| fault(self.line(), "this `end` closes no subgraph", "remove it"))?;
            }
            "click" => {
                let (id, rest) = (self.id(), self.until(&['\n']));
                let link = rest
                    .trim_start_matches("href")
                    .trim_start()
                    .strip_prefix('"')
                    .and_then(|it| it.split('"').next());
                if let Some(node) = self.nodes.iter_mut().find(|node| node.id == id) {
                    node.link = plain(link.unwrap_or_default());
                }
            }
            "subgraph" => {
                let title = self.until(&['\n', ';', '[']).trim();
                let label = if self.eat("[") { self.enclosed("]")? } else { title };
                let place = self.place(title.trim_matches('"'));
                (self.nodes[place].label, self.nodes[place].is_subgraph) = (label.to_owned(), true);
                if !self.open.contains(&place) {
                    self.open.push(place);
                }
            }
            _ => {
                self.rest = start;
                return self.chain();
            }
        }
        Ok(())
    }

    /// `a & b --> c --> d`.
    fn chain(&mut self) -> Result<()> {
        let mut tails = self.nodes()?;
        while !self.rest.is_empty() && !self.rest.starts_with(['\n', ';', '%']) {
            let (arrow, label) = self.link()?;
            self.rest = self.rest.trim_start();
            let heads = self.nodes()?;
            // A link with no head, or with two, goes both ways. One of tildes only places the boxes.
            let is_mutual = arrow.starts_with(['<', 'o', 'x']) || !arrow.ends_with(['>', 'o', 'x']);
            for (from, to) in tails.iter().flat_map(|from| heads.iter().map(move |to| (*from, *to))) {
                let relation = Relation {
                    from,
                    to,
                    label: lines(label).join(" "),
                    technology: String::new(),
                    is_mutual,
                };
                if !arrow.starts_with('~') {
                    self.relations.push(relation);
                }
            }
            check_size(self.nodes.len(), self.relations.len(), || self.line())?;
            tails = heads;
        }
        Ok(())
    }

    fn nodes(&mut self) -> Result<Vec<usize>> {
        let mut places = Vec::new();
        while places.is_empty() || self.eat("&") {
            let id = Some(self.id()).filter(|id| !id.is_empty()).ok_or_else(|| self.puzzled())?;
            let place = self.place(id);
            if let Some((open, close, shape)) = BRACKETS.into_iter().find(|(open, ..)| self.eat(open)) {
                let inside = self.enclosed(close)?;
                let named = inside.split_once("label:").and_then(|(_, rest)| rest.split('"').nth(1));
                let slanted = inside.strip_prefix(['/', '\\']).and_then(|it| it.strip_suffix(['/', '\\']));
                let node = &mut self.nodes[place];
                node.label =
                    if open == "@{" { named.unwrap_or(&node.label) } else { slanted.unwrap_or(inside) }
                        .to_owned();
                node.is_database =
                    shape == Shape::Database || (open == "@{" && inside.contains("shape: cyl"));
            }
            if self.eat(":::") {
                self.id();
            }
            if !places.contains(&place) {
                places.push(place);
            }
            check_size(self.nodes.len(), 0, || self.line())?;
        }
        Ok(places)
    }

    /// The marks of a link, and its label.
    fn link(&mut self) -> Result<(String, &'a str)> {
        let is_line = |c: char| "-=.~".contains(c);
        let stroke = |text: &str| {
            let start = usize::from(text.starts_with(['<', 'o', 'x']));
            let end = text[start..].find(|c| !is_line(c)).map_or(text.len(), |end| start + end);
            end + usize::from(
                text[end..].starts_with('>') || (end > start + 1 && text[end..].starts_with(['o', 'x'])),
            )
        };
        if !self.rest[..stroke(self.rest)].contains(is_line) {
            return Err(self.puzzled());
        }
        let (mut arrow, mut label) = (self.take(stroke(self.rest)).to_owned(), "");
        // As in `-- text -->`.
        if let opening @ ("--" | "==" | "-.") = arrow.trim_start_matches(['<', 'o', 'x']) {
            let line = self.rest.lines().next().unwrap_or_default();
            let end =
                line.find(if opening == "-." { ".-" } else { opening }).ok_or_else(|| self.puzzled())?;
            label = self.take(end);
            arrow += self.take(stroke(self.rest));
        }
        Ok((arrow, if self.eat("|") { self.enclosed("|")? } else { label }))
    }
}
