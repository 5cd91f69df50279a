; test: opt -passes=mem2reg
; exits: 27
define i32 @sum_below(i32 %n) {
entry:
  %sum = alloca i32
  %i = alloca i32
  store i32 0, ptr %sum
  store i32 0, ptr %i
  br label %test
test:
  %now = load i32, ptr %i
  %more = icmp slt i32 %now, %n
  br i1 %more, label %body, label %done
body:
  %old = load i32, ptr %sum
  %new = add i32 %old, %now
  store i32 %new, ptr %sum
  %next = add i32 %now, 1
  store i32 %next, ptr %i
  br label %test
done:
  %result = load i32, ptr %sum
  ret i32 %result
}

; The second slot is free once the first, which holds its address, is gone.
define i32 @through_pointer() {
  %pointer = alloca ptr
  %x = alloca i32
  store ptr %x, ptr %pointer
  %p = load ptr, ptr %pointer
  store i32 7, ptr %p
  %result = load i32, ptr %x
  ret i32 %result
}

define void @set(ptr %p) {
  store i32 9, ptr %p
  ret void
}

define i32 @escaping_and_volatile_stay() {
  %escapes = alloca i32
  %volatile = alloca i32
  call void @set(ptr %escapes)
  store volatile i32 1, ptr %volatile
  %a = load i32, ptr %escapes
  %b = load i32, ptr %volatile
  %result = add i32 %a, %b
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @sum_below(i32 5)
  %r2 = call i32 @through_pointer()
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @escaping_and_volatile_stay()
  %sum3 = add i32 %sum2, %r3
  ret i32 %sum3
}
