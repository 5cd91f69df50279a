//! The passes on memory SSA find what lies far away, and stop at the one access that is in the way.

use anyhow::{Result, anyhow, ensure};
use passlens::Options;

const DISTANCE: usize = 500;

/// Code that leaves `%p` alone, for each of its numbers.
const FILLERS: &[fn(usize) -> String] = &[
    |i| format!("%at{i} = getelementptr i32, ptr %q, i64 {i}\nstore i32 %x, ptr %at{i}\n"),
    |_| "call void @touch(ptr %q)\n".into(),
    |i| {
        format!(
            "%test{i} = icmp eq i32 %x, {i}\nbr i1 %test{i}, label %then{i}, label %join{i}\n\
             then{i}:\ncall void @touch(ptr %q)\nbr label %join{i}\njoin{i}:\n"
        )
    },
    |i| {
        format!(
            "br label %again{i}\nagain{i}:\n%more{i} = call i1 @test(ptr %q)\n\
             br i1 %more{i}, label %again{i}, label %after{i}\nafter{i}:\n"
        )
    },
];

/// A pass, a body with `FAR` in it, and a line that must go from the text after a marker.
const CASES: &[(&str, &str, &str, &str)] = &[
    ("gvn", "store i32 7, ptr %p\nFAR %v = load i32, ptr %p\nret i32 %v", "entry:", "load i32, ptr %p"),
    ("gvn", "%u = load i32, ptr %p\nFAR %v = load i32, ptr %p\n%w = add i32 %u, %v\nret i32 %w", "entry:", "%v = load"),
    ("dse", "store i32 7, ptr %p\nFAR store i32 8, ptr %p\nret i32 0", "entry:", "store i32 7"),
    ("dse", "%v = load i32, ptr %p\nFAR store i32 %v, ptr %p\nret i32 0", "entry:", "store i32 %v"),
    (
        "memcpyopt",
        "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)\n\
         FAR call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 64, i1 false)\nret i32 0",
        "entry:",
        "call void @llvm.memcpy",
    ),
    (
        "licm",
        "br label %loop\nloop:\n%v = load i32, ptr %p\n\
         FAR %on = call i1 @test(ptr %q)\nbr i1 %on, label %loop, label %end\nend:\nret i32 %v",
        "\nloop:",
        "load i32, ptr %p",
    ),
    (
        "licm",
        "br label %loop\nloop:\n%v = load i32, ptr %p\n%w = add i32 %v, 1\nstore i32 %w, ptr %p\n\
         FAR %on = call i1 @test(ptr %q)\nbr i1 %on, label %loop, label %end\nend:\nret i32 0",
        "\nloop:",
        "load i32, ptr %p",
    ),
];

fn optimize(pass: &str, body: &str) -> Result<String> {
    let ir = format!(
        "declare void @touch(ptr) memory(argmem: readwrite) nounwind willreturn nosync\n\
         declare i1 @test(ptr) memory(argmem: readwrite) nounwind willreturn nosync\n\
         define i32 @f(ptr noalias %p, ptr noalias %q, i32 %x) {{\nentry:\n{body}\n}}\n"
    );
    let mut options = Options::default();
    (options.passes, options.verify_each) = (Some(pass.into()), true);
    passlens::optimize(&ir, &options).map(|output| output.text).map_err(|errors| anyhow!("{errors:?}"))
}

#[test]
fn distance_is_no_obstacle() -> Result<()> {
    for (pass, body, marker, line) in CASES {
        for filler in FILLERS {
            for middle in ["", "call void @touch(ptr %p)\n"] {
                let half = |first: usize| (first..first + DISTANCE / 2).map(filler).collect::<String>();
                let text = optimize(pass, &body.replace("FAR ", &(half(0) + middle + &half(DISTANCE))))?;
                let stays = text.split_once(marker).is_some_and(|(_, rest)| rest.contains(line));
                ensure!(stays != middle.is_empty(), "{pass} on\n{body}\nwith\n{}{middle}", filler(0));
            }
        }
    }
    Ok(())
}
