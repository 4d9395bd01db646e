#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cache/frame.h"
#include "cache/private.h"
#include "cache/salvage.h"

#define CHUNK (256 * KIB)
#define SECTOR (4 * KIB) /* what is given up when the disk fails a read */

struct salvage {
	struct cache *old;
	struct db_schema schema; /* the usual, under another file name */
	struct cache target;
	int fd;
	uint64_t unreadable;
	struct buf window; /* the bytes of the file just before next */
	off_t next;
};

static enum status
nothing(struct db_txn *txn, void *arg, struct error *err)
{
	(void)txn;
	(void)arg;
	(void)err;
	return STATUS_OK;
}

enum status
salvage_begin(struct cache *cache, const char *dir, struct salvage **salvage,
    struct error *err)
{
	struct salvage *s;
	int fd;

	*salvage = NULL;
	if (db_seize(cache->db, &fd, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (fd < 0)
		return STATUS_OK;
	s = *salvage = xcalloc(1, sizeof(*s));
	*s = (struct salvage){ .old = cache, .schema = cache_schema, .fd = fd };
	s->schema.file = "records.mdb-rebuilt";
	s->target = (struct cache){ db_new(dir, &s->schema), cache->keys };
	/* A rebuild that was killed may have left one. */
	if (db_replace(s->target.db, NULL, err) != STATUS_OK)
		return STATUS_STORAGE;
	return db_write(s->target.db, nothing, NULL, err);
}

void
salvage_free(struct salvage *salvage)
{
	struct error ignored;

	if (salvage == NULL)
		return;
	db_replace(salvage->target.db, NULL, &ignored);
	db_free(salvage->target.db);
	db_release(salvage->old->db);
	buf_free(&salvage->window);
	free(salvage);
}

struct cache *
salvage_target(struct salvage *salvage)
{
	return &salvage->target;
}

uint64_t
salvage_unreadable(const struct salvage *salvage)
{
	return salvage->unreadable;
}

/*
 * Reads on.  A sector that the disk cannot give reads as zeros.  False at the
 * end.
 */
static bool
window_extend(struct salvage *s)
{
	char *room = buf_reserve(&s->window, CHUNK);
	ssize_t n = pread(s->fd, room, CHUNK, s->next);

	if (n < 0 && (n = pread(s->fd, room, SECTOR, s->next)) < 0 &&
	    (uint64_t)s->next < db_size(s->old->db)) {
		memset(room, 0, SECTOR);
		n = SECTOR;
		s->unreadable++;
	}
	if (n <= 0)
		return false;
	s->window.len += (size_t)n;
	s->next += n;
	return true;
}

/*
 * Finds the next bytes from *at in the window that claim to be a frame.  A
 * claim may be false, so the search goes on from just inside it.
 */
static bool
frame_next(struct salvage *s, size_t *at, struct str *frame)
{
	for (;;) {
		struct str rest = str_skip(buf_str(&s->window), *at);
		size_t skip = str_find(rest, FRAME_MAGIC), size;

		if (skip == rest.len)
			skip = rest.len > FRAME_MAGIC.len
			    ? rest.len - FRAME_MAGIC.len + 1
			    : 0;
		*at += skip;
		rest = str_skip(rest, skip);
		size = frame_size(rest);
		if (rest.len < FRAME_HEADER_SIZE || size > rest.len) {
			buf_drop(&s->window, *at);
			*at = 0;
			if (window_extend(s))
				continue;
			if (s->window.len < FRAME_HEADER_SIZE)
				return false;
			size = 0;
		}
		++*at;
		if (size > 0) {
			*frame = str_head(rest, size);
			return true;
		}
	}
}

static void
window_rewind(struct salvage *s)
{
	s->window.len = 0;
	s->next = 0;
	s->unreadable = 0;
}

void
salvage_keys(struct salvage *salvage, struct keyring *ring)
{
	struct freshness freshness;
	struct str frame, keys;
	size_t at = 0;

	window_rewind(salvage);
	while (frame_next(salvage, &at, &frame))
		if (document_read(frame, NULL, &keys, &freshness))
			for (; keys.len >= KEY_SIZE;
			     keys = str_skip(keys, KEY_SIZE))
				keyring_add_raw(ring, keys.ptr);
}

void
salvage_documents(struct salvage *salvage, salvage_visit *visit, void *arg)
{
	struct freshness freshness;
	struct buf text = { 0 };
	struct str frame, keys;
	size_t at = 0;

	window_rewind(salvage);
	while (frame_next(salvage, &at, &frame))
		if (document_read(frame, &text, &keys, &freshness) &&
		    !visit(&text, &freshness, arg))
			break;
	buf_free(&text);
}

void
salvage_summaries(struct salvage *salvage, cache_visit *visit, void *arg)
{
	struct cache_entry cached = { 0 };
	struct str frame, payload;
	size_t at = 0;

	window_rewind(salvage);
	while (frame_next(salvage, &at, &frame))
		if (frame_read(frame, FRAME_SUMMARY, &payload) &&
		    summary_read(frame, &cached) && !visit(&cached, arg))
			break;
	buf_free(&cached.bytes);
}

/* Gives the old file a second name that no earlier one has. */
static enum status
old_keep(const char *path, char **kept, struct error *err)
{
	for (unsigned n = 1;; n++) {
		int rc;

		*kept = xasprintf("%s-damaged-%u", path, n);
		if (link(path, *kept) == 0)
			return STATUS_OK;
		rc = errno;
		free(*kept);
		*kept = NULL;
		if (rc != EEXIST)
			return error_set(err, STATUS_STORAGE,
			    "cannot keep a copy of %s: %s; nothing was "
			    "changed; "
			    "move the cache to a file system with hard links",
			    path, strerror(rc));
	}
}

enum status
salvage_install(struct salvage *salvage, char **kept, struct error *err)
{
	if (kept != NULL &&
	    old_keep(db_path(salvage->old->db), kept, err) != STATUS_OK)
		return STATUS_STORAGE;
	return db_replace(salvage->old->db, salvage->target.db, err);
}
