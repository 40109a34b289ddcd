/* Prints what a guest's definition needs for `record --virt`. FOLDER is an absolute path. */
#pragma once

#include <stdio.h>

#include "remote/virt.h"

void guest_config_print_qemu(const char *folder, const struct tc_domain *domain);
void guest_config_print_libvirt(const char *folder, const struct tc_domain *domain);
/* libvirt's element for one pair of FIFOs. */
void guest_config_print_channel(FILE *to, const char *folder, const char *port);
