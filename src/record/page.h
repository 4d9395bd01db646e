/* Web pages, which may name numbers but prove nothing. */

#ifndef PITH_RECORD_PAGE_H
#define PITH_RECORD_PAGE_H

#include "alias/number.h"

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
