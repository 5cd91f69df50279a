//! A temporary folder for the files that a tool cannot take through a pipe.

use std::{fs, io};

use passlens::Diagnostic;
use tempfile::TempDir;

use crate::Failed;
use crate::input::fail;

/// A new folder with these files, each under its relative path. Dropping it removes the folder.
pub fn holding(files: &[(&str, &[u8])]) -> Result<TempDir, Failed> {
    create(files).map_err(|error| {
        let parent = std::env::temp_dir();
        fail(Diagnostic::error(format!("cannot write temporary files in {}: {error}", parent.display())))
    })
}

fn create(files: &[(&str, &[u8])]) -> io::Result<TempDir> {
    let builder = &mut tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("passlens-").tempdir()?;
    for (name, bytes) in files {
        let path = folder.path().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, bytes)?;
    }
    Ok(folder)
}
