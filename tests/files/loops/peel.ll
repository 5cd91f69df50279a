; test: opt -passes=loop-unroll-full
declare void @use(i1)

define void @settles(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %special = phi i1 [ true, %entry ], [ false, %loop ]
  call void @use(i1 %special)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @first_two(i64 %n) {
entry:
  %small = icmp sgt i64 %n, 0
  call void @llvm.assume(i1 %small)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %special = icmp ult i64 %i, 2
  call void @use(i1 %special)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @last(i64 %n) {
entry:
  %final = add i64 %n, -1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %special = icmp eq i64 %i, %final
  call void @use(i1 %special)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @somewhere(i64 %k, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %special = icmp eq i64 %i, %k
  call void @use(i1 %special)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @peeled_enough(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %special = phi i1 [ true, %entry ], [ false, %loop ]
  call void @use(i1 %special)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.peeled.count", i32 7}
