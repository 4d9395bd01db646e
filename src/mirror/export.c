/*
 * Keeps a mirror made of packs.  Files are named by their digest and never
 * change.  The manifest is replaced last, and a file is deleted only when
 * neither that manifest nor the one before lists it.
 *
 * The cache keeps a cursor for each mirror, so an export reads only what was
 * stored since the last.  Where there is no cursor to rely on, the documents in
 * the packs are verified, and their facts compared with the cache's.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "mirror/packfile.h"
#include "mirror/private.h"

/* A large export is cut up, so that a killed sync repeats little. */
#define EXPORT_PACKS 10
#define PACK_LEAST_DOCUMENTS 1000

/*
 * Neighbouring packs are merged MERGE_RUN at a time, if they are small or too
 * many.  The newest are spared, for the clients that are a few days behind.
 */
#define MERGE_RUN 8
#define MERGE_SMALL_BYTES (2 * MIB)
#define MERGE_SPARED 4
#define PACKS_MOST 20

#define NAME_DIGITS 32
#define CHUNK (128 * KIB)

/* What the cache remembers of its last export to a mirror. */
struct cursor {
	uint64_t serial, records; /* as cache_mark gave them */
	uint64_t superseded;      /* copies in the packs, roughly */
};

/* A copy of a record that the mirror has. */
struct published {
	uint64_t record; /* the start of its digest */
	uint64_t facts;  /* its facts_checksum */
	int64_t built;
};

bool
export_goes_on(struct exporter *e)
{
	if (e->error.status == STATUS_OK && stop_requested())
		error_set(&e->error, STATUS_STORAGE,
		    "interrupted; the mirror is as it was");
	return e->error.status == STATUS_OK;
}

static void
fail(struct exporter *e, const struct error *err)
{
	if (e->error.status == STATUS_OK)
		e->error = *err;
}

static const char *
path_set(struct exporter *e, const char *name)
{
	e->path.len = 0;
	buf_printf(&e->path, "%s" PATH_PACKS "%s", e->folder->dir, name);
	return buf_cstr(&e->path);
}

/* rc is an errno value, or 0, from writing the file with that name. */
static void
write_check(struct exporter *e, const char *name, int rc)
{
	if (rc != 0 && e->error.status == STATUS_OK)
		folder_status(path_set(e, name), rc, &e->error);
}

bool
output_open(struct exporter *e)
{
	struct output *output = &e->output;
	int rc;

	*output = (struct output){ 0 };
	rc = file_temp(
	    path_set(e, MANIFEST_NAME), &output->draft.temp, &output->draft.fd);
	write_check(e, "", rc);
	if (rc == 0)
		output->digester = digester_new();
	return rc == 0;
}

void
output_write(struct str bytes, void *arg)
{
	struct exporter *e = arg;

	draft_write(&e->output.draft, bytes);
	write_check(e, "", e->output.draft.failure);
	digester_add(e->output.digester, bytes);
	e->output.size += bytes.len;
}

bool
output_close(struct exporter *e, const char *suffix, struct manifest_file *file)
{
	struct output *output = &e->output;
	struct digest digest;

	digester_finish(output->digester, &digest);
	file->size = output->size;
	digest_hex(&digest, file->sha256);
	if (suffix == NULL || !export_goes_on(e)) {
		draft_discard(&output->draft);
		return false;
	}
	snprintf(file->name, sizeof(file->name), "%.*s%s", NAME_DIGITS,
	    file->sha256, suffix);
	output->draft.path = path_set(e, file->name);
	write_check(e, file->name, draft_commit(&output->draft, true));
	e->folder->written++;
	e->totals->bytes += file->size;
	return export_goes_on(e);
}

static void
pack_add(struct exporter *e, struct str text)
{
	if (e->output.writer == NULL) {
		if (!output_open(e))
			return;
		e->output.writer = packfile_writer_new(output_write, e);
	}
	packfile_writer_add(e->output.writer, text);
	e->output.documents++;
}

/* False if it failed, or if no document was added. */
static bool
pack_close(struct exporter *e, struct manifest_file *file)
{
	if (e->output.writer == NULL)
		return false;
	packfile_writer_end(e->output.writer, true);
	e->output.writer = NULL;
	return output_close(e, ".pack", file);
}

