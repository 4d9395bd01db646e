/*
 * Writes the tree.  Several caches may export to one tree, so what is already
 * there is verified and compared before it is replaced.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alias/alias.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/str.h"
#include "mirror/private.h"
#include "record/bundle.h"
#include "record/canon.h"
#include "record/site.h"

struct tree {
	struct export_folder *folder;
	struct buf path, name, scratch;
	struct lookup lookup;
	struct strmap shared_dois; /* found to fit several papers */

	/* The record being added. */
	struct cache_entry cached;
	struct buf primary; /* its path */
	struct buf text;    /* its bytes */
	enum level level;
	struct verified *better; /* the tree's copy, if it beats the cache's */
};

static const char *const level_paths[] = {
	[LEVEL_RECORD] = PATH_RECORD, [LEVEL_BUNDLE] = PATH_BUNDLE
};

struct tree *
tree_new(struct export_folder *folder)
{
	struct tree *tree = xcalloc(1, sizeof(*tree));

	tree->folder = folder;
	return tree;
}

void
tree_free(struct tree *tree)
{
	buf_free(&tree->path);
	buf_free(&tree->scratch);
	buf_free(&tree->primary);
	buf_free(&tree->text);
	buf_free(&tree->name);
	buf_free(&tree->cached.bytes);
	lookup_free(&tree->lookup);
	strmap_free(&tree->shared_dois);
	verified_free(tree->better);
	free(tree);
}

static const char *
path_set(struct tree *tree, const char *pattern, struct str name)
{
	buf_set(&tree->path, str_from(tree->folder->dir));
	path_add(&tree->path, pattern, name);
	return buf_cstr(&tree->path);
}

static enum status
write_status(struct tree *tree, int rc, struct error *err)
{
	return folder_status(buf_cstr(&tree->path), rc, err);
}

/* Whether a folder between the top of the tree and path is a symbolic link. */
static bool
leads_outside(const struct tree *tree, const char *path)
{
	char *prefix = xstrdup(path),
	     *slash = prefix + strlen(tree->folder->dir);
	struct stat st = { 0 };
	bool exists = true;

	while (exists && !S_ISLNK(st.st_mode) &&
	    (slash = strchr(slash + 1, '/')) != NULL) {
		*slash = '\0';
		exists = lstat(prefix, &st) == 0;
		*slash = '/';
	}
	free(prefix);
	return exists && S_ISLNK(st.st_mode);
}

static bool
file_equals(struct tree *tree, const char *path, struct str text)
{
	return file_read(path, LIMIT_DOCUMENT_BYTES, &tree->scratch) == 0 &&
	    str_eq(buf_str(&tree->scratch), text);
}

static int
file_put(struct tree *tree, const char *path, struct str text)
{
	int rc;

	if (leads_outside(tree, path))
		return ELOOP;
	if (file_equals(tree, path, text))
		return 0;
	if ((rc = file_make_parent(path)) == 0 &&
	    (rc = file_replace(path, text)) == 0)
		tree->folder->written++;
	return rc;
}

static bool
same_file(const char *a, const char *b)
{
	struct stat x, y;

	return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev &&
	    x.st_ino == y.st_ino;
}

/* Gives the current record another name: a hard link, or else a copy. */
static int
file_share(struct tree *tree, const char *path)
{
	const char *primary = buf_cstr(&tree->primary);
	char *temp;
	bool linked;
	int fd;

	if (same_file(primary, path))
		return 0;
	if (leads_outside(tree, path))
		return ELOOP;
	file_make_parent(path);
	linked = link(primary, path) == 0;
	if (!linked && errno == EEXIST && file_temp(path, &temp, &fd) == 0) {
		close(fd);
		unlink(temp);
		linked = link(primary, temp) == 0 && rename(temp, path) == 0;
		unlink(temp);
		free(temp);
	}
	tree->folder->written += linked;
	return linked ? 0 : file_put(tree, path, buf_str(&tree->text));
}

