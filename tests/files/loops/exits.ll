; test: opt -passes=indvars,simple-loop-unswitch
declare void @panic(i64) noreturn

; One test before the loop stands for the check, and the index that fails is the length.
define i32 @in_advance(ptr %p, i64 noundef %length, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %added, %body ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %fail
body:
  %at = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %added = add i32 %sum, %v
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
fail:
  call void @panic(i64 %i)
  unreachable
end:
  ret i32 %added
}

; The stores before the panic must happen.
define void @has_an_effect(ptr %p, i64 %length, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %fail
body:
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
fail:
  call void @panic(i64 0)
  unreachable
end:
  ret void
}

; The panic needs a value that has no formula.
define void @carries_a_result(ptr %p, i64 %length, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %at = getelementptr i64, ptr %p, i64 %i
  %v = load i64, ptr %at
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %fail
body:
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
fail:
  call void @panic(i64 %v)
  unreachable
end:
  ret void
}

; Counting down, only the first index can be too large.
define void @counts_down(ptr %p, i64 %length, i64 %last) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %last, %entry ], [ %next, %body ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %fail
body:
  store i64 %i, ptr %p
  %next = add i64 %i, -1
  %more = icmp ne i64 %i, 0
  br i1 %more, label %loop, label %end
fail:
  call void @panic(i64 %i)
  unreachable
end:
  ret void
}

; With n = -1 this would never end, so the counter does not wrap and can be widened.
define void @must_end(ptr %p, i32 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %wide
  store i32 1, ptr %at
  %next = add i32 %i, 1
  %more = icmp ule i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; From -1 the first step wraps, and the loop still ends.
define void @may_wrap_at_once(ptr %p, i32 %from, i32 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  %next = add i32 %i, 2
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
