/* Limits on what pith accepts.  The manual names each under LIMITS. */

#ifndef PITH_BASE_LIMITS_H
#define PITH_BASE_LIMITS_H

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* One signed document: its bytes, JSON values, nesting and events. */
#define LIMIT_DOCUMENT_BYTES (8 * MIB)
#define LIMIT_JSON_VALUES 250000
#define LIMIT_JSON_DEPTH 64
#define LIMIT_EVENTS 2000

/* One alias, as typed. */
#define LIMIT_ALIAS_BYTES (4 * KIB)

/* One row or entry of a list, table or bibliography. */
#define LIMIT_ENTRY_BYTES (1 * MIB)

/* One line of an arXiv snapshot, and one page of OAI-PMH. */
#define LIMIT_SNAPSHOT_LINE_BYTES (8 * MIB)
#define LIMIT_OAI_PAGE_BYTES (64 * MIB)

/* One paragraph or item of running text; a longer one is read in parts. */
#define LIMIT_BLOCK_BYTES (64 * KIB)

/*
 * Against compression bombs, a pack may expand to this many times the bytes
 * read so far, plus the allowance.  A document counts for its length and its
 * overhead.  The writer pads a pack that would compress better than that.
 */
#define LIMIT_PACK_RATIO 1000
#define LIMIT_PACK_ALLOWANCE (64 * MIB)
#define LIMIT_PACK_DOCUMENT_OVERHEAD (32 * KIB)

/* The base 2 logarithm of the largest zstd window. */
#define LIMIT_PACK_WINDOW_LOG 25

/* A mirror's manifest, each of its two lists, and one file of its index. */
#define LIMIT_MANIFEST_BYTES (1 * MIB)
#define LIMIT_MANIFEST_FILES 1000
#define LIMIT_INDEX_FILE_GIB 4

/* The configuration file. */
#define LIMIT_CONFIG_BYTES (1 * MIB)

/* Redirects followed for one request. */
#define LIMIT_REDIRECTS 5

/*
 * The longest Retry-After that is waited for; a longer one fails its requests.
 */
#define LIMIT_RETRY_AFTER_SECONDS 60

/* How long one host is waited for while another could answer instead. */
#define LIMIT_SHORT_WAIT_SECONDS 3

/* Bytes shared by all bodies that are being received or await verification. */
#define LIMIT_BYTES_IN_FLIGHT (24 * MIB)

/* Mirror hints used from one bundle, and hosts remembered from all of them. */
#define LIMIT_HINTS 4
#define LIMIT_LEARNED_HOSTS 8

/* Links to records followed from one paper page. */
#define LIMIT_PAGE_LINKS 4

/* Papers taken from a catalog's answer, and bytes of a title that are sent. */
#define LIMIT_WORKS 10
#define LIMIT_QUERY_BYTES 400

/* Suggestions offered for one reference. */
#define LIMIT_SUGGESTIONS 3

/* Inputs read ahead of the oldest unanswered one. */
#define LIMIT_WINDOW 2048

#endif
