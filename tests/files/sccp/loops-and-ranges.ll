; test: opt -passes=sccp
; exits: 19
define i32 @constant_round_a_loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %x = phi i32 [ 1, %entry ], [ %x.next, %latch ]
  %same = icmp eq i32 %x, 1
  br i1 %same, label %latch, label %never
never:
  br label %latch
latch:
  %x.next = phi i32 [ %x, %loop ], [ 2, %never ]
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %r = add i32 %x.next, %i.next
  ret i32 %r
}

define i32 @switch_on_a_range(i32 %x) {
entry:
  %low = and i32 %x, 1
  switch i32 %low, label %other [ i32 0, label %zero
                                  i32 1, label %one
                                  i32 2, label %other ]
zero:
  ret i32 3
one:
  ret i32 5
other:
  ret i32 7
}

define i8 @undef_becomes_the_constant(i1 %c) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %v = phi i8 [ undef, %entry ], [ 4, %left ]
  %r = add i8 %v, 1
  ret i8 %r
}

; Nothing replaces this phi, so its undef can still be any number.
define i8 @undef_lies_in_no_range(i8 %c) {
entry:
  switch i8 %c, label %join [ i8 0, label %left
                              i8 1, label %right ]
left:
  br label %join
right:
  br label %join
join:
  %v = phi i8 [ undef, %entry ], [ 4, %left ], [ 5, %right ]
  %r = lshr i8 %v, 4
  ret i8 %r
}

define i32 @main() {
  %a = call i32 @constant_round_a_loop(i32 13)
  %b = call i32 @switch_on_a_range(i32 7)
  %r = add i32 %a, %b
  ret i32 %r
}
