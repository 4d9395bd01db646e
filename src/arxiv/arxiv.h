/*
 * What arXiv says of a paper, and reading that from its snapshot and from
 * OAI-PMH.  None of it is signed.  Nothing here does I/O.
 */

#ifndef PITH_ARXIV_ARXIV_H
#define PITH_ARXIV_ARXIV_H

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"

/* arXiv asks every client to show this. */
#define ARXIV_THANKS \
	"Thank you to arXiv for use of its open access interoperability."

#define PAPER_MAX_VERSION 9999

/* The strings are borrowed, and their white space is collapsed. */
struct paper {
	struct str id;
	bool deleted;         /* then only id and updated are set */
	unsigned version;     /* the latest */
	unsigned year;        /* of the first version, as in the full number */
	struct digest digest; /* computed; only NUMBER_BYTES of it are kept */
	int64_t updated; /* when arXiv last changed the entry; 0 if unknown */
	int64_t asked;   /* when arXiv was asked about it alone; 0 if never */
	struct str title;
	struct str authors; /* in the paper's order; free text; may be empty */
	struct str dois; /* the publishers', lower case, separated by spaces */
	/*
	 * The rest is known only if detailed is set.  An entry that came from
	 * a format 1 index lacks it until the paper is loaded again.
	 */
	bool detailed;
	bool withdrawn;         /* its latest version is a withdrawal */
	int64_t submitted;      /* the date of the first version */
	int64_t revised;        /* that of the latest; 0 if unknown */
	struct str journal_ref; /* free text; may be empty */
	/* The digest with an empty licence, as the registry may have it. */
	struct digest unlicensed;
};

/* A paper as either source spells it.  What is missing is STR_NONE. */
struct paper_fields {
	struct str id, title, abstract, categories;
	struct str submitted; /* the date of the first version */
	unsigned version;     /* the latest */
	struct str license, authors, doi, updated; /* optional */
	struct str revised, journal_ref, comments; /* these too */
	struct str source_type; /* of the latest version; only OAI-PMH has it */
};

/* The copy's strings borrow from hold, which is overwritten. */
void paper_copy(struct paper *to, const struct paper *from, struct buf *hold);

/* The number in a label such as "v2"; 0 if it is no such label. */
unsigned paper_version(struct str label);

/*
 * Computes a paper's number.  The fields are UTF-8.  paper borrows from hold,
 * which is overwritten.  Fails with STATUS_INVALID.
 */
enum status paper_make(const struct paper_fields *fields, struct paper *paper,
    struct buf *hold, struct error *err);

/* Makes the paper for a deleted record.  It borrows from fields. */
enum status paper_make_deleted(
    const struct paper_fields *fields, struct paper *paper, struct error *err);

/* As paper_make, from one line of the snapshot. */
enum status snapshot_read_line(
    struct str line, struct paper *paper, struct buf *hold, struct error *err);

/* OAI-PMH, with arXiv's arXivRaw metadata. */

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
 * OAI-PMH, or holds an error that enum oai_outcome lacks; records may have been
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

/* XML, as both OAI-PMH and arXiv's search answer, in bounded memory. */

#define XML_MAX_DEPTH 32

/*
 * Names come without their namespace prefix, and text as UTF-8, in pieces.
 * When open or close fails, nothing more is called.
 */
struct xml_handler {
	enum status (*open)(const char *name, const char **attributes,
	    void *arg, struct error *err);
	enum status (*close)(void *arg, struct error *err);
	void (*text)(struct str text, void *arg);
};

/*
 * Its own failures are STATUS_NETWORK, as XML only ever comes from there.  With
 * no handler, it only checks that xml is well formed.
 */
enum status xml_read(struct str xml, const struct xml_handler *handler,
    void *arg, struct error *err);

/* STR_NONE if there is no such attribute. */
struct str xml_attribute(const char **attributes, const char *name);

#endif
