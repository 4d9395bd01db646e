/* Turns papers into postings, and scores documents for a query. */
#include <stdio.h>
#include <stdlib.h>

#include "index/terms.h"
#include "match/words.h"

/*
 * The document of 2502.04063 is MONTH_SPAN for each month since 2000 began,
 * plus 4063.  That of hep-th/9901001 is OLD_BASE, plus OLD_SPAN for each
 * archive before its own, plus 9901001.
 */
#define MONTH_SPAN 100000U
#define OLD_BASE 120000000U
#define OLD_SPAN 10000000U
#define FIRST_LONG_MONTH 1501 /* from which serials have five digits */

#define TITLE_MARK '\1'
#define WHOLE_TITLE_SCORE 1000000

/* Part of the format, and complete: arXiv stopped using them in 2007. */
static const char *const archives[] = { "acc-phys", "adap-org", "alg-geom",
	"ao-sci", "astro-ph", "atom-ph", "bayes-an", "chao-dyn", "chem-ph",
	"cmp-lg", "comp-gas", "cond-mat", "cs", "dg-ga", "funct-an", "gr-qc",
	"hep-ex", "hep-lat", "hep-ph", "hep-th", "math-ph", "math", "mtrl-th",
	"nlin", "nucl-ex", "nucl-th", "patt-sol", "physics", "plasm-ph",
	"q-alg", "q-bio", "quant-ph", "solv-int", "supr-con" };

/* How a word of a document answers a word of the query. */
enum fit {
	FIT_INSIDE = 1,
	FIT_START = 4,
	FIT_WHOLE = 16
};

/* The search of a table for one word of a query. */
struct pass {
	struct query *query;
	struct db_txn *txn;
	unsigned table;
	struct str word;
	size_t count; /* of its postings */
	struct postings *hits;
};

uint32_t
doc_from_id(struct str id)
{
	bool old = id.len > 0 && !ascii_is_digit(id.ptr[0]);
	struct str head = str_cut(&id, old ? '/' : '.');
	uint64_t month, serial;

	if (!str_to_uint(id, (old ? OLD_SPAN : MONTH_SPAN) - 1, &serial))
		return 0;
	if (!old)
		return str_to_uint(head, 9912, &month) && month % 100 - 1 < 12
		    ? (uint32_t)((month / 100 * 12 + month % 100 - 1) *
			      MONTH_SPAN +
			  serial)
		    : 0;
	for (uint32_t i = 0; i < COUNT(archives); i++)
		if (str_is(head, archives[i]))
			return OLD_BASE + i * OLD_SPAN + (uint32_t)serial;
	return 0;
}

struct str
doc_id(uint32_t doc, char id[DOC_ID_SIZE])
{
	unsigned month =
	    doc / MONTH_SPAN / 12 * 100 + doc / MONTH_SPAN % 12 + 1;

	id[0] = '\0';
	if (doc < OLD_BASE)
		snprintf(id, DOC_ID_SIZE, "%04u.%0*u", month,
		    month < FIRST_LONG_MONTH ? 4 : 5, doc % MONTH_SPAN);
	else if ((doc - OLD_BASE) / OLD_SPAN < COUNT(archives))
		snprintf(id, DOC_ID_SIZE, "%.8s/%07u",
		    archives[(doc - OLD_BASE) / OLD_SPAN], doc % OLD_SPAN);
	return str_from(id);
}

struct title_term
title_term_make(uint64_t hash)
{
	return (struct title_term){ { TITLE_MARK, (char)(hash | 0x80),
					(char)(hash >> 7 | 0x80) },
		(uint8_t)((hash >> 14) % UINT8_MAX + 1) };
}

static void
words_append(struct buf *words, struct str more)
{
	if (words->len > 0 && more.len > 0)
		buf_add_byte(words, ' ');
	buf_add(words, more);
}

/* Whether text has a sign, or TeX or Unicode that may stand for one. */
static bool
may_have_sign(struct str text)
{
	bool may = false;

	for (size_t i = 0; i < text.len; i++)
		may |= text.ptr[i] == '+' || text.ptr[i] == '#' ||
		    text.ptr[i] == '*' || text.ptr[i] == '\\' ||
		    text.ptr[i] == '\xe2';
	return may;
}

/*
 * Appends the words whose sign is part of their name: any with "++" after it,
 * and one letter with "#" or "*".  Without it, C++ is anyone's initial.
 */
static void
marked_fold(struct buf *out, struct str text)
{
	struct buf folded = { 0 }, word = { 0 };

	if (may_have_sign(text))
		words_fold_signs(&folded, text, true);
	for (struct str rest = buf_str(&folded); rest.len > 0;
	     rest = str_skip(rest, 1)) {
		char c = rest.ptr[0];
		size_t sign = str_starts(rest, STR("++")) ? 2
							  : word.len == 1 &&
			ascii_is_alpha(word.ptr[0]) && (c == '#' || c == '*');

		if (sign > 0 && word.len > 0) {
			words_append(out, buf_str(&word));
			buf_add(out, str_head(rest, sign));
		}
		if (ascii_is_alnum(c) || (unsigned char)c >= 0x80)
			buf_add_byte(&word, c);
		else if (c != '^' && c != '_')
			word.len = 0;
	}
	buf_free(&folded);
	buf_free(&word);
}

