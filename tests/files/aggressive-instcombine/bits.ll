; test: opt -passes=aggressive-instcombine
target datalayout = "n8:16:32:64"
@places = constant [8 x i8] c"\00\01\06\02\07\05\04\03"
@not_places = constant [8 x i8] c"\00\01\06\02\07\05\03\04"

define i16 @population(i16 %x) {
  %a = lshr i16 %x, 1
  %odd = and i16 %a, u0x5555
  %pairs = sub i16 %x, %odd
  %low = and i16 %pairs, u0x3333
  %b = lshr i16 %pairs, 2
  %high = and i16 %b, u0x3333
  %fours = add i16 %high, %low
  %c = lshr i16 %fours, 4
  %d = add i16 %fours, %c
  %bytes = and i16 %d, u0x0f0f
  %sum = mul i16 %bytes, u0x0101
  %r = lshr i16 %sum, 8
  ret i16 %r
}

define i8 @tables(i8 %x) {
  %negated = sub i8 0, %x
  %lowest = and i8 %negated, %x
  %product = mul i8 %lowest, 29
  %top = lshr i8 %product, 5
  %index = zext i8 %top to i64
  %p = getelementptr i8, ptr @places, i64 %index
  %count = load i8, ptr %p
  %q = getelementptr i8, ptr @not_places, i64 %index
  %other = load i8, ptr %q
  %r = sub i8 %count, %other
  ret i8 %r
}

define i32 @any_bit(i32 %x) {
  %a = lshr i32 %x, 3
  %b = or i32 %a, %x
  %r = and i32 %b, 1
  ret i32 %r
}

define i32 @all_bits(i32 %x) {
  %a = lshr i32 %x, 3
  %b = lshr i32 %x, 5
  %c = and i32 %a, 1
  %r = and i32 %c, %b
  ret i32 %r
}

define i32 @bits_of_two_values(i32 %x, i32 %y) {
  %a = lshr i32 %x, 3
  %b = or i32 %a, %y
  %r = and i32 %b, 1
  ret i32 %r
}

define i32 @guarded_funnels(i32 %x, i32 %y, i32 %n) {
entry:
  %none = icmp eq i32 %n, 0
  br i1 %none, label %end, label %shift
shift:
  %left = call i32 @llvm.fshl.i32(i32 %x, i32 %y, i32 %n)
  %right = call i32 @llvm.fshr.i32(i32 %x, i32 %y, i32 %n)
  br label %end
end:
  %a = phi i32 [ %x, %entry ], [ %left, %shift ]
  %wrong_half = phi i32 [ %x, %entry ], [ %right, %shift ]
  %r = sub i32 %a, %wrong_half
  ret i32 %r
}

define i8 @narrowed(i8 %x) {
  %wide = zext i8 %x to i32
  %sum = add nuw i32 %wide, 300
  %square = mul i32 %sum, %sum
  %r = trunc i32 %square to i8
  ret i8 %r
}

define i8 @high_bits_matter(i8 %x) {
  %wide = zext i8 %x to i32
  %square = mul i32 %wide, %wide
  %high = lshr i32 %square, 4
  %r = trunc i32 %high to i8
  ret i8 %r
}
