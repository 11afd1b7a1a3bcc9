/* A second static function called twin; with -DPLUGIN=NAME, a library with that function. */
#include "burn.h"

#ifdef PLUGIN
APART void PLUGIN(double ms)
{
    burn(ms);
}
#else
static APART void twin(double ms)
{
    burn(ms);
}

void (*const other_twin)(double ms) = twin;
#endif
