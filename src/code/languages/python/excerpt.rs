//! Cutting the statements that import out of a Python file, so that the rest need not be parsed.

pub struct Excerpt {
    /// Those statements, without their indentation.
    pub text: String,
    /// For each of its lines: the number that it has in the file, and whether only a type checker gets there.
    pub rows: Vec<(u32, bool)>,
}

/// None if brackets or quotes do not pair up.
pub fn of(source: &str) -> Option<Excerpt> {
    let mut excerpt = Excerpt { text: String::new(), rows: Vec::new() };
    // The indentation of the `if TYPE_CHECKING:` that the statement is under.
    let mut guard: Option<usize> = None;
    let (mut start, mut number, mut counted) = (0, 1, 0);
    while start < source.len() {
        let indent =
            source.as_bytes()[start..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let (end, imports) = end_of_statement(source.as_bytes(), start + indent)?;
        let statement = source.get(start + indent..end)?;
        if !statement.starts_with('#') && !statement.trim_start().is_empty() {
            guard.take_if(|own| indent <= *own);
            if imports {
                number +=
                    source.as_bytes()[counted..start].iter().filter(|byte| **byte == b'\n').count() as u32;
                counted = start;
                excerpt.text.extend([statement, "\n"]);
                excerpt
                    .rows
                    .extend((number..).zip(statement.split('\n')).map(|(row, _)| (row, guard.is_some())));
            } else if let Some(rest) = statement.strip_prefix("if ").or(statement.strip_prefix("elif "))
                && rest.split_once(':').is_some_and(|(condition, _)| super::is_for_types(condition))
            {
                guard.get_or_insert(indent);
            }
        }
        start = end + 1;
    }
    Some(excerpt)
}

/// Where the logical line that begins at `at` ends, and whether it has the keyword `import`.
fn end_of_statement(bytes: &[u8], mut at: usize) -> Option<(usize, bool)> {
    let is_word = |at: usize| bytes.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let (mut depth, mut imports) = (0_usize, false);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'\n' if depth == 0 => break,
            b'#' => at += bytes[at..].iter().take_while(|byte| **byte != b'\n').count() - 1,
            b'\\' => at += 1 + usize::from(bytes.get(at + 1) == Some(&b'\r')),
            b'"' | b'\'' => at = end_of_string(bytes, at)?,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            b'i' if bytes[at..].starts_with(b"import") => {
                imports |= !is_word(at.wrapping_sub(1)) && !is_word(at + 6)
            }
            _ => {}
        }
        at += 1;
    }
    (depth == 0).then_some((at.min(bytes.len()), imports))
}

/// The place of the last quote of the string that begins at `start`.
fn end_of_string(bytes: &[u8], start: usize) -> Option<usize> {
    let triple = [bytes[start]; 3];
    let quotes = if bytes[start..].starts_with(&triple) { &triple[..] } else { &triple[..1] };
    let mut at = start + quotes.len();
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 1 + usize::from(bytes.get(at + 1) == Some(&b'\r')),
            b'\n' if quotes.len() == 1 => return None,
            byte if byte == triple[0] && bytes[at..].starts_with(quotes) => {
                return Some(at + quotes.len() - 1);
            }
            _ => {}
        }
        at += 1;
    }
}
