/* Preprocessor tools for the tables, whose rows hold lists in parentheses. */
#ifndef LW_MATH_MACROS_H
#define LW_MATH_MACROS_H

#define LW_JOIN(a, b) LW_JOIN_(a, b)
#define LW_JOIN_(a, b) a##b
#define LW_UNWRAP(...) __VA_ARGS__

#define LW_LENGTH(...)                                                                            \
    LW_LENGTH_(__VA_ARGS__, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24,   \
               23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, \
               0)
#define LW_LENGTH_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17,     \
                   a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, \
                   a34, a35, a36, a37, a38, a39, a40, length, ...)                                 \
    length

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
#define LW_EACH_17(f, a, ...) f(a), LW_EACH_16(f, __VA_ARGS__)
#define LW_EACH_18(f, a, ...) f(a), LW_EACH_17(f, __VA_ARGS__)
#define LW_EACH_19(f, a, ...) f(a), LW_EACH_18(f, __VA_ARGS__)
#define LW_EACH_20(f, a, ...) f(a), LW_EACH_19(f, __VA_ARGS__)
#define LW_EACH_21(f, a, ...) f(a), LW_EACH_20(f, __VA_ARGS__)
#define LW_EACH_22(f, a, ...) f(a), LW_EACH_21(f, __VA_ARGS__)
#define LW_EACH_23(f, a, ...) f(a), LW_EACH_22(f, __VA_ARGS__)
#define LW_EACH_24(f, a, ...) f(a), LW_EACH_23(f, __VA_ARGS__)
#define LW_EACH_25(f, a, ...) f(a), LW_EACH_24(f, __VA_ARGS__)
#define LW_EACH_26(f, a, ...) f(a), LW_EACH_25(f, __VA_ARGS__)
#define LW_EACH_27(f, a, ...) f(a), LW_EACH_26(f, __VA_ARGS__)
#define LW_EACH_28(f, a, ...) f(a), LW_EACH_27(f, __VA_ARGS__)
#define LW_EACH_29(f, a, ...) f(a), LW_EACH_28(f, __VA_ARGS__)
#define LW_EACH_30(f, a, ...) f(a), LW_EACH_29(f, __VA_ARGS__)
#define LW_EACH_31(f, a, ...) f(a), LW_EACH_30(f, __VA_ARGS__)
#define LW_EACH_32(f, a, ...) f(a), LW_EACH_31(f, __VA_ARGS__)
#define LW_EACH_33(f, a, ...) f(a), LW_EACH_32(f, __VA_ARGS__)
#define LW_EACH_34(f, a, ...) f(a), LW_EACH_33(f, __VA_ARGS__)
#define LW_EACH_35(f, a, ...) f(a), LW_EACH_34(f, __VA_ARGS__)
#define LW_EACH_36(f, a, ...) f(a), LW_EACH_35(f, __VA_ARGS__)
#define LW_EACH_37(f, a, ...) f(a), LW_EACH_36(f, __VA_ARGS__)
#define LW_EACH_38(f, a, ...) f(a), LW_EACH_37(f, __VA_ARGS__)
#define LW_EACH_39(f, a, ...) f(a), LW_EACH_38(f, __VA_ARGS__)
#define LW_EACH_40(f, a, ...) f(a), LW_EACH_39(f, __VA_ARGS__)

#endif
