//! Writing files so that a reader never meets half of one.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};

use serde::de::DeserializeOwned;
use unicode_normalization::UnicodeNormalization;

use crate::domain::RefusalKind;
use crate::domain::prelude::*;

/// The refusal for a failed attempt to `action` (a verb) `path`.
pub fn refusal(action: &str, path: &Path, error: &io::Error) -> Refusal {
    let hint = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some space on that disk",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            "check its owner and permissions"
        }
        _ if is_out_of_descriptors(error) => "close some panes, or raise the limit on open files",
        _ => "check the path, and try again",
    };
    Refusal::caused(format!("cannot {action} {}", path.display()), error, hint)
}

/// The refusal for a failure of the system that no input explains.
pub fn unexpected(what: &str, error: io::Error) -> Refusal {
    Refusal::caused(what, error, "check the limit on open files").of_kind(RefusalKind::Unexpected)
}

pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE))
}

/// Opens a file to read, and does not wait for a writer if it is a pipe.
pub fn open_at_once(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)
}

/// Opens a file that someone else could have swapped for a link or a pipe.
pub fn open_unlinked(path: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags};
    Ok(rustix::fs::open(
        path,
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )?
    .into())
}

/// Replaces `path` by rename, making its folder if need be. A file that was there keeps its permissions.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".").suffix(".tmp").permissions(fs::Permissions::from_mode(0o666));
    let mut file = builder.tempfile_in(folder)?;
    if let Some(old) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// The same, for a caller that can only pass a failure on.
pub fn store(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).map_err(|error| refusal("write", path, &error))
}

/// Deletes a folder of fleet's own. Its name is free at once, even if not all of it can be deleted.
pub fn discard(folder: &Path) -> io::Result<()> {
    let doomed = folder.with_file_name(format!(".discarded-{:x}", super::process::random()));
    fs::rename(folder, &doomed)?;
    let _ = fs::remove_dir_all(doomed);
    Ok(())
}

/// The lines of `path` that are JSON for a `T`. One that a crash tore, even within a character, spoils no other.
pub fn json_lines<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let bytes = fs::read(path).unwrap_or_default();
    bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

/// Adds whole lines to `path`, after ending a last line that a crash left torn.
///
/// If not all fit, none stays, so that trying again repeats none.
pub fn append_lines(path: &Path, lines: &[u8]) -> io::Result<File> {
    let open = || File::options().read(true).append(true).create(true).open(path);
    let mut file =
        open().or_else(|_| fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open()))?;
    let (mut last, length) = (*b"\n", file.metadata()?.len());
    if let Some(end) = length.checked_sub(1) {
        file.read_exact_at(&mut last, end)?;
    }
    if last != *b"\n" {
        file.write_all(b"\n")?;
    }
    file.write_all(lines).inspect_err(|_| drop(file.set_len(length)))?;
    Ok(file)
}

/// What is in `folder`, in the order of the names; nothing, if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut all: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.sort();
    all
}

/// Makes a folder that only this user can enter. One that belongs to someone else is refused.
pub fn private_folder(path: &Path) -> Result<()> {
    let failed = |error| refusal("make", path, &error);
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(failed)?;
    check_owner(path)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o700)).map_err(failed)
}

/// Takes away what rights others have to a folder, if it is this user's to say.
pub fn keep_private(folder: &Path) {
    if let Some(mode) = fs::metadata(folder).ok().map(|found| found.mode()).filter(|mode| mode & 0o077 != 0) {
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(mode & !0o077));
    }
}

/// Refuses a path that exists and belongs to another user.
pub fn check_owner(path: &Path) -> Result<()> {
    let owners = [fs::symlink_metadata(path), fs::metadata(path)];
    if owners.iter().flatten().all(|found| found.uid() == super::process::user_id()) {
        return Ok(());
    }
    Err(refusal!(
        format!("{} belongs to another user", path.display()),
        "remove it, or point FLEET_RUNTIME_DIR and FLEET_STATE_DIR at folders of your own"
    ))
}

/// Where an open folder is now, unless it has been deleted.
pub fn path_of(folder: &File) -> Option<PathBuf> {
    #[cfg(target_os = "linux")]
    let path = fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(folder))).ok()?;
    #[cfg(not(target_os = "linux"))]
    let path = PathBuf::from(rustix::fs::getpath(folder).ok()?.into_string().ok()?);
    is_at(folder, &path).then_some(path)
}

/// Whether `path` names this very file or folder.
pub fn is_at(file: &File, path: &Path) -> bool {
    let key = |found: fs::Metadata| (found.dev(), found.ino());
    file.metadata().ok().map(key).is_some_and(|own| fs::metadata(path).ok().map(key) == Some(own))
}

/// Every file and link below `folder`, however deep.
pub fn below(folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let found = walk.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    found.map(ignore::DirEntry::into_path).collect()
}

/// The bytes in all the files below `folder`.
pub fn size_below(folder: &Path) -> u64 {
    below(folder).iter().filter_map(|file| file.symlink_metadata().ok()).map(|found| found.len()).sum()
}

/// Waits until files have stopped coming and going below `folder`, as they do while git or `rm` is at work there.
pub fn await_stillness(folder: &Path) {
    const PAUSE: std::time::Duration = std::time::Duration::from_millis(100);
    /// A folder that is always busy is not waited for for ever.
    const LOOKS: usize = 100;
    let mut count = below(folder).len();
    for _ in 0..LOOKS {
        std::thread::sleep(PAUSE);
        if std::mem::replace(&mut count, below(folder).len()) == count {
            break;
        }
    }
}

/// `path` with each name as its folder lists it. Some disks take a name in any case or Unicode form: those of macOS,
/// Windows drives under WSL, and exFAT.
pub fn as_on_disk(path: &Path) -> PathBuf {
    let mut known = PathBuf::new();
    for name in path {
        let listed = other_spelling(&known, name);
        known.push(listed.as_deref().unwrap_or(name));
    }
    known
}

/// The name under which `folder` lists the file that `name` reaches, if that is not `name` itself.
fn other_spelling(folder: &Path, name: &OsStr) -> Option<OsString> {
    let typed = name.to_str()?;
    let recased =
        if typed.contains(char::is_lowercase) { typed.to_uppercase() } else { typed.to_lowercase() };
    let exists = |name: &str| folder.join(name).symlink_metadata().is_ok();
    // Most disks are ruled out here, and their folders are never listed.
    if (recased == typed && typed.is_ascii()) || !exists(&recased) || !exists(typed) {
        return None;
    }
    let fold = |name: &str| name.to_lowercase().nfc().collect::<String>();
    let names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    let alike: Vec<_> = names.filter(|listed| fold(&listed.to_string_lossy()) == fold(typed)).collect();
    alike.first().filter(|_| alike.iter().all(|listed| listed != name)).cloned()
}

#[cfg(test)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("private");
    replace(&path, b"old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    replace(&path, b"new").unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
