/* Reads and writes packs/manifest.json. */
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "mirror/private.h"

#define TYPE "pith_pack_manifest"
#define FORMAT 1
#define HEX_DIGITS "0123456789abcdef"
#define NAME_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

void
manifest_free(struct manifest *manifest)
{
	free(manifest->packs.files);
	free(manifest->index.files);
	*manifest = (struct manifest){ 0 };
}

void
manifest_list_add(struct manifest_list *list, const struct manifest_file *file)
{
	list->files =
	    xreallocarray(list->files, list->count + 1, sizeof(*file));
	list->files[list->count++] = *file;
}

void
manifest_list_remove(struct manifest_list *list, size_t at, size_t count)
{
	list->count -= count;
	for (; at < list->count; at++)
		list->files[at] = list->files[at + count];
}

const char *
manifest_mark_before(const struct manifest *manifest, size_t at)
{
	return at > 0 ? manifest->packs.files[at - 1].mark : MARK_START;
}

uint64_t
mark_number(const struct manifest_file *file, size_t at, int digits)
{
	char hex[MARK_LENGTH + 1];

	snprintf(hex, sizeof(hex), "%.*s", digits, file->mark + at);
	return strtoull(hex, NULL, 16);
}

static bool
list_has(const struct manifest_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->files[i].name, name) == 0)
			return true;
	return false;
}

bool
manifest_lists(const struct manifest *manifest, const char *name)
{
	return list_has(&manifest->packs, name) ||
	    list_has(&manifest->index, name);
}

/* Copies a string of least to size - 1 characters, all of them allowed. */
static bool
text_read(
    struct str text, char *to, size_t least, size_t size, const char *allowed)
{
	if (text.len < least || text.len >= size)
		return false;
	memcpy(to, text.ptr, text.len);
	to[text.len] = '\0';
	return strspn(to, allowed) == text.len;
}

static enum status
entry_read(const json_t *entry, struct manifest_file *file, struct error *err)
{
	struct str name = json_get_str(entry, "name");
	json_int_t size = json_integer_value(json_object_get(entry, "size"));

	if (!text_read(
		name, file->name, 1, sizeof(file->name), NAME_CHARACTERS) ||
	    file->name[0] == '.')
		return error_set(err, STATUS_REJECTED,
		    "'%.*s' is not the plain name of a file in the mirror",
		    STR_ARG(name));
	file->size = (uint64_t)size;
	if (size <= 0 ||
	    !text_read(json_get_str(entry, "sha256"), file->sha256,
		DIGEST_HEX_SIZE - 1, DIGEST_HEX_SIZE, HEX_DIGITS) ||
	    !text_read(json_get_str(entry, "mark"), file->mark, MARK_LENGTH,
		MARK_LENGTH + 1, HEX_DIGITS))
		return error_set(err, STATUS_REJECTED,
		    "%s lacks a valid size, sha256 or mark", file->name);
	return STATUS_OK;
}

static enum status
list_read(const json_t *root, const char *name, struct manifest_list *list,
    struct error *err)
{
	const json_t *array = json_object_get(root, name);
	struct manifest_file file;

	if (!json_is_array(array))
		return error_set(
		    err, STATUS_REJECTED, "it has no list '%s'", name);
	if (json_array_size(array) > LIMIT_MANIFEST_FILES)
		return error_set(err, STATUS_REJECTED,
		    "it lists more files than the limit of %d",
		    LIMIT_MANIFEST_FILES);
	for (size_t i = 0; i < json_array_size(array); i++) {
		if (entry_read(json_array_get(array, i), &file, err) !=
		    STATUS_OK)
			return err->status;
		manifest_list_add(list, &file);
	}
	return STATUS_OK;
}

static enum status
root_read(const json_t *root, struct manifest *manifest, struct error *err)
{
	json_int_t format = json_integer_value(json_object_get(root, "format"));

	if (!str_is(json_get_str(root, "manifest_type"), TYPE) || format < 1)
		return error_set(err, STATUS_REJECTED,
		    "it is not a manifest that 'pith export --packs' wrote");
	if (format > FORMAT)
		return error_set(err, STATUS_REJECTED,
		    "it is in format %lld, and this pith reads format %d; upgrade pith",
		    (long long)format, FORMAT);
	if (list_read(root, "packs", &manifest->packs, err) != STATUS_OK)
		return err->status;
	return list_read(root, "index", &manifest->index, err);
}

enum status
manifest_parse(struct manifest *manifest, struct str text, struct error *err)
{
	struct json_doc doc;
	enum status status = json_doc_parse(&doc, text, err);

	if (status == STATUS_OK)
		status = root_read(doc.root, manifest, err);
	json_doc_free(&doc);
	return status;
}

static void
list_write(struct json_writer *json, const char *name,
    const struct manifest_list *list)
{
	json_open_array(json, name);
	for (size_t i = 0; i < list->count; i++) {
		const struct manifest_file *file = &list->files[i];

		json_open_object(json, NULL);
		json_put_cstr(json, "name", file->name);
		json_put_uint(json, "size", file->size);
		json_put_cstr(json, "sha256", file->sha256);
		json_put_cstr(json, "mark", file->mark);
		json_close_object(json);
	}
	json_close_array(json);
}

void
manifest_write(const struct manifest *manifest, struct buf *out)
{
	struct json_writer json = { .out = out, .spread = 2 };

	json_open_object(&json, NULL);
	json_put_cstr(&json, "manifest_type", TYPE);
	json_put_uint(&json, "format", FORMAT);
	list_write(&json, "packs", &manifest->packs);
	list_write(&json, "index", &manifest->index);
	json_close_object(&json);
	buf_add_byte(out, '\n');
}
