; test: opt -passes=loop-rotate,simplifycfg

; Two tests that lead to the same place end up as one.
define void @two_tests(ptr %p, i64 %n, i64 %m) {
entry:
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %a = icmp eq i64 %i, %n
  br i1 %a, label %end, label %body
body:
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %b = icmp eq i64 %next, %m
  br i1 %b, label %end, label %first
end:
  ret void
}

; Nothing is copied for the sake of one increment.
define ptr @lone_step(ptr %s) {
entry:
  br label %test
test:
  %p = phi ptr [ %s, %entry ], [ %next, %step ]
  %c = load i8, ptr %p
  %done = icmp eq i8 %c, 0
  br i1 %done, label %end, label %step
step:
  %next = getelementptr inbounds i8, ptr %p, i64 1
  br label %test
end:
  ret ptr %p
}
