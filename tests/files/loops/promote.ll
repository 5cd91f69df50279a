; test: opt -passes=licm
; exits: 48

@array = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
@sum = global i32 0
declare void @may_throw() memory(none)

define void @in_a_register(ptr noalias %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %old = load i32, ptr @sum
  %new = add i32 %old, %v
  store i32 %new, ptr @sum
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; The store stays, because %p may point at @sum, but the load of @sum goes.
define void @may_be_read(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %old = load i32, ptr @sum
  %new = add i32 %old, %v
  store i32 %new, ptr @sum
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; A store after the loop would be one that another thread did not expect.
define void @may_not_store(ptr noalias %p, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %old = load i32, ptr @sum
  %new = add i32 %old, %v
  store i32 %new, ptr @sum
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @may_unwind(ptr noalias %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %old = load i32, ptr @sum
  %new = add i32 %old, %v
  store i32 %new, ptr @sum
  call void @may_throw()
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @may_be_written(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %old = load i32, ptr @sum
  %new = add i32 %old, %v
  store i32 %new, ptr @sum
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @main() {
  call void @in_a_register(ptr @array, i64 3)
  call void @may_be_read(ptr @sum, i64 1)
  call void @may_not_store(ptr @array, i1 true, i64 8)
  %r0 = load i32, ptr @sum
  ret i32 %r0
}
