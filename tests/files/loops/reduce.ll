; test: opt -passes=loop-reduce
; exits: 83

@array = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]

; No address scales by 12, so one pointer serves both fields and ends the loop.
define i32 @fields(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %a.at = getelementptr [3 x i32], ptr %p, i64 %i, i64 0
  %b.at = getelementptr [3 x i32], ptr %p, i64 %i, i64 2
  %a = load i32, ptr %a.at
  %b = load i32, ptr %b.at
  %v = mul i32 %a, %b
  %added = add i32 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

define i32 @row(ptr %p, i64 %first, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %j = add i64 %first, %i
  %at = getelementptr i32, ptr %p, i64 %j
  %v = load i32, ptr %at
  %added = add i32 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

define i32 @already_an_address(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %added = add i32 %sum, %v
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

define i32 @product(i32 %k, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %v = mul i32 %i, %k
  %added = xor i32 %sum, %v
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

define i32 @only_counts(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %added = add i32 %sum, 4
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret i32 %added
}

define i32 @main() {
  %r0 = call i32 @fields(ptr @array, i64 2)
  %r1 = call i32 @row(ptr @array, i64 5, i64 3)
  %r2 = call i32 @product(i32 5, i32 3)
  %r3 = call i32 @only_counts(i32 5)
  %s1 = add i32 %r0, %r1
  %s2 = add i32 %s1, %r2
  %s3 = add i32 %s2, %r3
  ret i32 %s3
}
