/* The anatomy of an arXiv id, for the code that reads one or explains it. */

#ifndef PITH_ALIAS_ARXIV_PARTS_H
#define PITH_ALIAS_ARXIV_PARTS_H

#include "base/str.h"

#define ARXIV_VERSION_DIGITS 4

/* Runs of the text, any of which may be empty. */
struct arxiv_parts {
	struct str archive; /* hep-th */
	struct str subject; /* .GT */
	struct str digits;  /* 9901001 or 2502.04063: the next three together */
	struct str month;   /* YYMM */
	char point;         /* '.' or ','; NUL in the old scheme */
	struct str serial;
	struct str version; /* without its v */
	struct str rest;
};

enum arxiv_fault {
	ARXIV_SOUND,
	ARXIV_NO_ID,
	ARXIV_UNKNOWN_ARCHIVE,
	ARXIV_NO_ARCHIVE,
	ARXIV_OLD_LENGTH,
	ARXIV_NEW_FORM, /* a comma, or too few or too many digits */
	ARXIV_MONTH,
	ARXIV_ERA, /* a month in which the other scheme was in use */
	ARXIV_SERIAL_ZERO,
	ARXIV_VERSION,
};

/*
 * Cuts s into parts, and finds their first fault.  parts->rest is not judged.
 */
enum arxiv_fault arxiv_parts_split(struct str s, struct arxiv_parts *parts);

/* How many digits follow the point in the month YYMM. */
static inline size_t
arxiv_serial_length(unsigned month)
{
	return month < 1501 ? 4 : 5;
}

#endif
