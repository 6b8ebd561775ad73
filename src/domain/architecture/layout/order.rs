//! The order within each layer, chosen so that few wires cross.

use super::Link;

/// How many links are looked at in all, roughly. A small diagram gets many tries, and a huge one a single one.
const EFFORT: usize = 4000;
const MOST_TRIES: usize = 40;
const SWEEPS: usize = 6;

struct Tangle {
    layers: Vec<Vec<usize>>,
    /// Each slot's place in its layer.
    places: Vec<usize>,
    /// Each slot's neighbours in the layer before, and in the layer after.
    sides: [Vec<Vec<usize>>; 2],
}

pub fn untangle(layers: Vec<Vec<usize>>, links: &[Link]) -> Vec<Vec<usize>> {
    let count = layers.iter().map(Vec::len).sum();
    let mut sides = [vec![Vec::new(); count], vec![Vec::new(); count]];
    for link in links {
        sides[0][link.to].push(link.from);
        sides[1][link.from].push(link.to);
    }
    let mut best = (usize::MAX, layers.clone());
    let mut tangle = Tangle { layers, places: vec![0; count], sides };
    for attempt in 0..(EFFORT / links.len().max(1)).clamp(1, MOST_TRIES) {
        tangle.shuffle(attempt);
        for sweep in 0..SWEEPS {
            tangle.sweep(sweep % 2);
            tangle.swap_neighbours();
            let crossings = tangle.crossings();
            if crossings < best.0 {
                best = (crossings, tangle.layers.clone());
            }
        }
    }
    best.1
}

impl Tangle {
    fn note_places(&mut self, layer: usize) {
        self.layers[layer].iter().enumerate().for_each(|(place, slot)| self.places[*slot] = place);
    }

    /// The same for the same `attempt`, so that a diagram always looks the same. The first keeps the written order.
    fn shuffle(&mut self, attempt: usize) {
        let mixed = |slot: &usize| {
            let seed = ((*slot as u64 + 1) * attempt as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (seed ^ (seed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        };
        for layer in 0..self.layers.len() {
            self.layers[layer].sort_by_key(mixed);
            self.note_places(layer);
        }
    }

    /// Moves each slot to the middle of its neighbours on one side.
    fn sweep(&mut self, side: usize) {
        let count = self.layers.len();
        for layer in (1..count).map(|step| if side == 0 { step } else { count - 1 - step }) {
            let middle = |slot: &usize| match self.sides[side][*slot].as_slice() {
                [] => self.places[*slot] * 100,
                beside => beside.iter().map(|other| self.places[*other] * 100).sum::<usize>() / beside.len(),
            };
            self.layers[layer].sort_by_cached_key(middle);
            self.note_places(layer);
        }
    }

    /// How often the links of two slots cross on one side, if `first` comes first.
    fn crossed(&self, side: usize, first: usize, second: usize) -> usize {
        let ends = |slot: usize| self.sides[side][slot].iter().map(|other| self.places[*other]);
        ends(first).map(|end| ends(second).filter(|other| *other < end).count()).sum()
    }

    fn swap_neighbours(&mut self) {
        for layer in (0..self.layers.len()).cycle().take(3 * self.layers.len()) {
            for place in 1..self.layers[layer].len() {
                let (a, b) = (self.layers[layer][place - 1], self.layers[layer][place]);
                let cost = |first, second| self.crossed(0, first, second) + self.crossed(1, first, second);
                if cost(b, a) < cost(a, b) {
                    self.layers[layer].swap(place - 1, place);
                    self.places.swap(a, b);
                }
            }
        }
    }

    fn crossings(&self) -> usize {
        let within = |layer: &Vec<usize>| {
            let with_earlier = |place: usize| {
                (0..place).map(|earlier| self.crossed(1, layer[earlier], layer[place])).sum::<usize>()
            };
            (0..layer.len()).map(with_earlier).sum::<usize>()
        };
        self.layers.iter().map(within).sum()
    }
}
