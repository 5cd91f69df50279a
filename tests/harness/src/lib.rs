//! Runs the `passlens` command, and the code that it emits. It links none of the compiler, so it is built once.

pub mod bpf;
pub mod csmith;
pub mod files;
pub mod machine;
pub mod process;
pub mod programs;
pub mod route;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::{Result, bail};
pub use tempfile::tempdir;

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("a crate two folders down")
}

static COMMAND: OnceLock<PathBuf> = OnceLock::new();

/// The command under test: `$PASSLENS`, or the one that was built with the same profile as this test binary.
pub fn passlens() -> &'static Path {
    COMMAND.get_or_init(|| match std::env::var_os("PASSLENS") {
        Some(path) => std::path::absolute(path).expect("a path in $PASSLENS"),
        None => std::env::current_exe().expect("the path of this program").with_file_name("../passlens"),
    })
}

/// Chooses the command under test, before its first use.
pub fn use_passlens(path: PathBuf) {
    COMMAND.get_or_init(|| path);
}

/// The file at `name` under `target/cache`, which `make` writes the first time that it is asked for.
pub fn cached(name: impl AsRef<Path>, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let path = root().join("target/cache").join(name);
    if let (false, Some(folder), Some(file)) = (path.exists(), path.parent(), path.file_name()) {
        std::fs::create_dir_all(folder)?;
        // Of several tests that ask at once, one makes it and the others wait.
        let turn = std::fs::File::create(path.with_added_extension("lock"))?;
        turn.lock()?;
        if !path.exists() {
            // Whoever looks meanwhile must not find half a file.
            let scratch = tempfile::tempdir_in(folder)?;
            make(&scratch.path().join(file))?;
            std::fs::rename(scratch.path().join(file), &path)?;
        }
    }
    Ok(path)
}

/// The same for a file that is made from `source`, and so must be made again when that changes.
pub fn cached_for(source: &Path, name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(std::fs::read(source)?);
    cached(format!("{}-{hash:x}/{name}", source.file_stem().unwrap_or_default().display()), make)
}

/// Checks every item, on all cores, and reports all the failures.
pub fn check_all<T: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    check: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let (items, failures) = (Mutex::new(items.into_iter()), Mutex::new(Vec::new()));
    let next = || items.lock().expect("no panic under the lock").next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                for error in std::iter::from_fn(next).filter_map(|item| check(item).err()) {
                    failures.lock().expect("no panic under the lock").push(format!("{error:#}"));
                }
            });
        }
    });
    let mut failures = failures.into_inner()?;
    failures.sort();
    if !failures.is_empty() {
        bail!("{}\n\nfailures: {}", failures.join("\n\n"), failures.len());
    }
    Ok(())
}

#[test]
fn a_folder_that_two_ask_for_at_once_is_made_once() -> Result<()> {
    let (scratch, makings) = (tempdir()?, Mutex::new(0));
    let make = |folder: &Path| {
        *makings.lock().expect("no panic under the lock") += 1;
        std::thread::sleep(std::time::Duration::from_millis(100));
        Ok(std::fs::create_dir_all(folder.join("contents"))?)
    };
    check_all(0..2, |_| cached(scratch.path().join("folder"), make).map(drop))?;
    assert_eq!(makings.into_inner()?, 1);
    Ok(())
}
