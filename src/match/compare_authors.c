/* Compares lists of authors. */
#include "base/digest.h"
#include "match/compare.h"
#include "match/names.h"

/* A sum of checksums is the same in any order. */
static void
family_add(struct str written, void *sum)
{
	struct buf folded = { 0 };
	struct name name;

	name_parse(&name, written);
	search_fold(&folded, name.family);
	*(uint64_t *)sum += checksum(buf_str(&folded), 0);
	buf_free(&folded);
	name_free(&name);
}

bool
authors_match(struct str a, struct str b)
{
	uint64_t sum_a = 0, sum_b = 0;

	names_each(a, family_add, &sum_a);
	names_each(b, family_add, &sum_b);
	return sum_a == sum_b;
}
