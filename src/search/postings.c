/* Lists of postings, their encoding, and a table of them in memory. */
#include <stdlib.h>

#include "base/digest.h"
#include "search/private.h"

#define DOC_MASK (UINT64_MAX >> 1)
#define RADIX_BITS 11
#define RADIX (1U << RADIX_BITS)
#define FIRST_SLOTS 256

#define FIRST_ROOM 32

/*
 * A slot of a table; empty if count is 0.  Adding to a large table is bound by
 * cache misses, so all that it reads is here, and terms are told apart by their
 * 64-bit hashes alone.
 */
struct table_term {
	uint64_t hash, last_doc;
	size_t offset;       /* of the term in the arena; its postings follow */
	uint32_t used, room; /* in bytes, from there */
	uint32_t count;
	uint16_t last_tag, len;
};

static struct posting *
postings_reserve(struct postings *list, size_t extra)
{
	if (list->items == NULL || extra > list->cap - list->count) {
		list->cap = 2 * list->cap + extra + 16;
		list->items =
		    xreallocarray(list->items, list->cap, sizeof(*list->items));
	}
	return list->items + list->count;
}

void
postings_add(struct postings *list, uint64_t doc, uint32_t value)
{
	*postings_reserve(list, 1) = (struct posting){ doc, value };
	list->count++;
}

void
postings_append(struct postings *list, const struct postings *more)
{
	for (size_t i = 0; i < more->count; i++)
		postings_add(list, more->items[i].doc, more->items[i].value);
}

void
postings_free(struct postings *list)
{
	free(list->items);
	*list = (struct postings){ 0 };
}

/* A radix sort, over only the bits that some document has. */
void
postings_sort(struct postings *list)
{
	struct posting *from = list->items, *to;
	size_t count = list->count;
	uint64_t bits = 0;
	bool sorted = true;

	for (size_t i = 0; i < count; i++) {
		bits |= from[i].doc;
		sorted &= i == 0 || from[i - 1].doc <= from[i].doc;
	}
	if (sorted)
		return;
	to = xreallocarray(NULL, count, sizeof(*to));
	for (unsigned shift = 0; bits > 0; shift += RADIX_BITS) {
		uint32_t starts[RADIX + 1] = { 0 };
		struct posting *spare = from;

		for (size_t i = 0; i < count; i++)
			starts[(from[i].doc >> shift) % RADIX + 1]++;
		for (size_t i = 1; i < RADIX; i++)
			starts[i] += starts[i - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[(from[i].doc >> shift) % RADIX]++] = from[i];
		from = to;
		to = spare;
		bits >>= RADIX_BITS;
	}
	free(to);
	*list = (struct postings){ from, count, count };
}

void
postings_unite(struct postings *list)
{
	struct posting *items;
	size_t kept = 0;

	postings_sort(list);
	items = list->items;
	for (size_t i = 0; i < list->count; i++) {
		if (kept == 0 || items[kept - 1].doc != items[i].doc)
			items[kept++] = items[i];
		else if (items[kept - 1].value < items[i].value)
			items[kept - 1] = items[i];
	}
	list->count = kept;
}

/* Takes ever longer steps from the cursor, and then bisects the last one. */
struct posting *
postings_find(const struct postings *list, uint64_t doc, size_t *cursor)
{
	struct posting *items = list->items;
	size_t low = *cursor > 0 && items[*cursor - 1].doc < doc ? *cursor : 0;
	size_t high = low;

	for (size_t step = 1; high < list->count && items[high].doc < doc;
	     step *= 2) {
		low = high + 1;
		high += step;
	}
	if (high > list->count)
		high = list->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (items[middle].doc < doc)
			low = middle + 1;
		else
			high = middle;
	}
	*cursor = low;
	return low < list->count && items[low].doc == doc ? &items[low] : NULL;
}

static int
hit_compare(const void *left, const void *right)
{
	const struct posting *a = left, *b = right;

	if (a->value != b->value)
		return a->value > b->value ? -1 : 1;
	return (a->doc > b->doc) - (a->doc < b->doc);
}

/*
 * Whenever twice the limit have been kept, the worse half goes.  The last of
 * the better half is then a bar that few later hits clear.
 */
void
postings_rank(struct postings *hits, size_t limit)
{
	struct posting *items = hits->items;
	bool has_bar = false;
	size_t kept = 0;

	for (size_t i = 0; limit > 0 && i < hits->count; i++) {
		if (has_bar && hit_compare(&items[i], &items[limit - 1]) > 0)
			continue;
		items[kept++] = items[i];
		if (kept / 2 >= limit) {
			qsort(items, kept, sizeof(*items), hit_compare);
			kept = limit;
			has_bar = true;
		}
	}
	if (kept > 1)
		qsort(items, kept, sizeof(*items), hit_compare);
	hits->count = kept < limit ? kept : limit;
}

/* LEB128 as in base/codec.h, but without a call or a check for each byte. */
static uint8_t *
number_put(uint8_t *at, uint64_t n)
{
	for (; n >= 0x80; n >>= 7)
		*at++ = (uint8_t)(n | 0x80);
	*at++ = (uint8_t)n;
	return at;
}

