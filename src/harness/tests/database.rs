//! Reading opencode's database, which opencode must be able to open at any moment.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::harness;

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn last_part(folder: &Path) -> u64 {
    harness("opencode").dialect().extent(&folder.join("opencode.db/ses_1")).unwrap().end
}

#[test]
fn is_read_whole_and_left_as_it_was_whether_opencode_runs_was_killed_or_has_quit() {
    let top = tempfile::tempdir().unwrap();
    let [own, killed, linked] = ["a?b #c", "100%41 é", "linked"].map(|name| top.path().join(name));
    [&own, &killed, &linked].iter().for_each(|folder| fs::create_dir(folder).unwrap());
    let opencode = Connection::open(own.join("opencode.db")).unwrap();
    opencode
        .execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE part (id); INSERT INTO part VALUES (1)")
        .unwrap();
    assert_eq!(last_part(&own), 1);

    for file in files(&own).keys() {
        fs::copy(file, killed.join(file.file_name().unwrap())).unwrap();
    }
    std::os::unix::fs::symlink(killed.join("opencode.db"), linked.join("opencode.db")).unwrap();
    let before = files(&killed);
    assert_eq!((last_part(&killed), last_part(&linked)), (1, 1));
    assert!(files(&killed) == before, "the log's index was rebuilt, which locks out a starting opencode");

    opencode.execute_batch("INSERT INTO part VALUES (2)").unwrap();
    assert_eq!(last_part(&own), 2);
    drop(opencode);
    let before = files(&own);
    assert_eq!(last_part(&own), 2);
    assert!(files(&own) == before, "a log was begun, which locks out a starting opencode");
}
