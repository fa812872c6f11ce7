/* Preprocessor tools for the tables, whose rows hold lists in parentheses. */
#ifndef LW_MATH_MACROS_H
#define LW_MATH_MACROS_H

#define LW_JOIN(a, b) LW_JOIN_(a, b)
#define LW_JOIN_(a, b) a##b
#define LW_UNWRAP(...) __VA_ARGS__

#define LW_LENGTH(...) \
    LW_LENGTH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define LW_LENGTH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, length, ...) length

/* What the macro `option` gives if it is defined as "~, that", and `otherwise` if it is not defined. */
#define LW_CHOOSE(option, otherwise) LW_CHOOSE_(option, otherwise, ~)
#define LW_CHOOSE_(first, second, ...) second

/* f(a), f(b), ... for the list (a, b, ...). */
#define LW_EACH(f, list) LW_EACH_(LW_JOIN(LW_EACH_, LW_LENGTH list), f, LW_UNWRAP list)
#define LW_EACH_(each, ...) each(__VA_ARGS__)
#define LW_EACH_1(f, a) f(a)
#define LW_EACH_2(f, a, ...) f(a), LW_EACH_1(f, __VA_ARGS__)
#define LW_EACH_3(f, a, ...) f(a), LW_EACH_2(f, __VA_ARGS__)
#define LW_EACH_4(f, a, ...) f(a), LW_EACH_3(f, __VA_ARGS__)
#define LW_EACH_5(f, a, ...) f(a), LW_EACH_4(f, __VA_ARGS__)
#define LW_EACH_6(f, a, ...) f(a), LW_EACH_5(f, __VA_ARGS__)
#define LW_EACH_7(f, a, ...) f(a), LW_EACH_6(f, __VA_ARGS__)
#define LW_EACH_8(f, a, ...) f(a), LW_EACH_7(f, __VA_ARGS__)
#define LW_EACH_9(f, a, ...) f(a), LW_EACH_8(f, __VA_ARGS__)
#define LW_EACH_10(f, a, ...) f(a), LW_EACH_9(f, __VA_ARGS__)
#define LW_EACH_11(f, a, ...) f(a), LW_EACH_10(f, __VA_ARGS__)
#define LW_EACH_12(f, a, ...) f(a), LW_EACH_11(f, __VA_ARGS__)
#define LW_EACH_13(f, a, ...) f(a), LW_EACH_12(f, __VA_ARGS__)
#define LW_EACH_14(f, a, ...) f(a), LW_EACH_13(f, __VA_ARGS__)
#define LW_EACH_15(f, a, ...) f(a), LW_EACH_14(f, __VA_ARGS__)
#define LW_EACH_16(f, a, ...) f(a), LW_EACH_15(f, __VA_ARGS__)

#endif
