; What cannot be compiled is refused at once, at its line.
; test: llc
define void @huge_integer(ptr %p) {
  %x = load i100000, ptr %p
  store i100000 %x, ptr %p
  ret void
}

define void @huge_vector(ptr %p) {
  store <1000000 x i8> zeroinitializer, ptr %p
  ret void
}

define void @huge_aggregate(ptr %p) {
  store [1000000000 x i8] zeroinitializer, ptr %p
  ret void
}

define void @scalable(ptr %p) {
  store <vscale x 4 x i32> zeroinitializer, ptr %p
  ret void
}

define void @huge_product(ptr %p) {
  %x = load i8192, ptr %p
  %square = mul i8192 %x, %x
  store i8192 %square, ptr %p
  ret void
}
