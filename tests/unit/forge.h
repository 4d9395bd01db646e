/* Signed documents about made-up papers, for unit tests and fuzz targets. */

#ifndef PITH_TESTS_UNIT_FORGE_H
#define PITH_TESTS_UNIT_FORGE_H

#include "base/buf.h"
#include "record/record.h"

enum forge_key {
	KEY_TEST,
	KEY_OTHER
};

/* What is made good again inside a bundle, before the bundle is signed. */
enum {
	SEAL_EVENTS = 1,
	SEAL_STATE = 2
};

/* Every member but id may be left zero.  Text goes into the JSON as it is. */
struct forgery {
	const char *id;
	unsigned version;
	const char *built_at;
	const char *doi;
	const char *hints;  /* the items of mirror_hints */
	const char *events; /* further items of events, each after a comma */
	enum forge_key key;
};

#define FORGE_TITLE "On Made-Up Lattices"
#define FORGE_AUTHORS "Ada Quill, Bo Tern"
#define FORGE_HINT(url, status)                                \
	"{\"mirror_type\":\"https\",\"base_url\":\"" url "\"," \
	"\"status\":\"" status "\"}"

void forge_trust(struct keyring *ring, enum forge_key key);

/* These replace out with a bundle, or with a record and its receipt. */
void forge_bundle(struct buf *out, const struct forgery *forgery);
void forge_record(struct buf *out, const struct forgery *forgery);

/* Appends an event about the paper, with its id and signature. */
void forge_event(struct buf *out, const struct forgery *forgery,
    const char *type, const char *payload);

/*
 * Signs a bundle anew.  False, with nothing changed, if it is no JSON object.
 */
bool forge_seal(struct buf *bundle, enum forge_key key, unsigned layers);

/* Replaces the first old that follows anchor.  Aborts if there is none. */
void forge_edit(
    struct buf *text, const char *anchor, const char *old, const char *new);

#endif
