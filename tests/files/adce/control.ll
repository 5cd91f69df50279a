; test: opt -passes=adce
; exits: 5
@seen = global i32 0

define i32 @dead_diamond(i32 %x) {
entry:
  %c = icmp eq i32 %x, 0
  br i1 %c, label %left, label %right
left:
  %a = add i32 %x, 1
  br label %join
right:
  br label %join
join:
  %unused = phi i32 [ %a, %left ], [ 0, %right ]
  ret i32 %x
}

define void @decides_a_store(i1 %c) {
  br i1 %c, label %write, label %done
write:
  store i32 2, ptr @seen
  br label %done
done:
  ret void
}

; The loop may never end, so it stays. The sum that only feeds itself goes.
define void @loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %sum.next = add i32 %sum, %i
  %next = add i32 %i, 2
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  %a = call i32 @dead_diamond(i32 3)
  call void @decides_a_store(i1 true)
  call void @loop(i32 6)
  %b = load i32, ptr @seen
  %r = add i32 %a, %b
  ret i32 %r
}
