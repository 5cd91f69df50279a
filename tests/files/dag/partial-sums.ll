; test: llc -mcpu=x86-64
; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 146
@bytes = global <16 x i8> <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8, i8 9, i8 10, i8 11, i8 12, i8 13, i8 14, i8 15, i8 16>

define i32 @main() {
  %bytes = load <16 x i8>, ptr @bytes
  %terms = zext <16 x i8> %bytes to <16 x i32>
  %sums = call <4 x i32> @llvm.vector.partial.reduce.add.v4i32.v16i32(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <16 x i32> %terms)
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %sums)
  ret i32 %total
}
