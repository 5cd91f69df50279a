; test: opt -passes=loop-load-elim
; exits: 93
@a = global [10 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10]
@b = global [10 x i32] zeroinitializer

define void @running_sum(ptr %a, ptr noalias %b) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  %before = getelementptr i32, ptr %at, i64 -1
  %last = load i32, ptr %before
  %own = load i32, ptr %at
  %sum = add i32 %last, %own
  store i32 %sum, ptr %at
  store i32 0, ptr %before
  store i32 %sum, ptr %b
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @may_overlap(ptr %a, ptr %b) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %a, %entry ], [ %next, %loop ]
  %last = load i32, ptr %at
  %more = icmp ult i32 %last, 9
  %sum = add i32 %last, 2
  %next = getelementptr i32, ptr %at, i64 1
  store i32 %sum, ptr %next
  store i32 40, ptr %b
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @partly_overwritten(ptr %a) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %a, %entry ], [ %next, %loop ]
  %last = load i32, ptr %at
  %more = icmp ult i32 %last, 3
  %next = getelementptr i32, ptr %at, i64 1
  store i32 %last, ptr %next
  store i8 3, ptr %next
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @sometimes_stored(ptr %a, i1 %c) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %a, %entry ], [ %next, %latch ]
  %last = load i32, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  br i1 %c, label %then, label %latch
then:
  store i32 50, ptr %next
  br label %latch
latch:
  %more = icmp ult i32 %last, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @two_behind(ptr %a) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %a, %entry ], [ %next, %loop ]
  %last = load i32, ptr %at
  %far = getelementptr i32, ptr %at, i64 2
  store i32 %last, ptr %far
  %next = getelementptr i32, ptr %at, i64 1
  %more = icmp eq i32 %last, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  call void @running_sum(ptr @a, ptr @b)
  %sum = load i32, ptr @b
  %second = getelementptr i32, ptr @a, i64 1
  %third = getelementptr i32, ptr @a, i64 2
  call void @may_overlap(ptr @a, ptr %second)
  %forced = load i32, ptr %second
  call void @partly_overwritten(ptr @a)
  call void @sometimes_stored(ptr @a, i1 false)
  call void @two_behind(ptr %second)
  %copied = load i32, ptr %third
  %twice = add i32 %forced, %forced
  %some = add i32 %sum, %twice
  %all = add i32 %some, %copied
  ret i32 %all
}