static enum status
file_remove(
    struct tree *tree, enum level level, struct str name, struct error *err)
{
	const char *path = path_set(tree, level_paths[level], name);

	if (access(path, F_OK) == 0 && leads_outside(tree, path))
		return write_status(tree, ELOOP, err);
	if (unlink(path) != 0)
		return write_status(tree,
		    errno == ENOENT || errno == ENOTDIR || errno == EISDIR ||
			    errno == ENAMETOOLONG
			? 0
			: errno,
		    err);
	tree->folder->removed++;
	if (level == LEVEL_BUNDLE)
		rmdir(path_set(tree, "/pith/%s", name));
	return STATUS_OK;
}

static void
pattern_put(struct json_writer *json, const char *field, struct str base_url,
    const char *pattern)
{
	struct buf url = { 0 };

	buf_add(&url, base_url);
	path_add(&url, pattern, STR("{suffix}"));
	json_put_str(json, field, buf_str(&url));
	buf_free(&url);
}

/* Appends the URL in the manifest that an earlier export left, if any. */
static void
base_url_recall(struct tree *tree, struct buf *to)
{
	struct json_doc doc;
	struct error ignored;

	if (file_read(path_set(tree, "%s", STR(PATH_MANIFEST)),
		LIMIT_DOCUMENT_BYTES, &tree->scratch) != 0)
		return;
	if (json_doc_parse(&doc, buf_str(&tree->scratch), &ignored) ==
	    STATUS_OK)
		buf_add(to,
		    json_get_str(
			json_array_get(json_object_get(doc.root, "mirrors"), 0),
			"base_url"));
	json_doc_free(&doc);
}

enum status
tree_start(struct tree *tree, const char *base_url, struct error *err)
{
	struct json_writer json = { .out = &tree->text };
	struct buf *url = &tree->name;

	buf_set(url, str_from(base_url));
	if (base_url == NULL)
		base_url_recall(tree, url);
	json_open_object(&json, NULL);
	json_put_cstr(&json, "manifest_type", "pith_mirror_manifest");
	json_put_cstr(&json, "manifest_version", "1.0");
	json_put_cstr(&json, "merge_version", MERGE_VERSION);
	json_open_array(&json, "mirrors");
	json_open_object(&json, NULL);
	json_put_cstr(&json, "name", "pith export");
	json_put_cstr(&json, "mirror_type", "https");
	json_put_cstr(&json, "status", "mirror");
	json_put_str(&json, "base_url", buf_str(url));
	pattern_put(&json, "bundle_pattern", buf_str(url), PATH_BUNDLE);
	pattern_put(&json, "state_pattern", buf_str(url), PATH_STATE);
	pattern_put(&json, "well_known_pattern", buf_str(url), PATH_WELL_KNOWN);
	json_close_object(&json);
	json_close_array(&json);
	json_close_object(&json);
	buf_add_byte(&tree->text, '\n');
	return write_status(tree,
	    file_put(tree, path_set(tree, "%s", STR(PATH_MANIFEST)),
		buf_str(&tree->text)),
	    err);
}

/*
 * Reads the file at a name into scratch, and verifies it.  NULL if it is
 * missing, equals text, or does not verify.
 */
static struct verified *
existing_load(
    struct tree *tree, enum level level, struct str name, struct str text)
{
	struct verdict verdict = { 0 };
	struct error ignored;

	if (file_read(path_set(tree, level_paths[level], name),
		LIMIT_DOCUMENT_BYTES, &tree->scratch) == 0 &&
	    !str_eq(buf_str(&tree->scratch), text))
		document_verify(buf_str(&tree->scratch),
		    cache_keys(tree->folder->store->cache), NULL, &verdict,
		    &ignored);
	return verdict.verified;
}