void
folded_set(struct folded *folded, struct str title, struct str authors)
{
	folded->title.len = folded->authors.len = folded->marked.len = 0;
	words_fold(&folded->title, title);
	words_fold(&folded->authors, authors);
	marked_fold(&folded->marked, title);
}

void
folded_free(struct folded *folded)
{
	buf_free(&folded->title);
	buf_free(&folded->authors);
	buf_free(&folded->marked);
}

static uint8_t
title_tag(struct str title)
{
	size_t tag = TAG_AUTHOR + words_count(title);

	return tag < UINT8_MAX ? (uint8_t)tag : UINT8_MAX;
}

static void
words_edit(struct str words, uint32_t doc, uint8_t tag, struct edits *edits)
{
	for (struct str word; str_next_word(&words, &word);)
		edits_add(edits, word, doc, tag);
}

/* The title comes last, so that a word in both has the title's tag. */
void
folded_edit(
    const struct folded *folded, uint32_t doc, bool remove, struct edits *edits)
{
	struct str title = buf_str(&folded->title);
	struct title_term whole = title_term_make(words_hash(title));
	uint8_t tag = remove ? TAG_REMOVE : title_tag(title);

	words_edit(buf_str(&folded->authors), doc,
	    remove ? TAG_REMOVE : TAG_AUTHOR, edits);
	words_edit(title, doc, tag, edits);
	words_edit(buf_str(&folded->marked), doc, tag, edits);
	edits_add(edits, str_make(whole.word, sizeof(whole.word)), doc,
	    remove ? TAG_REMOVE : whole.tag);
}

bool
words_contain(struct str folded, struct str word)
{
	for (struct str each; str_next_word(&folded, &each);)
		if (str_eq(each, word))
			return true;
	return false;
}

/* A marked word stands in for the plain one that it starts with. */
void
query_add(struct query *query, struct str text)
{
	struct folded folded = { 0 };
	struct str words, marked, word;

	folded_set(&folded, text, STR(""));
	words = buf_str(&folded.title);
	marked = buf_str(&folded.marked);
	words_append(&query->words, words);
	words_append(&query->terms, marked);
	while (str_next_word(&words, &word)) {
		if (str_starts(marked, word) && marked.len > word.len &&
		    strchr("+#*", marked.ptr[word.len]) != NULL)
			str_cut(&marked, ' ');
		else
			words_append(&query->terms, word);
	}
	folded_free(&folded);
}

void
query_free(struct query *query)
{
	buf_free(&query->words);
	buf_free(&query->terms);
	postings_free(&query->run);
	postings_free(&query->best);
}

/*
 * A whole word beats a part of one; then a title beats an author, and a short
 * title a long one.  Every hit has every word, so their rarity decides nothing.
 */
static uint32_t
word_score(enum fit fit, uint32_t tag)
{
	return fit * (tag == TAG_AUTHOR ? 200 : 200 + 3000 / (tag + 5));
}

static uint32_t
text_score(
    const struct query *query, struct str text, struct str wanted, uint8_t tag)
{
	if (str_find(text, wanted) == text.len)
		return 0;
	if (words_contain(text, wanted))
		return word_score(FIT_WHOLE, tag);
	for (struct str word; str_next_word(&text, &word);)
		if (str_starts(word, wanted))
			return word_score(FIT_START, tag);
	return query->substring ? word_score(FIT_INSIDE, tag) : 0;
}

uint32_t
query_score(const struct query *query, const struct folded *folded)
{
	struct str words = buf_str(&query->terms), word;
	struct str title = buf_str(&folded->title);
	uint8_t tag = title_tag(title);
	uint32_t score = 0;

	while (str_next_word(&words, &word)) {
		uint32_t in_title = text_score(query, title, word, tag);
		uint32_t in_authors = text_score(
		    query, buf_str(&folded->authors), word, TAG_AUTHOR);

		if (words_contain(buf_str(&folded->marked), word))
			in_title = word_score(FIT_WHOLE, tag);
		if (in_title + in_authors == 0)
			return 0;
		score += in_title > in_authors ? in_title : in_authors;
	}
	return words_hash(title) == words_hash(buf_str(&query->words))
	    ? score + WHOLE_TITLE_SCORE
	    : score;
}

static enum status
pass_run(struct pass *pass, word_run_visit *visit, struct error *err)
{
	return postings_read(
	    pass->txn, pass->table, pass->word, true, visit, pass, err);
}

static bool
run_count(const struct word_run *run, void *arg)
{
	struct pass *pass = arg;

	pass->count += run->count;
	return true;
}

static enum fit
run_fit(const struct pass *pass, const struct word_run *run)
{
	return run->word.len > pass->word.len ? FIT_START : FIT_WHOLE;
}

