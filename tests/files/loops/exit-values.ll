; test: opt -passes=indvars
; exits: 71

define i32 @triangle(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %added = add i32 %sum, %i
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

; 10 * 26 is 4 in eight bits.
define i32 @wraps_round() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %counted, %loop ]
  %counted = add i32 %count, 1
  %next = add i8 %i, 10
  %more = icmp ne i8 %next, 4
  br i1 %more, label %loop, label %end
end:
  ret i32 %counted
}

define i32 @may_skip_its_bound(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %counted, %loop ]
  %counted = add i32 %count, 1
  %next = add i8 %i, 100
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %counted
}

define i32 @main() {
  %r0 = call i32 @triangle(i32 9)
  %r1 = call i32 @wraps_round()
  %r2 = call i32 @may_skip_its_bound(i8 240)
  %r3 = add i32 0, 4
  %s1 = add i32 %r0, %r1
  %s2 = add i32 %s1, %r2
  %s3 = add i32 %s2, %r3
  ret i32 %s3
}
