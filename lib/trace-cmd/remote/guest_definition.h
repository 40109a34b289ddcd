/* Each appends what a guest's definition needs. FOLDER is an absolute path. */
#pragma once

#include "remote/virt_channels.h"

/* For `record --virt`: ports whose sockets QEMU keeps trying, so the guest runs with no server. */
void tc_definition_for_qemu(const char *folder, const struct tc_domain *domain, struct tc_buf *out);
void tc_definition_for_libvirt(const char *folder, const struct tc_domain *domain,
			       struct tc_buf *out);

/* libvirt's element for one port on a pair of FIFOs. */
void tc_definition_of_fifo(const char *folder, const char *port, struct tc_buf *out);
