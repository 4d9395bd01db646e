/* The answer about a single paper. */
#include "arxiv/oai.h"

struct wanted {
	struct str id;
	void (*keep)(const struct paper *paper, void *arg);
	void *arg;
	struct error outcome;
};

static void
record_visit(const struct paper *paper, const struct error *why, void *arg)
{
	struct wanted *w = arg;

	if (w->outcome.status == STATUS_OK)
		return;
	if (paper == NULL) {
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
	status = oai_read(xml, &page, record_visit, &w, err);
	buf_free(&page.token);
	if (status != STATUS_OK)
		return status;
	if (page.outcome == OAI_NO_SUCH_ID)
		return error_set(
		    err, STATUS_NOT_FOUND, "arXiv has no such paper");
	*err = w.outcome;
	return err->status;
}
