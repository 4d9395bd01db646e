/*
 * Decides which fields check --fix adds, and rewrites the files.  Where the
 * fields go among a file's bytes is decided in reflist/bibtex_insert.c.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "check/check.h"
#include "reflist/reader.h"

struct fix_file {
	const char *name; /* as given */
	char *path;       /* with symbolic links followed, so that they stay */
	struct stat st;
	uint64_t checksum; /* of its bytes before it was checked */
	struct buf plan;   /* for each entry: its key, offset and new values */
	bool is_converted; /* it is compressed, or a document such as a PDF */
};

struct fix {
	const char *encoding;
	struct strmap parents; /* the keys that crossref fields name */
	size_t count;
	struct fix_file files[];
};

static enum status
file_load(const struct fix_file *file, struct buf *bytes, struct error *err)
{
	int failure = file_read(file->path, LIMIT_INPUT_BYTES, bytes);

	return failure == 0
	    ? STATUS_OK
	    : error_set(err, STATUS_INVALID, "%s: cannot read it for --fix: %s",
		  file->name, strerror(failure));
}

static enum status
file_prepare(struct fix_file *file, struct error *err)
{
	struct buf bytes = { 0 };
	enum status status;

	if (strcmp(file->name, "-") == 0 ||
	    (stat(file->name, &file->st) == 0 && !S_ISREG(file->st.st_mode)))
		return error_set(err, STATUS_INVALID,
		    "%s: --fix replaces a file, and this is none; name a .bib file",
		    file->name);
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
fix_new(char **names, size_t count, const char *encoding, struct error *err)
{
	struct fix *fix =
	    xcalloc(1, sizeof(*fix) + count * sizeof(*fix->files));

	fix->encoding = encoding;
	while (fix->count < count) {
		struct fix_file *file = &fix->files[fix->count];

		file->name = names[fix->count++];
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
		buf_free(&fix->files[i].plan);
		free(fix->files[i].path);
	}
	strmap_free(&fix->parents);
	free(fix);
}

/*
 * Whether the paper is certain, and the entry would check no worse with its id.
 * Problems that are ignored count here: that is no licence to write an id.
 */
static bool
entry_is_fixable(const struct checker *c, const struct result *result)
{
	const unsigned errors = (1U << PROBLEM_FIRST_NOTE) - 1;
	const struct reference *reference = &result->reference;
	const struct judgement *judgement = &c->judgement;
	/* A DOI that a catalog ties to the paper is an agreement too. */
	unsigned agreements = judgement->agreements + c->retitled +
	    (c->doi.tied && judgement->place == PLACE_UNKNOWN);

	if (!c->means_paper || c->verdict >= VERDICT_TITLE_MISMATCH ||
	    (judgement_title_differs(judgement) && !c->retitled) ||
	    (c->found & (errors | 1U << PROBLEM_UNCHECKED)) != 0)
		return false;
	if (reference_cites(reference, ALIAS_ARXIV) ||
	    reference_cites(reference, ALIAS_NUMBER))
		return true;
	/* With an id but no record it gets no_record, which --strict fails. */
	return agreements >= 2 && !judgement->other_type &&
	    (c->record != NULL ||
		(!c->strict && c->paper != NULL &&
		    result->error.status <= STATUS_NOT_FOUND));
}

/*
 * Whether the entry cites the publication whose DOI arXiv lists.  A paper often
 * appears at a conference first and in a journal later, so the entry's pages,
 * or its being a conference paper, must be confirmed.
 */
static bool
doi_is_meant(const struct checker *checker, const struct result *result)
{
	const struct reference *reference = &result->reference;
	const struct work *work = result->identity.doi_work;
	bool is_article = reference->type != WORK_CONFERENCE_PAPER &&
	    reference->type != WORK_CHAPTER;
	bool has_place = reference->volume.len > 0 && reference->pages.len > 0;
	struct judgement judgement;

	if (result->identity.doi_unknown ||
	    str_starts_ci(reference->container, "submitted"))
		return false;
	if (work == NULL)
		return checker->judgement.place == PLACE_PAGE ||
		    (is_article && !has_place);
	judgement = judge(reference, work);
	return judgement.likeness != LIKENESS_OTHER &&
	    (judgement.place == PLACE_PAGE ||
		(!has_place && is_article == (work->type == WORK_ARTICLE)));
}

/* The entry keeps the version that it cites, by its id or by its number. */
static void
eprint_format(struct buf *to, const struct checker *checker,
    const struct reference *reference)
{
	unsigned version =
	    reference->kind == REFERENCE_ALIAS ? reference->alias.version : 0;

	if (reference_cites(reference, ALIAS_NUMBER) && checker->record != NULL)
		version = checker->record->version;
	buf_add(to, checker->work.arxiv);
	if (to->len > 0 && version > 0)
		buf_printf(to, "v%u", version);
}

void
fix_add(
    struct fix *fix, const struct checker *checker, const struct result *result)
{
	const struct reference *reference = &result->reference;
	struct str values[BIB_FIELD_COUNT] = { 0 };
	struct fix_file *file = fix->files;
	struct buf key = { 0 }, eprint = { 0 };
	char number[NUMBER_FULL_SIZE];

	while (file->name != result->file)
		file++;
	file->is_converted |= reference->is_converted;
	if (reference->parent.len > 0)
		strmap_put(&fix->parents,
		    reference_fold_key(&key, reference->parent), STR(""));
	if (reference->addable == 0 || !entry_is_fixable(checker, result))
		goto done;
	eprint_format(&eprint, checker, reference);
	values[BIB_EPRINT] = buf_str(&eprint);
	if (eprint.len > 0)
		values[BIB_ARCHIVE_PREFIX] = STR("arXiv");
	if (eprint.len > 0 && checker->record != NULL)
		values[BIB_PRIMARY_CLASS] = checker->record->primary_cat;
	if (doi_is_meant(checker, result))
		values[BIB_DOI] = result_implied_doi(result);
	/* The number pins the record, so no other version's will do. */
	if (checker->verdict == VERDICT_MATCH)
		values[BIB_PITH] =
		    str_from(record_number(checker->record, number));
	encode_str(&file->plan, reference_fold_key(&key, reference->key));
	encode_uint(&file->plan, reference->offset);
	for (size_t i = 0; i < BIB_FIELD_COUNT; i++)
		encode_str(&file->plan,
		    (reference->addable & 1U << i) != 0 &&
			    bibtex_can_insert(values[i])
			? values[i]
			: STR_NONE);
done:
	buf_free(&key);
	buf_free(&eprint);
}

/*
 * Reads a file's plan into an array of struct bibtex_addition, and returns how
 * many fields that adds.  A crossref parent gets none, because BibTeX would
 * hand them to its children, which are other works.
 */
static size_t
plan_read(const struct fix *fix, struct str plan, struct buf *additions)
{
	size_t total = 0;

	for (struct decoder in = { plan, false }; in.rest.len > 0;) {
		struct str key = decode_str(&in);
		struct bibtex_addition addition = { .offset =
							decode_uint(&in) };
		size_t fields = 0;

		for (size_t i = 0; i < BIB_FIELD_COUNT; i++) {
			addition.values[i] = decode_str(&in);
			fields += addition.values[i].len > 0;
		}
		if (fields == 0 || strmap_get(&fix->parents, key).ptr != NULL)
			continue;
		buf_add(additions, str_make(&addition, sizeof(addition)));
		total += fields;
	}
	return total;
}

/*
 * Writes bytes over a file that has old_size of them.  The file is extended
 * first, so that a full disk is met while the old text is still whole.
 */
static int
file_overwrite(const char *path, size_t old_size, struct str bytes, bool *torn)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), failure;

	if (fd < 0)
		return errno;
	lseek(fd, (off_t)old_size, SEEK_SET);
	failure = file_write_all(fd, str_skip(bytes, old_size));
	if (failure != 0) {
		*torn = ftruncate(fd, (off_t)old_size) != 0;
	} else {
		lseek(fd, 0, SEEK_SET);
		failure = file_write_all(fd, str_head(bytes, old_size));
		if (failure == 0 && fsync(fd) != 0)
			failure = errno;
		*torn = failure != 0;
	}
	close(fd);
	return failure;
}

