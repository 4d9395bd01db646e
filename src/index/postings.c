/*
 * Reading and changing a table of postings.
 *
 * Edits are logged in memory and grouped by word.  Each full log goes to the
 * sorter as one record a word, so that it sorts words and not postings.  What
 * comes out is merged into the blocks that it falls in, or appended.
 */
#include <stdlib.h>

#include "base/codec.h"
#include "base/digest.h"
#include "base/limits.h"
#include "db/sorter.h"
#include "index/postings.h"

#define KEY_MAX (WORD_MAX + 1 + DOC_SIZE)

/* A key and value of this size fill half of a 4 KiB page. */
#define BLOCK_BYTES 2016
#define POSTING_MAX_BYTES 6
#define RUN_HEADER_BYTES 6
#define FIRST_TAG 1

#define LOG_EDITS (1U << 20)
#define LOG_WORDS (1U << 17)
#define LOG_SLOTS (2 * LOG_WORDS)
#define EDIT_SIZE (DOC_SIZE + 1)
#define SORT_BYTES (8 * MIB)

/* LMDB keeps each page that a transaction changes on the heap. */
#define BATCH_EDITS (1U << 19)
#define BATCH_BLOCKS 2048

#define RADIX_BITS 11
#define RADIX (1U << RADIX_BITS)

struct logged_word {
	uint32_t offset, len; /* in the log's text */
	uint32_t count;
};

struct logged_edit {
	uint32_t word, doc;
	uint8_t tag;
};

/* A posting with its word, which lies in the text of a struct entries. */
struct entry {
	const char *word;
	uint32_t doc;
	uint8_t len, tag;
};

struct entries {
	struct entry *items;
	size_t count, cap;
};

struct edits {
	/* The log.  A slot holds the place of a word in words, plus one. */
	uint32_t *slots;
	struct buf text, words, log;
	struct sorter *sorter;
	struct error failure;

	/* The word that the sorter is giving, and its edits so far. */
	struct buf word;
	struct postings pending;

	/* Sorted edits that await a transaction, and where they are to go. */
	struct entries batch;
	struct buf batch_text;
	size_t applied, reached;
	struct db *db;
	struct db_txn *txn;
	unsigned table;

	/* The block that is being changed. */
	struct buf old_key, old_block, old_words, block, run;
	struct entries old, merged;
};

struct block_reader {
	struct decoder in;
	struct word_run run;
	char word[WORD_MAX];
};

struct reading {
	struct str word;
	bool prefix, malformed;
	word_run_visit *visit;
	void *arg;
};

struct posting *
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
postings_add(struct postings *list, uint32_t doc, uint32_t value)
{
	*postings_reserve(list, 1) = (struct posting){ doc, value };
	list->count++;
}

void
postings_free(struct postings *list)
{
	free(list->items);
	*list = (struct postings){ 0 };
}

void
postings_sort(struct postings *list)
{
	struct posting *from = list->items, *to;
	size_t count = list->count, sorted = 1;

	while (sorted < count && from[sorted - 1].doc <= from[sorted].doc)
		sorted++;
	if (sorted >= count)
		return;
	to = xreallocarray(NULL, count, sizeof(*to));
	for (unsigned shift = 0; shift < 32; shift += RADIX_BITS) {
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
	}
	free(to);
	*list = (struct postings){ from, count, count };
}

void
word_run_decode(const struct word_run *run, struct postings *out)
{
	const uint8_t *at = (const uint8_t *)run->bytes.ptr;
	const uint8_t *end = at + run->bytes.len;
	struct posting *to = postings_reserve(out, run->bytes.len);
	struct posting posting = { 0, FIRST_TAG };

	while (at < end) {
		uint64_t step = *at & 0x7f;

		for (unsigned shift = 7;
		     *at++ >= 0x80 && at < end && shift < 35; shift += 7)
			step |= (uint64_t)(*at & 0x7f) << shift;
		posting.doc += (uint32_t)(step >> 1);
		if ((step & 1) != 0 && at < end)
			posting.value = *at++;
		*to++ = posting;
	}
	out->count = (size_t)(to - out->items);
}

