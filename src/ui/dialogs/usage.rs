//! What the agents have spent: a column for each day, and for one of them who spent it and who woke them.

use jiff::civil::Date;

use super::Needs;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::usage::{self, Gauge, Scope, Spend, brief};
use crate::ui::prelude::*;

const WIDTH: u16 = 72;
/// The cells of one day's column, with the gap after it.
const COLUMN: usize = 6;
const CHART_ROWS: u64 = 4;
/// A cell filled from below, by eighths.
const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
/// The cells that the figures after a bar take.
const FIGURES: usize = 29;

#[derive(Default)]
pub struct UsageChart {
    /// How many days before today the chosen one is.
    back: u16,
    scroll: Scroll,
}

/// `part` of `whole`, in `steps`. Anything at all is one step.
fn scaled(part: u64, whole: u64, steps: u64) -> u64 {
    (u128::from(part.min(whole)) * u128::from(steps)).div_ceil(whole.max(1).into()) as u64
}

/// The colour of a total, by how near its budget it is.
pub fn gauge_color(look: Look, scope: &Scope, gauge: Option<Gauge>) -> Color {
    match gauge {
        _ if look.world.usage.is_stopped(scope) => look.theme.error,
        Some(gauge) if gauge.is_low() => look.theme.warning,
        _ => look.theme.muted,
    }
}

impl UsageChart {
    fn day(&self, look: Look) -> Date {
        usage::first_of(self.back.saturating_add(1), look.world.today())
    }

    /// The page of days that holds the chosen one.
    fn chart(&self, look: Look, cols: u16) -> Vec<Line<'static>> {
        let (theme, chosen) = (look.theme, self.day(look));
        let count = (cols / COLUMN as u16).max(1);
        let last = usage::first_of((self.back - self.back % count).saturating_add(1), look.world.today());
        let days = (1..=count).rev().map(|back| usage::first_of(back, last));
        let days: Vec<_> = days.map(|day| (day, look.world.usage.spent(None, day).tokens())).collect();
        let most = days.iter().map(|(_, tokens)| *tokens).max().unwrap_or(0);
        let row = |cell: &dyn Fn(Date, u64) -> Span<'static>| {
            Line::from_iter(days.iter().flat_map(|(day, tokens)| [cell(*day, *tokens), " ".into()]))
        };
        // The row above the highest column is for its figure.
        let bars = (0..=CHART_ROWS).rev().map(|level| {
            row(&|day, tokens| {
                let height = scaled(tokens, most, CHART_ROWS * 8);
                let (bar, figure) =
                    if day == chosen { (theme.accent, theme.text) } else { (theme.faint, theme.muted) };
                match height.saturating_sub(level * 8).min(8) as usize {
                    0 if tokens > 0 && level == height.div_ceil(8) => {
                        format!("{:^5}", brief(tokens)).fg(figure)
                    }
                    0 if level == 0 => "  ·  ".fg(theme.faint),
                    1.. if look.is_ascii() => "#####".fg(bar),
                    eighths => EIGHTHS[eighths].repeat(COLUMN - 1).fg(bar),
                }
            })
        });
        let names = row(&|day, _| {
            let name = format!("{} {:>2}", &day.strftime("%a").to_string()[..2], day.day());
            if day == chosen { name.fg(theme.accent).bold().reversed() } else { look.muted(name) }
        });
        bars.chain([names]).collect()
    }

    fn lines(&self, look: Look, cols: u16) -> Vec<Line<'static>> {
        let Look { world, theme, .. } = look;
        let day = self.day(look);
        let rows = || world.usage.rows(day).take_while(|row| row.day == day);
        let total = world.usage.spent(None, day);
        let agents = usage::ranked(rows(), |row| row.agent.party());
        let wakers = usage::by_waker(rows());
        let names =
            agents.iter().chain(&wakers).map(|(who, _)| usize::from(width(who.short()))).fold(6, usize::max)
                + 2;
        let room = usize::from(cols).saturating_sub(names + FIGURES).max(4);
        let bar = |name: Span<'static>, part: u64, whole: u64, color: Color| {
            let filled = scaled(part, whole, room as u64) as usize;
            let name = Span { content: format!("{:names$}", name.content).into(), ..name };
            vec![name, "━".repeat(filled).fg(color), "─".repeat(room - filled).fg(theme.border)]
        };
        let budget = |scope: &Scope| {
            let gauge = world.usage.gauge(world.budget, scope, day)?;
            let state =
                if world.usage.is_stopped(scope) && gauge.is_spent() { "stopped" } else { "of budget" };
            Some(format!(" {:>3}% {state:9}", gauge.percent()).fg(gauge_color(look, scope, Some(gauge))))
        };
        let share = |(who, spend): &(Party, Spend), is_spender: bool| {
            let name = look.party(who);
            let color = name.style.fg.unwrap_or(theme.muted);
            let mut line = bar(name, spend.tokens(), total.tokens(), color);
            line.push(format!(" {:>5}", brief(spend.tokens())).fg(theme.text));
            line.extend(budget(&who.agent().cloned()).filter(|_| is_spender));
            line.extend(spend.cost_text().map(|cost| look.muted(format!(" {cost:>7}"))));
            Line::from(line)
        };
        let name = if self.back == 0 { "Today".to_owned() } else { day.strftime("%a %-d %b").to_string() };
        let mut lines = self.chart(look, cols);
        lines.push(Line::default());
        let mut heading = Line::from(format!("{name}: {total}").fg(theme.text).bold());
        heading.spans.extend(
            (total.cache_read > 0).then(|| look.muted(format!(" ({} from cache)", brief(total.cache_read)))),
        );
        lines.push(heading);
        if let Some(gauge) = world.usage.gauge(world.budget, &None, day) {
            let color = gauge_color(look, &None, Some(gauge));
            let mut line = bar(look.muted("budget"), gauge.spent.count, gauge.limit.count, color);
            let stopped = if world.usage.is_stopped(&None) && gauge.is_spent() { ", stopped" } else { "" };
            line.push(
                format!(
                    " {:>4}% of {}{stopped}",
                    gauge.percent(),
                    gauge.limit.to_string().trim_end_matches(" tokens")
                )
                .fg(color),
            );
            lines.push(line.into());
        }
        if agents.is_empty() {
            lines.push(look.muted("Tokens show here as agents take their turns.").into());
            return lines;
        }
        for (title, shares, is_spender) in [("Spent by", &agents, true), ("Woken by", &wakers, false)] {
            lines.extend([Line::default(), look.muted(title).bold().into()]);
            lines.extend(shares.iter().map(|entry| share(entry, is_spender)));
        }
        lines
    }
}

