//! Inputs that grow in one direction, with variables in stack slots as a front end writes them.

/// A name, the smaller size, and the IR for a size.
type Shape = (&'static str, usize, fn(usize) -> String);

pub const ALL: &[Shape] = &[
    ("functions", 300, functions),
    ("block", 2000, block),
    ("stores", 2000, stores),
    ("cfg", 500, cfg),
    ("loops", 20, loop_nests),
    ("switch", 1000, switch),
];

fn repeat(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Returns what `body` leaves in `%sum`.
fn function(name: &str, body: &str) -> String {
    format!(
        "define i32 @{name}(ptr %p, i32 %x) {{\nentry:\n  %sum = alloca i32\n  store i32 %x, ptr %sum\n{body}  \
         %result = load i32, ptr %sum\n  ret i32 %result\n}}\n"
    )
}

/// Mixes one element into `%sum`, and overwrites another.
fn update(i: usize) -> String {
    format!(
        "  %at{i} = getelementptr i32, ptr %p, i64 {}\n  %element{i} = load i32, ptr %at{i}\n  %old{i} = load i32, ptr %sum\n  \
         %scaled{i} = mul i32 %old{i}, {}\n  %new{i} = xor i32 %scaled{i}, %element{i}\n  store i32 %new{i}, ptr %sum\n  \
         %to{i} = getelementptr i32, ptr %p, i64 {}\n  store i32 %old{i}, ptr %to{i}\n",
        3 * i,
        2 * i + 3,
        3 * i + 1
    )
}

fn diamond(i: usize) -> String {
    format!(
        "  %seen{i} = load i32, ptr %sum\n  %test{i} = icmp ult i32 %seen{i}, {}\n  br i1 %test{i}, label %then{i}, label %join{i}\n\
         then{i}:\n{}  br label %join{i}\njoin{i}:\n",
        7919 * (i + 1),
        update(i)
    )
}

fn in_loop(i: usize, body: &str) -> String {
    format!(
        "  br label %before{i}\nbefore{i}:\n  br label %head{i}\nhead{i}:\n  %i{i} = phi i32 [ 0, %before{i} ], [ %next{i}, %latch{i} ]\n  \
         %more{i} = icmp slt i32 %i{i}, %x\n  br i1 %more{i}, label %body{i}, label %after{i}\nbody{i}:\n{body}  br label %latch{i}\n\
         latch{i}:\n  %next{i} = add nsw i32 %i{i}, 1\n  br label %head{i}\nafter{i}:\n"
    )
}

fn functions(count: usize) -> String {
    repeat(count, |i| function(&format!("f{i}"), &in_loop(0, &(diamond(i) + &update(i + 1)))))
}

fn block(count: usize) -> String {
    function("f", &repeat(count, update))
}

fn stores(count: usize) -> String {
    function(
        "f",
        &repeat(count, |i| {
            format!("  %at{i} = getelementptr i8, ptr %p, i64 {i}\n  store i8 {}, ptr %at{i}\n", i % 101)
        }),
    )
}

fn cfg(count: usize) -> String {
    function("f", &repeat(count, diamond))
}

/// Several, so that the smaller input takes a time that can be measured.
fn loop_nests(depth: usize) -> String {
    let nest = (0..depth).fold(String::new(), |inner, i| in_loop(i, &(update(i) + &inner)));
    repeat(10, |i| function(&format!("f{i}"), &nest))
}

fn switch(count: usize) -> String {
    let cases = repeat(count, |i| format!("    i32 {}, label %case{i}\n", i + i / 50 * 1000));
    let arms = repeat(count, |i| format!("case{i}:\n{}  br label %done\n", update(i)));
    function("f", &format!("  switch i32 %x, label %done [\n{cases}  ]\n{arms}done:\n"))
}
