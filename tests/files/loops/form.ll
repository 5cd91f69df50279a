; test: opt -passes=loop-simplify
; test: opt -passes=lcssa
; exits: 13

; Two ways in, two ways back, and exits that other code reaches too.
define i32 @untidy(i32 %n) {
entry:
  switch i32 %n, label %loop [ i32 0, label %end
                               i32 1, label %other ]
other:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 5, %other ], [ %next, %odd ], [ %next, %even ]
  %next = add i32 %i, 1
  %is.odd = trunc i32 %i to i1
  br i1 %is.odd, label %odd, label %even
odd:
  %far = icmp ugt i32 %i, 6
  br i1 %far, label %left, label %loop, !llvm.loop !0
even:
  %there = icmp eq i32 %i, %n
  br i1 %there, label %left, label %loop, !llvm.loop !0
left:
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ %next, %left ]
  ret i32 %result
}

; The edges of an indirectbr cannot be split.
define void @computed(ptr %to) {
entry:
  indirectbr ptr %to, [label %loop, label %end]
loop:
  indirectbr ptr %to, [label %loop, label %end]
end:
  ret void
}

define i32 @main() {
  %a = call i32 @untidy(i32 1)
  %b = call i32 @untidy(i32 4)
  %sum = add i32 %a, %b
  ret i32 %sum
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
