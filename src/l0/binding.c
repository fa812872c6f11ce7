#include "l0/binding.h"

#include "cpu/cpu.h"

lw_dtype lw_result_type(const char *where, lw_op op, lw_dtype type)
{
    aclOpExecutor scratch = {0};
    lw_begin_in(&scratch, where);
    const int zero = lw_constant(&scratch, (char[16]){0}, type);
    const int zeros[LW_MAX_ARITY] = {zero, zero, zero, zero};
    const int node = scratch.status ? LW_NONE : lw_apply(&scratch, op, type, type, zeros);
    const lw_dtype result = scratch.status ? LW_NO_DTYPE : scratch.nodes.at[node].type;
    lw_free_lists(&scratch);
    return result;
}

aclnnStatus lw_launch_on(aclOpExecutor *e, int gpu, void *stream, const lw_manners *manners)
{
    lw_handle on = {.kind = LW_STREAM, .foreign = true, .native = stream, .device = lw_host};
    if (gpu != LW_ON_HOST && lw_gpus->open(e->where, gpu, &on.device))
        return ACLNN_ERR_RUNTIME_ERROR;
    if (!manners)
        return lw_launch(e->where, NULL, 0, lw_handle_of(e), &on);
    const lw_manners *before = lw_swap_manners(manners);
    const aclnnStatus status = lw_launch(e->where, NULL, 0, lw_handle_of(e), &on);
    lw_swap_manners(before);
    return status;
}

bool lw_is_brief_on_host(const aclOpExecutor *e)
{
    return e->plans.count == 1 && lw_cpu_is_brief(e->plans.at);
}

int lw_count_gpus(const char **why_none) { return lw_gpus->count(why_none); }

const char *lw_gpu_name(const char *where, int gpu)
{
    const lw_device *device = NULL;
    return lw_gpus->open(where, gpu, &device) ? NULL : device->name;
}

aclError lw_await_gpu(const char *where, int gpu, void *stream)
{
    lw_queue q = {where, NULL, stream, false};
    LW_TRY(lw_gpus->open(where, gpu, &q.device));
    return lw_drain(&q);
}
