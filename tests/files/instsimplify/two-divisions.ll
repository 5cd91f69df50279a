; test: opt -passes=instsimplify
define <2 x i8> @every_lane_vanishes(<2 x i8> %x) {
  %first = udiv <2 x i8> %x, splat (i8 100)
  %r = udiv <2 x i8> %first, <i8 3, i8 50>
  ret <2 x i8> %r
}

; 200 / 100 / 2 is 1.
define <2 x i8> @one_lane_remains(<2 x i8> %x) {
  %first = udiv <2 x i8> %x, splat (i8 100)
  %r = udiv <2 x i8> %first, <i8 3, i8 2>
  ret <2 x i8> %r
}
