; test: opt -passes=indvars
; Scalar evolution: a known comparison settles an asked one even when their predicates differ.
; After indvars, %strict, %nonzero and %in.range are true and no call to @fail is reachable in
; @walk. In @walk_too_far, %i can reach 100, so its test must stay.
declare void @fail()

define void @walk(ptr %out, i32 %start) {
entry:
  %fits = icmp ult i32 %start, 50
  br i1 %fits, label %loop, label %exit
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %strict = icmp ule i32 %i, 99
  br i1 %strict, label %second, label %bad
second:
  %nonzero = icmp ne i32 %next, 0
  br i1 %nonzero, label %third, label %bad
third:
  %in.range = icmp slt i32 %i, 200
  br i1 %in.range, label %latch, label %bad
latch:
  store volatile i32 %i, ptr %out
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %exit
bad:
  call void @fail()
  br label %exit
exit:
  ret void
}

define void @walk_too_far(ptr %out, i32 %start) {
entry:
  %fits = icmp ult i32 %start, 50
  br i1 %fits, label %loop, label %exit
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %strict = icmp ule i32 %i, 99
  br i1 %strict, label %latch, label %bad
latch:
  store volatile i32 %i, ptr %out
  %more = icmp ule i32 %next, 100
  br i1 %more, label %loop, label %exit
bad:
  call void @fail()
  br label %exit
exit:
  ret void
}
