/* Marks, spans and phases for profd, in C and C++. There is no library to link.
 *
 *     PROFD_MARK("cache_miss", "key", key);
 *     PROFD_BEGIN("request", "bytes", size);  ...  PROFD_END("request", "status", status);
 *     PROFD_SCOPE("parse");                   in C++, a span to the end of the enclosing block
 *     PROFD_PHASE("solve");                   lasts until the process's next phase
 *
 * After the name come up to six pairs of a key and a value. Names and keys are string literals
 * without quotes, backslashes, %, {, | or }. A value is an integer, a pointer or a floating-point
 * number, and is evaluated once.
 *
 * Each is a USDT probe: one nop, which `profctl record` finds by itself. With PROFD_DISABLE
 * defined, and on other platforms, there is no nop either.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef PROFD_H
#define PROFD_H

#define PROFD_MARK(...) PROFD_PROBE_("profd_mark", __VA_ARGS__)
#define PROFD_BEGIN(...) PROFD_PROBE_("profd_begin", __VA_ARGS__)
#define PROFD_END(...) PROFD_PROBE_("profd_end", __VA_ARGS__)
#define PROFD_PHASE(...) PROFD_PROBE_("profd_phase", __VA_ARGS__)

/* The rest is private, but for PROFD_SCOPE, which needs C++11. */
/* clang-format off */
#define PROFD_JOIN_(a, b) PROFD_PASTE_(a, b)
#define PROFD_PASTE_(a, b) a##b
#define PROFD_FIRST_(first, ...) first

#if defined(__cplusplus) && __cplusplus >= 201103L
template <typename End> struct profd_scope_ {
    End end;
    ~profd_scope_() { end(); }
};
#ifdef __COUNTER__
#define PROFD_UNIQUE_(prefix) PROFD_JOIN_(prefix, __COUNTER__)
#else
#define PROFD_UNIQUE_(prefix) PROFD_JOIN_(prefix, __LINE__)
#endif
#define PROFD_SCOPE(...) \
    PROFD_SCOPE_(PROFD_UNIQUE_(profd_end_), PROFD_UNIQUE_(profd_guard_), __VA_ARGS__)
#define PROFD_SCOPE_(end, guard, ...) \
    PROFD_BEGIN(__VA_ARGS__); \
    auto end = [] { PROFD_END(PROFD_FIRST_(__VA_ARGS__, ~)); }; \
    profd_scope_<decltype(end)> guard = {end}
#endif

/* EACH(number, key, value) for each pair. A key without its value names a macro that is missing. */
#define PROFD_PAIRS_(EACH, ...) \
    PROFD_JOIN_(PROFD_PAIRS_, PROFD_COUNT_(__VA_ARGS__, 6, ODD, 5, ODD, 4, ODD, 3, ODD, 2, ODD, 1, \
                                           ODD, 0, ~))(EACH, __VA_ARGS__)
#define PROFD_COUNT_(name, a, b, c, d, e, f, g, h, i, j, k, l, count, ...) count
#define PROFD_PAIRS_0(EACH, name)
#define PROFD_PAIRS_1(EACH, name, k, v) EACH(1, k, v)
#define PROFD_PAIRS_2(EACH, name, k, v, ...) EACH(2, k, v) PROFD_PAIRS_1(EACH, name, __VA_ARGS__)
#define PROFD_PAIRS_3(EACH, name, k, v, ...) EACH(3, k, v) PROFD_PAIRS_2(EACH, name, __VA_ARGS__)
#define PROFD_PAIRS_4(EACH, name, k, v, ...) EACH(4, k, v) PROFD_PAIRS_3(EACH, name, __VA_ARGS__)
#define PROFD_PAIRS_5(EACH, name, k, v, ...) EACH(5, k, v) PROFD_PAIRS_4(EACH, name, __VA_ARGS__)
#define PROFD_PAIRS_6(EACH, name, k, v, ...) EACH(6, k, v) PROFD_PAIRS_5(EACH, name, __VA_ARGS__)

#if defined(PROFD_DISABLE) || !defined(__GNUC__) || !defined(__ELF__) || !defined(__x86_64__) || \
    !defined(__LP64__)

#define PROFD_DISCARD_(number, key, value) (void)(value);
#define PROFD_PROBE_(provider, ...) do { PROFD_PAIRS_(PROFD_DISCARD_, __VA_ARGS__) } while (0)

#else

/* Every value travels as 64 bits, of kind 1 (signed), 2 (unsigned) or 3 (a double's). */
#define PROFD_INLINE_ static __inline__ __attribute__((__always_inline__, __unused__))

