//! A layered drawing of a diagram, on a grid of cells.
//!
//! Boxes stand in layers, and arrows run from one layer to a later one. The code speaks of *along* (from layer to
//! layer) and *across* (within one), so that it serves a drawing that flows right as well as one that flows down.
//!
//! The arrows that leave a box share one wire, which branches. Wires never join one another, so each arrowhead can
//! be followed back to exactly one box.

mod channel;
mod order;
mod place;
mod rank;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use self::place::{Drawing, Flow, Frame, Point};
use super::Architecture;

/// All the relations between two boxes, from the one in the earlier layer.
#[derive(Clone, Debug)]
pub struct Arrow {
    pub start: usize,
    pub end: usize,
    pub points_at_start: bool,
    pub points_at_end: bool,
    /// Its links, from its start.
    links: Vec<usize>,
}

/// A step of a wire, from a slot to one in the next layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    from: usize,
    to: usize,
    wire: usize,
}

/// The part of a layout that does not depend on the size of the boxes or of the screen.
#[derive(Debug, Default)]
pub struct Layers {
    pub arrows: Vec<Arrow>,
    /// The slots of each layer, in order. The first `boxes` slots are the components; the rest are wires passing.
    layers: Vec<Vec<usize>>,
    boxes: usize,
    links: Vec<Link>,
}

impl Layers {
    pub fn of(diagram: &Architecture) -> Self {
        let boxes = diagram.components.len();
        let relations = || diagram.relations.iter().filter(|relation| relation.from != relation.to);
        let mut ranks =
            rank::ranks(boxes, &relations().map(|relation| (relation.from, relation.to)).collect::<Vec<_>>());
        let mut arrows = BTreeMap::new();
        for relation in relations() {
            let is_forward = ranks[relation.from] < ranks[relation.to];
            let (start, end) =
                if is_forward { (relation.from, relation.to) } else { (relation.to, relation.from) };
            let blank = Arrow { start, end, points_at_start: false, points_at_end: false, links: Vec::new() };
            let arrow = arrows.entry((start, end)).or_insert(blank);
            arrow.points_at_end |= is_forward || relation.is_mutual;
            arrow.points_at_start |= !is_forward || relation.is_mutual;
        }
        let mut arrows: Vec<Arrow> = arrows.into_values().collect();

        let (mut links, mut known, mut passes) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (number, arrow) in arrows.iter_mut().enumerate() {
            // A head at the start would seem to belong to every branch, so such an arrow has a wire to itself.
            let wire = if arrow.points_at_start { boxes + number } else { arrow.start };
            let (mut from, last) = (arrow.start, ranks[arrow.end]);
            for rank in ranks[arrow.start] + 1..=last {
                let pass = || {
                    ranks.push(rank);
                    ranks.len() - 1
                };
                let to =
                    if rank == last { arrow.end } else { *passes.entry((wire, rank)).or_insert_with(pass) };
                let link = Link { from, to, wire };
                arrow.links.push(*known.entry(link).or_insert_with(|| {
                    links.push(link);
                    links.len() - 1
                }));
                from = to;
            }
        }
        let mut layers = vec![Vec::new(); ranks.iter().max().map_or(0, |last| last + 1)];
        ranks.iter().enumerate().for_each(|(slot, rank)| layers[*rank].push(slot));
        Self { arrows, layers: order::untangle(layers, &links), boxes, links }
    }

    /// The components, layer by layer.
    pub fn reading_order(&self) -> impl Iterator<Item = usize> {
        self.layers.iter().flatten().copied().filter(|slot| *slot < self.boxes)
    }
}
