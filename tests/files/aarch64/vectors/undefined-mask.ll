; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 255
; The masks are no complements, since the undefined lane need not be zero.
define <2 x i32> @blend(<2 x i32> %x, <2 x i32> %y) nounwind {
  %low = and <2 x i32> %x, <i32 255, i32 undef>
  %high = and <2 x i32> %y, <i32 -256, i32 -1>
  %both = or <2 x i32> %low, %high
  ret <2 x i32> %both
}

define i32 @main() nounwind {
  %both = call <2 x i32> @blend(<2 x i32> zeroinitializer, <2 x i32> splat (i32 -1))
  %second = extractelement <2 x i32> %both, i32 1
  %low = and i32 %second, 255
  ret i32 %low
}
