; test: opt -passes=simplifycfg<sink-common-insts> -mtriple=bpfel
; test: opt -passes=simplifycfg<sink-common-insts> -mtriple=x86-64
; exits: 29
; BPF's verifier wants context fields read at constant offsets, so there the two loads stay apart.
@odd = global [6 x i32] [i32 3, i32 0, i32 100, i32 0, i32 0, i32 9]
@even = global [6 x i32] [i32 8, i32 0, i32 20, i32 0, i32 0, i32 100]

define i32 @classify(ptr %ctx) noinline {
entry:
  %kind = load i32, ptr %ctx
  %bit = and i32 %kind, 1
  %is.even = icmp eq i32 %bit, 0
  br i1 %is.even, label %near, label %far
near:
  %near.at = getelementptr inbounds i8, ptr %ctx, i64 8
  %near.val = load i32, ptr %near.at
  br label %join
far:
  %far.at = getelementptr inbounds i8, ptr %ctx, i64 20
  %far.val = load i32, ptr %far.at
  br label %join
join:
  %val = phi i32 [ %near.val, %near ], [ %far.val, %far ]
  ret i32 %val
}

define i32 @main() {
  %a = call i32 @classify(ptr @odd)
  %b = call i32 @classify(ptr @even)
  %sum = add i32 %a, %b
  ret i32 %sum
}
