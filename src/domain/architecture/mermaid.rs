//! What the statements of a Mermaid C4 diagram mean.

use super::code::Code;
use super::statements::{Call, Reader, Statement, excerpt, fault};
use super::{Architecture, Component, Relation, Shape};
use crate::domain::nearest;
use crate::domain::prelude::*;

/// Far more than anyone can read, and few enough to lay out at once.
const MOST_COMPONENTS: usize = 200;
const MOST_RELATIONS: usize = 600;
const MOST_NESTING: usize = 16;

/// The statements that a misspelt one is compared with.
const USUAL: [&str; 12] = [
    "Person",
    "System",
    "System_Ext",
    "Container",
    "ContainerDb",
    "ContainerQueue",
    "Component",
    "Boundary",
    "System_Boundary",
    "Container_Boundary",
    "Rel",
    "BiRel",
];

#[derive(Default)]
struct Draft {
    diagram: Architecture,
    boundaries: Vec<Component>,
    /// The line and label of each boundary that is open.
    open: Vec<(usize, String)>,
    /// Kept for the end, as they may name what comes after them.
    relations: Vec<(usize, Call)>,
}

pub(super) fn read(source: &str, first_line: usize) -> Result<Architecture> {
    let (mut reader, mut draft, mut last_label) = (Reader::new(source, first_line), Draft::default(), None);
    while let Some((line, statement)) = reader.next()? {
        match (statement, last_label.take()) {
            (Statement::Title(title), _) => draft.diagram.title = title,
            (Statement::Call(call), _) => last_label = draft.add(call, line)?,
            (Statement::Open, Some(label)) if draft.open.len() < MOST_NESTING => {
                draft.open.push((line, label))
            }
            (Statement::Open, Some(_)) => {
                return Err(fault(line, "boundaries nest too deep", "flatten them"));
            }
            (Statement::Open, None) => return Err(fault(line, "this { follows no boundary", "remove it")),
            (Statement::Close, _) => {
                draft.open.pop().ok_or_else(|| fault(line, "this } closes no boundary", "remove it"))?;
            }
        }
        check_size(draft.diagram.components.len() + draft.boundaries.len(), draft.relations.len(), || line)?;
    }
    if let Some((line, label)) = draft.open.pop() {
        let cause = format!("the boundary {} is never closed", excerpt(&label));
        return Err(fault(line, cause, "add a } after its last part"));
    }
    for (line, call) in std::mem::take(&mut draft.relations) {
        draft.relate(&call, line)?;
    }
    Ok(Architecture { source: source.trim_end().to_owned(), ..draft.diagram })
}

/// A statement's name as it is compared.
fn kind(call: &Call) -> String {
    call.name.to_ascii_lowercase().replace('_', "")
}

/// An id as it is compared when no component has it exactly.
fn loose(id: &str) -> String {
    id.to_lowercase().replace('_', "-").trim_end_matches('-').to_owned()
}

pub(super) fn check_size(boxes: usize, relations: usize, line: impl FnOnce() -> usize) -> Result<()> {
    if boxes <= MOST_COMPONENTS && relations <= MOST_RELATIONS {
        return Ok(());
    }
    let cause = format!("a diagram has at most {MOST_COMPONENTS} boxes and {MOST_RELATIONS} relations");
    Err(fault(line(), cause, "draw the larger parts, and describe the rest in prose"))
}

