/* The authenticated facts about one record: all that a look-up prints. */

#ifndef PITH_RECORD_RECORD_H
#define PITH_RECORD_RECORD_H

#include "alias/number.h"
#include "base/codec.h"
#include "record/keys.h"

/* What was signed.  These values are stored. */
enum level {
	LEVEL_RECORD, /* only the canonical record */
	LEVEL_BUNDLE  /* the record, its events and its state */
};

enum severity {
	SEVERITY_CRITICAL,
	SEVERITY_ADVISORY,
	SEVERITY_INFORMATIONAL,
	SEVERITIES
};

/* What the registry's integrity checks found, less what it rescinded. */
struct integrity {
	bool checked; /* a detector ran, or a finding exists */
	unsigned counts[SEVERITIES];
};

/*
 * Raise this whenever a document would give another struct record than before,
 * so that caches derive theirs again.
 */
#define RECORD_FACTS_VERSION 2

/* The strings are borrowed.  Those that are not authenticated are absent. */
struct record {
	struct digest digest;
	enum level level;
	unsigned year;
	unsigned version;       /* of the source; 0 if it has none */
	unsigned findings;      /* the sum of integrity.counts */
	int64_t built, created; /* the bundle, and the record; 0 if unknown */
	struct str signers; /* fingerprints, the outermost signature's first */
	struct str source_kind, source_id;
	struct str title;
	struct str authors; /* one line, sorted by given name */
	struct str primary_cat, submitted_at, license, built_at;
	struct str dois;  /* publishers', in normal form, separated by spaces */
	struct str hints; /* read with hint_next */
	bool title_unhashed; /* the title is signed, yet misses its hash */

	/* Unless this is RECORD_FACTS_VERSION, what follows it is zero. */
	unsigned facts_version;
	struct str cross_cats; /* separated by spaces */
	/* These are zero at the record level. */
	struct digest bundle_digest;
	/* Of the events' ids, in any order; signing again does not alter it. */
	uint64_t events_checksum;
	struct integrity integrity;
	unsigned corrections; /* that the state lists */
};

#define TITLE_UNHASHED "the title is signed, but misses the record's title hash"
#define ARXIV_DOI_PREFIX "10.48550/arxiv."

/* A host that the bundle names.  A URL is absent where it is the usual path. */
struct hint {
	struct str base_url, bundle_url, well_known_url, state_url;
};

const char *level_name(enum level level);
const char *severity_name(enum severity severity);

/* The arXiv id, or STR_NONE for another kind of source. */
struct str record_arxiv_id(const struct record *record);

/* Appends the DOI that arXiv gives the paper.  False if it has none. */
bool record_arxiv_doi(const struct record *record, struct buf *out);

const char *record_number(
    const struct record *record, char full[NUMBER_FULL_SIZE]);
bool record_lists_doi(const struct record *record, struct str doi);

/* Whether ring holds every key that the record rests on. */
bool record_is_trusted(const struct record *record, const struct keyring *ring);

/* Of two copies of one record, whether a is better (> 0) or worse (< 0). */
int record_compare_copies(const struct record *a, const struct record *b);

bool record_same_paper(const struct record *a, const struct record *b);

/* Of two records of one paper, whether a is later (> 0) or earlier (< 0). */
int record_compare_versions(const struct record *a, const struct record *b);

/*
 * The encoding is part of the cache's format.  The digest is not in it.  What
 * precedes facts_version is the same in every version, so any can be decoded;
 * it must end the input, as version 1 is known by having nothing more.
 */
void record_encode(const struct record *record, struct buf *out);
void record_decode(struct decoder *in, struct record *record);

void hint_encode(const struct hint *hint, struct buf *out);

/* Removes the first hint from *hints.  False if there is none. */
bool hint_next(struct str *hints, struct hint *hint);

#endif
