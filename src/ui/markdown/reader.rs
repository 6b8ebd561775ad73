//! Walks the parser's events, and decides how each thing looks.

use std::mem;

use pulldown_cmark::{BlockQuoteKind, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::Rendered;
use super::page::Page;
use super::table::Table;
use super::wrap::{Breaks, Prose, Row};
use crate::ui::prelude::*;
use crate::ui::theme::Glyphs;

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_GFM);

struct Reader<'a> {
    theme: &'a Theme,
    glyphs: &'a Glyphs,
    page: Page,
    /// The line of the source at which the present event starts.
    line: usize,
    /// The text of the open paragraph, heading or cell.
    prose: Prose,
    /// The style within each open tag.
    styles: Vec<Style>,
    /// The next number of each open list, if it has numbers.
    lists: Vec<Option<u64>>,
    /// The address of each open link, and where its text starts in `prose`.
    links: Vec<(String, usize)>,
    /// The language of the open block of code.
    code: Option<String>,
    table: Option<Table>,
    in_comment: bool,
}

pub fn read(text: &str, width: usize, theme: &Theme, glyphs: &Glyphs) -> Rendered {
    let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut reader = Reader {
        theme,
        glyphs,
        page: Page::new(width),
        line: 1,
        prose: Prose::default(),
        styles: Vec::new(),
        lists: Vec::new(),
        links: Vec::new(),
        code: None,
        table: None,
        in_comment: false,
    };
    let mut options = OPTIONS;
    // The parser would take any two rules with text between them for front matter.
    options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, text.starts_with("---"));
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        reader.line = 1 + line_ends.partition_point(|end| *end < range.start);
        reader.event(event);
    }
    reader.page.finish()
}