static enum status
alias_remove(struct tree *tree, struct str name, struct error *err)
{
	if (!path_name_is_safe(name))
		return STATUS_OK;
	if (file_remove(tree, LEVEL_BUNDLE, name, err) != STATUS_OK)
		return STATUS_STORAGE;
	return file_remove(tree, LEVEL_RECORD, name, err);
}

enum conflict {
	CONFLICT_NONE,
	CONFLICT_LATER, /* another version of the paper, and a later one */
	CONFLICT_SHARED /* another record, whose number starts the same */
};

/* What an earlier export, perhaps of another cache, has left under an alias. */
static enum conflict
alias_conflict(struct tree *tree, const struct record *record, struct str name,
    bool any_version)
{
	enum conflict conflict = CONFLICT_NONE;

	for (enum level level = LEVEL_RECORD; level <= LEVEL_BUNDLE; level++) {
		struct verified *existing =
		    existing_load(tree, level, name, buf_str(&tree->text));
		const struct record *theirs =
		    existing != NULL ? verified_record(existing) : record;

		if (!digest_eq(&theirs->digest, &record->digest)) {
			if (number_has_prefix(&theirs->digest, name))
				conflict = CONFLICT_SHARED;
			else if (any_version &&
			    record_same_paper(theirs, record) &&
			    record_compare_versions(theirs, record) > 0)
				conflict = CONFLICT_LATER;
		}
		verified_free(existing);
	}
	return conflict;
}

static enum status
state_add(struct tree *tree, struct str number, struct error *err)
{
	struct buf state = { 0 };
	enum status status =
	    canon_write_member(&state, buf_str(&tree->text), "state", err);

	if (status == STATUS_OK)
		status = write_status(tree,
		    file_put(tree, path_set(tree, PATH_STATE, number),
			buf_str(&state)),
		    err);
	buf_free(&state);
	return status;
}

/* Sets tree->name to an alias as paths spell it.  False if it is too long. */
static bool
alias_name(struct tree *tree, struct alias *alias, enum alias_kind kind,
    struct str value, unsigned version, const char *prefix)
{
	if (value.len > LIMIT_ALIAS_BYTES)
		return false;
	alias_set(alias, kind, value);
	alias->version = version;
	buf_set(&tree->name, str_from(prefix));
	alias_path_name(alias, &tree->name);
	return true;
}

/* Removes the DOIs of an old bundle that its successor does not list. */
static enum status
dropped_dois_remove(struct tree *tree, const struct record *old,
    const struct record *record, struct error *err)
{
	enum status status = STATUS_OK;
	struct str dois = old->dois, doi;
	struct alias alias;

	while (status == STATUS_OK && str_next_word(&dois, &doi)) {
		struct verified *existing;

		if (record_lists_doi(record, doi) ||
		    !alias_name(tree, &alias, ALIAS_DOI, doi, 0, "") ||
		    !path_name_is_safe(buf_str(&tree->name)))
			continue;
		/* The DOI may have passed to another record. */
		existing = existing_load(
		    tree, LEVEL_BUNDLE, buf_str(&tree->name), STR_NONE);
		if (existing != NULL &&
		    digest_eq(
			&verified_record(existing)->digest, &record->digest))
			status = file_remove(
			    tree, LEVEL_BUNDLE, buf_str(&tree->name), err);
		verified_free(existing);
	}
	return status;
}

struct tree_sweep {
	struct tree *tree;
	struct error *err;
};

/*
 * When a later bundle dropped a publisher's DOI, pith 0.1.0 left the old bundle
 * under that DOI.  This removes such a file, by comparing it with the bundle
 * under its number.
 */
