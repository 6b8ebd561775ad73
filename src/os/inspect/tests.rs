use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use super::{procfs, tools};
use crate::domain::Size;
use crate::os::process::{self, Signal};
use crate::os::pty::{self, Program};

#[test]
#[ignore = "needs ps and lsof"]
fn ps_and_lsof_tell_what_proc_does() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, mark) = (temporary.path().canonicalize().unwrap(), process::random().to_string());
    let argv = ["/bin/sh", "-c", "exec 7>written 8</bin/sh; exec /bin/cat -u"].map(str::to_owned).into();
    let (env, size) = ([("MARK".to_owned(), mark.clone())].into(), Size { cols: 80, rows: 24 });
    let (pid, _terminal) = pty::spawn(&Program { argv, env, folder: folder.clone(), size }).unwrap();
    while procfs::leader(pid).is_none_or(|leader| leader.arguments != ["/bin/cat", "-u"]) {
        std::thread::yield_now();
    }

    let (ours, theirs) = (procfs::leader(pid).unwrap(), tools::leader(pid).unwrap());
    assert_eq!((ours.pid, ours.arguments), (theirs.pid, theirs.arguments));
    assert!(ours.age.abs_diff(theirs.age) < Duration::from_secs(30));
    assert_eq!([procfs::folder_of(pid), tools::folder_of(pid)], [Some(folder.clone()), Some(folder.clone())]);
    assert_eq!(procfs::open_files(pid), tools::open_files(pid));
    assert_eq!([procfs::with_variable("MARK", &mark), tools::with_variable("MARK", &mark)], [[pid], [pid]]);
    for family in [procfs::family(), tools::family()] {
        assert!(family.contains(&(pid, std::process::id())));
    }
    let [written, read] = [folder.join("written"), "/bin/sh".into()].map(|path| path.metadata().unwrap());
    for files in [procfs::files_being_written(), tools::files_being_written()] {
        assert!(
            files.contains(&(written.dev(), written.ino())) && !files.contains(&(read.dev(), read.ino()))
        );
    }
    process::signal(pid, Signal::KILL);
}
