//! From layers to cells.

use std::collections::BTreeMap;

use super::Layers;
use super::channel::{self, Net};

/// Passes over the layers. Places hardly move after the first few.
const PASSES: usize = 10;

/// The most cells by which a channel is widened when there is room to spare.
const MOST_SLACK: i32 = 4;

/// A column and a row.
pub type Point = (i32, i32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Right,
    Down,
}

impl Flow {
    /// Turns (along, across) into a point, and back.
    fn turn(self, (a, b): Point) -> Point {
        if self == Self::Right { (a, b) } else { (b, a) }
    }

    /// The distance between parallel wires, along and across. A cell is twice as tall as it is wide.
    fn pitch(self) -> Point {
        self.turn((2, 1))
    }
}

/// A box, with its border.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

#[derive(Debug, Default)]
pub struct Drawing {
    pub size: Point,
    /// One for each component.
    pub frames: Vec<Frame>,
    /// The corners of each of [`Layers::arrows`], from the cell beside its start to the cell beside its end.
    pub paths: Vec<Vec<Point>>,
    /// The wire of each arrow. Arrows of one wire share their first cells.
    pub wires: Vec<usize>,
}

/// Where things are across their layers.
struct Across {
    starts: Vec<i32>,
    sizes: Vec<i32>,
    /// How far from the start of its two slots each link is attached.
    ports: Vec<[i32; 2]>,
}

impl Layers {
    /// Lays out boxes of at least these sizes, keeping within `room` if that can be done.
    pub fn draw(&self, flow: Flow, sizes: &[Point], room: Point) -> Drawing {
        let sizes: Vec<Point> = sizes.iter().map(|size| flow.turn(*size)).collect();
        let ((pitch, _), room) = (flow.pitch(), flow.turn(room));
        let mut across = self.attach(flow, &sizes);
        self.align(&mut across, flow, room.1);
        let pin = |link: usize, end: usize| {
            across.starts[[self.links[link].from, self.links[link].to][end]] + across.ports[link][end]
        };

        let mut leaving = vec![Vec::new(); across.starts.len()];
        self.links.iter().enumerate().for_each(|(number, link)| leaving[link.from].push(number));
        let mut routes = vec![(0, channel::Route::default()); self.links.len()];
        let (mut depths, mut tracks) = (Vec::new(), Vec::new());
        for (rank, layer) in self.layers.iter().enumerate() {
            let mut wires = BTreeMap::<usize, Vec<usize>>::new();
            for link in layer.iter().flat_map(|slot| &leaving[*slot]) {
                wires.entry(self.links[*link].wire).or_default().push(*link);
            }
            let net = |links: &Vec<usize>| Net {
                entry: pin(links[0], 0),
                exits: links.iter().map(|link| pin(*link, 1)).collect(),
            };
            let (found, count) = channel::route(wires.values().map(net).collect());
            for (links, route) in wires.values().zip(found) {
                links.iter().for_each(|link| routes[*link] = (rank, route));
            }
            depths.push(layer.iter().filter_map(|slot| Some(sizes.get(*slot)?.0)).max().unwrap_or(0));
            tracks.push(count);
        }

        // A channel holds its tracks, and a cell on each side for an arrowhead.
        let channels = (self.layers.len() as i32 - 1).max(1);
        let width = |tracks: i32, pitch: i32| 2 + (tracks * pitch - pitch + 1).max(0);
        let length = |pitch| {
            depths.iter().sum::<i32>() + tracks.iter().map(|count| width(*count, pitch)).sum::<i32>() - 2
        };
        let slack = ((room.0 - length(pitch)) / channels).clamp(0, MOST_SLACK * pitch - 2);
        let pitch = if length(pitch) > room.0 && length(1) <= room.0 { 1 } else { pitch };
        let mut starts = vec![0];
        for (depth, count) in depths.iter().zip(&tracks) {
            starts.push(starts[starts.len() - 1] + depth + width(*count, pitch) + slack);
        }

        let mut frames = vec![Frame::default(); self.boxes];
        for (rank, layer) in self.layers.iter().enumerate() {
            for &slot in layer.iter().filter(|slot| **slot < self.boxes) {
                let (x, y) = flow.turn((starts[rank], across.starts[slot]));
                let (width, height) = flow.turn((depths[rank], across.sizes[slot]));
                frames[slot] = Frame { x, y, width, height };
            }
        }
        let corners = |link: &usize| {
            let ((rank, route), entry, exit) = (routes[*link], pin(*link, 0), pin(*link, 1));
            let mouth = starts[rank] + depths[rank];
            let at = |track: i32| mouth + 1 + slack / 2 + track * pitch;
            let (first, aside) = route.detour.unwrap_or((route.track, entry));
            let turns =
                [(at(first), entry), (at(first), aside), (at(route.track), aside), (at(route.track), exit)];
            [(mouth, entry)]
                .into_iter()
                .chain(turns)
                .chain([(starts[rank + 1] - 1, exit)])
                .map(|point| flow.turn(point))
        };
        let paths: Vec<Vec<Point>> =
            self.arrows.iter().map(|arrow| arrow.links.iter().flat_map(corners).collect()).collect();
        let ends = frames.iter().map(|frame| (frame.x + frame.width, frame.y + frame.height));
        let ends = ends.chain(paths.iter().flatten().map(|(x, y)| (x + 1, y + 1)));
        let size = ends.fold((0, 0), |size, end| (size.0.max(end.0), size.1.max(end.1)));
        let wires = self.arrows.iter().map(|arrow| self.links[arrow.links[0]].wire).collect();
        Drawing { size, frames, paths, wires }
    }

