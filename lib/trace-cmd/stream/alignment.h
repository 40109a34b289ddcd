/* Whether the files of a stream are on one timeline, and how closely. */
#pragma once

#include "stream/stream.h"

/* From best to worst. */
enum tc_alignment_kind {
	TC_ALIGNMENT_EXACT,
	/* The files say too little, as other programs' do, or the user has moved their times. */
	TC_ALIGNMENT_UNKNOWN,
	TC_ALIGNMENT_ROUGH,
	TC_ALIGNMENT_NONE,
};

struct tc_alignment {
	enum tc_alignment_kind kind;
	uint64_t bound; /* of a rough one, in the unit of the times shown; 0 if it is not known */
	/* For the last two kinds, a sentence that names the files, says why and what to do. */
	char message[1024];
};

/* A and B are files of STREAM. */
struct tc_alignment tc_alignment_of(const struct tc_stream *stream, const struct tc_trace *a,
				    const struct tc_trace *b);
/* The worst of the first file's alignments with the others. */
struct tc_alignment tc_stream_alignment(const struct tc_stream *stream);
