#include "api/record.h"

void tracecmd_free_record(struct tep_record *record)
{
	if (!record || --record->ref_count > 0)
		return;
	tc_shared_batch_release(record->priv);
	free(record);
}