static bool
doi_file_check(const char *path, void *arg)
{
	struct tree_sweep *sweep = arg;
	struct tree *tree = sweep->tree;
	struct str name = str_skip(str_from(path), STR("/pith/").len);
	struct verified *old, *current;
	char number[NUMBER_SIZE];

	if (!str_starts(name, STR("10.")) ||
	    str_starts_ci(name, ARXIV_DOI_PREFIX) ||
	    !str_ends_ci(name, "/bundle.json"))
		return true;
	name.len -= STR("/bundle.json").len;
	if ((old = existing_load(tree, LEVEL_BUNDLE, name, STR_NONE)) == NULL)
		return true;
	buf_set(&tree->text, buf_str(&tree->scratch));
	number_from_digest(&verified_record(old)->digest, number);
	current = existing_load(
	    tree, LEVEL_BUNDLE, str_from(number), buf_str(&tree->text));
	if (current != NULL &&
	    record_compare_copies(
		verified_record(current), verified_record(old)) >= 0)
		sweep->err->status = dropped_dois_remove(tree,
		    verified_record(old), verified_record(current), sweep->err);
	verified_free(current);
	verified_free(old);
	return sweep->err->status == STATUS_OK;
}

enum status
tree_sweep(struct tree *tree, struct error *err)
{
	struct tree_sweep sweep = { tree, err };

	err->status = STATUS_OK;
	folder_sweep(tree->folder, "/.well-known/pith", NULL, NULL);
	folder_sweep(tree->folder, "/pith", doi_file_check, &sweep);
	return err->status;
}

/* Makes the better of text and the tree's own copy the current document. */
static enum status
copy_choose(struct tree *tree, const struct record *record, struct str number,
    struct str text, struct error *err)
{
	struct verified *existing =
	    existing_load(tree, LEVEL_BUNDLE, number, text);
	const struct record *old =
	    existing != NULL ? verified_record(existing) : NULL;
	bool is_copy = old != NULL && old->level == LEVEL_BUNDLE &&
	    digest_eq(&old->digest, &record->digest);
	enum status status = STATUS_OK;

	verified_free(tree->better);
	tree->better =
	    is_copy && record_compare_copies(old, record) > 0 ? existing : NULL;
	tree->level = tree->better != NULL ? LEVEL_BUNDLE : record->level;
	buf_set(
	    &tree->text, tree->better != NULL ? buf_str(&tree->scratch) : text);
	if (tree->better != NULL)
		return STATUS_OK;
	if (is_copy)
		status = dropped_dois_remove(tree, old, record, err);
	verified_free(existing);
	return status;
}

/* Writes a document under its number, unless the tree has a better copy. */
static enum status
document_add(struct tree *tree, const struct record *record, struct str text,
    struct error *err)
{
	char digits[NUMBER_SIZE];
	struct str number =
	    str_from(number_from_digest(&record->digest, digits));

	if (copy_choose(tree, record, number, text, err) != STATUS_OK)
		return err->status;
	buf_set(&tree->primary,
	    str_from(path_set(tree, level_paths[tree->level], number)));
	if (write_status(tree,
		file_put(tree, buf_cstr(&tree->primary), buf_str(&tree->text)),
		err) != STATUS_OK)
		return STATUS_STORAGE;
	if (tree->level == LEVEL_RECORD)
		return STATUS_OK;
	if (state_add(tree, number, err) != STATUS_OK ||
	    write_status(tree,
		file_share(tree, path_set(tree, PATH_WELL_KNOWN, number)),
		err) != STATUS_OK)
		return err->status;
	return file_remove(tree, LEVEL_RECORD, number, err);
}

/*
 * Links the current record under an alias.  If the alias names no version, a
 * later version in the tree is kept.
 */
