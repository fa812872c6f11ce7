/* cc sine.c $(pkg-config --cflags --libs lanewise) */
#include <lanewise/math.h>
#include <stdio.h>

int main(void)
{
    float x[] = {0.5F, 1, 2, 1e30F}, y[4];
    lwSinF32(4, x, y);
    for (int i = 0; i < 4; i++)
        printf("sin(%g) = %.9g\n", x[i], y[i]);
}
