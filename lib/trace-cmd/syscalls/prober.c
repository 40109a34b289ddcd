#include "syscalls/prober.h"

#include <elf.h>
#include <stdio.h>

#include "debuginfo/registers.h"
#include "syscalls/inputs.h"

bool tc_prober_add(struct tc_prober *prober, const char *kind, const char *name,
		   const char *function, const char *arguments)
{
	struct tc_strings *texts = &prober->plan->texts;
	TC_AUTO_BUF struct tc_buf definition = { 0 };
	char event[96], removal[128];

	snprintf(event, sizeof(event), TC_PROBE_GROUP "%d/%s", getpid(), name);
	snprintf(removal, sizeof(removal), "-:%s", event);
	tc_buf_printf(&definition, "%s:%s %s ", kind, event, function);
	/* A return probe's registers no longer hold the arguments. */
	tc_translate_arguments(prober->abi == TC_ABI_ARM && kind[0] == 'p' ? EM_ARM : EM_NONE, 4,
			       arguments, &definition);
	if (tc_buf_check(&definition, &prober->failure) ||
	    tc_journal_append(prober->journal, TC_TOP, "kprobe_events", tc_buf_text(&definition),
			      removal, &prober->failure) ||
	    tc_strings_add(texts, event, &prober->failure))
		return false;
	return tc_plan_add_event(tc_plan_current(prober->plan), texts->items[texts->count - 1],
				 &prober->failure);
}

/* For $retval the kernel loads and searches all its BTF, which takes longer than the probe. */
const char *tc_prober_result(const struct tc_prober *prober)
{
	return prober->abi == TC_ABI_X86_64  ? "%ax"
	       : prober->abi == TC_ABI_ARM64 ? "%x0"
					     : "$retval";
}

bool tc_prober_needs(const struct tc_prober *prober, enum tc_argument_kind kind)
{
	for (enum tc_call_id id = 0; id < TC_CALL_COUNT; id++)
		if (tc_call_is_selected(prober->selection, id) &&
		    tc_signature_has(tc_signature_of(prober->abi, id), kind))
			return true;
	return false;
}