    /// Gives each wire a port on each box that it meets, and makes the box large enough for them.
    fn attach(&self, flow: Flow, sizes: &[Point]) -> Across {
        let (count, pitch) = (self.layers.iter().map(Vec::len).sum(), flow.pitch().1);
        let mut places = vec![0; count];
        self.layers
            .iter()
            .flat_map(|layer| layer.iter().enumerate())
            .for_each(|(place, slot)| places[*slot] = place);
        let mut sides = vec![[BTreeMap::<usize, Vec<usize>>::new(), BTreeMap::new()]; self.boxes];
        for (number, link) in self.links.iter().enumerate() {
            for (end, slot) in
                [link.from, link.to].into_iter().enumerate().filter(|(_, slot)| *slot < self.boxes)
            {
                sides[slot][end].entry(link.wire).or_default().push(number);
            }
        }
        let mut across =
            Across { starts: vec![0; count], sizes: vec![1; count], ports: vec![[0; 2]; self.links.len()] };
        for (slot, sides) in sides.into_iter().enumerate() {
            let most = sides.iter().map(BTreeMap::len).max().unwrap_or(0) as i32;
            let size = sizes[slot].1.max((most + 1) * pitch + 1);
            across.sizes[slot] = size;
            for (end, side) in sides.into_iter().enumerate() {
                let far = |link: &usize| places[[self.links[*link].to, self.links[*link].from][end]];
                let mut wires: Vec<Vec<usize>> = side.into_values().collect();
                wires.sort_by_key(|links| 100 * links.iter().map(far).sum::<usize>() / links.len());
                let first = (size - 1 - (wires.len() as i32 - 1) * pitch) / 2;
                for (port, links) in (0..).zip(wires) {
                    links.into_iter().for_each(|link| across.ports[link][end] = first + port * pitch);
                }
            }
        }
        across
    }

    /// Slides the slots of each layer so that as many wires as can be run straight.
    fn align(&self, across: &mut Across, flow: Flow, room: i32) {
        // In a drawing that flows right, a wire may run in the row next to a border or another wire.
        let gap = |a: usize, b: usize| match flow {
            Flow::Right => i32::from(a < self.boxes && b < self.boxes),
            Flow::Down => 1 + i32::from(a < self.boxes && b < self.boxes),
        };
        let packed = |layer: &Vec<usize>| {
            let mut offsets = vec![0];
            for (place, slot) in layer.iter().enumerate() {
                offsets.push(
                    offsets[place]
                        + across.sizes[*slot]
                        + layer.get(place + 1).map_or(0, |next| gap(*slot, *next)),
                );
            }
            offsets
        };
        let offsets: Vec<Vec<i32>> = self.layers.iter().map(packed).collect();
        let extent = offsets.iter().filter_map(|layer| layer.last().copied()).fold(room, i32::max);
        let mut attached = vec![Vec::new(); across.starts.len()];
        for (link, ports) in self.links.iter().zip(&across.ports) {
            attached[link.to].push((0, link.from, ports[0] - ports[1]));
            attached[link.from].push((1, link.to, ports[1] - ports[0]));
        }
        for pass in 0..PASSES {
            let count = self.layers.len();
            for rank in (0..count).map(|step| if pass % 2 == 1 { step } else { count - 1 - step }) {
                let (layer, offsets) = (&self.layers[rank], &offsets[rank]);
                let spare = extent - offsets[layer.len()];
                // The first pass centres; the next ones follow one side, and the last ones both.
                let counts = |side: usize| pass > 0 && (pass > PASSES / 2 || side != pass % 2);
                let wishes = |(slot, offset): (&usize, &i32)| {
                    let pulls = attached[*slot].iter().filter(|(side, ..)| counts(*side));
                    let pulls: Vec<i32> =
                        pulls.map(|(_, other, shift)| across.starts[*other] + shift - offset).collect();
                    let stay = if pass == 0 { spare / 2 } else { across.starts[*slot] - offset };
                    if pulls.is_empty() { vec![stay] } else { pulls }
                };
                let shifts = rising(layer.iter().zip(offsets).map(wishes).collect(), pass % 2);
                for ((slot, offset), shift) in layer.iter().zip(offsets).zip(shifts) {
                    across.starts[*slot] = offset + shift.clamp(0, spare);
                }
            }
        }
        let least = across.starts.iter().copied().min().unwrap_or(0);
        across.starts.iter_mut().for_each(|start| *start -= least);
    }
}

/// The values, never falling, that are nearest to what each item wishes. `lean`, 0 or 1, settles a tie.
fn rising(wishes: Vec<Vec<i32>>, lean: usize) -> Vec<i32> {
    let median = |pool: &[i32]| pool[(pool.len() - lean) / 2];
    let mut runs: Vec<(usize, Vec<i32>)> = Vec::new();
    for mut pool in wishes {
        let mut items = 1;
        pool.sort_unstable();
        while let Some((more, earlier)) = runs.pop_if(|(_, earlier)| median(earlier) > median(&pool)) {
            items += more;
            pool.extend(earlier);
            pool.sort_unstable();
        }
        runs.push((items, pool));
    }
    runs.iter().flat_map(|(items, pool)| std::iter::repeat_n(median(pool), *items)).collect()
}
