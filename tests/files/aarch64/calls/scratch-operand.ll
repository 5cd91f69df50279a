; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 42
; The second operand is reloaded from too far for one instruction, while the first is already in x16.
define i64 @sum(i64 %size, i64 %a, i64 %b) nounwind {
  %fixed = alloca [400 x i8]
  %moving = alloca i8, i64 %size
  call void asm sideeffect "", "r,r"(ptr %fixed, ptr %moving)
  call void asm sideeffect "", "~{x0},~{x1},~{x2},~{x3},~{x4},~{x5},~{x6},~{x7},~{x8},~{x9},~{x10},~{x11},~{x12},~{x13},~{x14},~{x15},~{x18},~{x19},~{x20},~{x21},~{x22},~{x23},~{x24},~{x25},~{x26},~{x27},~{x28},~{lr}"()
  %sum = call i64 asm sideeffect "add $0, $1, $2", "=r,{x16},{x1}"(i64 %a, i64 %b)
  ret i64 %sum
}

define i32 @main() nounwind {
  %sum = call i64 @sum(i64 8, i64 40, i64 2)
  %is_right = icmp eq i64 %sum, 42
  %status = select i1 %is_right, i32 42, i32 1
  ret i32 %status
}