/* Closes the pack being written, and puts it at the end of the chain. */
static void
pack_append(struct exporter *e)
{
	struct manifest_file file;
	char hex[DIGEST_HEX_SIZE];
	struct digest digest;

	if (!pack_close(e, &file))
		return;
	buf_set(&e->scratch,
	    str_from(
		manifest_mark_before(&e->manifest, e->manifest.packs.count)));
	buf_add_cstr(&e->scratch, file.sha256);
	digest_compute(buf_str(&e->scratch), &digest);
	snprintf(file.mark, sizeof(file.mark), "%.*s", MARK_LENGTH,
	    digest_hex(&digest, hex));
	manifest_list_add(&e->manifest.packs, &file);
}

static void
document_verify_later(struct str text, unsigned long number, void *arg)
{
	struct import_item *item = import_item_new(NULL, number);

	buf_set(&item->job.text, text);
	buf_set(&item->data, text);
	importer_add(((struct exporter *)arg)->importer, item);
}

static void
pack_read(struct exporter *e, const struct manifest_file *file)
{
	struct packfile_reader *reader =
	    packfile_reader_new(document_verify_later, e);
	int fd = open(path_set(e, file->name), O_RDONLY | O_CLOEXEC);
	struct error err = { STATUS_OK, "" };
	struct buf chunk = { 0 };
	int rc = fd < 0 ? errno : 0;
	size_t got = 1;

	while (rc == 0 && got > 0 && err.status == STATUS_OK &&
	    export_goes_on(e)) {
		chunk.len = 0;
		if ((rc = file_read_some(fd, &chunk, CHUNK, &got)) == 0)
			err.status = got > 0
			    ? packfile_reader_add(reader, buf_str(&chunk), &err)
			    : packfile_reader_end(reader, &err);
	}
	if ((rc != 0 || err.status != STATUS_OK) && export_goes_on(e))
		error_set(&e->error, STATUS_STORAGE,
		    "cannot read %s: %s; delete it and export again",
		    path_set(e, file->name),
		    rc != 0 ? strerror(rc) : "the pack is damaged");
	if (fd >= 0)
		close(fd);
	buf_free(&chunk);
	packfile_reader_free(reader);
}

/* Verifies the documents in a run of packs.  An item's data is its text. */
static void
packs_verify(
    struct exporter *e, size_t at, size_t count, importer_report *report)
{
	e->importer = importer_new(NULL, cache_keys(e->cache), report, e);
	for (size_t i = at; i < at + count; i++)
		pack_read(e, &e->manifest.packs.files[i]);
	importer_free(e->importer);
}

static struct published
published_make(const struct record *record)
{
	return (struct published){ decode_be(record->digest.bytes, 8),
		facts_checksum(record), record->built };
}

static int
published_compare(const void *a, const void *b)
{
	const struct published *x = a, *y = b;

	return (x->record > y->record) - (x->record < y->record);
}

static void
published_add(const struct import_item *item, void *arg)
{
	struct exporter *e = arg;
	struct published copy;

	if (item->job.error.status != STATUS_OK)
		return;
	copy = published_make(import_job_record(&item->job));
	buf_add(&e->published, str_make(&copy, sizeof(copy)));
}

static void
published_load(struct exporter *e)
{
	packs_verify(e, 0, e->manifest.packs.count, published_add);
	if (e->published.len > 0)
		qsort(e->published.ptr,
		    e->published.len / sizeof(struct published),
		    sizeof(struct published), published_compare);
}

/*
 * Whether the mirror already gives this record's facts, perhaps under another
 * signature.  A copy with other facts that was built between the two would win
 * at the clients, so then ours is needed after all.
 */
static bool
is_published(const struct exporter *e, const struct record *record)
{
	const struct published *all = (const void *)e->published.ptr, *copy;
	size_t count = e->published.len / sizeof(*all);
	int64_t same = -1, other = 0;
	struct published ours;

	if (count == 0)
		return false;
	ours = published_make(record);
	copy = bsearch(&ours, all, count, sizeof(*all), published_compare);
	if (copy == NULL)
		return false;
	while (copy > all && copy[-1].record == ours.record)
		copy--;
	for (; copy < all + count && copy->record == ours.record; copy++)
		if (copy->facts == ours.facts)
			same = copy->built > same ? copy->built : same;
		else if (copy->built > other && copy->built <= ours.built)
			other = copy->built;
	return same >= other;
}

