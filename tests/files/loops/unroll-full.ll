; test: opt -passes=loop-unroll-full
; exits: 9

@array = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
declare void @barrier() convergent
declare void @unique() noduplicate

define i32 @three_times(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %added = add i32 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

define i32 @may_leave_early(ptr %p, i32 %wanted) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %found = icmp eq i32 %v, %wanted
  br i1 %found, label %end, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 2
  br i1 %more, label %loop, label %end
end:
  %last = add i32 %v, 1
  ret i32 %last
}

define void @all_threads_alike() convergent {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @barrier()
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 2
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @too_long(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %added = add i32 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 1000
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

define void @not_to_be_copied() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @unique()
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 2
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @forbidden(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %added = add i32 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 3
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret i32 %added
}

define i32 @main() {
  %r0 = call i32 @three_times(ptr @array)
  %r1 = call i32 @may_leave_early(ptr @array, i32 9)
  %s1 = add i32 %r0, %r1
  ret i32 %s1
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