bool
word_run_keep(const struct word_run *run, void *arg)
{
	word_run_decode(run, arg);
	return true;
}

/* Moves r->run on.  False at the end, or with r->in.failed, at a fault. */
static bool
block_next(struct block_reader *r)
{
	size_t shared;
	struct str rest;

	if (r->in.rest.len == 0)
		return false;
	shared = (size_t)decode_uint(&r->in);
	rest = decode_str(&r->in);
	r->run.count = (size_t)decode_uint(&r->in);
	r->run.bytes = decode_str(&r->in);
	r->in.failed |= shared > r->run.word.len || rest.ptr == NULL ||
	    rest.len > WORD_MAX - shared || r->run.count == 0 ||
	    r->run.count > r->run.bytes.len;
	if (r->in.failed)
		return false;
	memcpy(r->word + shared, rest.ptr, rest.len);
	r->run.word = str_make(r->word, shared + rest.len);
	return true;
}

bool
postings_block_is_sound(struct str block)
{
	struct block_reader reader = { .in.rest = block };

	while (block_next(&reader))
		continue;
	return block.len > 0 && !reader.in.failed;
}

static enum status
block_damaged(struct db_txn *txn, struct error *err)
{
	return db_damaged(txn, "a block of words is malformed", err);
}

static struct str
word_cut(struct str word)
{
	return word.len > WORD_MAX ? str_head(word, WORD_MAX) : word;
}

static bool
block_read(struct str key, struct str block, void *arg)
{
	struct reading *r = arg;
	struct block_reader reader = { .in.rest = block };
	const struct word_run *run = &reader.run;

	(void)key;
	while (block_next(&reader)) {
		int order = str_compare(run->word, r->word);

		if (order < 0)
			continue;
		if (order > 0 && !(r->prefix && str_starts(run->word, r->word)))
			return false;
		if (!r->visit(run, r->arg))
			return false;
	}
	r->malformed = reader.in.failed;
	return !r->malformed;
}

enum status
postings_read(struct db_txn *txn, unsigned table, struct str word, bool prefix,
    word_run_visit *visit, void *arg, struct error *err)
{
	struct reading r = { word_cut(word), prefix, false, visit, arg };

	if (db_scan(txn, table, r.word, block_read, &r, err) != STATUS_OK)
		return err->status;
	return r.malformed ? block_damaged(txn, err) : STATUS_OK;
}

static void
entries_add(struct entries *list, struct entry entry)
{
	if (list->count == list->cap) {
		list->cap = 2 * list->cap + 64;
		list->items =
		    xreallocarray(list->items, list->cap, sizeof(entry));
	}
	list->items[list->count++] = entry;
}

static struct str
entry_word(const struct entry *entry)
{
	return str_make(entry->word, entry->len);
}

static bool
entry_same_word(const struct entry *a, const struct entry *b)
{
	return a->word == b->word || str_eq(entry_word(a), entry_word(b));
}

static int
entry_compare(const struct entry *a, const struct entry *b)
{
	int order = str_compare(entry_word(a), entry_word(b));

	return order != 0 ? order : (a->doc > b->doc) - (a->doc < b->doc);
}

static struct str
entry_key(const struct entry *entry, char key[KEY_MAX])
{
	memcpy(key, entry->word, entry->len);
	key[entry->len] = '\0';
	encode_be(key + entry->len + 1, entry->doc, DOC_SIZE);
	return str_make(key, entry->len + 1U + DOC_SIZE);
}

/* Encodes the first word's entries, while there is room.  Returns how many. */
static size_t
run_encode(
    struct buf *out, const struct entry *entries, size_t count, size_t room)
{
	uint8_t *at = (uint8_t *)buf_reserve(out, room), *start = at;
	struct entry last = { .tag = FIRST_TAG };
	size_t i = 0;

