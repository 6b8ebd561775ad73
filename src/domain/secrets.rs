//! Spotting a key, a token or a password before it goes into git.

use std::sync::LazyLock;

use regex::Regex;

/// Each shape, and what it is. Where it has a group, that is the secret, which must then not be a placeholder.
const SHAPES: [(&str, &str); 7] = [
    (r"-----BEGIN [A-Z ]*PRIVATE KEY", "a private key"),
    (r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bAIza[0-9A-Za-z_-]{30}", "a cloud key"),
    (
        r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|xox[abprs]-|[sr]k[-_])([0-9A-Za-z_-]{20,})",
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

/// Places in [`SHAPES`].
const PRIVATE_KEY: usize = 0;
const CLOUD_KEY: usize = 1;
const URL_PASSWORD: usize = 5;
const ASSIGNMENT: usize = 6;

/// Words of a path that say that its passwords are made up.
const SAMPLE_WORDS: [&str; 17] = [
    "test", "tests", "testdata", "testing", "spec", "specs", "fixture", "fixtures", "mock", "mocks",
    "example", "examples", "sample", "template", "dist", "doc", "docs",
];

/// The endings of files in which a value needs no quotes.
const SETTINGS_ENDINGS: [&str; 10] =
    [".env", ".ini", ".cfg", ".conf", ".properties", ".yml", ".yaml", "rc", "credentials", ".txt"];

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

/// Whether a value is the name of a method or a size, such as `PBKDF2-hashed` or `256-bit`.
fn is_term(value: &str) -> bool {
    const TERM: &str = r"base-?(?:16|32|58|62|64|85)(?:url)?|sha-?(?:1|2|3|224|256|384|512)|md5|pbkdf2|argon2(?:id|i|d)?|(?:aes|rsa|hs|rs|es|ps)-?(?:128|192|256|384|512|2048|3072|4096)|utf-?(?:8|16)|oauth-?2(?:\.[01])?|x\.?509|uuid-?v?[1-8]|(?:ed|x)25519|x?chacha20|poly1305|pkcs#?(?:1|7|8|12)|blake(?:2[bs]?|3)|\d{1,4}-(?:bit|byte|char|character|digit|minute|hour|day)s?";
    const HOW: &str = "hashed|encoded|signed|encrypted|derived|based|long|gcm|cbc";
    static TERMS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?i)^(?:hmac-)?(?:{TERM})(?:[-/](?:{TERM}|{HOW}))*[.:!?)]*$"))
            .expect("a fixed pattern")
    });
    TERMS.is_match(value)
}

/// One match of a shape.
struct Found<'a> {
    /// Its place in [`SHAPES`].
    shape: usize,
    start: usize,
    end: usize,
    /// The secret itself, where the shape has more than that.
    value: Option<regex::Match<'a>>,
}

fn matches(text: &str) -> impl Iterator<Item = impl Iterator<Item = Found<'_>>> {
    static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        SHAPES.iter().map(|(shape, _)| Regex::new(shape).expect("a fixed pattern")).collect()
    });
    COMPILED.iter().enumerate().map(move |(shape, regex)| {
        let is_secret = |found: &regex::Captures| {
            found.get(1).is_none_or(|value| {
                !is_placeholder(value.as_str())
                    && (found.name("any").is_some()
                        || (is_unwordlike(value.as_str()) && !is_term(value.as_str())))
            })
        };
        regex.captures_iter(text).filter(is_secret).filter_map(move |found| {
            let whole = found.get(0)?;
            Some(Found { shape, start: whole.start(), end: whole.end(), value: found.get(1) })
        })
    })
}

fn first(text: &str, counts: impl Fn(&Found) -> bool) -> Option<(usize, &'static str)> {
    let found = matches(text).filter_map(|mut all| all.find(&counts)).min_by_key(|found| found.start)?;
    Some((1 + text[..found.start].matches('\n').count(), SHAPES[found.shape].1))
}

/// The number of the first line that holds a secret, and what kind it is.
pub fn find(text: &str) -> Option<(usize, &'static str)> {
    first(text, |_| true)
}

/// Whether a value has a long run that mixes letters and digits. Generated keys have one, and names do not.
fn looks_random(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        run.len() >= 16
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    })
}

/// Whether a file is a key store. Its contents cannot be read, so its name must tell.
pub fn is_key_store(path: &str) -> bool {
    [".p12", ".pfx", ".jks", ".keystore"].iter().any(|ending| path.to_lowercase().ends_with(ending))
}

