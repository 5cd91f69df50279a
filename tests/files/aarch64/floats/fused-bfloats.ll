; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 18
define i32 @last_bits(bfloat %a, bfloat %b, bfloat %c) nounwind {
  %fused = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  %bits = bitcast bfloat %fused to i16
  %low = and i16 %bits, 15
  %wide = zext i16 %low to i32
  ret i32 %wide
}

; The products lie halfway between 0x3F90 and 0x3F91, and between 0x3FC1 and 0x3FC2. A tiny term decides each way.
define i32 @main() nounwind {
  %up = call i32 @last_bits(bfloat 0xR3F88, bfloat 0xR3F88, bfloat 0xR0D80)
  %down = call i32 @last_bits(bfloat 0xR3F81, bfloat 0xR3FC0, bfloat 0xR8D80)
  %high = shl i32 %up, 4
  %twice = shl i32 %down, 1
  %both = or i32 %high, %twice
  ret i32 %both
}