	for (; i < count && (size_t)(at - start) + POSTING_MAX_BYTES <= room &&
	     entry_same_word(entries, &entries[i]);
	     last = entries[i++]) {
		bool retag = entries[i].tag != last.tag;
		uint64_t step =
		    (uint64_t)(entries[i].doc - last.doc) << 1 | retag;

		for (; step >= 0x80; step >>= 7)
			*at++ = (uint8_t)(step | 0x80);
		*at++ = (uint8_t)step;
		if (retag)
			*at++ = entries[i].tag;
	}
	out->len += (size_t)(at - start);
	return i;
}

/* Encodes as many of count entries as fit one block, and returns how many. */
static size_t
block_encode(struct edits *e, const struct entry *entries, size_t count)
{
	struct str previous = STR("");
	size_t i = 0;

	e->block.len = 0;
	while (i < count) {
		struct str word = entry_word(&entries[i]);
		/* The word may be in the key as well. */
		size_t used = e->block.len + RUN_HEADER_BYTES + 2 * word.len +
		    1 + DOC_SIZE;
		size_t shared = 0, taken;

		if (used + POSTING_MAX_BYTES > BLOCK_BYTES)
			break;
		e->run.len = 0;
		taken = run_encode(
		    &e->run, &entries[i], count - i, BLOCK_BYTES - used);
		while (shared < previous.len && shared < word.len &&
		    previous.ptr[shared] == word.ptr[shared])
			shared++;
		encode_uint(&e->block, shared);
		encode_str(&e->block, str_skip(word, shared));
		encode_uint(&e->block, taken);
		encode_str(&e->block, buf_str(&e->run));
		previous = word;
		i += taken;
		/* A run that was cut short has filled the block. */
		if (i < count && entry_same_word(&entries[i - 1], &entries[i]))
			break;
	}
	return i;
}

/* Writes the merged entries in place of the old block, if there was one. */
static enum status
blocks_write(struct edits *e, struct db_txn *txn, struct error *err)
{
	const struct entry *next = e->merged.items;
	size_t left = e->merged.count;
	bool replaced = e->old_key.len == 0;
	char bytes[KEY_MAX];

	while (left > 0) {
		size_t taken = block_encode(e, next, left);
		struct str key;

		/* Leave room in both, or each new posting would split one. */
		if (taken < left && left - taken < taken / 2)
			taken = block_encode(e, next, left / 2);
		key = entry_key(&next[taken - 1], bytes);
		replaced |= str_eq(key, buf_str(&e->old_key));
		if (!str_eq(buf_str(&e->block), buf_str(&e->old_block)) &&
		    db_put(txn, e->table, key, buf_str(&e->block), err) !=
			STATUS_OK)
			return err->status;
		next += taken;
		left -= taken;
	}
	return replaced ? STATUS_OK
			: db_delete(txn, e->table, buf_str(&e->old_key), err);
}

static bool
block_keep(struct str key, struct str block, void *arg)
{
	struct edits *e = arg;

	buf_set(&e->old_key, key);
	buf_set(&e->old_block, block);
	return false;
}

/* Decodes the block in which edit belongs.  Beyond the last, there is none. */
static enum status
block_find(struct edits *e, struct db_txn *txn, const struct entry *edit,
    struct error *err)
{
	struct postings postings = { 0 };
	struct block_reader reader = { 0 };
	char key[KEY_MAX];

	e->old_key.len = e->old_block.len = e->old.count = 0;
	if (db_scan(txn, e->table, entry_key(edit, key), block_keep, e, err) !=
	    STATUS_OK)
		return err->status;
	reader.in.rest = buf_str(&e->old_block);
	/* Entries point into it, so it must not grow.  Runs exceed 4 bytes. */
	e->old_words.len = 0;
	buf_reserve(&e->old_words, e->old_block.len / 5 * WORD_MAX);
	for (; block_next(&reader); postings.count = 0) {
		struct str word = buf_keep(&e->old_words, reader.run.word);

		word_run_decode(&reader.run, &postings);
		for (size_t i = 0; i < postings.count; i++)
			entries_add(&e->old,
			    (struct entry){ word.ptr, postings.items[i].doc,
				(uint8_t)word.len,
				(uint8_t)postings.items[i].value });
	}
	postings_free(&postings);
	if (e->old_key.len > 0 &&
	    (reader.in.failed || e->old.count == 0 ||
		entry_compare(edit, &e->old.items[e->old.count - 1]) > 0))
		return block_damaged(txn, err);
	return STATUS_OK;
}