static uint64_t
number_get(const uint8_t **at, const uint8_t *end)
{
	uint64_t n = 0;

	for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
		uint8_t byte = *(*at)++;

		n |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return n;
}

/* A step backwards wraps round, so any order works, but takes more room. */
size_t
posting_encode(char *out, struct posting last, struct posting next)
{
	uint8_t *start = (uint8_t *)out;
	bool retag = next.value != last.value;
	uint8_t *at = number_put(start, (next.doc - last.doc) << 1 | retag);

	if (retag)
		at = number_put(at, next.value);
	return (size_t)(at - start);
}

void
run_decode(struct str bytes, struct postings *out)
{
	const uint8_t *at = (const uint8_t *)bytes.ptr, *end = at + bytes.len;
	struct posting *to = postings_reserve(out, bytes.len), posting = { 0 };

	while (at < end) {
		uint64_t step = number_get(&at, end);

		posting.doc = (posting.doc + (step >> 1)) & DOC_MASK;
		if ((step & 1) != 0)
			posting.value = (uint32_t)number_get(&at, end);
		*to++ = posting;
	}
	out->count = (size_t)(to - out->items);
}

static bool
is_word(struct str term)
{
	return (uint8_t)term.ptr[0] > TERM_ALL;
}

static struct str
term_cut(struct str term)
{
	return term.len > TERM_MAX ? str_head(term, TERM_MAX) : term;
}

struct pattern
pattern_make(struct str word, enum fit least)
{
	return (struct pattern){ term_cut(word), least };
}

enum fit
pattern_fit(const struct pattern *pattern, struct str term)
{
	struct str word = pattern->word;

	if (str_eq(term, word))
		return FIT_WHOLE;
	if (pattern->least <= FIT_START && str_starts(term, word))
		return FIT_START;
	if (pattern->least <= FIT_INSIDE && is_word(term) &&
	    str_find(term, word) < term.len)
		return FIT_INSIDE;
	return FIT_NONE;
}

/* The slot with that hash, or else the empty one where it belongs. */
static struct table_term *
table_slot(const struct table *table, uint64_t hash)
{
	for (size_t at = (size_t)hash;; at++) {
		struct table_term *t =
		    &table->slots[at & (table->slot_count - 1)];

		if (t->count == 0 || t->hash == hash)
			return t;
	}
}

static void
table_grow(struct table *table)
{
	struct table old = *table;

	table->slot_count =
	    old.slot_count > 0 ? 2 * old.slot_count : FIRST_SLOTS;
	table->slots = xcalloc(table->slot_count, sizeof(*table->slots));
	for (size_t i = 0; i < old.slot_count; i++)
		if (old.slots[i].count > 0)
			*table_slot(table, old.slots[i].hash) = old.slots[i];
	free(old.slots);
}

/* Returns room for extra more bytes of t, which may move to the arena's end. */
static char *
term_reserve(struct buf *arena, struct table_term *t, size_t extra)
{
	if (t->room - t->used < extra) {
		t->room =
		    t->room > 0 ? 2 * t->room : FIRST_ROOM + (uint32_t)extra;
		buf_reserve(arena, t->room);
		memcpy(
		    arena->ptr + arena->len, arena->ptr + t->offset, t->used);
		t->offset = arena->len;
		arena->len += t->room;
	}
	return arena->ptr + t->offset + t->used;
}

void
table_add(struct table *table, struct str term, uint64_t doc, uint32_t tag)
{
	struct table_term *t;
	uint64_t hash;

	term = term_cut(term);
	hash = checksum(term, 0);
	if (table->count == table->slot_count / 4 * 3)
		table_grow(table);
	if ((t = table_slot(table, hash))->count == 0) {
		memcpy(term_reserve(&table->arena, t, term.len), term.ptr,
		    term.len);
		t->hash = hash;
		t->used = t->len = (uint16_t)term.len;
		table->count++;
	} else if (t->last_doc == doc && is_word(term)) {
		return;
	}
	t->used += (uint32_t)posting_encode(
	    term_reserve(&table->arena, t, POSTING_MAX_BYTES),
	    (struct posting){ t->last_doc, t->last_tag },
	    (struct posting){ doc, tag });
	t->last_doc = doc;
	t->last_tag = (uint16_t)tag;
	t->count++;
}

void
table_read(const struct table *table, const struct pattern *pattern,
    run_visit *visit, void *arg)
{
	const struct table_term *t = table->slots;
	size_t left = table->slot_count;

	if (left > 0 && pattern != NULL && pattern->least == FIT_WHOLE) {
		t = table_slot(table, checksum(pattern->word, 0));
		left = 1;
	}
	for (; left > 0; left--, t++) {
		struct str bytes =
		    str_make(table->arena.ptr + t->offset, t->used);
		struct run run = { str_head(bytes, t->len),
			str_skip(bytes, t->len), t->count };

		if (run.count > 0 &&
		    (pattern == NULL ||
			pattern_fit(pattern, run.term) != FIT_NONE) &&
		    !visit(&run, arg))
			break;
	}
}

void
table_free(struct table *table)
{
	free(table->slots);
	buf_free(&table->arena);
	*table = (struct table){ 0 };
}
