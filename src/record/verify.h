/*
 * The one verifier, whatever a document's origin, which pith-protocol(7)
 * defines; and finding the documents in a file, to give to it.
 */

#ifndef PITH_RECORD_VERIFY_H
#define PITH_RECORD_VERIFY_H

#include "record/record.h"

/* A document that has passed.  Only document_verify makes one. */
struct verified;

enum check_result {
	CHECK_PASSED,
	CHECK_NOTE, /* worth knowing, and no fault */
	CHECK_WARNING
};

/*
 * Is told of each check, for show and verify to print.  Either function may be
 * NULL.
 */
struct verify_observer {
	void (*check)(enum check_result result, const char *text, void *arg);
	/* Called for each event of a bundle, in order. */
	void (*event)(bool valid, void *arg);
	void *arg;
};

struct verdict {
	struct verified *verified; /* NULL unless the document passed */
	size_t creation; /* in a bundle: which event holds the receipt */
	char names[NUMBER_SIZE]; /* a number that a failure names, or "" */
	bool only_names;         /* it bears no signature at all */
};

/* Fails with STATUS_REJECTED.  observer may be NULL. */
enum status document_verify(struct str text, const struct keyring *keys,
    const struct verify_observer *observer, struct verdict *verdict,
    struct error *err);

/* Whether text is meant as one of the registry's documents, sound or not. */
bool document_is_pith(struct str text);

const struct record *verified_record(const struct verified *verified);

/*
 * When the document dates from: a bundle's built_at, or the time in a lone
 * record's receipt.  It is never in the future, and is 0 if unknown.
 */
int64_t verified_time(const struct verified *verified);

/*
 * What to keep: a bundle's own bytes, which are still the text given to
 * document_verify, or for a lone record just its authenticated parts.
 */
struct str verified_bytes(const struct verified *verified);

/* The public keys that it rests on, end to end. */
struct str verified_keys(const struct verified *verified);

void verified_free(struct verified *verified);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/*
 * Cuts a file into documents: JSON Lines, objects one after another however
 * they are laid out, or else the whole of it.  Append to input as bytes arrive.
 * Zero it first.
 */
struct splitter {
	struct buf input;
	bool ended; /* set this when no more will come */

	enum {
		SPLIT_UNDECIDED,
		SPLIT_WHOLE,
		SPLIT_LINES,
		SPLIT_INDENTED, /* within a document of several lines */
		SPLIT_DONE
	} mode;
	size_t used;        /* of input */
	size_t searched;    /* past used, with no end found */
	unsigned long line; /* lines passed */
	bool skipping;      /* the rest of a line that is too long */
};

/*
 * Gives the next document, which lasts until the next call, and its line, or 0
 * for a whole file.  A document over the size limit is cut short, but stays
 * over the limit, so that the verifier refuses it.  False if more input is
 * needed, or if mode is SPLIT_DONE.
 */
bool splitter_next(
    struct splitter *splitter, struct str *document, unsigned long *line);

#endif
