/* Adds fields to the entries of a BibTeX file, and changes nothing else. */

#ifndef PITH_REFLIST_BIBTEX_H
#define PITH_REFLIST_BIBTEX_H

#include "alias/reference.h"

struct bibtex_addition {
	uint64_t offset; /* of the entry, as its reference gave it */
	struct str values[BIB_FIELD_COUNT]; /* absent for a field not to add */
};

/* Whether value can stand in a field as it is: ASCII that is not syntax. */
bool bibtex_can_insert(struct str value);

/*
 * Appends original with the additions, which are in the file's order.  Each new
 * field copies its entry's layout, and the file's encoding and line ends.  A
 * field that the entry has, or a value that cannot be inserted, is left out.
 * encoding is the one that the reader was given.  Fails with STATUS_INVALID if
 * an offset is not that of an entry, or if the encoding cannot be written.
 */
enum status bibtex_insert(struct str original, const char *encoding,
    const struct bibtex_addition *additions, size_t count, struct buf *out,
    struct error *err);

#endif
