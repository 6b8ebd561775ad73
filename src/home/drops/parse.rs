//! A message as a person or another tool writes it.

use crate::domain::bus::Priority;
use crate::domain::{Address, Party};

/// What a dropped file says. Nothing in it is verified.
#[derive(Debug, Default, PartialEq)]
pub struct Dropped {
    pub from: Option<Party>,
    pub to: Option<Address>,
    pub priority: Priority,
    /// The thread that it answers.
    pub thread: Option<String>,
    pub subject: String,
    pub body: String,
}

const KEYS: [&str; 8] = ["from", "to", "priority", "subject", "thread", "id", "date", "timestamp"];

/// The key, in lower case, and the value of `Key: value`, `**Key:** value` or `- **Key**: "value"`.
fn header(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_matches(|c: char| c.is_whitespace() || "*_-".contains(c));
    let value = value.trim();
    let value = ["**", "__"].iter().find_map(|bold| value.strip_prefix(bold)).unwrap_or(value).trim();
    let unquoted = ['"', '\'', '`'].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
    let is_key =
        (1..=30).contains(&key.len()) && key.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c));
    is_key.then(|| (key.to_ascii_lowercase(), unquoted.unwrap_or(value)))
}

/// The top of a file, taken apart.
#[derive(Default)]
struct Head<'a> {
    /// Each known header, with the number of its line.
    headers: Vec<(String, &'a str, usize)>,
    title: Option<&'a str>,
    /// Headers that mean nothing to fleet, which are kept as text.
    others: Vec<&'a str>,
    /// How many lines it has.
    length: usize,
}

impl<'a> Head<'a> {
    fn get(&self, key: &str) -> Option<(&'a str, usize)> {
        self.headers.iter().find(|(known, ..)| known == key).map(|(_, value, line)| (*value, *line))
    }

    fn read(text: &'a str) -> Result<Self, String> {
        let (mut head, mut among_headers) = (Self::default(), false);
        for (number, line) in (1..).zip(text.lines()) {
            let trimmed = line.trim();
            match header(line) {
                _ if trimmed.is_empty() => among_headers = false,
                _ if trimmed == "---" => among_headers = head.headers.is_empty(),
                _ if trimmed.starts_with('#') && head.title.is_none() && head.get("subject").is_none() => {
                    head.title = Some(trimmed.trim_start_matches('#').trim());
                    if !head.headers.is_empty() {
                        return Ok(Self { length: number, ..head });
                    }
                }
                Some((key, value)) if KEYS.contains(&key.as_str()) => {
                    match head.get(&key) {
                        Some((first, _)) if first == value => {}
                        Some((_, first)) if among_headers => {
                            return Err(format!("lines {first} and {number} both give `{key}`"));
                        }
                        Some(_) => break,
                        None => head.headers.push((key, value, number)),
                    }
                    among_headers = true;
                }
                Some(_) if among_headers => head.others.push(trimmed),
                _ => break,
            }
            head.length = number;
        }
        Ok(head)
    }
}

/// Reads a message, or says which line is wrong and why.
pub fn parse(text: &str) -> Result<Dropped, String> {
    let head = Head::read(text)?;
    let given = |key| head.get(key).filter(|(value, _)| !value.is_empty());
    let to = given("to").map(|(value, line)| match value.contains([',', ';']) {
        true => Err(format!(
            "line {line}: `To` names several, and takes one agent or `all`; drop a file for each"
        )),
        false => value.trim_start_matches('@').parse().map_err(|cause| format!("line {line}: {cause}")),
    });
    let priority = given("priority").map(|(value, line)| match value.to_lowercase().as_str() {
        "high" | "highest" | "critical" => Ok(Priority::Urgent),
        "medium" => Ok(Priority::Normal),
        word => clap::ValueEnum::from_str(word, true)
            .map_err(|_| format!("line {line}: the priority {value:?} is not urgent, normal, low or info")),
    });
    let rest: Vec<&str> = text.lines().skip(head.length).skip_while(|line| line.trim().is_empty()).collect();
    let parts = [rest.join("\n"), head.others.join("\n")];
    let body = parts
        .iter()
        .map(|part| part.trim_end())
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n");
    let subject = given("subject").map(|(value, _)| value).or(head.title).or(rest.first().copied());
    // A first message names itself as its thread.
    let thread = given("thread")
        .map(|(value, _)| value)
        .filter(|thread| given("id").is_none_or(|(id, _)| id != *thread));
    Ok(Dropped {
        from: given("from").map(|(value, _)| sender(value)),
        to: to.transpose()?,
        priority: priority.transpose()?.unwrap_or_default(),
        thread: thread.map(str::to_owned),
        subject: subject.ok_or("it has neither a subject nor a body")?.to_owned(),
        body,
    })
}

/// The sender is only a claim, so any name will do once it is made harmless.
fn sender(name: &str) -> Party {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(40).collect();
    slug.parse().unwrap_or_else(|_| Party::nobody())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_writing_the_headers_reads_the_same() {
        let expected = Dropped {
            from: Some("overview".parse().unwrap()),
            to: Some("api".parse().unwrap()),
            priority: Priority::Urgent,
            thread: None,
            subject: "Paging".into(),
            body: "To: be fixed.\n\n  Soon.".into(),
        };
        for head in [
            "From: overview-\nTo: api-\nPriority: urgent\n\n# Paging\n",
            "\n\nFROM : Overview\n\nto:API\n\npriority: URGENT\n## Paging\n\n",
            "**From:** overview-\n**To**: api-\n- **Priority:** `urgent`\n\n# Paging\n",
            "---\nfrom: \"overview-\"\nto: api-\npriority: urgent\n---\n# Paging\n",
            "From: overview-\nTo: @api\nPriority: High\n\n# Paging\n",
            "# Paging\n\nFrom: overview-\nTo: api-\nPriority: urgent\n\n",
            "From: overview-\nTo: api-\nSubject: Paging\nPriority: urgent\nDate: today\n\n",
        ] {
            assert_eq!(parse(&format!("{head}To: be fixed.\n\n  Soon.\n")).as_ref(), Ok(&expected), "{head}");
        }
    }

    #[test]
    fn a_header_that_fleet_does_not_know_is_kept_as_text() {
        assert_eq!(parse("To: api\nTicket: 12\n\n# Hi\nBody").unwrap().body, "Body\n\nTicket: 12");
    }

    #[test]
    fn plain_text_is_its_own_subject_and_body() {
        let dropped = parse("Note: the build is red\nsince noon").unwrap();
        assert_eq!(dropped.subject, "Note: the build is red");
        assert_eq!(dropped.body, "Note: the build is red\nsince noon");
    }

    #[test]
    fn what_is_ambiguous_names_its_line() {
        assert_eq!(parse("To: api\nTo: db\n\n# Hi").unwrap_err(), "lines 1 and 2 both give `to`");
        assert!(parse("To: api\nPriority: asap\n# Hi").unwrap_err().starts_with("line 2: the priority"));
        assert!(parse("To: api, db\n# Hi").unwrap_err().starts_with("line 1: `To` names several"));
        assert!(parse("To: api\n").is_err());
    }
}
