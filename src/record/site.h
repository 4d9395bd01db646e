/*
 * The registry's web site, and its mirrors: where the documents are, and what
 * its pages say.  A page may name numbers, but proves nothing.
 */

#ifndef PITH_RECORD_SITE_H
#define PITH_RECORD_SITE_H

#include "alias/alias.h"
#include "base/buf.h"

/* %s is a record's number, or an alias. */
#define PATH_BUNDLE "/pith/%s/bundle.json"
#define PATH_WELL_KNOWN "/.well-known/pith/%s/bundle.json"
#define PATH_STATE "/pith/%s/state.json"
#define PATH_RECORD "/pith/%s.json"
#define PATH_PAPER "/paper/%s"
#define PATH_MANIFEST "/pith-mirrors.json"

/* Appends one of the above with name in it. */
void path_add(struct buf *out, const char *pattern, struct str name);

/* Whether name can stand in a URL's path and lead nowhere else. */
bool path_name_stays_inside(struct str name);

/* Whether it can also name a file: no segment is empty, or too long. */
bool path_name_is_safe(struct str name);

bool page_is_html(struct str text);

/* Finds the next link to /pith/N in *page, and moves past it. */
bool page_next_link(struct str *page, char number[NUMBER_SIZE]);

/* Finds the number that a saved record page, or its text, is about. */
bool page_subject(struct str page, char number[NUMBER_SIZE]);

/*
 * The id in a heading such as "arxiv: ID · v1 · pith:SHORT8", or else the first
 * with that label.  It borrows from page, and is absent if there is none.
 */
struct str page_arxiv_id(struct str page, struct str short_number);

#endif
