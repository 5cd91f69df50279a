; With +reserve-r9 a callee finds r9 as the platform left it, however many registers its caller wants.
; test: llc -mtriple=thumbv7m-none-eabi -mcpu=cortex-m3 -mattr=+reserve-r9
; exits: 42

module asm ".thumb; .globl main; .type main, %function; .thumb_func"
module asm "main: push {r9, lr}; mov r9, #40; movs r0, #2; bl crowded; pop {r9, pc}"
module asm ".type add_r9, %function; .thumb_func"
module asm "add_r9: add r0, r9; bx lr"

declare i32 @add_r9(i32)

define i32 @crowded(i32 %a) {
  call void asm sideeffect "", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r12},~{lr}"()
  %r = call i32 @add_r9(i32 %a)
  ret i32 %r
}