static bool
document_export(const struct record *record, struct str text, void *arg)
{
	struct exporter *e = arg;
	struct str id = record_arxiv_id(record);

	if (e->selection->named != NULL && id.len > 0 &&
	    strmap_add(&e->named, id, "") == NULL)
		e->named_sum += checksum(id, 0);
	if (!is_published(e, record)) {
		pack_add(e, text);
		report_progress(++e->totals->documents, 0, 0);
		if (e->output.documents == e->pack_documents)
			pack_append(e);
	}
	return export_goes_on(e);
}

/*
 * Whether the mirror has been given a better copy of a record.  A copy that was
 * only signed again stays in the cache, so it supersedes nothing here.
 */
static bool
is_superseded(struct exporter *e, const struct record *record)
{
	const struct record *ours = &e->cached.record;
	struct error err;
	enum status status =
	    cache_get(e->cache, &record->digest, &e->cached, &err);

	if (status == STATUS_STORAGE)
		fail(e, &err);
	return status == STATUS_OK && e->cached.serial <= e->exported &&
	    record_is_trusted(ours, cache_keys(e->cache)) &&
	    record_compare_copies(ours, record) > 0 &&
	    facts_checksum(ours) != facts_checksum(record);
}

/*
 * A document that does not verify here may be under a key that clients trust,
 * so it is kept.
 */
static void
merge_report(const struct import_item *item, void *arg)
{
	struct exporter *e = arg;

	if (export_goes_on(e) &&
	    (item->job.error.status != STATUS_OK ||
		!is_superseded(e, import_job_record(&item->job))))
		pack_add(e, buf_str(&item->data));
}

/* Replaces a run of packs by one or none.  Returns how many fewer remain. */
static size_t
packs_merge(struct exporter *e, size_t at, size_t count)
{
	struct manifest_list *packs = &e->manifest.packs;
	struct manifest_file *last = &packs->files[at + count - 1];

	packs_verify(e, at, count, merge_report);
	if (pack_close(e, last))
		count--;
	manifest_list_remove(packs, at, count);
	return count;
}

/* Finds the run to merge among the first count packs.  False if none is due. */
static bool
run_choose(const struct manifest_list *packs, size_t count, size_t *at)
{
	uint64_t least = UINT64_MAX;

	for (size_t first = 0; first + MERGE_RUN <= count; first++) {
		uint64_t total = 0, largest = 0;

		for (size_t i = first; i < first + MERGE_RUN; i++) {
			total += packs->files[i].size;
			if (packs->files[i].size > largest)
				largest = packs->files[i].size;
		}
		/* Rewriting a large pack to absorb small ones gains little. */
		if (total < least &&
		    (packs->count > PACKS_MOST ||
			(total <= MERGE_SMALL_BYTES && largest <= total / 2))) {
			least = total;
			*at = first;
		}
	}
	return least != UINT64_MAX;
}

/*
 * Only the old packs, which the last manifest listed, are merged: a client that
 * is up to date has them all, and need not download the result.
 */
static void
packs_tidy(struct exporter *e, size_t old, struct cursor *cursor)
{
	size_t at;

	if (old > 0 && cursor->superseded >= cursor->records &&
	    cursor->superseded >= MERGE_RUN) {
		packs_merge(e, 0, old);
		cursor->superseded = 0;
		return;
	}
	while (export_goes_on(e) && old > MERGE_SPARED &&
	    run_choose(&e->manifest.packs, old - MERGE_SPARED, &at))
		old -= packs_merge(e, at, MERGE_RUN);
}

/* The cursor's name in the cache. */
static struct str
cursor_key(const struct exporter *e, char key[DIGEST_HEX_SIZE])
{
	char *real = realpath(e->folder->dir, NULL);
	struct digest digest;

	digest_compute(str_from(real != NULL ? real : e->folder->dir), &digest);
	free(real);
	return str_from(digest_hex(&digest, key));
}

/*
 * A stored cursor starts with a checksum of the packs and the trusted keys, and
 * is good only while those stay the same.
 */
