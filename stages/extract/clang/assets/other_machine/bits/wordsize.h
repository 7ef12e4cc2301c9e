/* Lets this machine's glibc headers serve a target with another size of word. */
#ifndef __WORDSIZE
#define __WORDSIZE (8 * __SIZEOF_LONG__)
#define __WORDSIZE32_SIZE_ULONG 0
#define __WORDSIZE32_PTRDIFF_LONG 0
#define __WORDSIZE_TIME64_COMPAT32 0
#endif
