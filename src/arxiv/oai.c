/* OAI-PMH: the URLs of its requests, and the papers in its answers. */
#include "arxiv/arxiv.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"

/* The text kept of one record: as much as its line in a snapshot may hold. */
#define MAX_TEXT LIMIT_SNAPSHOT_LINE_BYTES

enum node {
	/* The elements whose text is kept: those of a record, then others. */
	NODE_IDENTIFIER,
	NODE_DATESTAMP,
	NODE_ID,
	NODE_DATE,
	NODE_LATEST_DATE,
	NODE_SOURCE_TYPE,
	NODE_COMMENTS,
	NODE_JOURNAL_REF,
	NODE_TITLE,
	NODE_AUTHORS,
	NODE_CATEGORIES,
	NODE_LICENSE,
	NODE_DOI,
	NODE_ABSTRACT,
	NODE_RESPONSE_DATE,
	NODE_ERROR,
	NODE_TOKEN,
	TEXT_NODES,

	NODE_DOCUMENT,
	NODE_ROOT,
	NODE_VERB,
	NODE_RECORD,
	NODE_HEADER,
	NODE_METADATA,
	NODE_RAW,
	NODE_VERSION,
	NODE_OTHER
};

static const struct {
	const char *name;
	enum node parent, node;
} grammar[] = {
	{ "OAI-PMH", NODE_DOCUMENT, NODE_ROOT },
	{ "responseDate", NODE_ROOT, NODE_RESPONSE_DATE },
	{ "error", NODE_ROOT, NODE_ERROR },
	{ "GetRecord", NODE_ROOT, NODE_VERB },
	{ "ListRecords", NODE_ROOT, NODE_VERB },
	{ "resumptionToken", NODE_VERB, NODE_TOKEN },
	{ "record", NODE_VERB, NODE_RECORD },
	{ "header", NODE_RECORD, NODE_HEADER },
	{ "identifier", NODE_HEADER, NODE_IDENTIFIER },
	{ "datestamp", NODE_HEADER, NODE_DATESTAMP },
	{ "metadata", NODE_RECORD, NODE_METADATA },
	{ "arXivRaw", NODE_METADATA, NODE_RAW },
	{ "id", NODE_RAW, NODE_ID },
	{ "version", NODE_RAW, NODE_VERSION },
	{ "date", NODE_VERSION, NODE_DATE },
	{ "source_type", NODE_VERSION, NODE_SOURCE_TYPE },
	{ "comments", NODE_RAW, NODE_COMMENTS },
	{ "journal-ref", NODE_RAW, NODE_JOURNAL_REF },
	{ "title", NODE_RAW, NODE_TITLE },
	{ "authors", NODE_RAW, NODE_AUTHORS },
	{ "categories", NODE_RAW, NODE_CATEGORIES },
	{ "license", NODE_RAW, NODE_LICENSE },
	{ "doi", NODE_RAW, NODE_DOI },
	{ "abstract", NODE_RAW, NODE_ABSTRACT },
};

static const struct {
	const char *code;
	enum oai_outcome outcome;
} outcomes[] = {
	{ "idDoesNotExist", OAI_NO_SUCH_ID },
	{ "noRecordsMatch", OAI_NO_RECORDS },
	{ "badResumptionToken", OAI_BAD_TOKEN },
};

/* What is known of the open record, or between records, of the open element. */
struct gathered {
	struct buf text[TEXT_NODES]; /* ptr is NULL until the element is met */
	size_t bytes;
	bool deleted, has_raw, bad_version;
	unsigned version, latest;
};

struct oai_reader {
	struct oai_page *page;
	oai_visit *visit;
	void *arg;
	enum node path[XML_MAX_DEPTH + 1];
	size_t depth;
	bool answered; /* there was a verb or an error */
	struct gathered got;
	struct buf code; /* of the open error */
	struct buf hold;
};

static void
gathered_clear(struct gathered *got)
{
	for (size_t i = 0; i < TEXT_NODES; i++)
		buf_free(&got->text[i]);
	*got = (struct gathered){ 0 };
}

