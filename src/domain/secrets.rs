//! Spotting a key, a token or a password before it goes into git.

use std::sync::LazyLock;

use regex::Regex;

/// Each shape, and what it is. Where it has a group, that is the secret, which must then not be a placeholder.
const SHAPES: [(&str, &str); 7] = [
    (r"-----BEGIN [A-Z ]*PRIVATE KEY", "a private key"),
    (r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bAIza[0-9A-Za-z_-]{30}", "a cloud key"),
    (
        r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xox[abprs]-|[sr]k[-_])([0-9A-Za-z_-]{20,})",
        "an API token",
    ),
    (r"\beyJ[0-9A-Za-z_-]{10,}\.eyJ[0-9A-Za-z_-]{10,}\.", "a signed token"),
    (r"(?i)\b(?:bearer|basic) +([0-9a-z._~+/=-]{20,})", "an authorization header"),
    (r"[a-z]://[^\s/:@]*:(?<any>[^\s/@]{3,})@", "a password in a URL"),
    (
        r#"(?i)(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)["'`*]* *(?:[:=]| is ) *["'`* ]*([^\s"'`,;]{6,})"#,
        "a password or token",
    ),
];

/// Whether a value only says where the secret is, or stands in for it.
fn is_placeholder(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_variable = value.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        && value.contains('_');
    is_variable
        || value.starts_with(['$', '<', '{', '%', '*', '/', '~', '.'])
        || value.contains(['(', '…'])
        || ["private/", "xxxx", "example", "redacted", "env."].iter().any(|mark| lower.contains(mark))
        || ["password", "pass", "secret"].contains(&lower.as_str())
}

/// Whether a value is no word of prose: it mixes letters with digits, or holds a symbol.
fn is_unwordlike(value: &str) -> bool {
    let value = value.trim_end_matches(['.', '!', '?', ')']);
    value.contains(|c: char| c.is_ascii_alphabetic())
        && value.contains(|c: char| c.is_ascii_digit() || "!#$%&*+@^".contains(c))
}

/// The number of the first line that holds a secret, and what kind it is.
pub fn find(text: &str) -> Option<(usize, &'static str)> {
    static COMPILED: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        SHAPES.iter().filter_map(|(shape, kind)| Some((Regex::new(shape).ok()?, *kind))).collect()
    });
    let first = |(shape, kind): &(Regex, &'static str)| {
        let is_secret = |found: &regex::Captures| {
            found.get(1).is_none_or(|value| {
                !is_placeholder(value.as_str())
                    && (found.name("any").is_some() || is_unwordlike(value.as_str()))
            })
        };
        Some((shape.captures_iter(text).find(is_secret)?.get(0)?.start(), *kind))
    };
    COMPILED.iter().filter_map(first).min().map(|(at, kind)| (1 + text[..at].matches('\n').count(), kind))
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn each_kind_is_found_with_its_line() {
        // Put together here, so that no scanner takes this file for a leak.
        let tail = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6";
        for line in [
            format!("-----BEGIN OPENSSH {}-----", "PRIVATE KEY"),
            format!("id {}{}", "AKIA", "IOSFODNN7ABCDEFG"),
            format!("use ghp_{tail}"),
            format!("key sk-ant-api03-{tail}"),
            format!("eyJ{tail}.eyJ{tail}.{tail}"),
            format!("Authorization: Bearer {tail}"),
            "postgres://shop:opensesame@db/shop".to_owned(),
            "DB_PASSWORD=hunter22".to_owned(),
            "- **Password:** `s3cret!x`".to_owned(),
            "The staging password is tr0ub4dor".to_owned(),
            format!("\"api_key\": \"{tail}\""),
        ] {
            assert_eq!(find(&format!("# Notes\n\n{line}\n")).map(|(line, _)| line), Some(3), "{line}");
        }
    }

    #[test]
    fn talk_of_secrets_is_no_secret() {
        for line in [
            "The password is stored in private/db1.txt",
            "token: $GITHUB_TOKEN2",
            "password: <ask the operator>",
            "The secret is rotated weekly; the token is refreshed.",
            "api_key = os.environ(\"KEY1\")",
            "secret: STRIPE_KEY_2",
            "postgres://user:password@localhost:5432/shop",
            "Fixed in 9b849f1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e6f7a; see task-queue-with-a-very-long-name-2",
            "max_token: 100000",
        ] {
            assert_eq!(find(line), None, "{line}");
        }
    }
}
