; test: opt -passes=loop-unroll
; exits: 83

@array = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
declare void @barrier() convergent

define i32 @with_remainder(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %added = add i32 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret i32 %added
}

define i32 @divides_evenly(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %added = add i32 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 8
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret i32 %added
}

define void @convergent_keeps_its_tests(i64 %n) convergent {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @barrier()
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret void
}

define i32 @main() {
  %r0 = call i32 @with_remainder(ptr @array, i64 1)
  %r1 = call i32 @with_remainder(ptr @array, i64 2)
  %r2 = call i32 @with_remainder(ptr @array, i64 5)
  %r3 = call i32 @with_remainder(ptr @array, i64 7)
  %r4 = call i32 @divides_evenly(ptr @array)
  %s1 = add i32 %r0, %r1
  %s2 = add i32 %s1, %r2
  %s3 = add i32 %s2, %r3
  %s4 = add i32 %s3, %r4
  ret i32 %s4
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 2}
