//! The files that people and agents write.

use std::path::Path;

use jiff::Timestamp;

use crate::domain::acceptance::{self, Check, Checks, Reading};
use crate::domain::architecture::layout::Flow;
use crate::domain::architecture::{Architecture, Chart};
use crate::domain::bus::{Message, MessageId};
use crate::domain::{Address, Party, parcel};
use crate::formats::text;
use crate::home::drops;
use crate::home::letter::{self, Letters};

/// A dropped file becomes a message whose own file reads back the same, and forges no header.
pub fn message(data: &[u8]) {
    let Ok(dropped) = text::decode(data).and_then(|text| drops::parse(&text)) else { return };
    let id = MessageId::from_bits(0);
    let message = Message {
        id: id.clone(),
        thread: id,
        from: dropped.from.unwrap_or_else(Party::nobody),
        to: dropped.to.unwrap_or(Address::All),
        recipients: Vec::new(),
        priority: dropped.priority,
        date: Timestamp::UNIX_EPOCH,
        verified: false,
        closing: false,
        awaited: false,
        options: None,
        person: None,
        subject: Message::subject_from(&dropped.subject),
        body: dropped.body,
    };
    let (path, file) = (letter::path(&message), letter::render(&message));
    assert_eq!(path.parent(), Some(Path::new(letter::INBOX)));
    assert_eq!(file.lines().take_while(|line| !line.is_empty()).count(), 7);

    let (mut letters, mut read) = (Letters::default(), message.clone());
    letters.add_unwritten(&path, &file);
    assert!(letters.fill(&mut read));
    assert_eq!(read, message);
    for limit in [1000, 10_000] {
        parcel::pack(&[&message], limit);
    }
}

/// A spec, which is also taken for the hand-in in which its numbers are sought.
pub fn acceptance(data: &[u8]) {
    let Ok(spec) = text::decode(data) else { return };
    let Ok(checks) = acceptance::parse(&spec) else { return };
    let stored = serde_json::to_string(&checks).unwrap();
    assert_eq!(serde_json::from_str::<Checks>(&stored).unwrap(), checks, "the journal would change it");
    drop((checks.commands(), checks.hosts()));
    for item in &checks.items {
        if let Check::Number { label, bound, .. } = &item.check {
            Reading::find(&spec, label.as_deref()).map(|reading| reading.meets(*bound));
        }
    }
}

/// Any diagram that is read can be laid out, and written with colours and read again.
pub fn diagram(data: &[u8]) {
    let Ok(Ok(diagram)) = text::decode(data).map(|text| Architecture::parse(&text)) else { return };
    let count = diagram.components.len();
    let chart = Chart::survey(diagram, &Default::default(), &[]);
    for flow in [Flow::Right, Flow::Down] {
        assert_eq!(chart.layers.draw(flow, &vec![(14, 4); count], (80, 24)).frames.len(), count);
    }
    let again = Architecture::parse(&chart.mermaid(|_| Some("#112233".to_owned()))).unwrap();
    assert_eq!(again.components.len(), count);
}
