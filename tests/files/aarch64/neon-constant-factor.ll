; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 224
; The lanes of this constant are narrower than a general register.
define <4 x i32> @doubled(<8 x i16> %all) {
  %high = shufflevector <8 x i16> %all, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %products = call <4 x i32> @llvm.aarch64.neon.sqdmull.v4i32(<4 x i16> %high, <4 x i16> splat (i16 16))
  ret <4 x i32> %products
}

define i32 @main() {
  %products = call <4 x i32> @doubled(<8 x i16> <i16 1, i16 2, i16 3, i16 4, i16 5, i16 6, i16 7, i16 8>)
  %third = extractelement <4 x i32> %products, i32 2
  ret i32 %third
}
