/* The FIFOs through which a guest's agent sends its pages, as `setup-guest` makes them. */
#pragma once

#include "transport/virtio.h"

/* ACCESS is that of the FIFOs. TO_ATTACH adds the ports that libvirt's definition of NAME lacks. */
int tc_agent_fifos_make(const char *name, uint32_t cpus, const struct tc_access *access,
			bool to_attach, struct tc_error *err);
