//! A temporary folder for the files that a tool cannot take through a pipe.

use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

use passlens::Diagnostic;

use crate::Failed;
use crate::input::fail;

/// Dropping it removes the folder.
pub struct Scratch(PathBuf);

impl Scratch {
    /// A new folder with these files, each under its relative path.
    pub fn holding(files: &[(&str, &[u8])]) -> Result<Self, Failed> {
        let parent = std::env::temp_dir();
        let folder = parent.join(format!("passlens-{:016x}", RandomState::new().hash_one(std::process::id())));
        Self::create(folder, files).map_err(|error| {
            fail(Diagnostic::error(format!("cannot write temporary files in {}: {error}", parent.display())))
        })
    }

    fn create(folder: PathBuf, files: &[(&str, &[u8])]) -> io::Result<Self> {
        let builder = &mut DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        builder.create(&folder)?;
        let scratch = Self(folder);
        for (name, bytes) in files {
            let path = scratch.0.join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, bytes)?;
        }
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