PROFD_INLINE_ unsigned long profd_real_bits_(double profd_real)
{
    unsigned long profd_bits;
    __builtin_memcpy(&profd_bits, &profd_real, sizeof profd_bits);
    return profd_bits;
}

#ifdef __cplusplus
extern "C++" {
template <typename T> struct profd_value_ {
    enum { kind = 1 };
};
template <> struct profd_value_<unsigned long> { enum { kind = 2 }; };
template <> struct profd_value_<unsigned long long> { enum { kind = 2 }; };
template <> struct profd_value_<float> { enum { kind = 3 }; };
template <> struct profd_value_<double> { enum { kind = 3 }; };
template <> struct profd_value_<long double> { enum { kind = 3 }; };
template <typename T> char (&profd_kind_(T))[profd_value_<T>::kind];

template <typename T> PROFD_INLINE_ unsigned long profd_bits_(T profd_value)
{
    return static_cast<unsigned long>(profd_value);
}
template <typename T> PROFD_INLINE_ unsigned long profd_bits_(T *profd_value)
{
    return reinterpret_cast<unsigned long>(profd_value);
}
#if __cplusplus >= 201103L
PROFD_INLINE_ unsigned long profd_bits_(decltype(nullptr))
{
    return 0;
}
#endif
PROFD_INLINE_ unsigned long profd_bits_(double profd_value)
{
    return profd_real_bits_(profd_value);
}
PROFD_INLINE_ unsigned long profd_bits_(float profd_value)
{
    return profd_real_bits_(static_cast<double>(profd_value));
}
PROFD_INLINE_ unsigned long profd_bits_(long double profd_value)
{
    return profd_real_bits_(static_cast<double>(profd_value));
}
}
#define PROFD_KIND_(value) sizeof(profd_kind_(value))
#define PROFD_BITS_(value) profd_bits_(value)
#else
#define PROFD_KIND_(value) (__extension__ _Generic((value), unsigned long: 2, \
    unsigned long long: 2, float: 3, double: 3, long double: 3, default: 1))
#define PROFD_BITS_(value) __builtin_choose_expr(PROFD_KIND_(value) == 3, \
    profd_real_bits_((double)__builtin_choose_expr(PROFD_KIND_(value) == 3, (value), 0)), \
    (unsigned long)(value))
#endif

#define PROFD_OPERANDS_(number, key, value) \
    , [kind##number] "n"(PROFD_KIND_(value)), [bits##number] "re"(PROFD_BITS_(value))
#define PROFD_ARGUMENT_(number, key, value) \
    ".if %c[kind" #number "] == 1\n.ascii \"-\"\n.endif\n.ascii \"8\"\n" \
    ".if %c[kind" #number "] == 3\n.ascii \"f\"\n.endif\n.ascii \"@%[bits" #number "]\"\n" \
    ".if " #number " - 1\n.ascii \" \"\n.endif\n"
#define PROFD_KEY_(number, key, value) ".asciz \"" key "\"\n"

/* SystemTap's note, with the keys after its last string. "?" lets the linker drop the note with an
 * inline function's spare copy. */
#define PROFD_PROBE_(provider, ...) __asm__ __volatile__( \
    "990: nop\n" \
    ".pushsection .note.stapsdt, \"?\", @note\n" \
    ".balign 4\n" \
    ".long 8, 992f - 991f, 3\n" \
    ".asciz \"stapsdt\"\n" \
    "991: .quad 990b, _.stapsdt.base, 0\n" \
    ".asciz \"" provider "\"\n" \
    ".asciz \"" PROFD_FIRST_(__VA_ARGS__, ~) "\"\n" \
    PROFD_PAIRS_(PROFD_ARGUMENT_, __VA_ARGS__) \
    ".byte 0\n" \
    PROFD_PAIRS_(PROFD_KEY_, __VA_ARGS__) \
    "992: .balign 4\n" \
    ".popsection\n" \
    ".ifndef _.stapsdt.base\n" \
    ".pushsection .stapsdt.base, \"aG\", @progbits, .stapsdt.base, comdat\n" \
    ".weak _.stapsdt.base\n" \
    ".hidden _.stapsdt.base\n" \
    "_.stapsdt.base: .byte 0\n" \
    ".size _.stapsdt.base, 1\n" \
    ".popsection\n" \
    ".endif\n" \
    : : "n"(0) PROFD_PAIRS_(PROFD_OPERANDS_, __VA_ARGS__))

#endif
/* clang-format on */

#endif
