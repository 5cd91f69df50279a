; test: llc -mcpu=cortex-a53
; exits: 21
; An unrolled loop gets a running pointer, and counts the distance to its bound down.

@numbers = global [8 x i32] [i32 50, i32 50, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6]

define i32 @sum(ptr %numbers, i64 %from, i64 %to) noinline nounwind {
entry:
  br label %loop
loop:
  %i = phi i64 [ %from, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %first = getelementptr i32, ptr %numbers, i64 %i
  %second = getelementptr i8, ptr %first, i64 4
  %a = load i32, ptr %first
  %b = load i32, ptr %second
  %both = add i32 %a, %b
  %more = add i32 %sum, %both
  %next = add nuw i64 %i, 2
  %done = icmp eq i64 %next, %to
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

define i32 @main() nounwind {
  %sum = call i32 @sum(ptr @numbers, i64 2, i64 8)
  ret i32 %sum
}
