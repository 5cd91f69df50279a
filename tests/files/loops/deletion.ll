; test: opt -passes=loop-deletion
; exits: 7

@cell = global i32 0

define void @idle(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr @cell
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @may_not_end(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @must_end(i64 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @has_a_result(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %i
}

define void @runs_once() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i32 3, ptr @cell
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 1
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @main() {
  call void @idle(i64 3)
  call void @runs_once()
  %r0 = call i32 @has_a_result(i32 5)
  %r1 = load i32, ptr @cell
  %s1 = add i32 %r0, %r1
  ret i32 %s1
}
