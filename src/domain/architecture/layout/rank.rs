//! Which layer each box goes in.

use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The layer of each of `count` boxes. No edge joins two boxes of one layer, and few point backwards.
pub fn ranks(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let order = sequence(count, edges);
    let mut turn = vec![0; count];
    order.iter().enumerate().for_each(|(place, node)| turn[*node] = place);
    let forward = |&(a, b): &(usize, usize)| if turn[a] < turn[b] { (a, b) } else { (b, a) };
    let (mut before, mut after) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for (from, to) in edges.iter().map(forward).collect::<BTreeSet<_>>() {
        before[to].push(from);
        after[from].push(to);
    }

    // Each goes as early as it can, and then as late as it can if that shortens more arrows than it lengthens.
    let (mut wanted, mut height) = (vec![0; count], vec![0; count]);
    for &node in &order {
        wanted[node] = before[node].iter().map(|from| wanted[*from] + 1).max().unwrap_or(0);
    }
    for &node in order.iter().rev() {
        height[node] = after[node].iter().map(|to| height[*to] + 1).max().unwrap_or(0);
        if after[node].len() > before[node].len() {
            wanted[node] = after[node].iter().map(|to| wanted[*to] - 1).min().unwrap_or(0);
        }
    }

    // A layer that would outgrow the screen passes on the boxes with the least behind them.
    let most = (count * 3 / 2).isqrt().max(4);
    let mut ranks = vec![None; count];
    for rank in 0.. {
        let is_free = |node: &usize| before[*node].iter().all(|from| ranks[*from].is_some());
        let is_due = |node: &usize| ranks[*node].is_none() && wanted[*node] <= rank;
        let mut ready: Vec<usize> = (0..count).filter(is_due).filter(is_free).collect();
        ready.sort_by_key(|node| (Reverse(height[*node]), before[*node].is_empty()));
        ready.into_iter().take(most).for_each(|node| ranks[node] = Some(rank));
        if ranks.iter().all(Option::is_some) {
            break;
        }
    }
    ranks.into_iter().flatten().collect()
}

/// An order in which few edges point backwards: sinks go last, sources first, and a cycle is cut at the box that
/// was written first, since people write a diagram from the top.
fn sequence(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let (mut front, mut back, mut edges) = (Vec::new(), Vec::new(), edges.to_vec());
    let mut left: BTreeSet<usize> = (0..count).collect();
    while let Some(&first) = left.first() {
        let (starts, ends): (BTreeSet<usize>, BTreeSet<usize>) = edges.iter().copied().unzip();
        let sink = left.difference(&starts).next().copied();
        let node = sink.or(left.difference(&ends).next().copied()).unwrap_or(first);
        if sink.is_some() { &mut back } else { &mut front }.push(node);
        left.remove(&node);
        edges.retain(|(from, to)| *from != node && *to != node);
    }
    front.extend(back.into_iter().rev());
    front
}
