/* The few colours of a report, from the eight that every terminal has. */
#pragma once

#define TC_COLOR_TASK "\033[36m"
#define TC_COLOR_EVENT "\033[33m"
#define TC_COLOR_LOSS "\033[1;31m"
#define TC_COLOR_OFF "\033[m"
