use super::*;

const GLOBALS: &str = "@shared = global i32 0
@other = global i32 0
@link = global ptr null
@table = global [1000 x i16] zeroinitializer
@hidden = internal global i32 0
";

fn run(text: &str, arguments: &str) -> Result<Run, String> {
    Run::of(text, &Call { callee: "f".to_owned(), arguments: arguments.to_owned() })
}

fn running(body: &str, arguments: &str) -> Run {
    run(&format!("{GLOBALS}define void @f(ptr %p) {{\n{body}\nret void\n}}"), arguments).unwrap()
}

fn fault(before: &str, after: &str) -> Option<String> {
    let [before, after] = [before, after].map(|body| running(body, "[i32 1, 2]"));
    let difference = after.difference_from(&before).unwrap()?;
    assert_eq!(difference.excuse, None);
    Some(difference.memory.unwrap())
}

#[test]
fn memory_that_changed_is_shown() {
    let cases: &[(&str, &str, &[&str])] = &[
        ("store i32 7, ptr %p", "[i32 1, 2]", &["argument 1 = [7, 2]"]),
        ("store i32 1, ptr %p", "[i32 1, 2]", &[]),
        ("store i8 74, ptr %p", "\"a,[b\"", &["argument 1 = \"J,[b\""]),
        ("store i8 poison, ptr %p", "\"a\"", &["argument 1 = [poison, 0]"]),
        ("store i32 3, ptr @hidden store i32 4, ptr %p", "@shared", &["@shared = 4", "@hidden = 3"]),
        ("store ptr %p, ptr @link", "[i8 0]", &["@link = argument 1"]),
        ("store i16 9, ptr getelementptr (i16, ptr @table, i64 700)", "null", &["@table[700] = 9"]),
    ];
    for (body, arguments, changes) in cases {
        assert_eq!(running(body, arguments).behaviour.memory, *changes, "{body}");
    }
}

#[test]
fn a_wrong_write_is_a_difference() {
    let cases = [
        ("store i32 7, ptr %p", "store i32 8, ptr %p", "byte 0 of argument 1"),
        ("store i32 7, ptr @shared", "", "byte 0 of @shared"),
        ("", "store i32 256, ptr @shared", "byte 1 of @shared"),
        ("store i32 0, ptr %p", "store i32 undef, ptr %p", "byte 0 of argument 1"),
        ("store i32 undef, ptr %p", "store i32 poison, ptr %p", "byte 0 of argument 1"),
        ("store ptr @shared, ptr @link", "store ptr @other, ptr @link", "byte 0 of @link"),
    ];
    for (before, after, place) in cases {
        assert_eq!(fault(before, after).as_deref(), Some(place), "{before}");
    }
}

#[test]
fn what_passes_may_do_to_memory_is_no_difference() {
    let moves_the_others = "store i32 1, ptr @hidden store ptr @shared, ptr @link";
    let cases = [
        ("store i32 7, ptr @hidden", ""),
        ("store i32 undef, ptr %p", ""),
        ("store i32 poison, ptr @shared", "store i32 5, ptr @shared"),
        (moves_the_others, "store ptr @shared, ptr @link"),
        (moves_the_others, "store i64 ptrtoint (ptr @shared to i64), ptr @link"),
    ];
    for (before, after) in cases {
        assert_eq!(fault(before, after), None, "{before}");
    }
    let [before, after] = ["store i8 7, ptr %p", ""]
        .map(|body| run(&format!("define void @f(ptr dead_on_return %p) {{ {body} ret void }}"), "[i8 1]").unwrap());
    assert_eq!(after.difference_from(&before), Ok(None));
}

#[test]
fn a_returned_pointer_is_compared_by_what_it_points_to() {
    let [plain, moved, wrong] = [("", 1), ("store i32 1, ptr @hidden", 1), ("", 2)].map(|(first, offset)| {
        let body = format!("{first} %q = getelementptr i8, ptr @shared, i64 {offset} ret ptr %q");
        run(&format!("{GLOBALS}define ptr @f() {{ {body} }}"), "").unwrap()
    });
    assert_eq!(moved.difference_from(&plain), Ok(None));
    let difference = wrong.difference_from(&plain).unwrap().unwrap();
    assert_eq!((difference.behaviour.result.as_str(), difference.excuse), ("@shared + 2", None));
}

#[test]
fn memory_is_compared_under_the_new_layout() {
    let module = |layout: &str, value: u32| {
        format!("target datalayout = \"{layout}\" define void @f(ptr %p) {{ store i32 {value}, ptr %p ret void }}")
    };
    let call = Call { callee: "f".to_owned(), arguments: "[i32 0]".to_owned() };
    let mut latest = Some((call.clone(), Run::of(&module("E", 7), &call).unwrap()));
    assert_eq!(crate::rerun(&mut latest, &module("e", 7)), Ok(None));
    assert!(crate::rerun(&mut latest, &module("e", 8)).unwrap().is_some());
}

#[test]
fn a_poison_result_does_not_excuse_a_wrong_write() {
    let [before, after] = [7, 8].map(|value| {
        run(&format!("define i8 @f(ptr %p) {{ store i8 {value}, ptr %p ret i8 poison }}"), "[i8 1]").unwrap()
    });
    assert_eq!(after.difference_from(&before).unwrap().unwrap().excuse, None);
}

#[test]
fn arguments_may_have_their_types() {
    let cases = [
        ("i8", "i8 5", "5"),
        ("i1", "i1 true", "true"),
        ("float", "float 1.5", "1.5"),
        ("ptr", "ptr null", "null"),
        ("<2 x i8>", "<2 x i8> <i8 1, i8 poison>", "<1, poison>"),
        ("{ i8, i16 }", "{ i8, i16 } { i8 1, i16 2 }", "{ 1, 2 }"),
    ];
    let identity = |ty: &str, argument| run(&format!("define {ty} @f({ty} %x) {{ ret {ty} %x }}"), argument);
    for (ty, argument, result) in cases {
        assert_eq!(identity(ty, argument).unwrap().behaviour.result, result);
    }
    assert!(identity("i8", "i16 5").err().unwrap().starts_with("`i16 5` is not a value of the type `i8`"));
    for array in ["ptr [i32 1, 2]", "[2 x i32] [i32 1, i32 2]"] {
        assert_eq!(running("store i32 7, ptr %p", array).behaviour.memory, ["argument 1 = [7, 2]"]);
    }
}
