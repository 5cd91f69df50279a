; test: opt -passes=indvars,loop-deletion
; exits: 129
define i32 @cubes(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %square = mul i32 %i, %i
  %cube = mul i32 %square, %i
  %added = add i32 %sum, %cube
  %next = add i32 %i, 1
  %more = icmp ne i32 %i, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

define i32 @counters_that_meet(i32 %low, i32 %high) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %low, %entry ], [ %up, %loop ]
  %j = phi i32 [ %high, %entry ], [ %down, %loop ]
  %up = add nsw i32 %i, 1
  %down = add nsw i32 %j, -1
  %more = icmp slt i32 %up, %down
  br i1 %more, label %loop, label %end
end:
  ret i32 %up
}

define i32 @main() {
  %a = call i32 @cubes(i32 4)
  %b = call i32 @counters_that_meet(i32 20, i32 37)
  %sum = add i32 %a, %b
  ret i32 %sum
}
