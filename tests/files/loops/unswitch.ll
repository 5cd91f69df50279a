; test: opt -passes=simple-loop-unswitch
; test: opt '-passes=simple-loop-unswitch<nontrivial>'
; exits: 11

@array = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
declare void @barrier() convergent

define void @leaves_at_once(ptr %p, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %end, label %latch
latch:
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @two_versions(ptr %p, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 9, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @convergent_stays(i1 %c, i64 %n) convergent {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  call void @barrier()
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @main() {
  call void @leaves_at_once(ptr @array, i1 true, i64 8)
  call void @two_versions(ptr @array, i1 true, i64 1)
  call void @two_versions(ptr @array, i1 false, i64 8)
  %r0 = load i32, ptr getelementptr (i32, ptr @array, i64 0)
  %r1 = load i32, ptr getelementptr (i32, ptr @array, i64 1)
  %s1 = add i32 %r0, %r1
  ret i32 %s1
}
