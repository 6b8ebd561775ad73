//! Spare copies, in the state folder, of the home's files that its history lacks or may lack as yet.

use std::collections::HashSet;
use std::fs;

use crate::domain::prelude::*;
use crate::formats::text::MAX_BYTES;
use crate::home::backup;
use crate::home::paths::FleetPaths;
use crate::os::files;

/// The paths, in the home, of the files that have one.
pub fn list(paths: &FleetPaths) -> Vec<PathBuf> {
    let folder = backup::spare_folder(paths);
    files::below(&folder)
        .iter()
        .filter_map(|file| Some(file.strip_prefix(&folder).ok()?.to_owned()))
        .collect()
}

/// The settings, the map and the architect's documents: what people edit at the top of the home.
pub fn documents(paths: &FleetPaths) -> impl Iterator<Item = PathBuf> {
    let found = files::children(&paths.home).into_iter().filter(|file| file.is_file());
    let kept = found.filter(|file| file.extension().is_some_and(|end| end == "md" || end == "yaml"));
    kept.filter_map(|file| Some(file.file_name()?.into()))
}

/// Copies a file of the home, if it has changed. One that cannot be copied keeps the spare that it had.
pub fn keep(paths: &FleetPaths, path: &Path) {
    let (file, spare) = (paths.home.join(path), backup::spare_folder(paths).join(path));
    let is_fit = file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES);
    if let Some(bytes) = is_fit.then(|| fs::read(file).ok()).flatten()
        && fs::read(&spare).ok().as_ref() != Some(&bytes)
        && paths.state.is_dir()
    {
        let _ = files::replace(&spare, &bytes);
    }
}

/// Removes all spares but those of `wanted`.
pub fn retain(paths: &FleetPaths, wanted: &HashSet<PathBuf>) {
    for path in list(paths).into_iter().filter(|path| !wanted.contains(path)) {
        let _ = fs::remove_file(backup::spare_folder(paths).join(path));
    }
}

/// Copies to the home each that it lacks.
pub fn put_back(paths: &FleetPaths) -> Result<()> {
    files::private_folder(&paths.home.join("private"))?;
    for path in list(paths).into_iter().filter(|path| paths.home.join(path).symlink_metadata().is_err()) {
        let spare = backup::spare_folder(paths).join(&path);
        let bytes = fs::read(&spare).map_err(|error| files::refusal("read", &spare, &error))?;
        files::store(&paths.home.join(path), &bytes)?;
    }
    Ok(())
}
