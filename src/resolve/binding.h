/* Whether a verified record is the one that was asked for. */

#ifndef PITH_RESOLVE_BINDING_H
#define PITH_RESOLVE_BINDING_H

#include "alias/alias.h"
#include "record/record.h"

enum match {
	MATCH_NONE,
	MATCH_RECORD,
	MATCH_PREFIX,
	MATCH_SIGNED_ALIAS,
	MATCH_ARXIV_METADATA /* the link is arXiv's, and unsigned */
};

#define LINK_UNSIGNED \
	"the link from this DOI to the paper is arXiv's, and unsigned"

const char *match_name(enum match match);

/* via is the arXiv id that the index gives for a publisher's DOI, or empty. */
enum match binding_check(
    const struct alias *alias, struct str via, const struct record *record);

/* Fails with STATUS_REJECTED, saying what record is instead. */
enum status binding_error(
    const struct alias *alias, const struct record *record, struct error *err);

/* Appends an alias as paths spell it. */
void alias_path_name(const struct alias *alias, struct buf *out);

#endif
