//! How fast each agent calls, so that one that is caught in a loop cannot crowd out the rest or fill the disk.

use std::collections::HashMap;

use super::Span;
use super::prelude::*;

const MINUTE: Span = Span::seconds(60);

/// For each agent, when its current minute ends and how many calls it has made in it.
#[derive(Debug, Default)]
pub struct RateLimit(HashMap<Prefix, (Timestamp, usize)>);

impl RateLimit {
    /// Counts a call, and refuses one that is over `limit` in the agent's minute. A limit of 0 is none.
    pub fn admit(&mut self, agent: &Prefix, limit: usize, now: Timestamp) -> Result<()> {
        if self.0.get(agent).is_none_or(|(end, _)| *end <= now) {
            self.0.retain(|_, (end, _)| now < *end);
        }
        let (end, calls) = self.0.entry(agent.clone()).or_insert((MINUTE.after(now), 0));
        *calls += 1;
        if limit == 0 || *calls <= limit {
            return Ok(());
        }
        Err(refusal!(
            "{agent} has made more than {limit} calls in a minute (limits.calls)",
            format!("end any loop that calls fleet; calls are taken again in {}", Span::between(now, *end))
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agent_has_a_minute_of_its_own() {
        let (mut pace, at) = (RateLimit::default(), |second| Timestamp::from_second(second).unwrap());
        let calls = [("a", 0), ("a", 1), ("a", 59), ("b", 59), ("a", 60), ("b", 61), ("b", 62)];
        let admitted =
            calls.map(|(agent, second)| pace.admit(&agent.parse().unwrap(), 2, at(second)).is_ok());
        assert_eq!(admitted, [true, true, false, true, true, true, false]);
    }
}
