/* OAI-PMH with arXiv's arXivRaw metadata: requests out, papers in.  No I/O. */

#ifndef PITH_ARXIV_OAI_H
#define PITH_ARXIV_OAI_H

#include "arxiv/paper.h"
#include "base/buf.h"
#include "base/error.h"

/* These append a request's URL.  set and from may be NULL. */
void oai_url_get(struct buf *url, const char *base, struct str id);
void oai_url_list(
    struct buf *url, const char *base, const char *set, const char *from);
void oai_url_resume(struct buf *url, const char *base, struct str token);

/* The protocol's own errors, which arrive with HTTP 200. */
enum oai_outcome {
	OAI_RECORDS,
	OAI_NO_SUCH_ID,
	OAI_NO_RECORDS,
	OAI_BAD_TOKEN,
	OAI_BAD_ARGUMENT /* this one is also a failure */
};

struct oai_page {
	enum oai_outcome outcome;
	int64_t response_date; /* by the server's clock; 0 if missing */
	uint64_t list_size;    /* of the whole list; 0 if unknown */
	struct buf token;      /* empty on the last page; the caller frees it */
};

/*
 * Called for each record.  why is NULL unless the record is unusable; paper
 * then has only the id that it claims, which may be empty or invalid.
 */
typedef void oai_visit(
    const struct paper *paper, const struct error *why, void *arg);

/*
 * Reads one answer.  Fails with STATUS_NETWORK if it is not whole, well-formed
 * OAI-PMH, or holds an error that is no mere outcome; records may have been
 * visited by then.  page is overwritten either way.
 */
enum status oai_read(struct str xml, struct oai_page *page, oai_visit *visit,
    void *arg, struct error *err);

/*
 * arXiv passes on the control characters that authors type, and one of them
 * spoils a whole page.  This cuts out such records, and visits each with why.
 */
void oai_drop_malformed(struct buf *xml, oai_visit *visit, void *arg);

/*
 * Reads the answer to oai_url_get, and gives the paper to keep.  Fails with
 * STATUS_NOT_FOUND if arXiv has no such paper, or else STATUS_NETWORK.
 */
enum status oai_read_one(struct str xml, struct str id,
    void (*keep)(const struct paper *paper, void *arg), void *arg,
    struct error *err);

#endif
