; Five stores, in one chain. The DAG
; combiner sees that none needs to
; wait for another, and joins them
; with a TokenFactor. The four bytes
; that lie side by side become one
; store of 32 bits. Change the offset
; 16 to 2, and the last must wait.

define void @write_magic(ptr %header) {
  %p1 = getelementptr i8, ptr %header, i64 1
  %p2 = getelementptr i8, ptr %header, i64 2
  %p3 = getelementptr i8, ptr %header, i64 3
  %kind = getelementptr i8, ptr %header, i64 16
  store i8 127, ptr %header, align 4
  store i8 69, ptr %p1
  store i8 76, ptr %p2, align 2
  store i8 70, ptr %p3
  store i16 2, ptr %kind
  ret void
}