/* Merges the old block with those edits that do not lie beyond it. */
static void
block_merge(struct edits *e)
{
	size_t kept = 0;

	e->merged.count = 0;
	while (e->old.count > 0 ? kept < e->old.count
				: e->reached < e->batch.count) {
		const struct entry *edit = e->batch.items + e->reached;
		int order = -1;

		if (e->reached == e->batch.count)
			order = 1;
		else if (e->old.count > 0)
			order = entry_compare(edit, &e->old.items[kept]);
		if (order > 0)
			entries_add(&e->merged, e->old.items[kept]);
		else if (edit->tag != TAG_REMOVE)
			entries_add(&e->merged, *edit);
		kept += order >= 0;
		e->reached += order <= 0;
	}
}

static enum status
batch_work(struct db_txn *txn, void *arg, struct error *err)
{
	struct edits *e = arg;

	e->reached = e->applied;
	for (int i = 0; i < BATCH_BLOCKS && e->reached < e->batch.count; i++) {
		if (block_find(e, txn, &e->batch.items[e->reached], err) !=
		    STATUS_OK)
			return err->status;
		block_merge(e);
		if (blocks_write(e, txn, err) != STATUS_OK)
			return err->status;
	}
	return STATUS_OK;
}

static enum status
batch_flush(struct edits *e, struct error *err)
{
	for (e->applied = 0; e->applied < e->batch.count;
	     e->applied = e->reached)
		if ((e->txn != NULL
			    ? batch_work(e->txn, e, err)
			    : db_write(e->db, batch_work, e, err)) != STATUS_OK)
			return err->status;
	e->batch.count = e->batch_text.len = 0;
	return STATUS_OK;
}

/* Moves the current word's edits to the batch, one for each document. */
static enum status
word_finish(struct edits *e, struct error *err)
{
	const char *word = NULL;

	postings_sort(&e->pending);
	for (size_t i = 0; i < e->pending.count; i++) {
		const struct posting *edit = &e->pending.items[i];

		if (i + 1 < e->pending.count && edit[1].doc == edit->doc)
			continue;
		if (e->batch.count == BATCH_EDITS ||
		    e->batch_text.cap - e->batch_text.len < WORD_MAX) {
			if (batch_flush(e, err) != STATUS_OK)
				return err->status;
			/* Entries point into it, so it must not grow. */
			buf_reserve(&e->batch_text, MIB);
			word = NULL;
		}
		if (word == NULL)
			word = buf_keep(&e->batch_text, buf_str(&e->word)).ptr;
		entries_add(&e->batch,
		    (struct entry){ word, edit->doc, (uint8_t)e->word.len,
			(uint8_t)edit->value });
	}
	e->pending.count = 0;
	return STATUS_OK;
}

static enum status
word_gather(struct str word, struct str edits, void *arg, struct error *err)
{
	struct edits *e = arg;

	if (!str_eq(word, buf_str(&e->word)) &&
	    word_finish(e, err) != STATUS_OK)
		return err->status;
	buf_set(&e->word, word);
	for (; edits.len > 0; edits = str_skip(edits, EDIT_SIZE)) {
		uint32_t doc;

		memcpy(&doc, edits.ptr, DOC_SIZE);
		postings_add(&e->pending, doc, (uint8_t)edits.ptr[DOC_SIZE]);
	}
	return STATUS_OK;
}

