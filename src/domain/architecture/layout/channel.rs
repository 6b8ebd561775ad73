//! Wires in the space between two layers. One that must move across does so on a track of its own.

/// A wire that enters at one place across the channel, and leaves at one or more.
#[derive(Clone, Debug)]
pub struct Net {
    pub entry: i32,
    pub exits: Vec<i32>,
}

/// How a net gets through.
#[derive(Clone, Copy, Debug, Default)]
pub struct Route {
    /// A first track, and the place to which it moves there to get out of another's way.
    pub detour: Option<(i32, i32)>,
    /// The track on which it branches to its exits.
    pub track: i32,
}

impl Net {
    fn span(&self) -> (i32, i32) {
        self.exits
            .iter()
            .fold((self.entry, self.entry), |(low, high), exit| (low.min(*exit), high.max(*exit)))
    }

    /// How often the two cross if this one has the earlier track.
    fn crossings(&self, later: &Self) -> i32 {
        let within = |(low, high): (i32, i32), place: i32| i32::from(low < place && place < high);
        let span = later.span();
        within(self.span(), later.entry) + self.exits.iter().map(|exit| within(span, *exit)).sum::<i32>()
    }
}

/// A route for each net, and the number of tracks. No two entries, and no two exits, may be at the same place.
pub fn route(mut nets: Vec<Net>) -> (Vec<Route>, i32) {
    let mut routes = vec![Route::default(); nets.len()];
    let mut waiting: Vec<usize> =
        (0..nets.len()).filter(|net| nets[*net].exits != [nets[*net].entry]).collect();
    let mut used: Vec<i32> =
        nets.iter().flat_map(|net| net.exits.iter().copied().chain([net.entry])).collect();
    let regret = |a: &Net, b: &Net| a.crossings(b) - b.crossings(a);
    let mut regrets: Vec<i32> =
        nets.iter().map(|net| nets.iter().map(|other| regret(net, other)).sum()).collect();
    let mut laid: Vec<((i32, i32), i32)> = Vec::new();
    let mut lay = |(low, high): (i32, i32)| {
        let in_the_way = laid.iter().filter(|((start, end), _)| *start <= high && low <= *end);
        let track = in_the_way.map(|(_, track)| track + 1).max().unwrap_or(0);
        laid.push(((low, high), track));
        track
    };
    while let Some(&first) = waiting.first() {
        // A net may leave where another enters only after that one has turned away.
        let is_free = |net: &usize| {
            !waiting.iter().any(|other| other != net && nets[*net].exits.contains(&nets[*other].entry))
        };
        let mut by_regret = waiting.clone();
        by_regret.sort_by_key(|net| regrets[*net]);
        if let Some(next) = by_regret.into_iter().find(is_free) {
            routes[next].track = lay(nets[next].span());
            waiting.retain(|net| *net != next);
            waiting.iter().for_each(|net| regrets[*net] -= regret(&nets[*net], &nets[next]));
        } else {
            let blocks = |net: &usize| {
                waiting.iter().any(|other| other != net && nets[*other].exits.contains(&nets[*net].entry))
            };
            let net = waiting.iter().copied().find(blocks).unwrap_or(first);
            let entry = nets[net].entry;
            let near = (1..).flat_map(|step| [entry + step, entry - step]);
            let aside = near.filter(|place| *place >= 0).find(|place| !used.contains(place)).unwrap_or(entry);
            used.push(aside);
            routes[net].detour = Some((lay((entry.min(aside), entry.max(aside))), aside));
            nets[net].entry = aside;
        }
    }
    (routes, laid.iter().map(|(_, track)| track + 1).max().unwrap_or(0))
}
