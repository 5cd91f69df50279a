// With debug info clang marks the way back of each loop, even where it has nothing to say about the loop.
int poll(void), work(int);

int endless_in_endless(int x) {
    while (1) {
        x = work(x);
        while (1) {
            if (x < 0) return x;
            if (!poll()) break;
        }
    }
}

int endless_around_counted(int *p, int n) {
    for (;;) {
        if (poll()) return n;
        int i = 0;
        do p[i] += n; while (++i < n);
    }
}

int skips(int *p, int a, int b) {
    while (1) {
        int x = *p++;
        if (x == a) continue;
        if (x == b) continue;
        if (x > 9) return x;
    }
}

struct pair { int a, b; };
static struct pair swap(struct pair p) { return (struct pair){p.b, p.a}; }

int inlined(int *p, int n) {
    struct pair last = {0, 1};
    for (int i = 0; i < 4; i++) {
        last = swap(last);
        switch (p[i]) {
        case 1: last.a += n; break;
        case 2: last.b += n; break;
        case 3: last.b += n; break;
        }
    }
    return last.a - last.b;
}