static struct str
text_of(const struct gathered *got, enum node node)
{
	return str_make(got->text[node].ptr, got->text[node].len);
}

/* The id in the record's header. */
static struct str
record_id(const struct gathered *got)
{
	struct str id = str_trim(text_of(got, NODE_IDENTIFIER));

	str_take_ci(&id, "oai:arXiv.org:");
	return id;
}

static enum status
record_read(struct oai_reader *r, struct paper *paper, struct error *err)
{
	const struct gathered *got = &r->got;
	struct str named = record_id(got);
	struct paper_fields fields = {
		.id = str_trim(text_of(got, NODE_ID)),
		.title = text_of(got, NODE_TITLE),
		.abstract = text_of(got, NODE_ABSTRACT),
		.categories = text_of(got, NODE_CATEGORIES),
		.submitted = text_of(got, NODE_DATE),
		.version = got->latest,
		.license = text_of(got, NODE_LICENSE),
		.authors = text_of(got, NODE_AUTHORS),
		.doi = text_of(got, NODE_DOI),
		.updated = text_of(got, NODE_DATESTAMP),
		.revised = text_of(got, NODE_LATEST_DATE),
		.journal_ref = text_of(got, NODE_JOURNAL_REF),
		.comments = text_of(got, NODE_COMMENTS),
		.source_type = text_of(got, NODE_SOURCE_TYPE),
	};

	if (got->bytes > MAX_TEXT)
		return error_set(err, STATUS_INVALID,
		    "%.*s is longer than the limit of %zu MiB", STR_ARG(named),
		    MAX_TEXT / MIB);
	if (got->deleted) {
		fields.id = named;
		return paper_make_deleted(&fields, paper, err);
	}
	if (!got->has_raw)
		return error_set(err, STATUS_INVALID,
		    "%.*s has no arXivRaw metadata", STR_ARG(named));
	if (named.len > 0 && !str_eq(named, fields.id))
		return error_set(err, STATUS_INVALID,
		    "%.*s has the metadata of '%.*s'", STR_ARG(named),
		    STR_ARG(fields.id));
	if (got->bad_version)
		return error_set(err, STATUS_INVALID,
		    "%.*s has a version without a label such as 'v1'",
		    STR_ARG(fields.id));
	return paper_make(&fields, paper, &r->hold, err);
}

static void
record_close(struct oai_reader *r)
{
	struct paper paper;
	struct error why;

	if (record_read(r, &paper, &why) == STATUS_OK) {
		r->visit(&paper, NULL, r->arg);
		return;
	}
	paper = (struct paper){ .id = record_id(&r->got) };
	r->visit(&paper, &why, r->arg);
}

static enum status
error_close(struct oai_reader *r, struct error *err)
{
	struct str text = str_trim(text_of(&r->got, NODE_ERROR));

	for (size_t i = 0; i < COUNT(outcomes); i++)
		if (str_is(buf_str(&r->code), outcomes[i].code)) {
			r->page->outcome = outcomes[i].outcome;
			return STATUS_OK;
		}
	if (str_is(buf_str(&r->code), "badArgument"))
		r->page->outcome = OAI_BAD_ARGUMENT;
	return error_set(err, STATUS_NETWORK,
	    "the answer is the OAI-PMH error '%.*s': %.*s",
	    STR_ARG(buf_str(&r->code)), STR_ARG(text));
}

/* Of the versions, only the first and the latest so far are of interest. */
static enum node
version_node(const struct gathered *got, enum node node)
{
	if (node == NODE_DATE && got->version == 1)
		return node;
	if (got->version != got->latest)
		return NODE_OTHER;
	return node == NODE_DATE ? NODE_LATEST_DATE : node;
}

static enum node
node_find(const struct oai_reader *r, const char *name)
{
	for (size_t i = 0; i < COUNT(grammar); i++)
		if (grammar[i].parent == r->path[r->depth] &&
		    strcmp(grammar[i].name, name) == 0)
			return grammar[i].parent == NODE_VERSION
			    ? version_node(&r->got, grammar[i].node)
			    : grammar[i].node;
	return NODE_OTHER;
}

