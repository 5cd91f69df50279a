; test: opt -passes=instcombine<unsound-select-lanes>
; The rule that is wrong on purpose selects on %mask itself, and so lets a poison lane of it through.
define <3 x i16> @first_lane_only(<3 x i16> %new, <3 x i16> %old, <3 x i1> %mask) {
  %blend = shufflevector <3 x i16> %new, <3 x i16> %old, <3 x i32> <i32 0, i32 4, i32 5>
  %all = shufflevector <3 x i1> %mask, <3 x i1> poison, <3 x i32> zeroinitializer
  %out = select <3 x i1> %all, <3 x i16> %blend, <3 x i16> %old
  ret <3 x i16> %out
}
