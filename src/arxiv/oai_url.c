/* The URLs of OAI-PMH requests. */
#include "arxiv/oai.h"
#include "base/text.h"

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

/*
 * A token is opaque, so its own percent signs are encoded like anything else.
 */
void
oai_url_resume(struct buf *url, const char *base, struct str token)
{
	url_begin(url, base, "ListRecords");
	argument_add(url, "&resumptionToken=", token);
}
