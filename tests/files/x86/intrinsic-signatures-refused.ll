; test: llc
define <4 x i32> @wrong_result() {
  %time = call <4 x i32> @llvm.x86.rdtsc()
  ret <4 x i32> %time
}

define i32 @result_of_an_effect() {
  %nothing = call i32 @llvm.x86.sse2.pause()
  ret i32 %nothing
}
