//! Patterns as people type them. Taken to the letter, each of these slips would match no file and so guard nothing.

/// The patterns that one text means.
pub fn patterns(text: &str) -> Vec<String> {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices().filter(|(at, _)| !text[..*at].ends_with('\\')) {
        depth += i32::from("{[".contains(c)) - i32::from("}]".contains(c));
        if c == ',' && depth == 0 && (text[at + 1..].starts_with(' ') || text[..at].ends_with(['*', '/'])) {
            pieces.push(&text[start..at]);
            start = at + 1;
        }
    }
    pieces.extend(Some(&text[start..]).filter(|rest| start == 0 || !rest.trim().is_empty()));
    pieces.into_iter().map(|piece| with_slashes(unquoted(piece.trim()))).collect()
}

/// Without the quotes of a word processor, which YAML takes for text.
fn unquoted(text: &str) -> &str {
    const CURLY: [char; 7] = ['“', '”', '„', '‘', '’', '«', '»'];
    text.strip_prefix(CURLY).and_then(|rest| rest.strip_suffix(CURLY)).unwrap_or(text)
}

/// Gives a Windows path slashes. It is known by having none, and a backslash before something that needs no escape.
fn with_slashes(text: &str) -> String {
    let begins_name = |rest: &str| rest.starts_with(char::is_alphanumeric) || rest.starts_with("**");
    match !text.contains('/') && text.split('\\').skip(1).any(begins_name) {
        true => text.replace('\\', "/"),
        false => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn slips_are_understood_and_all_else_is_left() {
        for (text, meant) in [
            ("“src/api/**”", &["src/api/**"][..]),
            ("src/api/**, docs/api.md", &["src/api/**", "docs/api.md"]),
            ("‘a/’, ‘b/’", &["a/", "b/"]),
            ("a/**,b/**,", &["a/**", "b/**"]),
            (r"src\api\**", &["src/api/**"]),
            (r"src\**", &["src/**"]),
            ("src/{a*,b}/**", &["src/{a*,b}/**"]),
            (r"docs/Smith\, John.md", &[r"docs/Smith\, John.md"]),
            ("data/a,b.csv", &["data/a,b.csv"]),
            (r"\#notes", &[r"\#notes"]),
            ("docs/what’s new’", &["docs/what’s new’"]),
            ("", &[""]),
        ] {
            assert_eq!(super::patterns(text), meant, "{text}");
        }
    }
}
