//! The dumps of passlens's own passes are a log too.

use passlens::{Compilation, Level, Options, Report};

use crate::reader::Reader;

const IR: &str = include_str!("../../../../www/public/examples/sum-of-squares.ll");
const FUNCTION: &str = "sum_of_squares";

fn changed_in_log(ask: fn(&mut passlens::Dumps)) -> Vec<String> {
    let mut options = Options::default();
    ask(&mut options.reports.dumps);
    let reports = passlens::compile(IR, &options).expect("valid IR").reports.into_iter();
    let log: String =
        reports.filter_map(|report| if let Report::Dump(text) = report { Some(text) } else { None }).collect();
    let reader = Reader::open(&log);
    assert_eq!(reader.function, FUNCTION);
    reader.steps.into_iter().filter(|step| step.changed).map(|step| step.pass).collect()
}

#[test]
fn our_own_dumps_give_our_own_steps() {
    let mut compilation = Compilation::new(IR, &Options::default()).expect("valid IR");
    compilation.finish();
    let steps = compilation.steps(FUNCTION);
    let is_on_ir = |pass: &str| pass != "retarget" && steps.iter().any(|it| it.pass == pass && it.level == Level::Ir);
    let expected: Vec<_> =
        steps.iter().filter(|step| step.changed && is_on_ir(step.pass)).map(|step| step.pass).collect();
    let styles: [fn(&mut passlens::Dumps); 3] = [
        |dumps| dumps.after_all = true,
        |dumps| dumps.changed = true,
        |dumps| (dumps.before_all, dumps.after_all, dumps.module_scope) = (true, true, true),
    ];
    for found in styles.map(changed_in_log) {
        assert_eq!(found.iter().filter(|pass| is_on_ir(pass)).collect::<Vec<_>>(), expected);
        assert!(["isel", "greedy"].iter().all(|stage| found.iter().any(|pass| pass == stage)), "{found:?}");
    }
}
