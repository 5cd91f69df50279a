; test: opt -passes=licm
; exits: 19

@array = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
@factor = global i32 3
declare void @may_not_return() memory(none)
declare i32 @lane() convergent nounwind willreturn memory(none)

; The load and the division move up, and what only the return needs moves down.
define i32 @invariant(ptr noalias %p, ptr %q, i32 %by, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %q
  %w = sdiv i32 %v, %by
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 %w, ptr %at
  %twice = shl i64 %i, 1
  %last = trunc i64 %twice to i32
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %last
}

define void @may_be_overwritten(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %q
  %w = add i32 %v, 1
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 %w, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; Only the global can be read early, and then without its promise.
define void @may_not_run(ptr noalias %p, ptr %q, i32 %by, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %safe = load i32, ptr @factor, !noundef !0
  %unsafe = load i32, ptr %q
  %quotient = udiv i32 %safe, %by
  %w = add i32 %quotient, %unsafe
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 %w, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @after_a_call(ptr noalias %p, ptr %q, i64 %n) convergent {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @may_not_return()
  %v = load i32, ptr %q
  %lane = call i32 @lane()
  %w = add i32 %v, %lane
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 %w, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @main() {
  call void @may_not_run(ptr @array, ptr null, i32 0, i1 false, i64 8)
  %r0 = call i32 @invariant(ptr @array, ptr @factor, i32 1, i64 8)
  call void @may_be_overwritten(ptr @array, ptr @array, i64 4)
  %r1 = load i32, ptr getelementptr (i32, ptr @array, i64 3)
  %s1 = add i32 %r0, %r1
  ret i32 %s1
}

!0 = !{}
