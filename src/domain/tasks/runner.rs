//! The `runner` line, whose placeholders reach the shell as variables.

/// Each placeholder, and the variable that stands for it.
pub const PLACEHOLDERS: [(&str, &str); 5] = [
    ("{prompt}", "FLEET_TASK_PROMPT"),
    ("{label}", "FLEET_TASK_LABEL"),
    ("{tz}", "FLEET_TASK_SPEC"),
    ("{home}", "FLEET_TASK_HOME"),
    ("{mcp}", "FLEET_TASK_MCP"),
];

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Parentheses,
    Backticks,
    Double,
    Single,
    /// The single quotes after `-c`, whose text another shell reads.
    Script,
}

/// `line` with a variable for each placeholder, quoted so that it stays one word wherever it stands.
pub fn with_variables(line: &str) -> String {
    let (mut made, mut open, mut rest) = (String::new(), Vec::new(), line);
    while let Some(c) = rest.chars().next() {
        let within = open.last().copied();
        let found = PLACEHOLDERS.iter().find_map(|(text, name)| Some((rest.strip_prefix(text)?, name)));
        // The shell's own `${home}` stays.
        if let Some((after, name)) = found.filter(|_| !made.ends_with('$')) {
            made += &match within {
                Some(Within::Double) => format!("${{{name}}}"),
                Some(Within::Single) => format!("'\"${name}\"'"),
                Some(Within::Script) => with_variables(&rest[..rest.len() - after.len()]),
                _ => format!("\"${name}\""),
            };
            rest = after;
            continue;
        }
        let mut length = c.len_utf8();
        match (c, within) {
            ('\'', Some(Within::Single | Within::Script))
            | ('"', Some(Within::Double))
            | ('`', Some(Within::Backticks))
            | (')', Some(Within::Parentheses)) => drop(open.pop()),
            (_, Some(Within::Single | Within::Script)) => {}
            ('\\', _) => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            ('`', _) => open.push(Within::Backticks),
            ('(', _) if within != Some(Within::Double) || made.ends_with('$') => {
                open.push(Within::Parentheses)
            }
            (_, Some(Within::Double)) => {}
            ('"', _) => open.push(Within::Double),
            ('\'', _) if starts_script(&made) => {
                let end = rest[1..].find('\'').map_or(rest.len(), |at| at + 1);
                made += &format!("'{}", with_variables(&rest[1..end]));
                rest = &rest[end..];
                open.push(Within::Script);
                continue;
            }
            ('\'', _) => open.push(Within::Single),
            _ => {}
        }
        made += &rest[..length];
        rest = &rest[length..];
    }
    made
}

/// Whether the next word is a shell's script, as after `sh -c` or `bash -lc`.
fn starts_script(before: &str) -> bool {
    let mut words = before.split_whitespace().rev();
    words.next().is_some_and(|flag| flag.starts_with('-') && flag.ends_with('c'))
        && words.find(|word| !word.starts_with('-')).is_some_and(|program| program.ends_with("sh"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_placeholder_is_one_word_however_it_is_quoted() {
        for (line, expected) in [
            ("cat {tz}", r#"cat "$T""#),
            (r#"claude -p "$(cat {tz})" {tz}"#, r#"claude -p "$(cat "$T")" "$T""#),
            (r#"echo "read (it's) {tz}x""#, r#"echo "read (it's) ${T}x""#),
            ("echo 'read {tz}'", r#"echo 'read '"$T"''"#),
            (r#"bash -lc 'cat "{tz}" {tz}' {tz}"#, r#"bash -lc 'cat "${T}" "$T"' "$T""#),
            (r#"echo \" {tz} ${home} {other} \"#, r#"echo \" "$T" ${home} {other} \"#),
        ] {
            assert_eq!(super::with_variables(line).replace("FLEET_TASK_SPEC", "T"), expected);
        }
    }
}
