//! A folder of the home with a markdown file for each thing. The files are the truth, and this is what they last held.

use std::fs;
use std::io::ErrorKind;

use super::change::FileChange;
use crate::domain::prelude::*;
use crate::formats::text;
use crate::os::files;

/// What one file holds.
pub trait Entry: Clone + Send + 'static {
    /// In the home.
    const FOLDER: &str;
    /// All of them, in order.
    type List: FromIterator<Self> + Default;

    /// Whether a text file with this name, less its ending, is one.
    fn is_named(_stem: &str) -> bool {
        true
    }

    /// Puts this one in its place in `list`, and says so, if that is quicker than making the list anew.
    fn put(&self, _list: &mut Self::List) -> bool {
        false
    }

    /// Reads the file at `place`. A fault that leaves the rest readable comes back beside the entry.
    fn parse(id: &str, text: &str, modified: Timestamp, place: &str) -> Result<(Self, Option<Refusal>)>;
}

const EXTENSIONS: [&str; 3] = ["md", "markdown", "txt"];

/// The id under which a fault of the folder is kept. No file has it.
const ITSELF: &str = ".";

/// One file, readable or not.
#[derive(Clone)]
struct File<T> {
    name: String,
    text: String,
    modified: Timestamp,
    entry: Option<T>,
    fault: Option<Refusal>,
}

impl<T: Entry> File<T> {
    fn new(home: &Path, id: &str, name: String, text: Result<String>, modified: Timestamp) -> Self {
        let place = home.join(T::FOLDER).join(&name).display().to_string();
        let read = text.as_ref().map_err(Clone::clone).and_then(|text| T::parse(id, text, modified, &place));
        let (entry, fault) =
            read.map_or_else(|fault| (None, Some(fault)), |(entry, fault)| (Some(entry), fault));
        Self { name, text: text.unwrap_or_default(), modified, entry, fault }
    }
}

/// A reading of the folder, which is made on a worker.
pub struct Scan<T> {
    number: u64,
    /// How many of fleet's own writes were known to be on disk when it began.
    landed: u64,
    /// If one id is enough: that, and the name of its file unless it has none.
    only: Option<(String, Option<String>)>,
    files: BTreeMap<String, File<T>>,
}

fn modified(path: &Path) -> Timestamp {
    let time = fs::metadata(path).and_then(|metadata| metadata.modified());
    time.ok().and_then(|time| time.try_into().ok()).unwrap_or_default()
}

impl<T: Entry> Scan<T> {
    /// Reads the one file that is wanted. False if it has come or gone, so that all must be read.
    fn read_only(&mut self, home: &Path) -> bool {
        let folder = home.join(T::FOLDER);
        match &self.only {
            Some((id, Some(name))) => {
                let Ok(Some(text)) = text::read(&folder.join(name)) else { return false };
                let file = File::new(home, id, name.clone(), Ok(text), modified(&folder.join(name)));
                self.files.insert(id.clone(), file);
                true
            }
            Some((id, None)) => EXTENSIONS.iter().all(|extension| {
                let found = folder.join(format!("{id}.{extension}")).symlink_metadata();
                found.is_err_and(|error| error.kind() == ErrorKind::NotFound)
            }),
            None => false,
        }
    }

    pub fn read(mut self, home: &Path) -> Self {
        if self.read_only(home) {
            return self;
        }
        self.only = None;
        let folder = home.join(T::FOLDER);
        let mut paths: Vec<_> = match fs::read_dir(&folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(error) if error.kind() == ErrorKind::NotFound => return self,
            Err(error) => {
                let fault = Err(files::refusal("read", &folder, &error));
                self.files.insert(
                    ITSELF.into(),
                    File::new(home, ITSELF, String::new(), fault, Timestamp::UNIX_EPOCH),
                );
                return self;
            }
        };
        // Of `a.md` and `a.txt`, the same one must always get the id `a`.
        paths.sort();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let Some((stem, extension)) = name.rsplit_once('.').filter(|_| !name.starts_with('.')) else {
                continue;
            };
            if !EXTENSIONS.contains(&extension.to_lowercase().as_str()) || !T::is_named(stem) {
                continue;
            }
            let Some(mut text) = text::read(&path).transpose() else { continue };
            if name.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER) {
                text = Err(refusal!("the name of {path:?} is not plain text", "rename the file"));
            }
            let id = if self.files.contains_key(stem) { &name } else { stem };
            self.files.insert(id.to_owned(), File::new(home, id, name.clone(), text, modified(&path)));
        }
        self
    }
}

