#include "check/faults.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "check/blocks.h"
#include "check/lock.h"
#include "check/pinned.h"
#include "runtime/files.h"

static struct sigaction previous;
static bool installed;

static lw_text judge(lw_block *b, int64_t place)
{
    if (b->freed)
        return lw_format("the host touched %s, which has been freed", lw_block_text(b).text);
    if (b->kind != LW_PINNED)
        return lw_format("the host touched device memory, at byte %" PRId64
                         " of %s; use aclrtMemcpy to read or write it",
                         place, lw_block_text(b).text);
    if (place < 0 || place / sysconf(_SC_PAGESIZE) > (b->size - 1) / sysconf(_SC_PAGESIZE))
        return lw_format("the host touched byte %" PRId64
                         " of %s, which is outside it; ask aclrtMallocHost for more",
                         place, lw_block_text(b).text);
    return lw_judge_pinned_fault(b, place);
}

/* Returning repeats the access. With the default action back, that ends the process just there,
 * which is what a debugger or a core file should show. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    const int error = errno;
    lw_block *b = NULL;
    lw_text finding = {""};
    if (info->si_code == SEGV_ACCERR && !lw_check_is_locked_here()) {
        lw_check_lock();
        b = lw_block_near(info->si_addr);
        if (b)
            finding = judge(b, (char *)info->si_addr - b->address);
        lw_check_unlock(ACL_SUCCESS);
    }
    if (finding.text[0]) {
        char line[sizeof finding + 16];
        lw_write_all(STDERR_FILENO, line, (size_t)sprintf(line, "lanewise: %s\n", finding.text));
        signal(number, SIG_DFL);
    } else if (!b && previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, info, context);
    } else if (!b && previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN) {
        previous.sa_handler(number);
    } else if (!b) {
        signal(number, SIG_DFL);
        if (info->si_code <= 0) /* it was sent, and so will not come again */
            raise(number);
    }
    errno = error;
}

void lw_catch_faults(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    installed = installed || !sigaction(SIGSEGV, &action, &previous);
}
