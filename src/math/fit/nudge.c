/* Moves the array FIT until FORM, a function of halves.h, rounds every f16 and bf16 as EXACT does.
 * halves.py compiles this once for each form, against a header whose arrays can be written. */
#include "math/cast.h"
#include "math/halves.h"

enum { CASES = 2 << 16, TERMS = COUNT_OF(FIT), STEPS = 20000000, COOLING_STEPS = 20000 };

typedef struct {
    float x, exact; /* rounded to odd */
    int digits;
} test_case;

static test_case cases[CASES];
static int suspects; /* the cases that have ever failed, which come first */

/* The bits in f16 or bf16, with one value for every NaN. */
static uint32_t narrowed(float y, int digits)
{
    return isnan(y) ? UINT32_MAX : digits == 11 ? lw_f32_to_f16(y) : rounded_to_bf16(y) >> 16;
}

/* 0 if the case rounds correctly. Otherwise it grows with the error, which leads the walk back. */
static double penalty(test_case c)
{
    guard g = new_guard(true, c.digits);
    const float y = FORM(c.x, &g);
    if (narrowed(y, c.digits) == narrowed(c.exact, c.digits))
        return 0;
    return sqrt(1 + fmin(0x1p23 * fabs((double)y / (double)c.exact - 1), 1e6));
}

/* Stops adding once the sum is past the limit. */
static double penalty_of_suspects(double limit)
{
    double sum = 0;
    for (int i = 0; i < suspects && sum <= limit; i++)
        sum += penalty(cases[i]);
    return sum;
}

static bool finds_suspects(void)
{
    const int before = suspects;
    for (int i = before; i < CASES; i++) {
        const test_case c = cases[i];
        if (penalty(c) > 0) {
            cases[i] = cases[suspects];
            cases[suspects++] = c;
        }
    }
    return suspects > before;
}

/* From -1 to 1, and the same on every machine. */
static double drawn(void)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(int64_t)state * 0x1p-63;
}

/* Simulated annealing from the place given, in steps that are random sums of the moves. Only a place
 * that passes the suspects is tried on all cases. */
bool search(double *place, const double (*moves)[TERMS], int move_count)
{
    for (uint32_t i = 0; i < CASES; i++) {
        const float x = i % 2 ? from_bits(i / 2 << 16) : lw_f16_to_f32((uint16_t)(i / 2));
        cases[i] = (test_case){x, f64_to_odd_f32(EXACT((double)x)), i % 2 ? 8 : 11};
    }
    double current = 0;
    for (int step = 0; step < STEPS; step++) {
        double moved[TERMS];
        memcpy(moved, place, sizeof moved);
        for (int m = 0; m < move_count; m++) {
            const double amount = drawn() * (1 << step % 6) / 8;
            for (int i = 0; i < TERMS; i++)
                moved[i] += amount * moves[m][i];
        }
        for (int i = 0; i < TERMS; i++)
            FIT[i] = (float)moved[i];
        const double heat = 2 - 2.0 * (step % COOLING_STEPS) / COOLING_STEPS;
        const double allowed = current - heat * log(fabs(drawn()));
        const double sum = penalty_of_suspects(allowed);
        if (sum > allowed)
            continue;
        if (sum == 0 && !finds_suspects())
            return true;
        memcpy(place, moved, sizeof moved);
        current = penalty_of_suspects(INFINITY);
    }
    return false;
}
