//! What to tell the reader about a step of a log: whose work its diff holds, and what the log does not show.

use super::adapter::{self, Blocks};
use super::course::{Course, Extent, Run};
use super::heading::Kind;
use super::index::{CHANGES_CALLERS, Index, Record, Scope};

pub const UNLISTED: &str = "unlisted passes";

pub fn note(index: &Index, function: &str, course: &Course, run: &Run) -> Option<String> {
    let parts =
        [about_sides(index, run), about_sharing(index, function, course, run), about_extent(index, course, run)];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

fn about_sides(index: &Index, run: &Run) -> Option<String> {
    let lack = match (run.before, run.after, index.events[run.event].kind) {
        _ if run.is_unlisted => "The code differs between two dumps, and the log names no pass between them.",
        (_, None, Kind::Unchanged) => "LLVM says that this pass changed nothing, but did not print the code.",
        (_, None, Kind::Filtered) => "A filter kept this pass's result out of the log.",
        (_, None, Kind::Invalidated) => "This pass deleted or replaced what it ran on, so LLVM printed nothing.",
        (_, None, _) => "The log does not show this pass's result.",
        (None, ..) => "The log does not show the function before this pass, so it may have changed nothing.",
        _ => return None,
    };
    Some(match run.shown_by.filter(|_| run.after.is_none()) {
        Some(later) => format!("{lack} Its work is in the diff of the next {} that shows one.", index.pass(later)),
        None => lack.to_owned(),
    })
}

fn about_sharing(index: &Index, function: &str, course: &Course, run: &Run) -> Option<String> {
    let before = &course.states[run.before?];
    if !run.shared_with.is_empty() {
        let passes = passes_in(index, run);
        return Some(format!("This diff spans {passes}: LLVM did not print all of the function between them."));
    }
    let after = &course.states[run.after.filter(|_| run.changed)?];
    let is_own_run = |record: &Record| record.event == run.event && record.is_subject;
    if index.pass(run.event) == "InlinerPass" && !index.records(function).iter().any(is_own_run) {
        return Some(
            "The last call of this function was inlined, so LLVM drops its body, and later removes it.".into(),
        );
    }
    let is_on_cycle = index.events[run.event].scope == Scope::Cycle && !index.pass(run.event).contains(CHANGES_CALLERS);
    if is_on_cycle && adapter::has_retyped_call(before.text(index), after.text(index)) {
        let pass = index.pass(run.event);
        return Some(format!(
            "This diff spans {CHANGES_CALLERS}Pass on a callee, which the log leaves out, and {pass}."
        ));
    }
    let is_selection = before.extent != Extent::Machine && after.extent == Extent::Machine;
    if is_selection && index.events[before.event].kind != Kind::Before && lists_only_changes(index, course) {
        return Some("-print-changed leaves out the code generator's passes over IR, which ran before this.".into());
    }
    let may_hide_passes = index.is_terse && index.events[run.event].scope != Scope::Loop && is_quiet(course);
    (may_hide_passes && Blocks::read(before.text(index)).loop_count() > 0).then(|| {
        "A quiet log leaves out the passes that delete a loop, such as LoopFullUnrollPass and LoopDeletionPass. \
         This diff may hold their work too."
            .to_owned()
    })
}

fn lists_only_changes(index: &Index, course: &Course) -> bool {
    index.is_terse || course.runs.iter().any(|run| index.events[run.event].kind == Kind::Unchanged)
}

/// Old releases head every dump as a quiet log does, but print those too that changed nothing.
fn is_quiet(course: &Course) -> bool {
    course.runs.iter().filter(|run| run.changed).count() * 2 > course.runs.len()
}

fn about_extent(index: &Index, course: &Course, run: &Run) -> Option<String> {
    let extent = |side: Option<usize>| side.map(|state| course.states[state].extent);
    let ran_on_loop = index.events[run.event].scope == Scope::Loop;
    let text = match (extent(run.before), extent(run.after)?) {
        (_, Extent::Loop) => {
            "LLVM printed only a loop, with its preheader and exits. -print-loop-func-scope adds the rest."
        }
        (_, Extent::Spliced) => "LLVM printed only a loop. It is shown inside the last dump of its function.",
        (_, Extent::AllBlocks) if ran_on_loop => "LLVM printed these blocks as a loop, so their order may differ.",
        (Some(Extent::AllBlocks), _) if run.changed => "The left side was printed as a loop, so its order may differ.",
        _ => return None,
    };
    Some(text.to_owned())
}

/// As in "A, B and C".
pub fn passes_in(index: &Index, run: &Run) -> String {
    let mut earlier: Vec<&str> = Vec::new();
    for pass in run.shared_with.iter().map(|&event| index.pass(event)) {
        if !earlier.contains(&pass) {
            earlier.push(pass);
        }
    }
    format!("{} and {}", earlier.join(", "), index.pass(run.event))
}
