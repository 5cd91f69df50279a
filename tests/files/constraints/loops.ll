; test: opt -passes=constraint-elimination
; test: opt -passes=constraint-elimination -mtriple=bpfel
declare void @panic() noreturn

; BPF's verifier needs to see even this check.
define void @stays_below(i64 noundef %length) {
entry:
  %any = icmp ne i64 %length, 0
  br i1 %any, label %loop, label %end
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %fail
body:
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %length
  br i1 %more, label %loop, label %end
fail:
  call void @panic()
  unreachable
end:
  ret void
}

define void @steps_over(i64 noundef %length) {
entry:
  %any = icmp ne i64 %length, 0
  br i1 %any, label %loop, label %end
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %fail
body:
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, %length
  br i1 %more, label %loop, label %end
fail:
  call void @panic()
  unreachable
end:
  ret void
}

define void @starts_outside(i64 noundef %length) {
entry:
  %any = icmp sge i64 %length, 0
  br i1 %any, label %loop, label %end
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %fail
body:
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %length
  br i1 %more, label %loop, label %end
fail:
  call void @panic()
  unreachable
end:
  ret void
}
