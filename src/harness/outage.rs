//! Telling a usage limit or a lost login from a CLI's other errors, and reading when a limit ends.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::Regex;
use serde::Deserialize;

use super::pattern::Pattern;
use crate::domain::outage::Outage;
use crate::term::emulator::Terminal;

/// The `outages` of a harness.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    /// Finds `said`, the error that ended the last turn, on the screen of a CLI whose hooks do not give it.
    error: Option<Pattern>,
    limit: Option<Pattern>,
    login: Option<Pattern>,
    /// A menu that a limit opens: what it `said`, and the `key` that leaves it with nothing bought or changed.
    menu: Option<Pattern>,
    /// How to log in again.
    pub hint: Option<String>,
}

impl Rules {
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        [&self.error, &self.limit, &self.login, &self.menu].into_iter().flatten()
    }

    /// The outage, if any, behind a turn that ended in an error, and the CLI's words for it.
    pub fn in_error(&self, hooked: Option<&str>, terminal: &Terminal) -> Option<(Outage, String)> {
        let shown = || self.error.as_ref()?.group(&text(terminal), "said");
        let said = one_line(&hooked.map(str::to_owned).or_else(shown)?);
        let fits = |pattern: &Option<Pattern>| pattern.as_ref().is_some_and(|pattern| pattern.matches(&said));
        let outage =
            if fits(&self.login) { Outage::Login } else { fits(&self.limit).then_some(Outage::Limit)? };
        Some((outage, said))
    }

    /// What a limit's menu says, and the key that leaves it, if one is open.
    pub fn menu(&self, terminal: &Terminal) -> Option<(String, String)> {
        let (menu, text) = (self.menu.as_ref()?, text(terminal));
        let key = menu.group(&text, "key")?;
        Some((one_line(&menu.group(&text, "said").unwrap_or_default()), key))
    }
}

fn text(terminal: &Terminal) -> String {
    terminal.text().replace('\u{a0}', " ")
}

/// Undoes wrapping and frames.
fn one_line(text: &str) -> String {
    const LONGEST: usize = 600;
    let words: Vec<_> = text.split_whitespace().filter(|word| *word != "│").collect();
    words.join(" ").chars().filter(|c| !c.is_control()).take(LONGEST).collect()
}

/// When a limit ends, if `said` tells. A time that names no zone is in that of `now`.
pub fn reset_time(said: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    by_the_clock(said, now).or_else(|| now.timestamp().checked_add(wait(said)?).ok())
}

fn by_the_clock(said: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    static CLOCK: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?i)(?:resets|again)(?: at| on)? (?:(?<month>[a-z]{3}) (?<day>\d\d?)(?:st|nd|rd|th)?,?(?: \d{4},?)?(?: at)? )?",
            r"(?<hour>\d\d?)(?::(?<minute>\d\d))? ?(?<half>[ap])m",
            r"(?: \((?<zone>[\w/+-]+)\)| GMT(?<sign>[+-])(?<hours>\d\d?)(?::(?<minutes>\d\d))?)?"
        ))
        .ok()
    });
    let found = CLOCK.as_ref()?.captures(said)?;
    let part = |name| found.name(name).map(|part| part.as_str());
    let number = |name| part(name).and_then(|digits| digits.parse::<i8>().ok()).unwrap_or(0);
    let zone = match part("sign") {
        Some(sign) => {
            let seconds = i32::from(number("hours")) * 3600 + i32::from(number("minutes")) * 60;
            Offset::from_seconds(if sign == "-" { -seconds } else { seconds }).ok().map(TimeZone::fixed)
        }
        None => part("zone").and_then(|name| TimeZone::get(name).ok()),
    };
    let zone = zone.unwrap_or_else(|| now.time_zone().clone());
    let hour = number("hour") % 12 + if part("half")?.eq_ignore_ascii_case("p") { 12 } else { 0 };
    let time = Time::new(hour, number("minute"), 0, 0).ok()?;
    let today = zone.to_datetime(now.timestamp()).date();
    let days = match part("month") {
        Some(month) => [today.year(), today.year() + 1]
            .map(|year| Date::strptime("%Y %b %d", format!("{year} {month} {}", number("day"))).ok()),
        None => [Some(today), today.tomorrow().ok()],
    };
    // A time that has only just passed is not tomorrow's. The seconds are never shown, so a minute is added.
    let times = days.into_iter().flatten().filter_map(|day| zone.to_timestamp(day.to_datetime(time)).ok());
    let next =
        times.into_iter().find(|at| now.timestamp().duration_since(*at) < SignedDuration::from_mins(15))?;
    next.checked_add(SignedDuration::from_mins(1)).ok()
}

fn wait(said: &str) -> Option<SignedDuration> {
    static WAIT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?:resets?|again|retry) (?:in|after) (?:(?<d>\d+) ?d(?:ays?)? ?)?(?:(?<h>\d+) ?h(?:ours?)? ?)?",
            r"(?:(?<m>\d+) ?m(?:inutes?)? ?)?(?:(?<s>\d+)(?:\.\d+)? ?s(?:econds?)?)?\b"
        ))
        .ok()
    });
    let found = WAIT.as_ref()?.captures(said)?;
    let seconds =
        |(name, unit): (&str, i64)| Some(i64::from(found.name(name)?.as_str().parse::<u32>().ok()?) * unit);
    let total: i64 = [("d", 86400), ("h", 3600), ("m", 60), ("s", 1)].into_iter().filter_map(seconds).sum();
    (total > 0).then(|| SignedDuration::from_secs(total + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cli_s_reset_time_is_read() {
        let now = "2026-12-25T12:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(TimeZone::UTC);
        for (said, expected) in [
            ("You've hit your limit · resets 8pm (Asia/Tbilisi)", Some("2026-12-25T16:01:00Z")),
            ("You've hit your limit · resets 1:30am (Asia/Dhaka)", Some("2026-12-25T19:31:00Z")),
            ("resets Jan 2, 10am", Some("2027-01-02T10:01:00Z")),
            ("or try again at Dec 26th, 2026 3:46 PM.", Some("2026-12-26T15:47:00Z")),
            ("Try again at 11:55 AM.", Some("2026-12-25T11:56:00Z")),
            ("Access resets at 10:57 PM GMT-3.", Some("2026-12-26T01:58:00Z")),
            ("try again in 1 day 2 hours 3 minutes.", Some("2026-12-26T14:03:01Z")),
            ("Your quota will reset after 1h2m3s.", Some("2026-12-25T13:02:04Z")),
            ("try again in 20ms", None),
            ("resets 9:99pm", None),
            ("Try again later.", None),
        ] {
            assert_eq!(reset_time(said, &now).map(|at| at.to_string()).as_deref(), expected, "{said}");
        }
    }
}
