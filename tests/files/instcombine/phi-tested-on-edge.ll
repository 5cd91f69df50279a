; test: opt -passes=instcombine
; A value that the branch into the block has found not to be null is not null in the phi.
define void @tested(ptr nonnull %first) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %first, %entry ], [ %next, %loop ]
  %is_null = icmp eq ptr %node, null
  %next = call ptr @step(i1 %is_null)
  %is_last = icmp eq ptr %next, null
  br i1 %is_last, label %exit, label %loop
exit:
  ret void
}

define void @other_side(ptr nonnull %first) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %first, %entry ], [ %next, %loop ]
  %is_null = icmp eq ptr %node, null
  %next = call ptr @step(i1 %is_null)
  %is_last = icmp eq ptr %next, null
  br i1 %is_last, label %loop, label %exit
exit:
  ret void
}

declare ptr @step(i1)