/*
 * A rename is atomic, but would part the file from its other hard links.  Such
 * a file is overwritten, and the draft is only a copy in case of a crash.
 */
static enum status
file_store(const struct fix_file *file, size_t old_size, struct str bytes,
    struct error *err)
{
	struct draft draft;
	int failure = draft_open(&draft, file->path);
	bool torn = false;

	if (failure == 0)
		draft_write(&draft, bytes);
	if (failure == 0 && file->st.st_nlink <= 1) {
		failure = draft_commit(&draft, true);
	} else if (failure == 0) {
		failure = fsync(draft.fd) != 0 ? errno : draft.failure;
		if (failure == 0)
			failure =
			    file_overwrite(file->path, old_size, bytes, &torn);
		if (torn) {
			error_set(err, STATUS_STORAGE,
			    "%s: cannot finish writing it: %s; its whole text is in %s",
			    file->name, strerror(failure), draft.temp);
			free(draft.temp);
			draft.temp = NULL;
		}
		draft_discard(&draft);
	}
	if (failure != 0 && !torn)
		error_set(err, STATUS_STORAGE,
		    "%s: cannot replace it, so it is unchanged: %s", file->name,
		    strerror(failure));
	return failure == 0 ? STATUS_OK : STATUS_STORAGE;
}

