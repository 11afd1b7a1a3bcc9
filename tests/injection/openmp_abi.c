/* src/abi/ompt.h against LLVM's header. */
#include <omp-tools.h>

#include "../loads/abi.h"
#include "abi/ompt.h"

SAME_VALUE(OPENMP_PARALLEL_BEGIN, ompt_callback_parallel_begin);
SAME_VALUE(OPENMP_PARALLEL_END, ompt_callback_parallel_end);
SAME_VALUE(OPENMP_CALLS_ALWAYS, ompt_set_always);
SAME_VALUE(sizeof(struct openmp_tool), sizeof(ompt_start_tool_result_t));
SAME_VALUE(offsetof(struct openmp_tool, finalize), offsetof(ompt_start_tool_result_t, finalize));

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define FITS(Pointer, Result, ...)                                                                 \
    static_assert(_Generic((Pointer)0, Result(*)(__VA_ARGS__) : 1, default : 0), #Pointer)
#define CALLBACKS(Begin, End, Data, Frame)                                                         \
    FITS(Begin, void, Data *, const Frame *, Data *, unsigned, int, const void *);                 \
    FITS(End, void, Data *, Data *, int, const void *)
/* NOLINTEND(bugprone-macro-parentheses) */

CALLBACKS(openmp_parallel_begin *, openmp_parallel_end *, void, void);
CALLBACKS(ompt_callback_parallel_begin_t, ompt_callback_parallel_end_t, ompt_data_t, ompt_frame_t);
