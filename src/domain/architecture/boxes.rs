//! Which box a file is in, and which boxes may import from which.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{Architecture, Import, Relation};
use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;

/// From one box to another, by their places in the diagram.
pub type Way = (usize, usize);

pub struct Boxes<'a> {
    pub diagram: &'a Architecture,
    pub map: &'a Map,
    /// For each box, those whose arrows are its own: itself, the boundaries round it, and any with the same code.
    kin: Vec<Vec<usize>>,
    files: RefCell<HashMap<RepoPath, Option<usize>>>,
}

impl<'a> Boxes<'a> {
    pub fn new(diagram: &'a Architecture, map: &'a Map) -> Self {
        let all = &diagram.components;
        let kin = all.iter().enumerate().map(|(own, it)| {
            let is_kin = |other: &usize| {
                let is_around = it.within.get(all[*other].within.len()) == Some(&all[*other].label);
                *other == own
                    || is_around
                    || it.paths().any(|path| all[*other].paths().any(|same| same == path))
            };
            (0..all.len()).filter(is_kin).collect()
        });
        Self { diagram, map, kin: kin.collect(), files: RefCell::default() }
    }

    /// Whether any box stands for code. If none does, the diagram is only a picture.
    pub fn stand_for_code(&self) -> bool {
        self.diagram
            .components
            .iter()
            .any(|it| it.paths().next().is_some() || it.code.agent(self.map).is_some())
    }

    /// The box that names the file most narrowly.
    pub fn of(&self, file: &RepoPath) -> Option<usize> {
        if let Some(known) = self.files.borrow().get(file) {
            return *known;
        }
        let (text, owner) = (file.to_string(), self.map.owner_of(file));
        let holds = self.diagram.components.iter().enumerate();
        let holders = holds.filter_map(|(place, it)| Some((it.code.narrowness(file, &text, owner)?, place)));
        let found =
            holders.min_by_key(|(narrowness, _)| std::cmp::Reverse(*narrowness)).map(|(_, place)| place);
        self.files.borrow_mut().insert(file.clone(), found);
        found
    }

    pub fn id(&self, place: usize) -> &'a str {
        &self.diagram.components[place].id
    }

    /// The two boxes between which an import goes, if the diagram has a say in it.
    pub fn way(&self, import: &Import) -> Option<Way> {
        let (from, to) = import.is_governed().then(|| self.of(&import.from).zip(self.of(&import.to)))??;
        (!self.kin[from].contains(&to) && !self.kin[to].contains(&from)).then_some((from, to))
    }

    pub fn allows(&self, arrow: &Relation, (from, to): Way) -> bool {
        let leads = |tail, head| self.kin[from].contains(&tail) && self.kin[to].contains(&head);
        leads(arrow.from, arrow.to) || (arrow.is_mutual && leads(arrow.to, arrow.from))
    }

    pub fn is_drawn(&self, way: Way) -> bool {
        self.diagram.relations.iter().any(|arrow| self.allows(arrow, way))
    }

    /// Whether an arrow with two heads says that these two are meant to use each other.
    pub fn is_mutual(&self, way: Way) -> bool {
        self.diagram.relations.iter().any(|arrow| arrow.is_mutual && self.allows(arrow, way))
    }

    /// The imports that go each way between boxes.
    pub fn sort<'i>(&self, imports: impl IntoIterator<Item = &'i Import>) -> BTreeMap<Way, Vec<&'i Import>> {
        let mut ways = BTreeMap::<_, Vec<_>>::new();
        for import in imports {
            if let Some(way) = self.way(import) {
                ways.entry(way).or_default().push(import);
            }
        }
        ways
    }
}
