; test: opt -passes=instcombine
; instcombine: lanes 1 and 2 of both arms are the same value, so the splat looks unnecessary.
; Selecting on %mask directly is WRONG: a poison lane of %mask
; would poison the result. The sound fold moves the blend below the select, after which only lane 0
; of the condition is read: one select on %mask, one shufflevector, no splat.
define <3 x i16> @first_lane_only(<3 x i16> %new, <3 x i16> %old, <3 x i1> %mask) {
  %blend = shufflevector <3 x i16> %new, <3 x i16> %old, <3 x i32> <i32 0, i32 4, i32 5>
  %all = shufflevector <3 x i1> %mask, <3 x i1> poison, <3 x i32> zeroinitializer
  %out = select <3 x i1> %all, <3 x i16> %blend, <3 x i16> %old
  ret <3 x i16> %out
}