fn budget_need<'a>(look: Look<'a>) -> Option<&'a Need> {
    look.world.needs.iter().find(|need| matches!(need.kind, NeedKind::Budget { .. }))
}

impl Dialog for UsageChart {
    fn title(&self, _: Look) -> String {
        "Usage".to_owned()
    }

    /// It keeps today's height as the day changes.
    fn size(&self, look: Look, _: Size) -> Size {
        let rows = Self::default().lines(look, WIDTH).len().clamp(16, 99);
        Size { cols: WIDTH, rows: rows as u16 }
    }

    fn hints(&self, look: Look) -> Vec<(Nav, &'static str)> {
        let allow = budget_need(look).map(|_| (Nav::Open, "allow more"));
        let more = (!self.scroll.is_at_end()).then_some((Nav::PageDown, "more"));
        let days = [(Nav::Left, "earlier"), (Nav::Right, "later")];
        days.into_iter().chain(allow).chain(more).chain([(Nav::Back, "close")]).collect()
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        (self.scroll.lines, self.scroll.height) = (self.lines(look, area.width), area.height);
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.scroll.draw(canvas, area);
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        match nav {
            Nav::Back => return vec![Step::Close],
            Nav::Open if let Some(need) = budget_need(look) => {
                return vec![Step::Close, Step::open(Needs::at(Some(&need.id)))];
            }
            Nav::Left => self.back = self.back.saturating_add(1),
            Nav::Right => self.back = self.back.saturating_sub(1),
            _ => self.scroll.nav(nav),
        }
        Vec::new()
    }
}
