/* Choosing the nearest of some known words to a mistyped one. */

#include "cli/suggest.h"

#define MAX_WORD 24

static size_t
least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Insertions, deletions, changes, and swaps of neighbours. */
static size_t
edit_distance(struct str a, struct str b)
{
	size_t d[MAX_WORD + 1][MAX_WORD + 1];

	for (size_t i = 0; i <= a.len; i++)
		for (size_t j = 0; j <= b.len; j++) {
			d[i][j] = i + j;
			if (i > 0 && j > 0)
				d[i][j] =
				    least(least(d[i - 1][j], d[i][j - 1]) + 1,
					d[i - 1][j - 1] +
					    (ascii_lower(a.ptr[i - 1]) !=
						b.ptr[j - 1]));
			if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] &&
			    a.ptr[i - 2] == b.ptr[j - 1])
				d[i][j] = least(d[i][j], d[i - 2][j - 2] + 1);
		}
	return d[a.len][b.len];
}

void
suggestion_offer(struct suggestion *s, const char *word)
{
	struct str offered = str_from(word);
	size_t distance;

	if (s->typed.len > MAX_WORD || offered.len > MAX_WORD)
		return;
	distance = s->typed.len >= 3 && str_starts(offered, s->typed)
	    ? 1
	    : edit_distance(s->typed, offered);
	if (distance <= (offered.len > 4 ? 2U : 1U) &&
	    (s->best == NULL || distance < s->distance)) {
		s->best = word;
		s->distance = distance;
	}
}
