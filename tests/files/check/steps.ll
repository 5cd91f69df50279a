; test: check -passes=mem2reg,simplifycfg

define i8 @f(i1 noundef %c, i8 %x) {
entry:
  %slot = alloca i8
  store i8 0, ptr %slot
  br i1 %c, label %set, label %done
set:
  store i8 %x, ptr %slot
  br label %done
done:
  %r = load i8, ptr %slot
  ret i8 %r
}