static void
cursor_start(const struct exporter *e, struct buf *out)
{
	const struct manifest_list *packs = &e->manifest.packs;
	const struct keyring *keys = cache_keys(e->cache);
	uint64_t sum = 0;

	for (size_t i = 0; i < packs->count; i++)
		sum = checksum(str_from(packs->files[i].sha256), sum);
	for (size_t i = 0; i < keys->count; i++)
		sum = checksum(str_make(keys->keys[i].bytes, KEY_SIZE), sum);
	encode_uint(out, sum);
}

/* Leaves cursor zeroed if there is no good one. */
static void
cursor_load(struct exporter *e, struct cursor *cursor)
{
	char key[DIGEST_HEX_SIZE];
	struct buf start = { 0 };
	struct error err;

	cursor_start(e, &start);
	if (cache_bookmark_get(
		e->cache, cursor_key(e, key), &e->scratch, &err) != STATUS_OK) {
		fail(e, &err);
	} else if (str_starts(buf_str(&e->scratch), buf_str(&start))) {
		struct decoder in = { str_skip(buf_str(&e->scratch), start.len),
			false };

		cursor->serial = decode_uint(&in);
		cursor->records = decode_uint(&in);
		cursor->superseded = decode_uint(&in);
	}
	buf_free(&start);
}

/* A cache that cannot be written only makes the next export slower. */
static void
cursor_save(struct exporter *e, const struct cursor *cursor)
{
	char key[DIGEST_HEX_SIZE];
	struct error ignored;

	e->scratch.len = 0;
	cursor_start(e, &e->scratch);
	encode_uint(&e->scratch, cursor->serial);
	encode_uint(&e->scratch, cursor->records);
	encode_uint(&e->scratch, cursor->superseded);
	cache_bookmark_put(
	    e->cache, cursor_key(e, key), buf_str(&e->scratch), &ignored);
}

/* Returns whether the cursor moved. */
static bool
packs_update(struct exporter *e, struct cursor *cursor)
{
	struct selection *selection = e->selection;
	size_t old = e->manifest.packs.count;
	struct error err = { STATUS_OK, "" };
	struct cursor last = { 0 };

	if (selection->named == NULL)
		cursor_load(e, &last);
	if (last.serial == 0)
		published_load(e);
	if (cache_mark(e->cache, &cursor->serial, &cursor->records, &err) !=
	    STATUS_OK)
		fail(e, &err);
	if (!export_goes_on(e) || cursor->serial == last.serial)
		return false;
	e->pack_documents =
	    PACK_LEAST_DOCUMENTS + cursor->records / EXPORT_PACKS;
	if (selection_scan(selection, last.serial, document_export, e, &err) !=
	    STATUS_OK)
		fail(e, &err);
	pack_append(e);
	/* Each document that did not add a record replaced one. */
	cursor->superseded = last.superseded;
	if (last.serial > 0 &&
	    last.records + e->totals->documents > cursor->records)
		cursor->superseded +=
		    last.records + e->totals->documents - cursor->records;
	if (selection->named == NULL)
		e->exported = cursor->serial;
	if (e->totals->documents > 0)
		packs_tidy(e, old, cursor);
	return selection->named == NULL;
}

/*
 * Whether a listed file has its digest.  It is read whole each time, since
 * damage on a disk changes neither its size nor its date.
 */
static bool
file_is_sound(struct exporter *e, const struct manifest_file *file)
{
	int fd = open(path_set(e, file->name), O_RDONLY | O_CLOEXEC);
	int rc = fd < 0 ? errno : 0;
	struct digester *digester = digester_new();
	struct digest digest;

	for (size_t got = 1; rc == 0 && got > 0 && export_goes_on(e);) {
		e->scratch.len = 0;
		rc = file_read_some(fd, &e->scratch, CHUNK, &got);
		digester_add(digester, buf_str(&e->scratch));
	}
	digester_finish(digester, &digest);
	if (fd >= 0)
		close(fd);
	/* A file that we may not read could be sound, and must not be dropped.
	 */
	if (rc != 0 && rc != ENOENT && rc != EIO && export_goes_on(e))
		error_set(&e->error, STATUS_STORAGE,
		    "cannot read %s: %s; fix that and export again",
		    buf_cstr(&e->path), strerror(rc));
	return rc == 0 && digest_is(&digest, str_from(file->sha256));
}

