; test: opt -passes=loop-rotate
; exits: 27

; The two phis trade places in every iteration, and one is used after the loop.
define i32 @fibonacci(i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %a = phi i32 [ 0, %entry ], [ %b, %body ]
  %b = phi i32 [ 1, %entry ], [ %sum, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %end
body:
  %sum = add i32 %a, %b
  %next = add nsw i32 %i, 1
  br label %test, !llvm.loop !0
end:
  ret i32 %a
}

define i32 @needs_no_guard() {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, 6
  br i1 %more, label %body, label %end
body:
  %square = mul i32 %i, %i
  %next = add nsw i32 %i, 1
  br label %test
end:
  ret i32 %i
}

declare i1 @vote() convergent

define void @convergent_test_stays(ptr %p) convergent {
entry:
  br label %test
test:
  %more = call i1 @vote()
  br i1 %more, label %body, label %end
body:
  store i32 0, ptr %p
  br label %test
end:
  ret void
}

define i32 @main() {
  %none = call i32 @fibonacci(i32 0)
  %some = call i32 @fibonacci(i32 8)
  %six = call i32 @needs_no_guard()
  %both = add i32 %none, %some
  %all = add i32 %both, %six
  ret i32 %all
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
