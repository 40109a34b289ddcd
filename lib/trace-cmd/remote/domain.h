/* Which virtual machine a process of this host runs. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

/* Fails unless NAME can be the name of a folder. */
int tc_domain_check_name(const char *name, struct tc_error *err);

/* As libvirt knows it, or else as QEMU's -name gives it. */
int tc_domain_of(pid_t qemu, char name[static NAME_MAX + 1], struct tc_error *err);
