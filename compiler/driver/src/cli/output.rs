//! Writing to the standard streams, and to files in such a way that a failure leaves the old one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use passlens::Diagnostic;

use crate::Failed;
use crate::input::fail;

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn say(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}

pub fn print(text: &str) -> Result<(), Failed> {
    judge("standard output", send(io::stdout(), text.as_bytes()))
}

pub fn save(path: &Path, text: &str) -> Result<(), Failed> {
    judge(&path.display().to_string(), replace(path, text.as_bytes()))
}

pub fn send(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}

/// A reader that has left, as `head` does, wanted no more: that is no failure.
pub fn judge(name: &str, written: io::Result<()>) -> Result<(), Failed> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(fail(Diagnostic::error(format!("cannot write {name}: {error}"))))
        }
        _ => Ok(()),
    }
}

/// Writes a draft beside the file, and gives it the file's name once it is whole.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(target) = ordinary_file(path) else { return fs::write(path, bytes) };
    // Opening it asks for the permission that renaming would not.
    let old = match File::options().write(true).open(&target) {
        Ok(file) => Some(file.metadata()?),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let draft = target.with_file_name(format!(".passlens-{}.tmp", std::process::id()));
    let mut file = match File::create_new(&draft) {
        Ok(file) => file,
        // A folder can be closed to new files while those in it can be written.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return fs::write(&target, bytes),
        Err(error) => return Err(error),
    };
    let can_stand_in = old.is_none_or(|old| take_after(&file, &old));
    let written = file.write_all(bytes);
    drop(file);
    if written.is_ok() && can_stand_in && fs::rename(&draft, &target).is_ok() {
        return Ok(());
    }
    _ = fs::remove_file(&draft);
    // The draft has at least shown that there is room.
    written.and_then(|()| fs::write(&target, bytes))
}

/// Where the links from `path` end, unless that is a device, a pipe or an open stream such as `/dev/stdout`.
fn ordinary_file(path: &Path) -> Option<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent()?.canonicalize().ok()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(next) => path = folder.join(next),
            Err(_) if fs::metadata(&path).is_ok_and(|found| !found.is_file()) => return None,
            Err(_) => return Some(path),
        }
    }
    None
}

/// Gives the draft the old file's owner and permissions. False if it cannot be all that the old file was.
fn take_after(draft: &File, old: &Metadata) -> bool {
    let has_permissions = draft.set_permissions(old.permissions()).is_ok();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if old.nlink() > 1 || fchown(draft, Some(old.uid()), Some(old.gid())).is_err() {
            return false;
        }
    }
    has_permissions
}
