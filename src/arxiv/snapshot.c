/* Reads one line of arXiv's metadata snapshot, which is a JSON object. */
#include "arxiv/arxiv.h"
#include "base/json.h"

static enum status
versions_read(
    const json_t *versions, struct paper_fields *fields, struct error *err)
{
	for (size_t i = 0; i < json_array_size(versions); i++) {
		const json_t *item = json_array_get(versions, i);
		unsigned n = paper_version(json_get_str(item, "version"));

		/*
		 * An unreadable version is an error, not skipped: it may be the
		 * latest, and the number depends on that.
		 */
		if (n == 0)
			return error_set(err, STATUS_INVALID,
			    "%.*s has a version without a label such as 'v1'",
			    STR_ARG(fields->id));
		if (n == 1)
			fields->submitted = json_get_str(item, "created");
		if (n > fields->version) {
			fields->version = n;
			fields->revised = json_get_str(item, "created");
		}
	}
	return STATUS_OK;
}

static enum status
fields_read(const json_t *root, struct paper_fields *fields, struct error *err)
{
	const json_t *license = json_object_get(root, "license");

	*fields = (struct paper_fields){
		.id = json_get_str(root, "id"),
		.title = json_get_str(root, "title"),
		.abstract = json_get_str(root, "abstract"),
		.categories = json_get_str(root, "categories"),
		.license = json_str(license),
		.authors = json_get_str(root, "authors"),
		.doi = json_get_str(root, "doi"),
		.updated = json_get_str(root, "update_date"),
		.journal_ref = json_get_str(root, "journal-ref"),
		.comments = json_get_str(root, "comments"),
	};
	if (!json_is_object(root))
		return error_set(err, STATUS_INVALID, "not a JSON object");
	if (json_is_number(json_object_get(root, "id")))
		return error_set(err, STATUS_INVALID,
		    "its id has been made a number, which loses zeros; use the snapshot as arXiv publishes it");
	if (license != NULL && !json_is_null(license) &&
	    !json_is_string(license))
		return error_set(err, STATUS_INVALID,
		    "%.*s has a license that is not text", STR_ARG(fields->id));
	return versions_read(json_object_get(root, "versions"), fields, err);
}

/*
 * Removes the JSON parser's "line 1", as the caller names the line of the file.
 */
static enum status
parse_error_adapt(struct error *err)
{
	static const char noise[] = "line 1, ";
	char *at = strstr(err->text, noise);

	if (at != NULL)
		memmove(at, at + strlen(noise), strlen(at + strlen(noise)) + 1);
	return err->status = STATUS_INVALID;
}

enum status
snapshot_read_line(
    struct str line, struct paper *paper, struct buf *hold, struct error *err)
{
	struct paper_fields fields;
	struct json_doc doc;
	enum status status;

	if (json_doc_parse(&doc, line, err) != STATUS_OK)
		status = parse_error_adapt(err);
	else if ((status = fields_read(doc.root, &fields, err)) == STATUS_OK)
		status = paper_make(&fields, paper, hold, err);
	json_doc_free(&doc);
	return status;
}