static void
attributes_read(struct oai_reader *r, enum node node, const char **attributes)
{
	struct gathered *got = &r->got;

	if (node == NODE_HEADER) {
		got->deleted =
		    str_is(xml_attribute(attributes, "status"), "deleted");
	} else if (node == NODE_VERSION) {
		got->version =
		    paper_version(xml_attribute(attributes, "version"));
		got->bad_version |= got->version == 0;
		if (got->version > got->latest) {
			got->latest = got->version;
			buf_free(&got->text[NODE_LATEST_DATE]);
			buf_free(&got->text[NODE_SOURCE_TYPE]);
		}
	} else if (node == NODE_ERROR) {
		buf_set(&r->code, xml_attribute(attributes, "code"));
	} else if (node == NODE_TOKEN &&
	    !str_to_uint(xml_attribute(attributes, "completeListSize"),
		UINT32_MAX, &r->page->list_size)) {
		r->page->list_size = 0;
	}
}

/* Text within markup that is unknown belongs to the element around it. */
static void
on_text(struct str text, void *arg)
{
	struct oai_reader *r = arg;
	size_t depth = r->depth;

	while (r->path[depth] == NODE_OTHER)
		depth--;
	if (r->path[depth] < TEXT_NODES &&
	    (r->got.bytes += text.len) <= MAX_TEXT)
		buf_add(&r->got.text[r->path[depth]], text);
}

static enum status
on_open(const char *name, const char **attributes, void *arg, struct error *err)
{
	struct oai_reader *r = arg;
	enum node node = node_find(r, name);

	if (r->depth == 0 && node != NODE_ROOT)
		return error_set(err, STATUS_NETWORK,
		    "the answer is not OAI-PMH: it starts with <%.*s>",
		    STR_ARG(str_from(name)));
	r->path[++r->depth] = node;
	r->answered |= node == NODE_VERB || node == NODE_ERROR;
	r->got.has_raw |= node == NODE_RAW;
	attributes_read(r, node, attributes);
	if (node < TEXT_NODES && r->got.text[node].ptr != NULL)
		on_text(STR(" "), r); /* a second <doi>, say */
	else if (node < TEXT_NODES)
		buf_reserve(&r->got.text[node], 1);
	return STATUS_OK;
}

static enum status
on_close(void *arg, struct error *err)
{
	struct oai_reader *r = arg;
	enum node node = r->path[r->depth--];
	enum status status = STATUS_OK;

	switch (node) {
	case NODE_RECORD:
		record_close(r);
		break;
	case NODE_ERROR:
		status = error_close(r, err);
		break;
	case NODE_RESPONSE_DATE:
		if (!timestamp_parse(str_trim(text_of(&r->got, node)),
			&r->page->response_date))
			r->page->response_date = 0;
		break;
	case NODE_TOKEN:
		if (r->got.bytes > MAX_TEXT)
			return error_set(err, STATUS_NETWORK,
			    "the answer's resumption token is too long");
		buf_set(&r->page->token, str_trim(text_of(&r->got, node)));
		break;
	default:
		return STATUS_OK;
	}
	gathered_clear(&r->got);
	return status;
}

enum status
oai_read(struct str xml, struct oai_page *page, oai_visit *visit, void *arg,
    struct error *err)
{
	static const struct xml_handler handler = { on_open, on_close,
		on_text };
	struct oai_reader r = { .page = page,
		.visit = visit,
		.arg = arg,
		.path = { NODE_DOCUMENT } };
	enum status status;

	*page = (struct oai_page){ .outcome = OAI_RECORDS };
	status = xml_read(xml, &handler, &r, err);
	if (status == STATUS_OK && !r.answered)
		status = error_set(err, STATUS_NETWORK,
		    "the answer holds neither records nor an error");
	gathered_clear(&r.got);
	buf_free(&r.code);
	buf_free(&r.hold);
	return status;
}

/* Removes what precedes the next record, and returns it. */
static struct str
record_seek(struct str *xml)
{
	struct str before = str_head(*xml, str_find(*xml, STR("<record>")));

	*xml = str_skip(*xml, before.len);
	return before;
}

