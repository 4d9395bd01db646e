/*
 * Decides which fields check --fix adds, and replaces the files.  Where they go
 * in a file's bytes is for reflist/bibtex.h to say.
 */

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/fix.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "reflist/bibtex.h"

struct fix_file {
	const char *name;     /* as given */
	char *path;           /* with links followed, so that they stay links */
	uint64_t checksum;    /* of its bytes before it was checked */
	struct buf additions; /* of struct bibtex_addition */
	size_t fields;
};

struct fix {
	const char *encoding;
	struct list values; /* that the additions borrow */
	size_t count;
	struct fix_file files[];
};

static enum status
file_load(const struct fix_file *file, struct buf *bytes, struct error *err)
{
	int failure = file_read(file->path, LIMIT_FIX_BYTES, bytes);

	return failure == 0
	    ? STATUS_OK
	    : error_set(err, STATUS_INVALID, "%s: cannot read it for --fix: %s",
		  file->name, strerror(failure));
}

static enum status
file_prepare(struct fix_file *file, struct error *err)
{
	struct buf bytes = { 0 };
	struct stat st;
	enum status status;

	if (strcmp(file->name, "-") == 0 ||
	    (stat(file->name, &st) == 0 && !S_ISREG(st.st_mode)))
		return error_set(err, STATUS_INVALID,
		    "%s: --fix replaces a file, and this is none; name a .bib file",
		    input_name(file->name));
	if ((file->path = realpath(file->name, NULL)) == NULL ||
	    access(file->path, W_OK) != 0)
		return error_set(err, STATUS_INVALID,
		    "%s: --fix cannot change it: %s", file->name,
		    strerror(errno));
	status = file_load(file, &bytes, err);
	if (status == STATUS_OK &&
	    str_find_byte(buf_str(&bytes), '@') == bytes.len)
		status = error_set(err, STATUS_INVALID,
		    "%s: --fix adds fields to BibTeX entries, and it has none; check it without --fix",
		    file->name);
	file->checksum = checksum(buf_str(&bytes), 0);
	buf_free(&bytes);
	return status;
}

struct fix *
fix_new(const struct call *call, struct error *err)
{
	struct fix *fix =
	    xcalloc(1, sizeof(*fix) + call->count * sizeof(*fix->files));

	fix->encoding = call->settings->encoding;
	while (fix->count < call->count) {
		struct fix_file *file = &fix->files[fix->count];

		file->name = call->args[fix->count++];
		if (file_prepare(file, err) != STATUS_OK) {
			fix_free(fix);
			return NULL;
		}
	}
	return fix;
}

void
fix_free(struct fix *fix)
{
	if (fix == NULL)
		return;
	for (size_t i = 0; i < fix->count; i++) {
		buf_free(&fix->files[i].additions);
		free(fix->files[i].path);
	}
	for (size_t i = 0; i < fix->values.count; i++)
		free(fix->values.items[i]);
	free(fix->values.items);
	free(fix);
}

static struct str
value_keep(struct fix *fix, struct str value)
{
	char *copy = str_dup(value);

	list_add(&fix->values, copy);
	return str_make(copy, value.len);
}

/* The entry keeps the version that it cites, by its id or by its number. */
static void
eprint_format(
    struct buf *to, const struct checker *checker, const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct record *record = checker->row.record;
	unsigned version = 0;

	buf_add(to, record != NULL ? record_arxiv_id(record) : result->arxiv);
	if (reference->kind == REFERENCE_ALIAS)
		version =
		    reference->alias.kind == ALIAS_NUMBER && record != NULL
		    ? record->version
		    : reference->alias.version;
	if (to->len > 0 && version > 0)
		buf_printf(to, "v%u", version);
}

/* A number and a category come only from the very record that is cited. */
static void
values_choose(struct str values[BIB_FIELD_COUNT], const struct checker *checker,
    struct str eprint, char number[NUMBER_FULL_SIZE])
{
	const struct row *row = &checker->row;

	if (eprint.len > 0) {
		values[BIB_EPRINT] = eprint;
		values[BIB_ARCHIVE_PREFIX] = STR("arXiv");
	}
	if (row->record != NULL && eprint.len > 0)
		values[BIB_PRIMARY_CLASS] = row->record->primary_cat;
	if (checker->verdict == VERDICT_MATCH)
		values[BIB_PITH] = str_from(record_number(row->record, number));
	if (row->paper != NULL &&
	    str_find_byte(row->paper->dois, ' ') == row->paper->dois.len)
		values[BIB_DOI] = row->paper->dois;
}

void
fix_add(
    struct fix *fix, const struct checker *checker, const struct result *result)
{
	struct bibtex_addition addition = { .offset =
						result->reference.offset };
	struct fix_file *file = fix->files;
	struct buf eprint = { 0 };
	char number[NUMBER_FULL_SIZE];
	size_t fields = 0;

	if (!checker->title_fits || checker->errors > 0 ||
	    result->reference.addable == 0)
		return;
	while (file->name != result->file)
		file++;
	eprint_format(&eprint, checker, result);
	values_choose(addition.values, checker, buf_str(&eprint), number);
	for (size_t i = 0; i < BIB_FIELD_COUNT; i++) {
		struct str *value = &addition.values[i];
		bool wanted = (result->reference.addable & 1u << i) != 0 &&
		    value->len > 0 && bibtex_can_insert(*value);

		*value = wanted ? value_keep(fix, *value) : STR_NONE;
		fields += wanted;
	}
	if (fields > 0)
		buf_add(
		    &file->additions, str_make(&addition, sizeof(addition)));
	file->fields += fields;
	buf_free(&eprint);
}

static enum status
file_store(const struct fix_file *file, struct str bytes, struct error *err)
{
	struct draft draft;
	int failure = draft_open(&draft, file->path);

	if (failure == 0) {
		draft_write(&draft, bytes);
		failure = draft_commit(&draft, true);
	}
	return failure == 0
	    ? STATUS_OK
	    : error_set(err, STATUS_STORAGE,
		  "%s: cannot replace it, so it is unchanged: %s", file->name,
		  strerror(failure));
}

static enum status
file_mend(const struct fix_file *file, const char *encoding, struct error *err)
{
	struct buf bytes = { 0 }, mended = { 0 };
	const struct bibtex_addition *additions = (void *)file->additions.ptr;
	size_t count = file->additions.len / sizeof(*additions);
	enum status status = file_load(file, &bytes, err);

	if (status != STATUS_OK)
		goto done;
	if (checksum(buf_str(&bytes), 0) != file->checksum) {
		status = error_set(err, STATUS_INVALID,
		    "%s: it changed while it was being checked, so nothing was added; run this again",
		    file->name);
		goto done;
	}
	if (bibtex_insert(buf_str(&bytes), encoding, additions, count, &mended,
		err) != STATUS_OK)
		status = error_prefix(err, "%s", file->name);
	else if (count == 0)
		note("%s: nothing to add", file->name);
	else if ((status = file_store(file, buf_str(&mended), err)) ==
	    STATUS_OK)
		note("%s: added %zu field%s to %zu entr%s", file->name,
		    file->fields, plural(file->fields), count,
		    count == 1 ? "y" : "ies");
done:
	buf_free(&bytes);
	buf_free(&mended);
	return status;
}

enum status
fix_write(struct fix *fix)
{
	enum status worst = STATUS_OK;
	struct error err;

	for (size_t i = 0; i < fix->count; i++) {
		if (file_mend(&fix->files[i], fix->encoding, &err) == STATUS_OK)
			continue;
		say_error(&err);
		worst = status_worse(worst, err.status);
	}
	return worst;
}