static enum status
file_fix(const struct fix *fix, const struct fix_file *file, struct error *err)
{
	struct buf bytes = { 0 }, fixed = { 0 }, additions = { 0 };
	size_t fields = plan_read(fix, buf_str(&file->plan), &additions);
	size_t count = additions.len / sizeof(struct bibtex_addition);
	enum status status = STATUS_OK;

	if (file->is_converted)
		status = error_set(err, STATUS_INVALID,
		    "%s: --fix cannot change a document or a compressed file; name a plain .bib file",
		    file->name);
	else if (count == 0)
		report_printf(REPORT_NOTE, "%s: nothing to add", file->name);
	if (status != STATUS_OK || count == 0 ||
	    (status = file_load(file, &bytes, err)) != STATUS_OK)
		goto done;
	if (checksum(buf_str(&bytes), 0) != file->checksum)
		status = error_set(err, STATUS_INVALID,
		    "%s: it changed while it was being checked, so nothing was added; run this again",
		    file->name);
	else if (bibtex_insert(buf_str(&bytes), fix->encoding,
		     (void *)additions.ptr, count, &fixed, err) != STATUS_OK)
		status = error_prefix(err, "%s", file->name);
	else
		status = file_store(file, bytes.len, buf_str(&fixed), err);
	if (status == STATUS_OK)
		report_printf(REPORT_NOTE,
		    "%s: added %zu field%s to %zu entr%s", file->name, fields,
		    fields == 1 ? "" : "s", count, count == 1 ? "y" : "ies");
done:
	buf_free(&bytes);
	buf_free(&fixed);
	buf_free(&additions);
	return status;
}

enum status
fix_write(struct fix *fix)
{
	enum status worst = STATUS_OK;
	struct error err;

	for (size_t i = 0; i < fix->count; i++) {
		const struct fix_file *file = &fix->files[i],
				      *first = fix->files;

		/* A file may be named twice, or by two of its links. */
		while (first->st.st_dev != file->st.st_dev ||
		    first->st.st_ino != file->st.st_ino)
			first++;
		if (first != file || file_fix(fix, file, &err) == STATUS_OK)
			continue;
		report_printf(REPORT_MESSAGE, "%s", err.text);
		worst = status_worse(worst, err.status);
	}
	return worst;
}
