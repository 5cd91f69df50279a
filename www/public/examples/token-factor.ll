; Four stores of one byte each. The
; DAG combiner sees that none needs to
; wait for another, and then that
; together they are one of 32 bits.

define void @write_magic(ptr %header) {
  %p1 = getelementptr inbounds i8, ptr %header, i64 1
  %p2 = getelementptr inbounds i8, ptr %header, i64 2
  %p3 = getelementptr inbounds i8, ptr %header, i64 3
  store i8 127, ptr %header, align 4
  store i8 69, ptr %p1
  store i8 76, ptr %p2, align 2
  store i8 70, ptr %p3
  ret void
}
