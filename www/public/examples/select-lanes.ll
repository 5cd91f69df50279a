; Both arms of the select have the
; same lane 1, so it seems not to
; matter what the condition holds
; there. This pipeline switches on a
; rule that believes so. Open the
; Check tab to see why it is wrong.

define <2 x i8> @low_lane(<2 x i8> %x, <2 x i8> %y, <2 x i1> %c) {
  %mix = shufflevector <2 x i8> %x, <2 x i8> %y, <2 x i32> <i32 0, i32 3>
  %splat = shufflevector <2 x i1> %c, <2 x i1> poison, <2 x i32> zeroinitializer
  %r = select <2 x i1> %splat, <2 x i8> %mix, <2 x i8> %y
  ret <2 x i8> %r
}
