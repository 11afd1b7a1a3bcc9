/* A shared object, which has NVTX tables of its own. It ends a range that its caller began. */
#include <nvtx3/nvToolsExt.h>

void act(void);

void act(void)
{
    nvtxRangePushA("plug-in");
    nvtxRangePop();
    nvtxDomainRangePop(nvtxDomainCreateA("shared"));
}
