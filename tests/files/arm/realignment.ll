; test: llc -mcpu=cortex-m4
; exits: 4
target triple = "thumbv7em-none-eabihf"
module asm ".syntax unified; .thumb; .type misaligned, %function; misaligned: push {lr}; blx r0; pop {pc}"
declare dso_local i32 @misaligned(ptr)

define internal i32 @low_bits() nounwind {
  %stack = call ptr @llvm.stacksave()
  %address = ptrtoint ptr %stack to i32
  %r = and i32 %address, 7
  ret i32 %r
}

define internal i32 @realigns() nounwind alignstack(8) {
  %r = tail call i32 @low_bits()
  ret i32 %r
}

define i32 @main() nounwind {
  %four = call i32 @misaligned(ptr @low_bits)
  %zero = call i32 @misaligned(ptr @realigns)
  %r = sub i32 %four, %zero
  ret i32 %r
}
