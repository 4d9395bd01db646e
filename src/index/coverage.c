/*
 * Up to when is the index's entry for a paper current?
 *
 * Start from what is known of the entry itself: its own date, when arXiv was
 * asked about it, or the date of the snapshot.  A list of all changes since
 * some day then moves that time forward to when the list was made, provided
 * that the list began no later.  So a list that leaves a gap proves nothing
 * about the papers that are not in it.
 *
 * The bookmark "coverage" holds (base/codec.h) the members of struct coverage
 * in order.  lists is a series of from, until and set, sorted by from.
 */
#include "base/codec.h"
#include "base/timestamp.h"
#include "index/harvest.h"

#define BOOKMARK STR("coverage")
#define MAX_LISTS 256

/* Past this, no more ids are recorded, and so any paper may be among them. */
#define MAX_UNREADABLE_BYTES (16 * KIB)

#define PHYSICS_ARCHIVES \
	"astro-ph cond-mat gr-qc hep-ex hep-lat hep-ph hep-th math-ph nlin nucl-ex nucl-th physics quant-ph"

/* The index has every change to set that is dated in [from, until). */
struct span {
	int64_t from, until;
	struct str set;
};

static bool
span_next(struct decoder *in, struct span *span)
{
	span->from = (int64_t)decode_uint(in);
	span->until = (int64_t)decode_uint(in);
	span->set = decode_str(in);
	return !in->failed && span->from >= 0 && span->until >= 0;
}

static void
span_encode(struct buf *out, const struct span *span)
{
	encode_uint(out, (uint64_t)span->from);
	encode_uint(out, (uint64_t)span->until);
	encode_str(out, span->set);
}

/* A set is GROUP[:ARCHIVE[:SUBJECT]], and a category is ARCHIVE[.SUBJECT]. */
static bool
set_has_category(struct str set, struct str category)
{
	struct str group = str_cut(&set, ':'), archive = str_cut(&set, ':');
	struct str its_archive = str_cut(&category, '.');

	if (archive.len > 0)
		return str_eq(archive, its_archive) &&
		    (set.len == 0 || str_eq(set, category));
	if (str_is(group, "physics"))
		return str_is_among(its_archive, PHYSICS_ARCHIVES);
	return str_eq(group, its_archive);
}

static bool
set_has_paper(struct str set, struct str categories)
{
	struct str category;

	while (set.len > 0 && str_next_word(&categories, &category))
		if (set_has_category(set, category))
			return true;
	return set.len == 0;
}

static int64_t
lists_follow(const struct coverage *c, int64_t time, struct str categories)
{
	struct decoder in = { buf_str(&c->lists), false };
	struct span span;

	while (span_next(&in, &span) && span.from <= time)
		if (span.until > time && set_has_paper(span.set, categories))
			time = span.until;
	return time;
}

static bool
is_unreadable(const struct coverage *c, struct str id)
{
	struct str ids = buf_str(&c->unreadable);

	return ids.len > MAX_UNREADABLE_BYTES ||
	    (ids.len > 0 && str_is_among(id, ids.ptr));
}

int64_t
coverage_of(
    const struct coverage *c, const struct paper *paper, struct str categories)
{
	/* A paper that was asked about alone may be in no snapshot. */
	int64_t time = paper->asked > 0 ? paper->asked : c->snapshot;

	if (paper->updated > time && paper->updated <= timestamp_now())
		time = paper->updated;
	return is_unreadable(c, paper->id) ? time
					   : lists_follow(c, time, categories);
}

int64_t
coverage_until(const struct coverage *c)
{
	return lists_follow(c, c->snapshot, STR(""));
}

void
coverage_add_list(
    struct coverage *c, struct str set, int64_t from, int64_t until)
{
	struct span spans[MAX_LISTS], span, added = { from, until, set };
	struct decoder in = { buf_str(&c->lists), false };
	struct buf lists = { 0 };
	size_t count = 0, at;

	/* Lists of one set that overlap become one.  Forgetting any is safe. */
	while (count < MAX_LISTS - 1 && span_next(&in, &span)) {
		if (!str_eq(span.set, set) || span.from > added.until ||
		    span.until < added.from) {
			spans[count++] = span;
			continue;
		}
		if (span.from < added.from)
			added.from = span.from;
		if (span.until > added.until)
			added.until = span.until;
	}
	for (at = count++; at > 0 && spans[at - 1].from > added.from; at--)
		spans[at] = spans[at - 1];
	spans[at] = added;
	for (at = 0; at < count; at++)
		span_encode(&lists, &spans[at]);
	buf_free(&c->lists);
	c->lists = lists;
}

void
coverage_add_unreadable(struct coverage *c, struct str id)
{
	if (id.len == 0 || is_unreadable(c, id))
		return;
	buf_printf(&c->unreadable, "%.*s ", STR_ARG(id));
	buf_cstr(&c->unreadable);
}

void
coverage_encode(const struct coverage *c, struct buf *out)
{
	encode_uint(out, (uint64_t)c->snapshot);
	encode_uint(out, c->mirror);
	encode_str(out, buf_str(&c->lists));
	encode_str(out, buf_str(&c->unreadable));
}

/*
 * Adds the lists in encoded to c, and overwrites its other members.  A time in
 * the future would stay fresh, so it counts for nothing.
 */
static void
coverage_decode(struct coverage *c, struct str encoded)
{
	struct decoder in = { encoded, false };
	uint64_t now = (uint64_t)timestamp_now(), snapshot = decode_uint(&in);
	uint64_t mirror = decode_uint(&in);
	struct decoder lists = { decode_str(&in), false };
	struct str ids = decode_str(&in), id;
	struct span span;

	c->snapshot = !in.failed && snapshot <= now ? (int64_t)snapshot : 0;
	c->mirror = mirror;
	if (in.failed)
		return;
	for (size_t i = 0; i < MAX_LISTS && span_next(&lists, &span); i++)
		if ((uint64_t)span.until <= now)
			coverage_add_list(c, span.set, span.from, span.until);
	while (str_next_word(&ids, &id))
		coverage_add_unreadable(c, id);
}

void
coverage_read(struct index *index, struct coverage *c)
{
	struct buf value = { 0 };
	struct error ignored;

	*c = (struct coverage){ 0 };
	if (index_bookmark(index, BOOKMARK, &value, &ignored) == STATUS_OK)
		coverage_decode(c, buf_str(&value));
	buf_free(&value);
}

enum status
coverage_save(
    const struct coverage *c, struct index_load *load, struct error *err)
{
	struct buf value = { 0 };
	enum status status;

	coverage_encode(c, &value);
	status = index_load_checkpoint(load, BOOKMARK, buf_str(&value), err);
	buf_free(&value);
	return status;
}

enum status
coverage_import(struct coverage *c, const struct mirror_entries *entries,
    struct index_load *load, struct error *err)
{
	bool sole_origin = !entries->join_others || c->mirror == entries->epoch;
	int64_t own = c->snapshot;

	coverage_decode(c, entries->coverage);
	/*
	 * The mirror's date replaces an earlier one only if every paper here is
	 * the mirror's.  It replaces a later one only if the mirror has added
	 * a paper of which that date says nothing.
	 */
	if (c->snapshot > own ? !sole_origin : !entries->add_older)
		c->snapshot = own;
	c->mirror = sole_origin ? entries->epoch : 0;
	return coverage_save(c, load, err);
}

void
coverage_free(struct coverage *c)
{
	buf_free(&c->lists);
	buf_free(&c->unreadable);
}
