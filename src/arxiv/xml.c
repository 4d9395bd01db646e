/* Runs expat within a budget of memory and depth, and words its errors. */
#include <expat.h>
#include <stdlib.h>

#include "arxiv/arxiv.h"
#include "base/limits.h"

/* expat copies what it is given, so it is given a little at a time. */
#define STEP (256 * KIB)

/*
 * All that expat may ask for in one document.  It reuses its blocks, so only a
 * huge tag or an endless supply of new names comes near this.
 */
#define MEMORY_BUDGET (16 * MIB)

struct xml_reading {
	XML_Parser parser;
	const struct xml_handler *handler;
	void *arg;
	unsigned depth;
	enum status status;
	struct error *err;
};

/* Per thread, because expat passes its allocator no context. */
static _Thread_local size_t memory_left;

static void *
budget_realloc(void *ptr, size_t size)
{
	if (size > memory_left)
		return NULL;
	memory_left -= size;
	return realloc(ptr, size);
}

static void *
budget_malloc(size_t size)
{
	return budget_realloc(NULL, size);
}

static void
status_set(struct xml_reading *r, enum status status)
{
	r->status = status;
	if (status != STATUS_OK)
		XML_StopParser(r->parser, XML_FALSE);
}

static void XMLCALL
on_open(void *arg, const char *name, const char **attributes)
{
	const char *colon = strchr(name, ':');
	struct xml_reading *r = arg;

	if (r->status != STATUS_OK)
		return;
	if (++r->depth > XML_MAX_DEPTH)
		status_set(r,
		    error_set(r->err, STATUS_NETWORK,
			"the answer is nested deeper than the limit of %d",
			XML_MAX_DEPTH));
	else
		status_set(r,
		    r->handler->open(colon != NULL ? colon + 1 : name,
			attributes, r->arg, r->err));
}

static void XMLCALL
on_close(void *arg, const char *name)
{
	struct xml_reading *r = arg;

	(void)name;
	r->depth--;
	if (r->status == STATUS_OK)
		status_set(r, r->handler->close(r->arg, r->err));
}

static void XMLCALL
on_text(void *arg, const char *text, int len)
{
	struct xml_reading *r = arg;

	if (r->status == STATUS_OK)
		r->handler->text(str_make(text, (size_t)len), r->arg);
}

/* Refusing every DOCTYPE rules out entities, which are declared inside one. */
static void XMLCALL
on_doctype(void *arg, const char *name, const char *system_id,
    const char *public_id, int has_subset)
{
	struct xml_reading *r = arg;

	(void)system_id;
	(void)public_id;
	(void)has_subset;
	status_set(r,
	    error_set(r->err, STATUS_NETWORK, "%s",
		str_is_ci(str_from(name), "html")
		    ? "the answer is a web page, perhaps one for signing in"
		    : "the answer has a DOCTYPE, which is never accepted"));
}

static enum status
fault_report(const struct xml_reading *r)
{
	enum XML_Error code = XML_GetErrorCode(r->parser);

	switch (code) {
	case XML_ERROR_NO_MEMORY:
		return error_set(r->err, STATUS_NETWORK,
		    "the answer's markup needs more than the limit of %zu MiB",
		    MEMORY_BUDGET / MIB);
	case XML_ERROR_NO_ELEMENTS:
	case XML_ERROR_UNCLOSED_TOKEN:
	case XML_ERROR_PARTIAL_CHAR:
	case XML_ERROR_UNCLOSED_CDATA_SECTION:
		return error_set(
		    r->err, STATUS_NETWORK, "the answer is cut short");
	default:
		return error_set(r->err, STATUS_NETWORK,
		    "the answer is not well-formed XML: %s, at line %lu",
		    XML_ErrorString(code),
		    (unsigned long)XML_GetCurrentLineNumber(r->parser));
	}
}

enum status
xml_read(struct str xml, const struct xml_handler *handler, void *arg,
    struct error *err)
{
	static const XML_Memory_Handling_Suite memory = { budget_malloc,
		budget_realloc, free };
	struct xml_reading r = { .handler = handler, .arg = arg, .err = err };

	memory_left = MEMORY_BUDGET;
	if ((r.parser = XML_ParserCreate_MM(NULL, &memory, NULL)) == NULL)
		alloc_fail();
	XML_SetUserData(r.parser, &r);
	if (handler != NULL) {
		XML_SetElementHandler(r.parser, on_open, on_close);
		XML_SetCharacterDataHandler(r.parser, on_text);
	}
	XML_SetStartDoctypeDeclHandler(r.parser, on_doctype);
	do {
		size_t n = xml.len < STEP ? xml.len : STEP;

		if (XML_Parse(r.parser, xml.ptr, (int)n, n == xml.len) !=
			XML_STATUS_OK &&
		    r.status == STATUS_OK)
			r.status = fault_report(&r);
		xml = str_skip(xml, n);
	} while (r.status == STATUS_OK && xml.len > 0);
	XML_ParserFree(r.parser);
	return r.status;
}

struct str
xml_attribute(const char **attributes, const char *name)
{
	for (; attributes[0] != NULL; attributes += 2)
		if (strcmp(attributes[0], name) == 0)
			return str_from(attributes[1]);
	return STR_NONE;
}
