; A CPU that cannot divide calls the library.
; test: llc -mtriple=thumbv7a-linux-gnueabihf -mcpu=cortex-a9
; exits: 42

@divisor = dso_local global i32 -7

define i32 @main() {
  %d = load volatile i32, ptr @divisor
  %quotient = sdiv i32 -280, %d
  %remainder = urem i32 -5, %d
  %r = add i32 %quotient, %remainder
  ret i32 %r
}
