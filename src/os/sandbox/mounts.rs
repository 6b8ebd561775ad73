//! A sandbox's file system, as bubblewrap's arguments.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;

use crate::domain::prelude::*;

pub enum Mount {
    Read(PathBuf),
    Write(PathBuf),
    /// An empty folder in memory.
    Blank,
    Link(PathBuf),
    /// A file in memory, with the text of this one.
    Copy(File),
}

/// What is at each path. A deeper path lies over a shallower one, and of equal ones the last counts.
#[derive(Default)]
pub struct Mounts(BTreeMap<PathBuf, Mount>);

impl Mounts {
    pub fn put(&mut self, path: impl Into<PathBuf>, mount: Mount) {
        self.0.insert(path.into(), mount);
    }

    /// Shows what is at `path`, if anything is.
    pub fn read(&mut self, path: &Path) {
        self.bind(path, Mount::Read);
    }

    pub fn write(&mut self, path: &Path) {
        self.bind(path, Mount::Write);
    }

    /// Nothing can be mounted on a link that is in view, so its target is shown.
    fn bind(&mut self, path: &Path, how: fn(PathBuf) -> Mount) {
        let Ok(real) = path.canonicalize() else { return };
        self.put(if self.shows(path) { &real } else { path }, how(real.clone()));
    }

    /// Whether what is at `path` outside can be seen there inside.
    pub fn shows(&self, path: &Path) -> bool {
        let nearest = path.ancestors().find_map(|above| Some((above, self.0.get(above)?)));
        matches!(nearest, Some((above, Mount::Read(source))) if source == above)
    }

    pub fn hide(&mut self, path: &Path) {
        if let Some(real) = path.canonicalize().ok().filter(|real| self.shows(real)) {
            self.put(&real, if real.is_dir() { Mount::Blank } else { Mount::Read("/dev/null".into()) });
        }
    }

    /// Drops what would lie inside `folder`.
    pub fn clear_below(&mut self, folder: &Path) {
        self.0.retain(|path, _| !path.starts_with(folder));
    }

    /// The files of copies are left open for the next child, and must outlive its start.
    pub fn arguments(&self) -> Vec<OsString> {
        let words = |(path, mount): (&PathBuf, &Mount)| {
            let (flag, source): (_, Option<OsString>) = match mount {
                Mount::Read(source) => ("--ro-bind", Some(source.into())),
                Mount::Write(source) => ("--bind", Some(source.into())),
                Mount::Blank => ("--tmpfs", None),
                Mount::Link(target) => ("--symlink", Some(target.into())),
                Mount::Copy(file) => {
                    let _ = rustix::io::fcntl_setfd(file, rustix::io::FdFlags::empty());
                    ("--file", Some(file.as_raw_fd().to_string().into()))
                }
            };
            [flag.into()].into_iter().chain(source).chain([path.into()])
        };
        self.0.iter().flat_map(words).collect()
    }
}
