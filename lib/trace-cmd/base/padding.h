/* For what is stored as it lies in memory: its padding may hold bytes of an earlier stack frame. */
#pragma once

/* Not for a structure with an array of padded ones inside, where gcc 12 clears the wrong bytes. */
#if __has_builtin(__builtin_clear_padding)
#define TC_CLEAR_PADDING(pointer) __builtin_clear_padding(pointer)
#else
#define TC_CLEAR_PADDING(pointer) ((void)(pointer))
#endif
