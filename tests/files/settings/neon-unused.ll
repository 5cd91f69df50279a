; test: llc -mtriple=thumbv7a-linux-gnueabihf -mcpu=cortex-a15
define i32 @second(ptr %p) nounwind {
  %pair = load <2 x i32>, ptr %p
  %r = extractelement <2 x i32> %pair, i32 1
  ret i32 %r
}