/* Copies the entries whose files are sound.  Returns whether all were. */
static bool
list_copy_sound(struct exporter *e, const struct manifest_list *from,
    struct manifest_list *to)
{
	for (size_t i = 0; i < from->count; i++)
		if (file_is_sound(e, &from->files[i]))
			manifest_list_add(to, &from->files[i]);
		else if (export_goes_on(e))
			report_printf(REPORT_WARNING,
			    "%s is missing or damaged, and is made again from the records being exported",
			    buf_cstr(&e->path));
	return to->count == from->count;
}

static void
manifest_load(struct exporter *e, struct buf *text)
{
	int rc =
	    file_read(path_set(e, MANIFEST_NAME), LIMIT_MANIFEST_BYTES, text);
	struct error err;

	if (rc == ENOENT)
		return;
	if (rc != 0 ||
	    manifest_parse(&e->before, buf_str(text), &err) != STATUS_OK) {
		error_set(&e->error, STATUS_STORAGE,
		    "cannot add to %s: %s; to start the mirror again, delete that file",
		    buf_cstr(&e->path), rc != 0 ? strerror(rc) : err.text);
		return;
	}
	list_copy_sound(e, &e->before.packs, &e->manifest.packs);
	if (!list_copy_sound(e, &e->before.index, &e->manifest.index))
		e->manifest.index.count = 0;
}

/* Deletes the files of ours that neither manifest lists. */
static void
unlisted_remove(struct exporter *e)
{
	DIR *dir = opendir(path_set(e, ""));
	const struct dirent *member;

	while (dir != NULL && (member = readdir(dir)) != NULL) {
		const char *name = member->d_name;

		if (strspn(name, "0123456789abcdef") == NAME_DIGITS &&
		    (strcmp(name + NAME_DIGITS, ".pack") == 0 ||
			strcmp(name + NAME_DIGITS, ".index") == 0) &&
		    !manifest_lists(&e->manifest, name) &&
		    !manifest_lists(&e->before, name))
			e->folder->removed += unlink(path_set(e, name)) == 0;
	}
	if (dir != NULL)
		closedir(dir);
}

/* The files reach the disk before the manifest that lists them. */
static void
manifest_commit(struct exporter *e, struct str old_text)
{
	struct draft draft;
	int rc;

	e->scratch.len = 0;
	manifest_write(&e->manifest, &e->scratch);
	if (!export_goes_on(e) || str_eq(buf_str(&e->scratch), old_text))
		return;
	if ((rc = file_sync_dir(path_set(e, ""))) == 0 &&
	    (rc = draft_open(&draft, path_set(e, MANIFEST_NAME))) == 0) {
		draft_write(&draft, buf_str(&e->scratch));
		rc = draft_commit(&draft, true);
	}
	write_check(e, MANIFEST_NAME, rc);
	if (rc == 0) {
		e->folder->written++;
		unlisted_remove(e);
	}
}

enum status
export_packs(struct export_folder *folder, struct selection *selection,
    struct export_totals *totals, struct error *err)
{
	struct exporter e = { .folder = folder,
		.totals = totals,
		.cache = selection->cache,
		.selection = selection };
	struct cursor cursor = { 0 };
	struct buf old_text = { 0 };
	bool moved, indexed;

	write_check(&e, "", file_make_dirs(path_set(&e, "")));
	folder_sweep(folder, PATH_PACKS, NULL, NULL);
	if (export_goes_on(&e))
		manifest_load(&e, &old_text);
	moved = packs_update(&e, &cursor);
	indexed = index_publish(&e, err) == STATUS_OK;
	manifest_commit(&e, buf_str(&old_text));
	if (moved && e.error.status == STATUS_OK)
		cursor_save(&e, &cursor);
	if (!indexed && e.error.status == STATUS_OK) {
		error_prefix(
		    err, "the records were exported, but not the index");
		e.error = *err;
	}
	totals->packs = e.manifest.packs.count;
	manifest_free(&e.before);
	manifest_free(&e.manifest);
	buf_free(&e.cached.bytes);
	strmap_free(&e.named);
	buf_free(&e.path);
	buf_free(&e.scratch);
	buf_free(&e.published);
	buf_free(&old_text);
	*err = e.error;
	return err->status;
}
