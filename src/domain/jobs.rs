//! Agents that are there for one small job: what they are called.

use super::Prefix;

/// Words that tell no job from another.
const FILLERS: &str = "a an the this that these those it its is are was be been to of in on at for from by with and or \
                       but so as if then please can could would should will you we i me my our your do does just all";

/// A name has at most this many words, and room for them in the roster's column.
const WORDS: usize = 3;
const LONGEST: usize = 20;

/// The first name, made of the first telling words of `prompt`, that `is_free`.
pub fn name(prompt: &str, is_free: impl Fn(&Prefix) -> bool) -> Prefix {
    let stem = stem(prompt);
    let numbered = (2..).map(|number: u64| format!("{stem}-{number}"));
    let mut names = std::iter::once(stem.clone()).chain(numbered).filter_map(|name| name.parse().ok());
    names.find(is_free).unwrap_or_else(Prefix::overview)
}

fn stem(prompt: &str) -> String {
    let text = prompt.to_lowercase().replace(['\'', '’'], "");
    let is_telling = |word: &&str| {
        !word.is_empty() && word.is_ascii() && !FILLERS.split(' ').any(|filler| filler == *word)
    };
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(is_telling).take(WORDS);
    let mut stem: String = words.next().unwrap_or("job").chars().take(LONGEST).collect();
    for word in words {
        if stem.len() + 1 + word.len() > LONGEST {
            break;
        }
        stem = format!("{stem}-{word}");
    }
    stem
}

#[cfg(test)]
mod tests {
    use super::name;

    #[test]
    fn a_job_is_named_after_its_words() {
        for (prompt, expected) in [
            ("fix the flaky test", "fix-flaky-test-"),
            ("Please, can you bump serde to 1.0.200?", "bump-serde-1-"),
            ("Don't log `$TOKEN`\nanywhere", "dont-log-token-"),
            ("internationalise documentation now", "internationalise-"),
            (&"x".repeat(99), "xxxxxxxxxxxxxxxxxxxx-"),
            ("почини тест", "job-"),
            ("../..", "job-"),
            ("operator", "operator-2-"),
        ] {
            assert_eq!(name(prompt, |_| true).as_str(), expected, "{prompt}");
        }
    }

    #[test]
    fn a_name_that_is_taken_gets_a_number() {
        let taken = ["lint-", "lint-2-"];
        assert_eq!(name("lint", |name| !taken.contains(&name.as_str())).as_str(), "lint-3-");
    }
}
