; One function as each stage leaves it. The i24 is promoted and the i128 expanded, and the remainder is a second result.
; test: llc -stop-after=dag-build
; test: llc -stop-after=legalize-types
; test: llc -stop-after=legalize-ops
; test: llc -stop-after=isel
define i32 @mixed(ptr %p, i24 zeroext %small, i128 %wide, i32 %n) {
  %old = load i128, ptr %p
  %sum = add i128 %old, %wide
  store i128 %sum, ptr %p
  %less = lshr i24 %small, 3
  %x = zext i24 %less to i32
  %rest = urem i32 %x, %n
  ret i32 %rest
}
