; @bucket freezes the hash, in case it
; is poison. Once function-attrs has
; seen that @hash returns none,
; instcombine drops the freeze. Add
; nsw to the mul, and the freeze has
; to stay.

define i32 @bucket(i32 noundef %key) {
  %hash = call i32 @hash(i32 %key)
  %safe = freeze i32 %hash
  %slot = and i32 %safe, 1023
  ret i32 %slot
}

define i32 @hash(i32 noundef %key) noinline {
  %mixed = mul i32 %key, 40503
  %high = lshr i32 %mixed, 16
  %hash = xor i32 %mixed, %high
  ret i32 %hash
}
