//! Inputs that grow in one direction. Those with variables keep them in stack slots, as a front end does.

/// A name, the smaller size, and the IR for a size.
type Shape = (&'static str, usize, fn(usize) -> String);

pub const ALL: &[Shape] = &[
    ("functions", 300, functions),
    ("block", 2000, block),
    ("stores", 2000, stores),
    ("far-accesses", 1000, far_accesses),
    ("cfg", 500, cfg),
    ("loops", 20, loop_nests),
    ("switch", 1000, switch),
    ("invokes", 500, invokes),
    ("inline-ring", 250, inline_ring),
    ("gpu-calls", 200, gpu_calls),
    ("gpu-nesting", 200, gpu_nesting),
    ("gpu-early-exits", 200, gpu_early_exits),
    ("gpu-loop-exits", 100, gpu_loop_exits),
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

/// Each load and each second store has all the other elements between it and the store that it depends on.
fn far_accesses(count: usize) -> String {
    let fill = |i| format!("  %at{i} = getelementptr i32, ptr %p, i64 {i}\n  store i32 %x, ptr %at{i}\n");
    let read = |i| {
        format!(
            "  %element{i} = load i32, ptr %at{i}\n  %old{i} = load i32, ptr %sum\n  %new{i} = mul i32 %old{i}, %element{i}\n  \
             store i32 %new{i}, ptr %sum\n  store i32 %new{i}, ptr %at{i}\n"
        )
    };
    function("f", &(repeat(count, fill) + &repeat(count, read)))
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

/// Each call makes an object, which is released if a later call throws.
fn invokes(count: usize) -> String {
    let step = |i: usize| {
        let release = match i.checked_sub(1) {
            Some(last) => format!("call void @release(i32 %object{last})\n  br label %clean{last}"),
            None => "resume { ptr, i32 } %thrown0".into(),
        };
        let from_later = if i + 1 < count { format!(", [ %thrown{0}, %clean{0} ]", i + 1) } else { String::new() };
        format!(
            "make{i}:\n  %object{i} = invoke i32 @make(i32 {i}) to label %make{} unwind label %pad{i}\n\
             pad{i}:\n  %caught{i} = landingpad {{ ptr, i32 }} cleanup\n  br label %clean{i}\n\
             clean{i}:\n  %thrown{i} = phi {{ ptr, i32 }} [ %caught{i}, %pad{i} ]{from_later}\n  {release}\n",
            i + 1
        )
    };
    format!(
        "declare i32 @make(i32)\ndeclare void @release(i32)\ndeclare i32 @__gxx_personality_v0(...)\n\
         define void @f() personality ptr @__gxx_personality_v0 {{\n{}make{count}:\n  ret void\n}}\n",
        repeat(count, step)
    )
}

/// Small functions, each of which calls the next, and the last the first.
fn inline_ring(count: usize) -> String {
    let link = |i| {
        format!(
            "define internal i32 @link{i}(i32 %x) {{\n  %ends = icmp eq i32 %x, {i}\n  br i1 %ends, label %end, label %on\n\
             end:\n  ret i32 {i}\non:\n  %rest = call i32 @link{}(i32 %x)\n  %mixed = xor i32 %rest, %x\n  ret i32 %mixed\n}}\n",
            (i + 1) % count
        )
    };
    repeat(count, link) + "define i32 @f(i32 %x) {\n  %result = call i32 @link0(i32 %x)\n  ret i32 %result\n}\n"
}

const GPU: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";

/// `body` has a word of memory for each lane at `%own`.
fn kernel(name: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %p) {{\nentry:\n  %lane = call i32 @llvm.amdgcn.workitem.id.x()\n  \
         %own = getelementptr i32, ptr addrspace(1) %p, i32 %lane\n{body}}}\n"
    )
}

/// Goes to `taken` in some lanes, and to the next test in the others.
fn lane_test(i: usize, taken: &str) -> String {
    format!(
        "test{i}:\n  %word{i} = load volatile i32, ptr addrspace(1) %own\n  %hit{i} = icmp ule i32 %word{i}, {i}\n  \
         br i1 %hit{i}, label %{taken}, label %test{}\n",
        i + 1
    )
}

/// A chain of functions, with a kernel that enters it at each link.
fn gpu_calls(count: usize) -> String {
    let link = |i: usize| {
        let call =
            i.checked_sub(1).map_or(String::new(), |next| format!("  call void @link{next}(ptr addrspace(1) %own)\n"));
        let function = format!(
            "define void @link{i}(ptr addrspace(1) %own) noinline {{\n{call}  store volatile i32 {i}, ptr addrspace(1) %own\n  \
             ret void\n}}\n"
        );
        function + &kernel(&format!("enter{i}"), &format!("  call void @link{i}(ptr addrspace(1) %own)\n  ret void\n"))
    };
    GPU.to_owned() + &repeat(count, link)
}

fn gpu_nesting(depth: usize) -> String {
    let level = |i: usize| {
        let next = i.checked_sub(1).map_or("ret void".into(), |outer| format!("br label %join{outer}"));
        lane_test(i, &format!("join{i}"))
            + &format!("join{i}:\n  store volatile i32 {i}, ptr addrspace(1) %own\n  {next}\n")
    };
    let body = format!("  br label %test0\n{}test{depth}:\n  br label %join{}\n", repeat(depth, level), depth - 1);
    GPU.to_owned() + &kernel("f", &body)
}

/// Tests with an exit each, which stores a value of its own.
fn exits(count: usize) -> String {
    repeat(count, |i| {
        let exit = format!(
            "exit{i}:\n  %at{i} = getelementptr i32, ptr addrspace(1) %p, i32 {i}\n  \
             store volatile i32 %word{i}, ptr addrspace(1) %at{i}\n  ret void\n"
        );
        lane_test(i, &format!("exit{i}")) + &exit
    })
}

fn gpu_early_exits(count: usize) -> String {
    GPU.to_owned() + &kernel("f", &format!("  br label %test0\n{}test{count}:\n  ret void\n", exits(count)))
}

fn gpu_loop_exits(count: usize) -> String {
    GPU.to_owned() + &kernel("f", &format!("  br label %test0\n{}test{count}:\n  br label %test0\n", exits(count)))
}
