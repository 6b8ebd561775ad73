//! What the last review said, above the diff of the next.

use crate::domain::merge::Objection;
use crate::ui::prelude::*;

/// Its remarks, in at most a quarter of `area`, and then which diff lies below.
pub fn lines(objection: &Objection, since_review: bool, look: Look, area: Rect) -> Vec<Line<'static>> {
    let (theme, room) = (look.theme, usize::from(area.height / 4).max(3));
    let who = objection.by.agent().map_or("You", Prefix::short);
    let mut lines = vec![Line::from(format!("{who} sent it back:").fg(theme.info).bold())];
    let rows = objection.remarks.iter().flat_map(|remark| {
        // The lines of the diff that it quotes are left out.
        let own: Vec<_> = remark.lines().filter(|line| !line.starts_with("> ")).collect();
        wrap(&own.join(" "), area.width.saturating_sub(2).max(20))
    });
    let rows: Vec<_> = rows.collect();
    lines.extend(
        rows.iter().take(room).map(|row| Line::from(vec!["│ ".fg(theme.info), row.clone().fg(theme.text)])),
    );
    let more = if rows.len() > room { "`fleet merge diff` has the rest. " } else { "" };
    let below = if since_review { "Below: only what has changed since." } else { "Below: all of the work." };
    lines.push(look.muted(format!("{more}{below}")).into());
    lines
}
