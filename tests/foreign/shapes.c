/* Each way in which the System V convention passes a struct, as the C compiler has it. */

#include <pthread.h>
#include <stdbool.h>
#include <xmmintrin.h>

/* `twice` passes a struct through Java, and doubles both members before and after. */
#define SHAPE(name, First, Second) \
    typedef struct { First a; Second b; } name; \
    name name##_twice(name value, name (*through)(name)) { \
        value = through((name){value.a * 2, value.b * 2}); \
        return (name){value.a * 2, value.b * 2}; \
    }

SHAPE(ints, int, int)
SHAPE(floats, float, float)
SHAPE(longs, long, long)
SHAPE(doubles, double, double)
SHAPE(long_double, long, double)
SHAPE(double_long, double, long)

typedef struct { long a, b, c; } large;

large large_twice(large value, large (*through)(large)) {
    value = through((large){value.a * 2, value.b * 2, value.c * 2});
    return (large){value.a * 2, value.b * 2, value.c * 2};
}

/* There are more of both kinds than registers. */
#define MANY bool z, signed char b, short s, unsigned short c, int i, long j, long k, int l, \
    float f, double d, double e, double g, double h, double m, double n, double o, float p, double q

signed char reverse_many(MANY, signed char (*target)(MANY)) {
    return target(!z, -b, -s, ~c, l, k, j, i, p, q, o, n, m, h, g, e, f, d);
}

/* Gives -1 unless the caller's own mode is back afterwards. */
double while_flushing_to_zero(double (*target)(double), double value) {
    unsigned before = _mm_getcsr(), flushing = before | 0x8040;
    _mm_setcsr(flushing);
    value = target(value);
    bool is_back = (_mm_getcsr() & 0xffc0) == (flushing & 0xffc0);
    _mm_setcsr(before);
    return is_back ? value : -1;
}

static void *count(void *target) {
    for (int i = 0; i < 500; i++) {
        ((void (*)(int)) target)(i);
    }
    return 0;
}

void count_on_threads(void (*target)(int)) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        pthread_create(&threads[i], 0, count, target);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], 0);
    }
}