/// Like [`find`], for the new lines of a file in a repo.
///
/// Code is full of `token = next_token2` and of passwords for tests, so it takes more to raise an alarm than in prose.
pub fn find_in_file(path: &str, text: &str, is_new: impl Fn(&str) -> bool) -> Option<(usize, &'static str)> {
    let lower = path.to_lowercase();
    let name = lower.rsplit('/').next().unwrap_or_default();
    let is_sample =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| SAMPLE_WORDS.contains(&word));
    let is_settings =
        name.starts_with(".env") || SETTINGS_ENDINGS.iter().any(|ending| name.ends_with(ending));
    first(text, |found| {
        let line =
            text[text[..found.start].rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default();
        let (value, after) = (found.value.map_or("", |value| value.as_str()), &text[found.end..]);
        let is_quoted = found.value.is_some_and(|value| text[..value.start()].ends_with(['"', '\'']));
        match found.shape {
            PRIVATE_KEY => {
                // A key that is replaced keeps its first line, and code that parses keys has no second.
                let rest = after.trim_start_matches([' ', 'B', 'L', 'O', 'C', 'K']).trim_start_matches('-');
                let body =
                    rest.trim_start_matches(['\r', '\n', ' ', '\t']).lines().next().unwrap_or_default();
                let is_inline = rest
                    .trim_start_matches("\\r")
                    .strip_prefix("\\n")
                    .is_some_and(|key| key.starts_with(char::is_alphanumeric));
                let is_below = rest.starts_with(['\r', '\n']) && body.starts_with(char::is_alphanumeric);
                (is_inline && is_new(line)) || (is_below && is_new(body))
            }
            _ if !is_new(line) => false,
            CLOUD_KEY => !text[found.start..found.end].contains("EXAMPLE"),
            URL_PASSWORD => {
                let host = after
                    .split(|c: char| !c.is_alphanumeric() && !"-.".contains(c))
                    .next()
                    .unwrap_or_default();
                let is_real = host.contains('.') && !host.contains("example") && !host.starts_with("127.");
                looks_random(value) || (!is_sample && is_unwordlike(value) && (is_real || is_settings))
            }
            ASSIGNMENT if is_sample => is_quoted && value.len() >= 32 && looks_random(value),
            ASSIGNMENT => {
                (is_quoted && value.len() >= 8)
                    || is_settings
                    || (looks_random(value) && !value.contains(['.', '_']))
            }
            _ => found.value.is_none() || looks_random(value),
        }
    })
}

/// Whether this word of a command line is a flag whose value is a secret, such as `--api-key`.
pub fn is_secret_flag(word: &str) -> bool {
    word.starts_with("--")
        && ["password", "passwd", "passphrase", "secret", "token", "api-key", "apikey", "api_key"]
            .iter()
            .any(|end| word.to_lowercase().ends_with(end))
}

/// `text` with `pointer` in place of each line that holds a secret, and of each private key.
pub fn redact(text: &str, pointer: &str) -> String {
    let (mut kept, mut in_key) = (String::new(), false);
    for line in text.lines() {
        let is_secret = find(line).is_some();
        if !in_key {
            kept.extend([if is_secret { pointer } else { line }, "\n"]);
        }
        in_key = (in_key || (is_secret && line.contains("-----BEGIN"))) && !line.contains("-----END");
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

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
            "The password is base64-hunter22".to_owned(),
            "password: sha1-opensesame".to_owned(),
            "- **Password:** `s3cret!x`".to_owned(),
            "The staging password is tr0ub4dor".to_owned(),
            format!("\"api_key\": \"{tail}\""),
        ] {
            assert_eq!(find(&format!("# Notes\n\n{line}\n")).map(|(line, _)| line), Some(3), "{line}");
        }
    }

    #[test]
    fn a_repos_file_raises_an_alarm_for_a_secret_and_not_for_code_about_one() {
        let (tail, key) = ("a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6", "PRIVATE KEY-----");
        for (path, text, alarms) in [
            ("id", format!("-----BEGIN OPENSSH {key}\nb3Bl\n"), true),
            ("account.json", format!(r#""key": "-----BEGIN {key}\nMIIE""#), true),
            ("pem.py", format!("HEADER = '-----BEGIN RSA {key}'\nfooter = 1"), false),
            ("tests/login.py", format!("use('ghp_{tail}')"), true),
            ("site.css", ".sk-folding-cube-2-of-the-spinner {}".to_owned(), false),
            (".env", "DB_PASSWORD=hunter22".to_owned(), true),
            (".env.example", "DB_PASSWORD=hunter22".to_owned(), false),
            ("settings.py", "PASSWORD = 'hunter22'".to_owned(), true),
            ("tests/login.py", "login(password='hunter22')".to_owned(), false),
            ("lexer.py", "token = self.tokens2[0]".to_owned(), false),
            ("deploy.sh", format!("export API_KEY={tail}"), true),
            ("compose.yml", "url: postgres://shop:shop@db/shop".to_owned(), false),
            ("db.js", "connect('postgres://shop:s3cretive@db.shop.io/shop')".to_owned(), true),
        ] {
            assert_eq!(find_in_file(path, &text, |_| true).is_some(), alarms, "{path}: {text}");
            assert_eq!(find_in_file(path, &text, |_| false), None, "{path}: {text}");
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
            "The client password is PBKDF2-hashed and never stored.",
            "The token is base64url-encoded.",
            "The API key is SHA-256 hashed.",
            "secret: HMAC-SHA256",
            "The secret key is 256-bit, and the token is RS256/ES256-signed.",
        ] {
            assert_eq!(find(line), None, "{line}");
        }
    }

    #[test]
    fn a_private_key_goes_whole() {
        let text =
            format!("a\n-----BEGIN {0}-----\nAAAA\n-----END {0}-----\nb\ntoken=hunter22\n", "PRIVATE KEY");
        assert_eq!(redact(&text, "[gone]"), "a\n[gone]\nb\n[gone]\n");
    }
}