/// The entries, as last read and with fleet's own changes since.
pub struct Folder<T: Entry> {
    files: BTreeMap<String, File<T>>,
    list: T::List,
    scans_begun: u64,
    scan_adopted: u64,
    writes: u64,
    landed: u64,
    /// A scan has begun while a write was on its way, and so passes over that file.
    owes_scan: bool,
    /// The number of fleet's last write to each file.
    written: BTreeMap<String, u64>,
}

impl<T: Entry> Default for Folder<T> {
    fn default() -> Self {
        let (files, list, written) = Default::default();
        Self { files, list, written, scans_begun: 0, scan_adopted: 0, writes: 0, landed: 0, owes_scan: false }
    }
}

impl<T: Entry> Folder<T> {
    pub fn all(&self) -> &T::List {
        &self.list
    }

    /// What is wrong with each file that has something wrong, with its id and when it was saved.
    pub fn faults(&self) -> impl Iterator<Item = (&String, Timestamp, &Refusal)> {
        self.files.iter().filter_map(|(id, file)| Some((id, file.modified, file.fault.as_ref()?)))
    }

    /// Refuses an id whose file cannot be read.
    pub fn check(&self, id: &str) -> Result<()> {
        self.check_folder()?;
        match self.files.get(id) {
            Some(File { entry: None, fault: Some(fault), .. }) => Err(fault.clone()),
            _ => Ok(()),
        }
    }

    /// Refuses a folder that cannot be listed: a new file could replace one that is there.
    pub fn check_folder(&self) -> Result<()> {
        self.files.get(ITSELF).and_then(|folder| folder.fault.clone()).map_or(Ok(()), Err)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether a file has this id, even one that cannot be read. Some disks ignore case.
    pub fn has(&self, id: &str) -> bool {
        self.files.contains_key(id) || self.files.keys().any(|known| known.eq_ignore_ascii_case(id))
    }

    pub fn text(&self, id: &str) -> &str {
        self.files.get(id).map_or("", |file| &file.text)
    }

    fn name(&self, id: &str) -> String {
        self.files.get(id).map_or_else(|| format!("{id}.md"), |file| file.name.clone())
    }

    /// The path of an entry's file in the home.
    pub fn path(&self, id: &str) -> String {
        Path::new(T::FOLDER).join(self.name(id)).display().to_string()
    }

    pub fn begin_scan(&mut self) -> Scan<T> {
        self.scans_begun += 1;
        self.owes_scan |= self.landed != self.writes;
        Scan { number: self.scans_begun, landed: self.landed, only: None, files: BTreeMap::new() }
    }

    /// A scan that is sure only of the entry with this id, or that there is none.
    pub fn begin_scan_of(&mut self, id: &str) -> Scan<T> {
        let only = (id.to_owned(), self.files.get(id).map(|file| file.name.clone()));
        Scan { only: self.check_folder().is_ok().then_some(only), ..self.begin_scan() }
    }

    /// Takes what a scan found, but for files whose write it may have come too early to see.
    pub fn adopt(&mut self, mut scan: Scan<T>) {
        if scan.number < self.scan_adopted {
            return;
        }
        if scan.only.is_some() {
            for (id, file) in scan.files {
                if self.written.get(&id).is_none_or(|write| *write <= scan.landed) {
                    self.put(&id, file);
                }
            }
            return;
        }
        self.written.retain(|_, write| *write > scan.landed);
        scan.files.extend(self.written.keys().filter_map(|id| self.files.remove_entry(id)));
        (self.files, self.scan_adopted) = (scan.files, scan.number);
        self.list();
    }

    /// Gives an entry's file this text, and returns the change that the store is to make.
    pub fn write(&mut self, home: &Path, id: &str, text: String, now: Timestamp) -> FileChange {
        self.writes += 1;
        self.written.insert(id.to_owned(), self.writes);
        self.put(id, File::new(home, id, self.name(id), Ok(text.clone()), now));
        FileChange::Write { path: self.path(id).into(), text }
    }

    /// The store has made every change so far. Says whether the folder must be read again.
    pub fn landed(&mut self) -> bool {
        self.landed = self.writes;
        std::mem::take(&mut self.owes_scan)
    }

    fn put(&mut self, id: &str, file: File<T>) {
        let is_listed = file.entry.as_ref().is_some_and(|entry| entry.put(&mut self.list));
        self.files.insert(id.to_owned(), file);
        if !is_listed {
            self.list();
        }
    }

    fn list(&mut self) {
        self.list = self.files.values().filter_map(|file| file.entry.clone()).collect();
    }
}
