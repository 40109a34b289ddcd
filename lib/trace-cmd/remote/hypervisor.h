/* What is asked of this host's QEMU and libvirt, by running their programs. */
#pragma once

#include "base/buf.h"

/* As MAJOR * 100 + MINOR; 0 if no QEMU is found. */
unsigned tc_qemu_version(void);

/* The most CPUs that the definition of the guest NAME allows. */
int tc_libvirt_cpus(const char *name, uint32_t *cpus, struct tc_error *err);
/* Appends the guest's stored definition, as XML. */
int tc_libvirt_definition(const char *name, struct tc_buf *xml, struct tc_error *err);
/* Adds the device of XML to the guest's stored definition. */
int tc_libvirt_attach(const char *name, const char *xml, struct tc_error *err);
