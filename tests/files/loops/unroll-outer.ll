; test: opt -passes=loop-unroll
declare void @use(i64, i64)

define void @two_rows(i64 %n) {
entry:
  br label %row
row:
  %y = phi i64 [ 0, %entry ], [ %below, %row.end ]
  br label %column
column:
  %x = phi i64 [ 0, %row ], [ %right, %column ]
  call void @use(i64 %y, i64 %x)
  %right = add i64 %x, 1
  %more = icmp ne i64 %right, %n
  br i1 %more, label %column, label %row.end
row.end:
  %below = add i64 %y, 1
  %again = icmp ne i64 %below, 2
  br i1 %again, label %row, label %end
end:
  ret void
}

; What finishes a vector loop's work runs a few times at most, and stays a loop.
define void @remainder(ptr %p, i64 range(i64 1, 4) %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store volatile i64 %i, ptr %p
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret void
}

define void @short_vector_loop(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store <4 x i32> splat (i32 1), ptr %at
  %next = add i64 %i, 4
  %more = icmp ne i64 %next, 8
  br i1 %more, label %loop, label %end, !llvm.loop !3
end:
  ret void
}

!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.isvectorized", i32 1}
!2 = !{!"llvm.loop.unroll.runtime.disable"}
!3 = distinct !{!3, !1, !2}
