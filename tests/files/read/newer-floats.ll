; test: opt
@infinities = global [2 x float] [float +inf, float -inf]
@quiet = global { half, double, x86_fp80 } { half -qnan, double +nan(0xAE98), x86_fp80 +qnan }
@signalling = global float +snan(0x1)
@bits = global { bfloat, float, fp128 } { bfloat f0x3F80, float f0x3FB8AA3B, fp128 f0x3FFF0000000000000000000000000001 }
@as_in_c = global [2 x double] [double 0x1.8p3, double -0x1.p-1074]
@rounded = global { float, x86_fp80 } { float 1.000000e-01, x86_fp80 -2.500000e+00 }