impl Draft {
    /// Takes in a statement, and returns its label if braces may follow it.
    fn add(&mut self, call: Call, line: usize) -> Result<Option<String>> {
        let kind = kind(&call);
        let begins = |starts: &[&str]| starts.iter().any(|start| kind.starts_with(start));
        if begins(&["update", "add", "lay", "show", "hide"]) {
            return Ok(None);
        }
        if begins(&["rel", "birel"]) {
            self.relations.push((line, call));
            return Ok(None);
        }
        let is_boundary = kind.ends_with("boundary") || begins(&["node", "deploymentnode"]);
        let levels = ["person", "system", "container", "component"];
        let form =
            levels.into_iter().find_map(|level| Some((level, kind.strip_prefix(level)?.replace("ext", ""))));
        let shape = match form.as_ref().map(|(level, form)| (*level, form.as_str())) {
            _ if is_boundary => Shape::Plain,
            Some(("person", "")) => Shape::Person,
            Some((_, "")) => Shape::Plain,
            Some((_, "db")) => Shape::Database,
            Some((_, "queue")) => Shape::Queue,
            _ => {
                let near = nearest(&call.name, USUAL.map(str::to_lowercase));
                let near = USUAL.into_iter().find(|name| Some(name.to_lowercase()) == near);
                let hint = near.map_or(format!("use one of {}", USUAL.join(", ")), |near| {
                    format!("did you mean {near}?")
                });
                return Err(fault(line, format!("{} is no C4 statement", call.name), hint));
            }
        };
        // Only containers and components have a technology before their description.
        let has_technology = !is_boundary && begins(&["container", "component"]);
        let component = self.component(&call, shape, has_technology, line)?;
        let label = component.label.clone();
        if is_boundary {
            self.boundaries.push(component);
        } else if self.diagram.place_of(&component.id).is_some() {
            let cause = format!("the id {} is used twice", excerpt(&component.id));
            return Err(fault(
                line,
                cause,
                "give this one another id, and name its code with $link=\"path\"",
            ));
        } else {
            self.diagram.components.push(component);
        }
        Ok(Some(label))
    }

    fn component(&self, call: &Call, shape: Shape, has_technology: bool, line: usize) -> Result<Component> {
        let id = call.argument("alias", 0);
        if id.is_empty() {
            return Err(fault(
                line,
                format!("{} has no id", call.name),
                format!("write {}(id, \"Label\")", call.name),
            ));
        }
        let label = Some(call.argument("label", 1)).filter(|label| !label.is_empty()).unwrap_or(id);
        let technology = call.argument("techn", if has_technology { 2 } else { usize::MAX });
        let after = 2 + usize::from(has_technology);
        let (description, is_external) = (call.argument("descr", after), kind(call).contains("ext"));
        let code = if is_external || shape == Shape::Person {
            Code::default()
        } else {
            let named =
                call.named("path").or(call.named("paths")).unwrap_or(call.argument("link", after + 3));
            Code::read(id, named, &[technology, label, description]).map_err(|cause| {
                fault(line, cause, "name code from the repo's root, as in $link=\"src/api, docs/api.md\"")
            })?
        };
        Ok(Component {
            id: id.to_owned(),
            label: label.to_owned(),
            technology: technology.to_owned(),
            description: description.to_owned(),
            within: self.open.iter().map(|(_, label)| label.clone()).collect(),
            shape,
            is_external,
            code,
        })
    }

    fn relate(&mut self, call: &Call, line: usize) -> Result<()> {
        let kind = kind(call);
        let first = usize::from(kind.starts_with("relindex"));
        let from = self.end(call.argument("from", first), line)?;
        let to = self.end(call.argument("to", first + 1), line)?;
        let (from, to) = if kind.contains("back") { (to, from) } else { (from, to) };
        self.diagram.relations.push(Relation {
            from,
            to,
            label: call.argument("label", first + 2).to_owned(),
            technology: call.argument("techn", first + 3).to_owned(),
            is_mutual: kind.starts_with("birel"),
        });
        Ok(())
    }

    /// The component that a relation names. A boundary that has an arrow becomes a box too.
    fn end(&mut self, id: &str, line: usize) -> Result<usize> {
        let find = |among: &[Component]| {
            let exact = among.iter().position(|known| known.id == id);
            exact.or_else(|| among.iter().position(|known| loose(&known.id) == loose(id)))
        };
        if let Some(place) = find(&self.diagram.components) {
            return Ok(place);
        }
        if let Some(boundary) = find(&self.boundaries) {
            self.diagram.components.push(self.boundaries.remove(boundary));
            return Ok(self.diagram.components.len() - 1);
        }
        let near = nearest(id, self.diagram.components.iter().map(|known| &known.id));
        let hint = near
            .map_or("declare it, or remove the relation".to_owned(), |near| format!("did you mean {near}?"));
        Err(fault(line, format!("nothing in the diagram has the id {}", excerpt(id)), hint))
    }
}
