; test: opt -passes=correlated-propagation
; The loop goes round only when %more holds, which says nothing of %other.
define void @f(i32 %n, i1 %other) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %kept, %loop ]
  %j = phi i32 [ 0, %entry ], [ %unknown, %loop ]
  %next = call i32 @step(i32 %i, i32 %j)
  %more = icmp slt i32 %next, %n
  %kept = select i1 %more, i32 %next, i32 %i
  %unknown = select i1 %other, i32 %next, i32 %j
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare i32 @step(i32, i32)