impl Reader<'_> {
    fn event(&mut self, event: Event<'_>) {
        let theme = self.theme;
        match event {
            Event::Start(tag) => {
                let style = self.style().patch(self.look(&tag));
                self.start(tag);
                self.styles.push(style);
            }
            Event::End(tag) => {
                self.styles.pop();
                self.end(tag);
            }
            Event::Text(text) if self.code.is_some() => self.code_lines(&text),
            Event::Code(text) => self.write(&text, Style::new().fg(theme.info).bg(theme.bar)),
            Event::Html(html) => self.html_line(&html),
            Event::InlineHtml(html) if matches!(&*html, "<br>" | "<br/>" | "<br />") => {
                self.write("\n", Style::new())
            }
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            // In a note by a programmer, `Vec<String>` is more often meant as text than as a tag.
            Event::Text(text) | Event::InlineHtml(text) => self.write(&text, Style::new()),
            Event::SoftBreak => self.write(" ", Style::new()),
            Event::HardBreak => self.write("\n", Style::new()),
            Event::TaskListMarker(true) => self.write(&format!("[{}] ", self.glyphs.check), theme.success),
            Event::TaskListMarker(false) => self.write("[ ] ", theme.muted),
            Event::Rule => {
                self.flush();
                self.rule(theme.border);
                self.page.gap();
            }
            _ => {}
        }
    }

    /// How the text within `tag` differs from that around it.
    fn look(&self, tag: &Tag<'_>) -> Style {
        let (theme, plain) = (self.theme, Style::new());
        match tag {
            Tag::Heading { level: HeadingLevel::H1 | HeadingLevel::H2, .. } => plain.fg(theme.accent).bold(),
            Tag::Heading { level: HeadingLevel::H3, .. } | Tag::Strong | Tag::TableHead => plain.bold(),
            Tag::Heading { .. } => plain.fg(theme.muted).bold(),
            Tag::BlockQuote(None) => plain.fg(theme.muted),
            Tag::Emphasis => plain.italic(),
            Tag::Strikethrough => plain.crossed_out(),
            Tag::Link { .. } => plain.fg(theme.accent).underlined(),
            Tag::Image { .. } => plain.fg(theme.muted).italic(),
            _ => plain,
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::TableCell => return,
            Tag::Link { dest_url, .. } => {
                return self.links.push((dest_url.into_string(), self.prose.text().len()));
            }
            Tag::Image { .. } => return self.write("[image: ", self.theme.faint),
            // The text of a tight list's item is in no paragraph, so the next block ends it.
            _ => self.flush(),
        }
        match tag {
            Tag::BlockQuote(kind) => self.quote(kind),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => self.code = Some(info.to_lowercase()),
            Tag::CodeBlock(_) | Tag::MetadataBlock(_) => self.code = Some(String::new()),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", mem::replace(number, *number + 1)),
                    _ => format!("{} ", self.glyphs.bullet),
                };
                let color = if self.lists.len() > 1 { self.theme.faint } else { self.theme.accent };
                self.page.indent(Span::styled(marker, color));
            }
            Tag::Table(alignments) => self.table = Some(Table { alignments, rows: Vec::new() }),
            Tag::TableHead | Tag::TableRow => {
                self.table.iter_mut().for_each(|table| table.rows.push(Vec::new()))
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Link => self.address(),
            TagEnd::Image => self.write("]", self.theme.faint),
            TagEnd::TableCell => {
                if let Some(row) = self.table.as_mut().and_then(|table| table.rows.last_mut()) {
                    row.push(mem::take(&mut self.prose));
                }
            }
            TagEnd::Item => {
                self.flush();
                self.page.outdent();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                if self.lists.is_empty() {
                    self.page.gap();
                }
            }
            TagEnd::Emphasis
            | TagEnd::Strong
            | TagEnd::Strikethrough
            | TagEnd::TableHead
            | TagEnd::TableRow => {}
            block => self.end_block(block),
        }
    }

    fn end_block(&mut self, block: TagEnd) {
        self.flush();
        (self.code, self.in_comment) = (None, false);
        if let Some(table) = self.table.take() {
            table.lay_out(&mut self.page, self.theme, self.glyphs);
        }
        match block {
            TagEnd::Heading(HeadingLevel::H1) => self.rule(self.theme.accent),
            TagEnd::Heading(HeadingLevel::H2) => return self.rule(self.theme.border),
            // A lesser heading sits right on its text.
            TagEnd::Heading(_) => return,
            TagEnd::BlockQuote(_) => self.page.outdent(),
            _ => {}
        }
        self.page.gap();
    }

    fn quote(&mut self, kind: Option<BlockQuoteKind>) {
        let (title, color) = match kind {
            None => ("", self.theme.faint),
            Some(BlockQuoteKind::Note) => ("Note", self.theme.info),
            Some(BlockQuoteKind::Tip) => ("Tip", self.theme.success),
            Some(BlockQuoteKind::Important) => ("Important", self.theme.accent),
            Some(BlockQuoteKind::Warning) => ("Warning", self.theme.warning),
            Some(BlockQuoteKind::Caution) => ("Caution", self.theme.error),
        };
        self.page.quote(Span::styled(format!("{} ", self.glyphs.border.vertical_left), color));
        self.write(title, Style::new().fg(color).bold());
        self.flush();
    }

    /// Shows where the link just ended leads, unless its text says so or it stays within the document.
    fn address(&mut self) {
        let Some((url, start)) = self.links.pop() else { return };
        let text = self.prose.text().get(start..).unwrap_or_default();
        if !url.is_empty() && !url.starts_with('#') && url != text {
            self.write(&format!(" ({url})"), self.theme.faint);
        }
    }

    fn code_lines(&mut self, text: &str) {
        let (theme, room) = (self.theme, self.page.room());
        let is_diff = matches!(self.code.as_deref(), Some("diff" | "patch"));
        let padding = usize::from(room > 8);
        for (line, source_line) in text.lines().zip(self.line..) {
            let color = match line.as_bytes() {
                [b'+', ..] if is_diff => theme.success,
                [b'-', ..] if is_diff => theme.error,
                [b'@', b'@', ..] if is_diff => theme.info,
                _ if ["# ", "//"].iter().any(|mark| line.trim_start().starts_with(mark)) => theme.muted,
                _ => theme.text,
            };
            let style = Style::new().fg(color).bg(theme.bar);
            let mut code = Prose::default();
            code.push(line, style, source_line);
            for text in code.wrap(room - 2 * padding, Breaks::Anywhere) {
                let mut row = Row { source_line, ..Row::default() };
                row.push(" ".repeat(padding), style);
                row.append(text);
                row.push(" ".repeat(room - row.width), style);
                self.page.push(row);
            }
        }
    }

    /// A line of an HTML block is shown as it is, quietly; comments are not shown.
    fn html_line(&mut self, html: &str) {
        let shown = if self.in_comment || html.trim_start().starts_with("<!--") {
            let after = html.split_once("-->").map(|(_, after)| after);
            self.in_comment = after.is_none();
            after.unwrap_or_default()
        } else {
            html
        };
        self.write(shown.trim(), self.theme.muted);
        self.flush();
    }

    fn rule(&mut self, color: Color) {
        self.page.rule(self.glyphs.border.horizontal_top, color, self.line);
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_else(|| self.theme.text.into())
    }

    fn write(&mut self, text: &str, style: impl Into<Style>) {
        self.prose.push(text, self.style().patch(style), self.line);
    }

    fn flush(&mut self) {
        let prose = mem::take(&mut self.prose);
        if !prose.is_empty() {
            prose
                .wrap(self.page.room(), Breaks::BetweenWords)
                .into_iter()
                .for_each(|row| self.page.push(row));
        }
    }
}
