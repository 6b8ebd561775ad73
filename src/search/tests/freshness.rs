//! The library on a real folder, with the system's own watcher.

use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use tempfile::TempDir;

use crate::os::watch::Reach;
use crate::search::{Database, Library, Root};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

struct Rig {
    dir: TempDir,
    library: Library,
    changed: Receiver<()>,
}

fn write(dir: &TempDir, path: &str, text: impl AsRef<[u8]>) {
    let path = dir.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

impl Rig {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::watching(Reach::CHEAPEST, files)
    }

    fn watching(reach: Reach, files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        files.iter().for_each(|(path, text)| write(&dir, path, text));
        let roots = [("", "shop"), ("home", "shop/.fleet"), ("engine", "far/away/engine")];
        let roots = roots.map(|(label, path)| Root { label: label.into(), path: dir.path().join(path) });
        let (sender, changed) = mpsc::channel();
        let library = Library::watching(
            reach,
            roots.into(),
            Database { file: dir.path().join("index.sqlite"), home: dir.path().join("shop/.fleet") },
            move || sender.send(()).unwrap_or_default(),
        );
        assert!(library.handle().wait().is_ready());
        Self { dir, library, changed }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.dir.path().join(path)
    }

    /// Waits until the library holds just these documents, each written `path=text`.
    #[track_caller]
    fn expect(&self, expected: &[&str]) {
        loop {
            let index = self.library.index();
            let paths = index.fuzzy("", 100).into_iter().map(|found| found.path);
            let held: Vec<_> = paths.map(|path| format!("{path}={}", index.text(&path).unwrap())).collect();
            if held == expected {
                return;
            }
            assert!(self.changed.recv_timeout(PATIENCE).is_ok(), "still {held:?}");
        }
    }
}

#[test]
fn only_documents_that_are_not_ignored_are_read() {
    let rig = Rig::new(&[
        (".gitignore", "*.md"),
        ("shop/.gitignore", "target/\n.fleet/"),
        ("shop/README.MD", "\u{feff}a\r\n"),
        ("shop/main.rs", "code"),
        ("shop/binary.txt", "abc\0"),
        ("shop/\x1b[2J.md", "escape"),
        ("shop/target/doc.md", "built"),
        ("shop/.git/notes.md", "git's"),
        ("shop/var/a é.txt", "b"),
        ("shop/.fleet/spec.md", "c"),
        ("shop/.fleet/private/keys.md", "secret"),
        ("shop/.fleet/var/cache.md", "cache"),
    ]);
    rig.expect(&["home:spec.md=c", "README.MD=a\n", "var/a é.txt=b"]);
    std::os::unix::fs::symlink(".fleet/private/keys.md", rig.path("shop/link.md")).unwrap();
    for path in ["shop/target/new.md", "shop/.fleet/private/new.md", "shop/z.md"] {
        write(&rig.dir, path, b"caf\xe9");
    }
    rig.expect(&["home:spec.md=c", "README.MD=a\n", "var/a é.txt=b", "z.md=caf\u{fffd}"]);
}

#[test]
fn edits_moves_and_deletions_are_followed_by_either_kind_of_watch() {
    for reach in [Reach::Folder, Reach::Tree] {
        edit_move_and_delete(&Rig::watching(reach, &[("shop/a.md", "1")]));
    }
}

fn edit_move_and_delete(rig: &Rig) {
    write(&rig.dir, "shop/a.md", "2");
    write(&rig.dir, "shop/x/y/b.md", "1");
    rig.expect(&["a.md=2", "x/y/b.md=1"]);
    fs::rename(rig.path("shop/x"), rig.path("shop/w")).unwrap();
    write(&rig.dir, "shop/a.tmp", "3");
    fs::rename(rig.path("shop/a.tmp"), rig.path("shop/a.md")).unwrap();
    rig.expect(&["a.md=3", "w/y/b.md=1"]);
    write(&rig.dir, "shop/w/y/b.md", "2");
    rig.expect(&["a.md=3", "w/y/b.md=2"]);
    fs::remove_dir_all(rig.path("shop/w")).unwrap();
    write(&rig.dir, "shop/w/y/c.md", "1");
    rig.expect(&["a.md=3", "w/y/c.md=1"]);
    fs::remove_file(rig.path("shop/w/y/c.md")).unwrap();
    rig.expect(&["a.md=3"]);
}

#[test]
fn a_changed_gitignore_applies_at_once() {
    let rig = Rig::new(&[("shop/out/a.md", "1"), ("shop/b.md", "1")]);
    write(&rig.dir, "shop/.gitignore", "out/");
    rig.expect(&["b.md=1"]);
    fs::remove_file(rig.path("shop/.gitignore")).unwrap();
    rig.expect(&["b.md=1", "out/a.md=1"]);
}

#[test]
fn a_root_may_come_go_and_come_back() {
    let rig = Rig::new(&[("shop/a.md", "1")]);
    for _ in 0..2 {
        write(&rig.dir, "shop/.fleet/b.md", "1");
        write(&rig.dir, "far/away/engine/c.md", "1");
        rig.expect(&["a.md=1", "engine:c.md=1", "home:b.md=1"]);
        fs::remove_dir_all(rig.path("shop/.fleet")).unwrap();
        fs::remove_dir_all(rig.path("far")).unwrap();
        rig.expect(&["a.md=1"]);
    }
}

#[test]
fn dropping_the_library_ends_its_thread() {
    let Rig { library, changed, dir: _dir } = Rig::new(&[("shop/a.md", "1")]);
    let handle = library.handle();
    drop(library);
    let end = std::iter::repeat_with(|| changed.recv_timeout(PATIENCE)).find_map(Result::err);
    assert_eq!((end, handle.wait().len()), (Some(RecvTimeoutError::Disconnected), 1));
}

#[test]
fn a_database_that_is_deleted_or_damaged_is_made_again() {
    let rig = Rig::new(&[("shop/a.md", "quokka")]);
    let (file, hits) = (rig.path("index.sqlite"), || rig.library.handle().search("quokka", 5).unwrap().len());
    assert_eq!(hits(), 1);
    fs::remove_file(&file).unwrap();
    assert_eq!(hits(), 1);
    for ending in ["sqlite", "sqlite-wal"] {
        let length = file.with_extension(ending).metadata().unwrap().len() as usize;
        fs::write(file.with_extension(ending), vec![7; length]).unwrap();
    }
    assert_eq!(hits(), 1);
}
