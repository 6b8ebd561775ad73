//! Anyone's text, made fit for a header, a row or a prompt.

/// `text` on one line, with nothing in it that a terminal would obey.
pub fn one_line(text: &str) -> String {
    words(text).collect::<Vec<_>>().join(" ")
}

/// The same, cut to `most` characters and an ellipsis.
pub fn brief(text: &str, most: usize) -> String {
    let line = words(text).take(most + 1).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty())
}
