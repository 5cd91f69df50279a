@hello = private constant [7 x i8] c"hello\0A\00"
@bye = private constant [5 x i8] c"bye\0A\00"
@table = internal constant [2 x ptr] [ptr @twice, ptr @even]
@limit = internal global i32 40

declare i32 @printf(ptr, ...)

define i32 @through_table(i32 %x) {
  %callee = load ptr, ptr @table
  %result = call i32 %callee(i32 %x)
  %sum = add i32 %result, 2
  ret i32 %sum
}

define i32 @uses_scale(i32 %x) {
  %first = call i32 @scale(i32 %x, i32 3)
  %second = call i32 @scale(i32 %first, i32 3)
  ret i32 %second
}

define internal i32 @scale(i32 %x, i32 %by) {
  %product = mul i32 %x, %by
  ret i32 %product
}

define void @greet() {
  call i32 (ptr, ...) @printf(ptr @hello)
  call i32 (ptr, ...) @printf(ptr @bye)
  ret void
}

define void @leave(ptr %p) {
  call i32 (ptr, ...) @printf(ptr @bye)
  store volatile i32 1, ptr %p
  call void @greet()
  ret void
}

define internal i32 @apply(ptr %callee, i32 %x) noinline {
  %slot = alloca ptr
  store ptr %callee, ptr %slot
  %loaded = load ptr, ptr %slot
  %result = call i32 %loaded(i32 %x)
  %more = add i32 %result, 5
  ret i32 %more
}

define i32 @through_argument(i32 %x) {
  %result = call i32 @apply(ptr @twice, i32 %x)
  %bound = load i32, ptr @limit
  %sum = add i32 %result, %bound
  ret i32 %sum
}

define internal i32 @twice(i32 %x) {
  %sum = shl i32 %x, 1
  ret i32 %sum
}

define i32 @even(i32 %n) {
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %yes, label %ask
yes:
  ret i32 1
ask:
  %less = sub i32 %n, 1
  %answer = call i32 @odd(i32 %less)
  %mixed = xor i32 %answer, 4
  ret i32 %mixed
}

define internal i32 @odd(i32 %n) {
  %days = call i32 @days(i32 %n)
  %is_zero = icmp eq i32 %days, 0
  br i1 %is_zero, label %no, label %ask
no:
  ret i32 0
ask:
  %less = sub i32 %n, 1
  %answer = call i32 @even(i32 %less)
  ret i32 %answer
}

define i32 @days(i32 %month) {
entry:
  switch i32 %month, label %done [
    i32 0, label %long
    i32 1, label %short
    i32 2, label %long
    i32 3, label %usual
    i32 4, label %long
  ]
long:
  br label %done
short:
  br label %done
usual:
  br label %done
done:
  %days = phi i32 [ 0, %entry ], [ 31, %long ], [ 28, %short ], [ 30, %usual ]
  ret i32 %days
}
