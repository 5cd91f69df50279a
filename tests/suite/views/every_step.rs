//! Properties that hold at every step of real programs, on every target. `VIEWS=FOLDER` takes that folder's IR instead.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use passlens_harness::machine::HOST;
use passlens_harness::{check_all, programs, root, route};
use passlens_protocol::{Chunk, Level, Listing, Settings, Step, StepView, View};

use super::edges;
use super::page::Page;

/// Of each file, on each target. Every target gets others.
const FUNCTIONS: usize = 3;
const FOLLOWED_LINES: usize = 3;
const TARGETS: [&str; 6] =
    ["x86-64", "aarch64", "thumbv8.1m.main-none-eabi", "armv7a-linux-gnueabihf", "amdgpu", "bpf"];

#[test]
fn what_is_shown_is_true() -> Result<()> {
    let mut inputs = Vec::new();
    if let Some(folder) = std::env::var_os("VIEWS") {
        let target = std::env::var("VIEWS_TARGET").ok();
        inputs.extend(ir_in(Path::new(&folder))?.into_iter().map(|file| (file, target.clone(), usize::MAX)));
    } else {
        inputs.extend(ir_in(&root().join("www/public/examples"))?.into_iter().map(|file| (file, None, usize::MAX)));
        inputs.push((root().join("tests/files/coro/generator.ll"), None, usize::MAX));
        inputs.push((
            root().join("tests/files/windows/funclets.ll"),
            Some("x86_64-pc-windows-msvc".into()),
            usize::MAX,
        ));
        for file in real_programs()? {
            inputs.extend(TARGETS.map(|target| (file.clone(), Some(target.to_owned()), FUNCTIONS)));
        }
    }
    let steps = std::sync::atomic::AtomicUsize::new(0);
    check_all(inputs.into_iter().zip(0..), |((file, target, count), seed)| {
        let settings = Settings { target: target.clone(), ..Settings::default() };
        let mut page = Page::open(&fs::read_to_string(&file)?, settings, None);
        let mut random = fastrand::Rng::with_seed(seed);
        let mut functions = page.contents.functions.clone();
        random.shuffle(&mut functions);
        let mut faults = String::new();
        for function in functions.iter().take(count) {
            if let Err(fault) = check_function(page.choose(&function.name), &mut random) {
                faults += &format!("\n@{}: {fault}", function.name);
            }
            steps.fetch_add(page.trace.steps.len(), std::sync::atomic::Ordering::Relaxed);
        }
        ensure!(faults.is_empty(), "{} on {target:?}:{faults}", file.display());
        Ok(())
    })?;
    println!("{steps:?} steps");
    ensure!(steps.into_inner() > 100, "too few steps to tell");
    Ok(())
}

fn ir_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = programs::sorted_entries(folder)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ll"));
    Ok(files)
}

fn real_programs() -> Result<Vec<PathBuf>> {
    let chosen = [
        ("zlib", "adler32.ll"),
        ("zlib", "trees.ll"),
        ("lua", "ltable.ll"),
        ("lua", "lobject.ll"),
        ("lua", "lcode.ll"),
        ("containers", "main.ll"),
        ("panics", "main.ll"),
    ];
    let find = |(program, name)| {
        let files = programs::named(program)?.ir(&HOST, &route::O2)?;
        files.into_iter().find(|file| file.ends_with(name)).context(name)
    };
    chosen.into_iter().map(find).collect()
}

fn check_function(page: &mut Page, random: &mut fastrand::Rng) -> Result<()> {
    let mut deleted_by = HashMap::new();
    let mut faults = String::new();
    let mut all_lines = BTreeSet::new();
    for step in page.trace.steps.clone() {
        let view = page.show(View { graph: true, ..page.view(&step.name) });
        all_lines.extend(lines_of(&view.before));
        let checks = [check_mark(&step, view), check_graphs(view), check_origins(&step, view, &mut deleted_by)];
        faults.extend(checks.into_iter().filter_map(Result::err).map(|fault| format!("\nat {}: {fault}", step.name)));
    }
    ensure!(faults.is_empty(), "{faults}");
    random.choose_multiple(all_lines, FOLLOWED_LINES).into_iter().try_for_each(|line| check_history(page, line))?;
    check_link(page)
}

fn check_mark(step: &Step, view: &StepView) -> Result<()> {
    let differs = view.before.text != view.after.text;
    ensure!(step.changed == differs, "it is marked as changed: {}, and its sides differ: {differs}", step.changed);
    if view.before.level == view.after.level {
        let is_marked = view.chunks.iter().any(|chunk| !matches!(chunk, Chunk::Same(_)));
        ensure!(is_marked == differs, "the diff disagrees with the sides");
    }
    Ok(())
}

fn check_graphs(view: &StepView) -> Result<()> {
    let (before, after) = view.graphs.as_ref().context("no graphs")?;
    let expected = edges::written(&view.after).or_else(|| edges::written(&view.before)).context("no edges")?;
    let drawn = edges::drawn(after);
    let wrong: Vec<_> = drawn.symmetric_difference(&expected).collect();
    ensure!(wrong.is_empty(), "the edges {wrong:?} are wrong or missing in\n{}", view.after.text);
    ensure!(view.after.level != Level::Assembly || before.nodes.len() == after.nodes.len(), "the blocks differ");
    Ok(())
}

fn lines_of(listing: &Listing) -> BTreeSet<u32> {
    let lines =
        (0..listing.line_count()).filter(|&line| !passlens_protocol::words::is_debug_record(listing.line(line)));
    lines.flat_map(|line| listing.origins_of(line)).collect()
}

/// No line of the input comes back, except that inlining brings a new copy of a callee.
fn check_origins(step: &Step, view: &StepView, deleted_by: &mut HashMap<u32, String>) -> Result<()> {
    let (before, after) = (lines_of(&view.before), lines_of(&view.after));
    deleted_by.extend(before.difference(&after).map(|&line| (line, step.name.clone())));
    for line in after.difference(&before) {
        if let Some(earlier) = deleted_by.remove(line).filter(|_| !step.pass.contains("inline")) {
            let comes_from_it = |&index: &usize| view.after.origins_of(index).any(|origin| origin == *line);
            let shown = (0..view.after.line_count()).find(comes_from_it).map(|index| view.after.line(index));
            anyhow::bail!("line {line} is back after {earlier} deleted it: {shown:?}");
        }
    }
    Ok(())
}

fn check_history(page: &mut Page, line: u32) -> Result<()> {
    let events = page.history(line)?.events;
    let revival = events.windows(2).find(|pair| pair[0].what == "deleted" && !pair[1].step.contains("inline"));
    ensure!(revival.is_none(), "line {line} is back: {revival:?}");
    let is_in_assembly = lines_of(&page.trace.assembly).contains(&line);
    let is_deleted = events.last().is_some_and(|event| event.what == "deleted");
    ensure!(page.trace.absence.is_some() || is_in_assembly != is_deleted, "line {line} ends wrongly: {events:?}");
    Ok(())
}

/// A link to the function alone gives the same steps and the same instructions.
fn check_link(page: &mut Page) -> Result<()> {
    let mut part = Page::open(&page.extract()?, page.settings.clone(), None);
    part.choose(&page.trace.function);
    ensure!(Step::are_alike(&part.trace.steps, &page.trace.steps), "the link has other steps");
    let unlabelled = |page: &Page| -> Vec<String> {
        let words = passlens_protocol::words::split(&page.trace.assembly.text);
        words.filter(|word| !word.contains(".L")).map(String::from).collect()
    };
    ensure!(unlabelled(&part) == unlabelled(page), "the link has other assembly");
    Ok(())
}
