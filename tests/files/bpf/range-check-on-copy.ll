; test: opt -O2 -mtriple=bpfel
; exits: 28
; BPF: both bounds must be tested on the value that indexes @hits. Merging them into one test of a
; shifted copy (port - 20 <u 9) keeps the meaning but leaves the index unbounded for a verifier that
; does not link the two registers. Behaviour: only ports 20..28 are counted; main exits with 28.
@hits = global [32 x i8] zeroinitializer

define i32 @tally(ptr %ctx) noinline {
entry:
  %port = load i64, ptr %ctx
  %low = icmp ult i64 %port, 20
  br i1 %low, label %skip, label %upper
upper:
  %high = icmp ugt i64 %port, 28
  br i1 %high, label %skip, label %count
count:
  %cell = getelementptr i8, ptr @hits, i64 %port
  %old = load i8, ptr %cell
  %new = add i8 %old, 1
  store i8 %new, ptr %cell
  ret i32 14
skip:
  ret i32 0
}

define i32 @main() {
  %ctx = alloca i64
  store i64 19, ptr %ctx
  %a = call i32 @tally(ptr %ctx)
  store i64 20, ptr %ctx
  %b = call i32 @tally(ptr %ctx)
  store i64 28, ptr %ctx
  %c = call i32 @tally(ptr %ctx)
  store i64 29, ptr %ctx
  %d = call i32 @tally(ptr %ctx)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  ret i32 %sum
}