static void
malformed_report(
    struct str record, struct error *why, oai_visit *visit, void *arg)
{
	struct str id =
	    str_skip(record, str_find(record, STR("oai:arXiv.org:")));

	str_take_ci(&id, "oai:arXiv.org:");
	id = str_cut(&id, '<');
	error_set(why, STATUS_INVALID, "%.*s is not well-formed XML",
	    STR_ARG(id.len > 0 ? id : STR("a record")));
	visit(&(struct paper){ .id = id }, why, arg);
}

void
oai_drop_malformed(struct buf *xml, oai_visit *visit, void *arg)
{
	const struct str end = STR("</record>");
	struct str rest = buf_str(xml);
	struct buf kept = { 0 };
	struct error why;

	if (xml_read(rest, NULL, NULL, &why) == STATUS_OK)
		return;
	for (;;) {
		struct str record;

		buf_add(&kept, record_seek(&rest));
		record = str_head(rest, str_find(rest, end));
		if (record.len == rest.len)
			break;
		record.len += end.len;
		rest = str_skip(rest, record.len);
		if (xml_read(record, NULL, NULL, &why) == STATUS_OK)
			buf_add(&kept, record);
		else
			malformed_report(record, &why, visit, arg);
	}
	buf_add(&kept, rest);
	buf_free(xml);
	*xml = kept;
}

/* The one paper that a GetRecord answer should hold. */
struct wanted {
	struct str id;
	void (*keep)(const struct paper *paper, void *arg);
	void *arg;
	struct error outcome;
};

static void
wanted_visit(const struct paper *paper, const struct error *why, void *arg)
{
	struct wanted *w = arg;

	if (w->outcome.status == STATUS_OK)
		return;
	if (why != NULL) {
		error_set(&w->outcome, STATUS_NETWORK, "%s", why->text);
	} else if (str_eq(paper->id, w->id) && paper->deleted) {
		error_set(&w->outcome, STATUS_NOT_FOUND,
		    "arXiv has deleted this record");
	} else if (str_eq(paper->id, w->id)) {
		w->keep(paper, w->arg);
		w->outcome.status = STATUS_OK;
	}
}

enum status
oai_read_one(struct str xml, struct str id,
    void (*keep)(const struct paper *paper, void *arg), void *arg,
    struct error *err)
{
	struct wanted w = { .id = id, .keep = keep, .arg = arg };
	struct oai_page page;
	enum status status;

	error_set(&w.outcome, STATUS_NETWORK,
	    "arXiv's answer is not about this paper; check --arxiv");
	status = oai_read(xml, &page, wanted_visit, &w, err);
	buf_free(&page.token);
	if (status != STATUS_OK)
		return status;
	if (page.outcome == OAI_NO_SUCH_ID)
		return error_set(
		    err, STATUS_NOT_FOUND, "arXiv has no such paper");
	*err = w.outcome;
	return err->status;
}

static void
url_begin(struct buf *url, const char *base, const char *verb)
{
	buf_printf(url, "%s%cverb=%s", base,
	    strchr(base, '?') != NULL ? '&' : '?', verb);
}

static void
argument_add(struct buf *url, const char *start, struct str value)
{
	if (value.ptr == NULL)
		return;
	buf_add_cstr(url, start);
	text_add_percent(url, value, ":/");
}

void
oai_url_get(struct buf *url, const char *base, struct str id)
{
	url_begin(url, base, "GetRecord");
	argument_add(url, "&identifier=oai:arXiv.org:", id);
	buf_add_cstr(url, "&metadataPrefix=arXivRaw");
}

void
oai_url_list(
    struct buf *url, const char *base, const char *set, const char *from)
{
	url_begin(url, base, "ListRecords");
	buf_add_cstr(url, "&metadataPrefix=arXivRaw");
	argument_add(url, "&set=", str_from(set));
	argument_add(url, "&from=", str_from(from));
}

/* A token is opaque, so its own percent signs are encoded too. */
void
oai_url_resume(struct buf *url, const char *base, struct str token)
{
	url_begin(url, base, "ListRecords");
	argument_add(url, "&resumptionToken=", token);
}
