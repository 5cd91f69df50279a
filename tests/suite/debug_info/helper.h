void from_header(int);

static inline void in_header(int x) {
    from_header(x ^ 77);
}
