; test: llc
; exits: 3
module asm "misaligned: call *%rdi; ret"
declare dso_local i32 @misaligned(ptr)

define internal i32 @is_aligned(ptr %p, i64 %mask) nounwind {
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, %mask
  %is_zero = icmp eq i64 %low, 0
  %r = zext i1 %is_zero to i32
  ret i32 %r
}

define internal i32 @trusting() nounwind {
  %object = alloca i8, align 16
  %r = call i32 @is_aligned(ptr %object, i64 15)
  ret i32 %r
}

; A jump would hand on the stack as it came.
define internal i32 @distrusting() nounwind "stackrealign" {
  %r = tail call i32 @trusting()
  ret i32 %r
}

define internal i32 @asking() nounwind alignstack(32) {
  %r = call i32 @trusting()
  ret i32 %r
}

; The object is aligned inside a larger one.
define internal i32 @forbidden() nounwind "no-realign-stack" {
  %object = alloca i8, align 256
  %r = call i32 @is_aligned(ptr %object, i64 255)
  ret i32 %r
}

define i32 @main() nounwind {
  %none = call i32 @misaligned(ptr @trusting)
  %a = call i32 @misaligned(ptr @distrusting)
  %b = call i32 @misaligned(ptr @asking)
  %c = call i32 @forbidden()
  %one = sub i32 %a, %none
  %two = add i32 %one, %b
  %three = add i32 %two, %c
  ret i32 %three
}