/* Groups the log by word, with a counting sort, and hands it to the sorter. */
static void
log_flush(struct edits *e)
{
	struct logged_word *words = (void *)e->words.ptr;
	const struct logged_edit *log = (void *)e->log.ptr;
	size_t word_count = e->words.len / sizeof(*words);
	size_t count = e->log.len / sizeof(*log);
	char *grouped = xmalloc(count * EDIT_SIZE + 1);
	uint32_t start = 0;

	/* A word's count becomes its start, and then moves on to its end. */
	for (size_t i = 0; i < word_count; i++) {
		start += words[i].count;
		words[i].count = start - words[i].count;
	}
	for (size_t i = 0; i < count; i++) {
		char *to =
		    grouped + (size_t)words[log[i].word].count++ * EDIT_SIZE;

		memcpy(to, &log[i].doc, DOC_SIZE);
		to[DOC_SIZE] = (char)log[i].tag;
	}
	start = 0;
	for (size_t i = 0; i < word_count && e->failure.status == STATUS_OK;
	     start = words[i++].count)
		e->failure.status = sorter_add(e->sorter,
		    str_make(e->text.ptr + words[i].offset, words[i].len),
		    str_make(grouped + (size_t)start * EDIT_SIZE,
			(size_t)(words[i].count - start) * EDIT_SIZE),
		    &e->failure);
	free(grouped);
	free(e->slots);
	e->slots = NULL;
	e->text.len = e->words.len = e->log.len = 0;
}

/* Counts a use of word, and returns its place in the log's words. */
static uint32_t
log_word(struct edits *e, struct str word)
{
	struct logged_word *words = (void *)e->words.ptr;
	struct logged_word fresh = { (uint32_t)e->text.len, (uint32_t)word.len,
		1 };
	size_t slot = checksum(word, 0) % LOG_SLOTS;

	if (e->slots == NULL)
		e->slots = xcalloc(LOG_SLOTS, sizeof(*e->slots));
	for (; e->slots[slot] != 0; slot = (slot + 1) % LOG_SLOTS) {
		struct logged_word *known = &words[e->slots[slot] - 1];

		if (str_eq(word,
			str_make(e->text.ptr + known->offset, known->len))) {
			known->count++;
			return e->slots[slot] - 1;
		}
	}
	buf_add(&e->text, word);
	buf_add(&e->words, str_make(&fresh, sizeof(fresh)));
	e->slots[slot] = (uint32_t)(e->words.len / sizeof(fresh));
	return e->slots[slot] - 1;
}

void
edits_add(struct edits *e, struct str word, uint32_t doc, uint8_t tag)
{
	struct logged_edit edit = { log_word(e, word_cut(word)), doc, tag };

	buf_add(&e->log, str_make(&edit, sizeof(edit)));
	if (e->log.len == LOG_EDITS * sizeof(edit) ||
	    e->words.len == LOG_WORDS * sizeof(struct logged_word))
		log_flush(e);
}

static enum status
edits_drain(struct edits *e, unsigned table, struct error *err)
{
	e->table = table;
	log_flush(e);
	buf_free(&e->log);
	if (e->failure.status != STATUS_OK) {
		*err = e->failure;
		return err->status;
	}
	if (sorter_drain(e->sorter, word_gather, e, err) != STATUS_OK ||
	    word_finish(e, err) != STATUS_OK)
		return err->status;
	return batch_flush(e, err);
}

enum status
edits_store(struct edits *e, struct db *db, unsigned table, struct error *err)
{
	e->db = db;
	e->txn = NULL;
	return edits_drain(e, table, err);
}

enum status
edits_apply(
    struct edits *e, struct db_txn *txn, unsigned table, struct error *err)
{
	e->txn = txn;
	return edits_drain(e, table, err);
}

struct edits *
edits_new(const char *dir)
{
	struct edits *e = xcalloc(1, sizeof(*e));

	e->sorter = sorter_new(dir, SORT_BYTES);
	return e;
}

void
edits_free(struct edits *e)
{
	if (e == NULL)
		return;
	free(e->slots);
	buf_free(&e->text);
	buf_free(&e->words);
	buf_free(&e->log);
	sorter_free(e->sorter);
	buf_free(&e->word);
	postings_free(&e->pending);
	free(e->batch.items);
	buf_free(&e->batch_text);
	buf_free(&e->old_key);
	buf_free(&e->old_block);
	buf_free(&e->old_words);
	buf_free(&e->block);
	buf_free(&e->run);
	free(e->old.items);
	free(e->merged.items);
	free(e);
}
