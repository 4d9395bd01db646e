/* Finds the word that a mistyped one was meant to be. */

#ifndef PITH_CLI_SUGGEST_H
#define PITH_CLI_SUGGEST_H

#include "base/str.h"

/* Set typed, zero the rest, and offer each word. */
struct suggestion {
	struct str typed;
	const char *best; /* NULL while none is near enough */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

#endif
