; test: opt -passes=simplifycfg<switch-to-lookup;sink-common-insts>
; exits: 16
@total = global i32 0

define i32 @sixteen_apart(i32 %x) {
entry:
  switch i32 %x, label %end [ i32 -16, label %a  i32 0, label %b  i32 16, label %c  i32 32, label %d ]
a:
  br label %end
b:
  br label %end
c:
  br label %end
d:
  br label %end
end:
  %r = phi i32 [ 0, %entry ], [ 5, %a ], [ 9, %b ], [ 2, %c ], [ 7, %d ]
  ret i32 %r
}

define i32 @add(i32 %x) {
  %old = atomicrmw add ptr @total, i32 %x monotonic
  ret i32 %x
}

define i32 @default_calls_nothing(i32 %x) {
entry:
  switch i32 %x, label %end [ i32 0, label %a  i32 1, label %b ]
a:
  %p = call i32 @add(i32 4)
  br label %end
b:
  %q = call i32 @add(i32 9)
  br label %end
end:
  %r = phi i32 [ 0, %entry ], [ %p, %a ], [ %q, %b ]
  ret i32 %r
}

define i32 @main() {
  %case = call i32 @sixteen_apart(i32 32)
  %between = call i32 @sixteen_apart(i32 17)
  call i32 @default_calls_nothing(i32 1)
  call i32 @default_calls_nothing(i32 2)
  %called = load i32, ptr @total
  %sum = add i32 %case, %between
  %r = add i32 %sum, %called
  ret i32 %r
}
