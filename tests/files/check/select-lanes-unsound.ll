; test: check
; With %mask = <false, poison, false>, @src returns %old and @tgt has a poison lane.
define <3 x i16> @src(<3 x i16> %new, <3 x i16> %old, <3 x i1> %mask) {
  %blend = shufflevector <3 x i16> %new, <3 x i16> %old, <3 x i32> <i32 0, i32 4, i32 5>
  %all = shufflevector <3 x i1> %mask, <3 x i1> poison, <3 x i32> zeroinitializer
  %out = select <3 x i1> %all, <3 x i16> %blend, <3 x i16> %old
  ret <3 x i16> %out
}

define <3 x i16> @tgt(<3 x i16> %new, <3 x i16> %old, <3 x i1> %mask) {
  %blend = shufflevector <3 x i16> %new, <3 x i16> %old, <3 x i32> <i32 0, i32 4, i32 5>
  %out = select <3 x i1> %mask, <3 x i16> %blend, <3 x i16> %old
  ret <3 x i16> %out
}