/* For the first word: every posting is a hit. */
static bool
run_collect(const struct word_run *run, void *arg)
{
	struct pass *pass = arg;
	struct postings *hits = pass->hits;
	enum fit fit = run_fit(pass, run);
	size_t i = hits->count;

	for (word_run_decode(run, hits); i < hits->count; i++)
		hits->items[i].value = word_score(fit, hits->items[i].value);
	return true;
}

/* The first of the items from low on whose document is doc or later. */
static size_t
hits_seek(const struct postings *hits, size_t low, uint32_t doc)
{
	size_t high = low;

	for (size_t step = 1; high < hits->count && hits->items[high].doc < doc;
	     step *= 2) {
		low = high + 1;
		high += step;
	}
	if (high > hits->count)
		high = hits->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (hits->items[middle].doc < doc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* For the other words: notes the best that each hit makes of this one. */
static bool
run_meet(const struct word_run *run, void *arg)
{
	struct pass *pass = arg;
	struct postings *found = &pass->query->run, *best = &pass->query->best;
	enum fit fit = run_fit(pass, run);

	found->count = 0;
	word_run_decode(run, found);
	for (size_t i = 0, at = 0; i < found->count; i++) {
		const struct posting *posting = &found->items[i];
		uint32_t score;

		if ((at = hits_seek(best, at, posting->doc)) == best->count)
			break;
		if (best->items[at].doc == posting->doc &&
		    (score = word_score(fit, posting->value)) >
			best->items[at].value)
			best->items[at].value = score;
	}
	return true;
}

/* Sorts hits, and keeps the best of each document. */
static void
hits_unite(struct postings *hits)
{
	size_t kept = 0;

	postings_sort(hits);
	for (size_t i = 0; i < hits->count; i++) {
		if (kept == 0 ||
		    hits->items[kept - 1].doc != hits->items[i].doc)
			hits->items[kept++] = hits->items[i];
		else if (hits->items[kept - 1].value < hits->items[i].value)
			hits->items[kept - 1] = hits->items[i];
	}
	hits->count = kept;
}

/* Drops the hits that lack the pass's word, and scores the rest for it. */
static enum status
hits_narrow(struct pass *pass, struct error *err)
{
	struct postings *hits = pass->hits, *best = &pass->query->best;
	size_t kept = 0;

	best->count = 0;
	for (size_t i = 0; i < hits->count; i++)
		postings_add(best, hits->items[i].doc, 0);
	if (pass_run(pass, run_meet, err) != STATUS_OK)
		return err->status;
	for (size_t i = 0; i < hits->count; i++)
		if (best->items[i].value > 0)
			hits->items[kept++] = (struct posting){
				hits->items[i].doc,
				hits->items[i].value + best->items[i].value
			};
	hits->count = kept;
	return STATUS_OK;
}

/* Puts first the hits whose title is the whole query. */
static enum status
titles_promote(struct pass *pass, struct error *err)
{
	struct query *query = pass->query;
	struct title_term whole =
	    title_term_make(words_hash(buf_str(&query->words)));

	query->run.count = 0;
	if (postings_read(pass->txn, pass->table,
		str_make(whole.word, sizeof(whole.word)), false, word_run_keep,
		&query->run, err) != STATUS_OK)
		return err->status;
	for (size_t i = 0; i < query->run.count; i++) {
		const struct posting *title = &query->run.items[i];
		size_t at = hits_seek(pass->hits, 0, title->doc);

		if (title->value == whole.tag && at < pass->hits->count &&
		    pass->hits->items[at].doc == title->doc)
			pass->hits->items[at].value += WHOLE_TITLE_SCORE;
	}
	return STATUS_OK;
}

/* The rarest word gives the hits, so that the others need no memory. */
enum status
query_run(struct query *query, struct db_txn *txn, unsigned table,
    struct postings *hits, struct error *err)
{
	struct pass pass = { query, txn, table, .hits = hits }, rarest = pass;
	struct str words = buf_str(&query->terms);

	hits->count = 0;
	for (rarest.count = SIZE_MAX; str_next_word(&words, &pass.word);) {
		pass.count = 0;
		if (pass_run(&pass, run_count, err) != STATUS_OK)
			return err->status;
		if (pass.count < rarest.count)
			rarest = pass;
	}
	if (rarest.count == 0 || rarest.count == SIZE_MAX)
		return STATUS_OK;
	postings_reserve(hits, rarest.count);
	if (pass_run(&rarest, run_collect, err) != STATUS_OK)
		return err->status;
	hits_unite(hits);
	for (words = buf_str(&query->terms);
	     hits->count > 0 && str_next_word(&words, &pass.word);)
		if (pass.word.ptr != rarest.word.ptr &&
		    hits_narrow(&pass, err) != STATUS_OK)
			return err->status;
	return titles_promote(&pass, err);
}

static int
hit_compare(const void *left, const void *right)
{
	const struct posting *a = left, *b = right;

	if (a->value != b->value)
		return a->value > b->value ? -1 : 1;
	return (a->doc > b->doc) - (a->doc < b->doc);
}

/* Sorting twice the limit now and then sets a bar that few later hits clear. */
void
hits_rank(struct postings *hits, size_t limit)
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