static enum status
alias_link(struct tree *tree, const struct record *record, struct str name,
    bool any_version, struct error *err)
{
	int rc = ENAMETOOLONG;

	if (path_name_is_safe(name)) {
		enum conflict conflict =
		    alias_conflict(tree, record, name, any_version);

		if (conflict != CONFLICT_NONE)
			return conflict == CONFLICT_SHARED
			    ? alias_remove(tree, name, err)
			    : STATUS_OK;
		rc = file_share(
		    tree, path_set(tree, level_paths[tree->level], name));
	}
	/* One DOI's file can be in the way of another's folder. */
	if (rc == ENAMETOOLONG || rc == ENOTDIR || rc == EISDIR) {
		error_set(err, STATUS_INVALID,
		    "the alias %.*s cannot be a path, and is left out",
		    STR_ARG(name));
		report_printf(REPORT_WARNING, "%s", err->text);
		return STATUS_OK;
	}
	if (rc != 0)
		return write_status(tree, rc, err);
	/* An earlier version may have had the alias, at the other level. */
	return file_remove(tree,
	    tree->level == LEVEL_BUNDLE ? LEVEL_RECORD : LEVEL_BUNDLE, name,
	    err);
}

/* Writes prefix and value as an alias, if it resolves to the current record. */
static enum status
alias_export(struct tree *tree, enum alias_kind kind, struct str value,
    unsigned version, const char *prefix, struct error *err)
{
	const struct record *record = &tree->cached.record;
	enum status status;
	struct alias alias;

	if (!alias_name(tree, &alias, kind, value, version, prefix))
		return STATUS_OK;
	/*
	 * Remember that the alias is ambiguous: looking it up again for each
	 * record that has it would be slow.
	 */
	if (kind == ALIAS_DOI &&
	    strmap_get(&tree->shared_dois, value).ptr != NULL)
		return STATUS_OK;
	status = lookup_run(&tree->lookup, tree->folder->store, &alias, err);
	if (status == STATUS_AMBIGUOUS) {
		if (kind == ALIAS_DOI)
			strmap_put(&tree->shared_dois, value, STR(""));
		return alias_remove(tree, buf_str(&tree->name), err);
	}
	if (status != STATUS_OK ||
	    !digest_eq(&tree->lookup.cached->record.digest, &record->digest))
		return status == STATUS_STORAGE ? status : STATUS_OK;
	return alias_link(tree, record, buf_str(&tree->name),
	    kind != ALIAS_NUMBER && version == 0, err);
}

static enum status
aliases_export(struct tree *tree, struct error *err)
{
	static const size_t short_lengths[] = { 8, 12, 16 };
	const struct record *record = &tree->cached.record;
	struct str id = record_arxiv_id(record), dois = record->dois, doi;
	enum status status = STATUS_OK;
	char number[NUMBER_SIZE];

	number_from_digest(&record->digest, number);
	for (size_t i = 0; status == STATUS_OK && i < COUNT(short_lengths); i++)
		status = alias_export(tree, ALIAS_NUMBER,
		    str_make(number, short_lengths[i]), 0, "", err);
	while (status == STATUS_OK && str_next_word(&dois, &doi))
		if (tree->better == NULL ||
		    record_lists_doi(verified_record(tree->better), doi))
			status = alias_export(tree, ALIAS_DOI, doi, 0, "", err);
	if (status != STATUS_OK || id.ptr == NULL || !arxiv_id_is_normal(id))
		return status;
	if (alias_export(tree, ALIAS_ARXIV, id, 0, "", err) != STATUS_OK ||
	    alias_export(tree, ALIAS_ARXIV, id, 0, ARXIV_DOI_PREFIX, err) !=
		STATUS_OK)
		return STATUS_STORAGE;
	return alias_export(tree, ALIAS_ARXIV, id, record->version, "", err);
}

enum status
tree_add_record(
    struct tree *tree, const struct digest *digest, struct error *err)
{
	struct buf text = { 0 };
	enum status status = cache_document(
	    tree->folder->store->cache, digest, &tree->cached, &text, err);

	if (status == STATUS_OK)
		status = document_add(
		    tree, &tree->cached.record, buf_str(&text), err);
	if (status == STATUS_OK)
		status = aliases_export(tree, err);
	buf_free(&text);
	return status;
}
