#include "session/stack_plan.h"

#include <strings.h>

#include "perf/registers.h"

uint32_t tc_stack_bytes(const struct tc_stack_plan *plan)
{
	if (plan->frame_pointers || !tc_sampled_registers())
		return 0;
	return plan->bytes ? plan->bytes : TC_DEFAULT_STACK_BYTES;
}

int tc_take_stack_depth(char *word, uint16_t *depth, struct tc_error *err)
{
	static const char term[] = "/max-stack=";
	const char *equals = strchr(word, '=');
	char *start = equals ? memrchr(word, '/', (size_t)(equals - word)) : NULL, *end;
	unsigned long number;

	*depth = 0;
	if (!start)
		return 0;
	number = strtoul(equals + 1, &end, 10);
	if (start == word || strncasecmp(start, term, strlen(term)) != 0 || !number ||
	    number > TC_MOST_STACK_DEPTH || (*end && strcmp(end, "/") != 0)) {
		tc_error_set(err, EINVAL, "cannot understand '%s'", word);
		return tc_hint(err, "The form is EVENT/max-stack=N/, with N from 1 to %d.",
			       TC_MOST_STACK_DEPTH);
	}
	*start = '\0';
	*depth = (uint16_t)number;
	return 0;
}
