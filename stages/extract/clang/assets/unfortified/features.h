/* A source may ask for _FORTIFY_SOURCE itself when it sees __OPTIMIZE__. The C library would then rename the
   functions that rules are about, and wrap them in its own headers. */
#undef _FORTIFY_SOURCE
#if __has_include_next(<features.h>)
#include_next <features.h>
#endif
