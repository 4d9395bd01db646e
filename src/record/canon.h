/*
 * The canonical forms that the registry hashes.  For JSON that is byte for byte
 * what Python gives for json.dumps(value, sort_keys=True, separators=(",",
 * ":")), in either escaping mode.
 */

#ifndef PITH_RECORD_CANON_H
#define PITH_RECORD_CANON_H

#include "base/buf.h"
#include "base/digest.h"
#include "base/json.h"

enum canon_mode {
	CANON_UTF8, /* ensure_ascii=False */
	CANON_ASCII /* ensure_ascii=True */
};

/*
 * Appends value.  If it is an object, leaves out its members named in omit,
 * a list that ends in NULL; omit itself may be NULL.
 */
void canon_write(struct buf *out, const json_t *value, const char *const *omit,
    enum canon_mode mode);

/*
 * A document's canonical form in CANON_UTF8, and where its objects lie in it.
 * A bundle is hashed whole and then part by part, so most of the writing can be
 * copying.  Zero it first, and free text.
 */
struct canon_memo {
	struct buf text;
	struct canon_span {
		const json_t *object;
		size_t start, len;
	} spans[127]; /* by address; a later object displaces an earlier */
};

void canon_memo_fill(
    struct canon_memo *memo, const json_t *value, const char *const *omit);
/* As canon_write, but copies what memo has.  memo may be NULL. */
void canon_rewrite(struct buf *out, const struct canon_memo *memo,
    const json_t *value, const char *const *omit, enum canon_mode mode);

/* Appends well-formed UTF-8 as a quoted string. */
void canon_write_string(struct buf *out, struct str s, enum canon_mode mode);

/* Parses a document and appends one of its members. */
enum status canon_write_member(
    struct buf *out, struct str document, const char *key, struct error *err);

/*
 * The hash of a title or abstract: SHA-256 of the text trimmed, with each run
 * of white space made one space, in lower case.  The registry's rule for
 * non-ASCII text is unknown.  Its other habits are Python's, so Python's
 * split() and lower() are the first guess.
 */
void texthash_compute(struct str text, struct digest *digest);

/* Whether hex is the hash of text under any plausible rule. */
bool texthash_matches(struct str text, struct str hex);

#endif
