#include "analysis/roles.h"

#include <fnmatch.h>

struct tc_kind tc_kind_of(const struct tc_format *format, const struct tc_role_rule *rules,
			  size_t count)
{
	for (const struct tc_role_rule *rule = rules; rule < rules + count; rule++) {
		struct tc_kind kind = { rule->role };

		if (fnmatch(rule->events, format->name, 0) == 0 &&
		    (kind.first = tc_format_field(format, rule->first)) &&
		    (kind.second = tc_format_field(format, rule->second)))
			return kind;
	}
	return (struct tc_kind){ 0 };
}
