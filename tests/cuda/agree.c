/* The GPU gives the CPU's bits: for every operation and dtype, on awkward layouts, on random
 * graphs, and along rows. Each case records one chain twice, over two copies of the same memory, and then compares
 * all of that memory, so a stray write shows too.
 *
 *     agree [operations] [layouts] [draws] [gathers] [products] [graphs] [rows] [thorough] [K/N]
 *
 * With K/N it runs part K of N, counted from 1.
 * It runs on device 1, whether that is a GPU or the emulator. */
#include <string.h>

#include "agree.h"

aclrtStream streams[2];
int cases, failures;
bool thorough;
static int part = 1, parts = 1;

static bool is_asked(int argc, char **argv, const char *word)
{
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], word))
            return true;
    return false;
}

bool is_my_turn(void)
{
    static int turn;
    return turn++ % parts == part - 1;
}

int main(int argc, char **argv)
{
    char *slash = strchr(argv[argc - 1], '/');
    if (argc > 1 && slash) {
        part = (int)strtol(argv[argc - 1], NULL, 10);
        parts = (int)strtol(slash + 1, NULL, 10);
    }
    thorough = is_asked(argc, argv, "thorough");
    MUST(aclInit(NULL));
    for (int side = CPU; side <= GPU; side++)
        MUST(aclrtSetDevice(side) || aclrtCreateStream(&streams[side]));
    for (int type = 0; is_asked(argc, argv, "operations") && type < TYPES; type++) {
        if (!is_my_turn())
            continue;
        check_operations(type);
        if (type == T_F16 || type == T_BF16)
            check_rounding_once(type);
    }
    if (is_asked(argc, argv, "layouts") && is_my_turn())
        check_layouts();
    if (is_asked(argc, argv, "layouts") && is_my_turn())
        check_tables();
    if (is_asked(argc, argv, "layouts") && is_my_turn())
        check_detours();
    if (is_asked(argc, argv, "draws") && is_my_turn())
        check_draws();
    if (is_asked(argc, argv, "products") && is_my_turn())
        check_products();
    if (is_asked(argc, argv, "gathers") && is_my_turn())
        check_gathers();
    for (uint64_t seed = 0; is_asked(argc, argv, "graphs") && seed < (thorough ? 400 : 40); seed++)
        if (is_my_turn())
            check_graph(seed);
    if (is_asked(argc, argv, "rows"))
        check_rows();
    printf("%d cases, %d disagreements\n", cases, failures);
    return failures || !cases;
}
