; test: opt -passes=indvars
; The last value would take a maximum of two sums, so the test stays as it is.
define void @unguarded(ptr %p, i64 %from, i64 %a, i64 %b, i64 %c, i64 %d) {
entry:
  %ab = mul i64 %a, %b
  %cd = mul i64 %c, %d
  %bound = add i64 %ab, %cd
  br label %loop
loop:
  %i = phi i64 [ %from, %entry ], [ %next, %loop ]
  store volatile i64 %i, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %bound
  br i1 %more, label %loop, label %end
end:
  ret void
}
