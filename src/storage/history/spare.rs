//! Spare copies, in the state folder, of the home's files that its history lacks or may lack as yet.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::domain::Refusal;
use crate::formats::text::MAX_BYTES;
use crate::home::backup;
use crate::home::site::Site;
use crate::os::files;

/// The paths, in the home, of the files that have one.
pub fn list(site: &Site) -> Vec<PathBuf> {
    let folder = backup::spare_folder(site);
    files::below(&folder)
        .iter()
        .filter_map(|file| Some(file.strip_prefix(&folder).ok()?.to_owned()))
        .collect()
}

/// The settings, the map and the architect's documents: what people edit at the top of the home.
pub fn documents(site: &Site) -> impl Iterator<Item = PathBuf> {
    let found = files::children(&site.home).into_iter().filter(|file| file.is_file());
    let kept = found.filter(|file| file.extension().is_some_and(|end| end == "md" || end == "yaml"));
    kept.filter_map(|file| Some(file.file_name()?.into()))
}

/// Copies a file of the home, if it has changed. One that cannot be copied keeps the spare that it had.
pub fn keep(site: &Site, path: &Path) {
    let (file, spare) = (site.home.join(path), backup::spare_folder(site).join(path));
    let is_fit = file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES);
    if let Some(bytes) = is_fit.then(|| fs::read(file).ok()).flatten()
        && fs::read(&spare).ok().as_ref() != Some(&bytes)
        && site.state.is_dir()
    {
        let _ = files::replace(&spare, &bytes);
    }
}

/// Removes all spares but those of `wanted`.
pub fn retain(site: &Site, wanted: &HashSet<PathBuf>) {
    for path in list(site).into_iter().filter(|path| !wanted.contains(path)) {
        let _ = fs::remove_file(backup::spare_folder(site).join(path));
    }
}

/// Copies to the home each that it lacks.
pub fn put_back(site: &Site) -> Result<(), Refusal> {
    files::private_folder(&site.home.join("private"))?;
    for path in list(site).into_iter().filter(|path| site.home.join(path).symlink_metadata().is_err()) {
        let spare = backup::spare_folder(site).join(&path);
        let bytes = fs::read(&spare).map_err(|error| files::refusal("read", &spare, &error))?;
        files::store(&site.home.join(path), &bytes)?;
    }
    Ok(())
}
