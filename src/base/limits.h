/*
 * Every limit on what pith accepts.  The LIMITS section of pith(1) names them.
 */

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

/* The configuration file. */
#define LIMIT_CONFIG_BYTES (1 * MIB)

/* Redirects followed for one request. */
#define LIMIT_REDIRECTS 5

/*
 * The longest Retry-After that is waited for; a longer one fails its requests.
 */
#define LIMIT_RETRY_AFTER_SECONDS 60

/* Bytes shared by all bodies that are being received or await verification. */
#define LIMIT_BYTES_IN_FLIGHT (24 * MIB)

/* Mirror hints used from one bundle, and hosts remembered from all of them. */
#define LIMIT_HINTS 4
#define LIMIT_LEARNED_HOSTS 8

/* Links to records followed from one paper page. */
#define LIMIT_PAGE_LINKS 4

/* Inputs read ahead of the oldest unanswered one. */
#define LIMIT_WINDOW 2048

#endif
