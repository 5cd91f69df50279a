//! LLVM as one of two configurations, with ours as the other.

use passlens_protocol::{Chunk, Configuration, Language, Level, Settings, Showing, Step, View};

use super::{SCALE, llvm};
use crate::reader::Reader;
use crate::tools::unoptimised;

const CHOOSE: &str = "int f(int a, int b) { int r; if (a > b) { g(); r = a; } else r = b; return r; }";

fn both_orders(input: &str, lang: Option<Language>) -> [Reader; 2] {
    let [ours, llvms] = [Settings::default(), llvm()].map(|settings| Settings { lang, ..settings });
    [(&ours, &llvms), (&llvms, &ours)].map(|(own, rival)| Reader::compiling(input, own.clone(), Some(rival.clone())))
}

fn named<'a>(reader: &'a Reader, name: &str) -> &'a Step {
    reader.steps.iter().find(|step| step.name == name || step.alias.as_deref() == Some(name)).unwrap()
}

fn view_of(reader: &Reader, step: &str) -> View {
    View { function: Some(reader.function.clone()), step: Some(step.to_owned()), ..View::default() }
}

#[test]
fn steps_that_do_one_job_are_one_step_with_either_name() {
    for mut reader in both_orders(SCALE, None) {
        for (ours, llvms) in [("instcombine", "InstCombinePass"), ("early-cse", "EarlyCSEPass"), ("gvn", "GVNPass")] {
            let step = named(&reader, ours).clone();
            assert_eq!((&step, step.only_in), (named(&reader, llvms), None));
            for name in [ours, llvms] {
                assert_eq!(reader.look(view_of(&reader, name)).step, step.name);
            }
        }
        let names: std::collections::HashSet<_> = reader.steps.iter().map(|step| &step.name).collect();
        assert_eq!(names.len(), reader.steps.len());
    }
}

#[test]
fn names_and_comments_are_no_difference() {
    let ir = unoptimised(&format!("void g(void); {CHOOSE}"), "");
    for mut reader in both_orders(&ir, None) {
        let view = reader.look(view_of(&reader, "SROAPass")).clone();
        assert_eq!(view.showing, Showing::Rivals);
        assert_ne!(view.before.text, view.after.text);
        let body: Vec<_> = view.chunks.iter().skip_while(|chunk| matches!(chunk, Chunk::Changed(..))).collect();
        assert!(matches!(body[..], [Chunk::Same(9..)]), "{}{}{body:?}", view.before.text, view.after.text);
        assert!(!view.before.text.contains(';') && !view.after.text.contains(';'));
    }
}

#[test]
fn they_part_where_their_instructions_differ() {
    let same = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 8\n  ret i32 %y\n}";
    assert_eq!(both_orders(same, None).map(|reader| reader.parting), [None, None]);
    let ours = Settings { disabled_passes: vec!["instcombine".to_owned()], ..Settings::default() };
    assert_eq!(Reader::compiling(same, ours, Some(llvm())).parting.unwrap(), "InstCombinePass");
}

#[test]
fn the_order_of_phis_is_no_difference() {
    let source = "int g(void); int f(char *s, int a) { int h = a < 2 ? 1 : g(); while (*s) h ^= *s++; return h; }";
    let merged = unoptimised(source, "-fno-discard-value-names");
    for mut reader in both_orders(&merged, None) {
        let view = reader.look(view_of(&reader, "SROAPass")).clone();
        assert!(view.before.text.contains("phi") && matches!(view.chunks[..], [Chunk::Same(_)]), "{view:?}");
    }
}

#[test]
fn our_code_generator_comes_last_and_is_shown_alone() {
    let readers = both_orders(SCALE, None).into_iter();
    for (mut reader, ours) in readers.zip([Configuration::Own, Configuration::Rival]) {
        reader.choose("scale");
        let steps = reader.steps.clone();
        let last_of_llvm = steps.iter().rposition(|step| step.only_in != Some(ours)).unwrap();
        assert!(steps[..=last_of_llvm].iter().all(|step| step.level == Level::Ir && step.pass != "loop-reduce"));
        assert_eq!(steps.last().unwrap().level, Level::Assembly);
        for step in steps[last_of_llvm + 1..].iter().filter(|step| step.changed) {
            let view = reader.show(&step.name);
            assert_eq!((view.showing, view.after.level), (Showing::Step, step.level));
        }
    }
}

#[test]
fn llvms_caveat_shows_in_either_order() {
    for mut reader in both_orders(SCALE, None) {
        reader.choose("scale");
        let note = reader.look(view_of(&reader, "inline")).reasons.note.clone();
        assert!(note.is_some_and(|note| note.contains("back end")));
    }
}

#[test]
fn source_starts_both_with_one_step_of_clang() {
    for reader in both_orders(&format!("void g(void); {CHOOSE}"), Some(Language::C)) {
        assert_eq!((&*reader.steps[0].name, reader.steps[0].only_in), ("clang", None));
        assert_ne!(reader.parting.as_deref(), Some("clang"));
    }
}

#[test]
fn a_function_that_one_side_lacks_is_shown_alone() {
    let source = "#ifndef __OPTIMIZE_SIZE__\nint only(int x) { return x * 2; }\n#endif\nint f(void) { return 1; }";
    for (own, rival) in [(Settings::default(), llvm()), (llvm(), Settings::default())] {
        let own = Settings { lang: Some(Language::C), ..own };
        let mut reader = Reader::compiling(source, own, Some(Settings { passes: Some("Os".to_owned()), ..rival }));
        reader.choose("only");
        assert!(reader.parting.is_none() && reader.steps.iter().all(|step| step.only_in == Some(Configuration::Own)));
        assert!(reader.changed().iter().all(|step| reader.show(step).showing == Showing::Step));
    }
}
