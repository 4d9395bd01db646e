/*
 * The catalogs: outside services that describe published works, and know which
 * arXiv paper a DOI or a title names.  Nothing that they say is signed, so it
 * is only ever a proposal for the judge.
 *
 * To add one, write a file that defines its struct catalog, and add a row to
 * CATALOG_LIST.  Its flag, variable, setting and trial by doctor follow.
 */

#ifndef PITH_CATALOG_CATALOG_H
#define PITH_CATALOG_CATALOG_H

#include <jansson.h>

#include "index/index.h"
#include "match/judge.h"
#include "net/net.h"

/*
 * Every catalog, in the order of asking: its id, the struct that its file
 * defines, its flag and setting, its variable, and its line of help.
 */
/* clang-format off */
#define CATALOG_LIST(X) \
	X(CROSSREF, crossref, "crossref", "PITH_CROSSREF", \
	    "Crossref, asked about DOIs and references") \
	X(DATACITE, datacite, "datacite", "PITH_DATACITE", \
	    "DataCite, asked about DOIs and titles") \
	X(OPENALEX, openalex, "openalex", "PITH_OPENALEX", \
	    "OpenAlex, asked about publishers' DOIs") \
	X(SEMANTIC_SCHOLAR, semantic_scholar, "semantic-scholar", \
	    "PITH_SEMANTIC_SCHOLAR", "asked about DOIs and titles") \
	X(ARXIV_SEARCH, arxiv_search, "arxiv-search", "PITH_ARXIV_SEARCH", \
	    "arXiv's search API, asked about titles")

#define CATALOG_ID(id, symbol, flag, variable, help) CATALOG_##id,
enum catalog_id {
	CATALOG_LIST(CATALOG_ID)
	CATALOG_COUNT
};
/* clang-format on */

/* The strings must outlive the catalogs. */
struct catalog_options {
	/* Base URLs with no final slash; NULL if off, as all are offline. */
	const char *urls[CATALOG_COUNT];
	const char *keys[CATALOG_COUNT]; /* any may be NULL */
	const char *mailto;              /* the user's address, or NULL */
	bool off, offline;
	/* Have every DOI described, even one whose paper is known. */
	bool describe;
	/* Also ask whether it was retracted, and whether it exists at all. */
	bool retractions;
};

enum question {
	QUESTION_DOI,      /* which work has this DOI, and is it on arXiv? */
	QUESTION_PREPRINT, /* which arXiv papers list this DOI? */
	QUESTION_AGENCY,   /* who registered it?  Answered as a publisher */
	QUESTION_TITLE,    /* which works have this title? */
	QUESTION_CITATION, /* which works may this whole reference mean? */
	QUESTION_COUNT
};

/* Copies of works, each of which stays where it is.  Zero it first. */
struct listing {
	struct work **works;
	size_t count;
};

/* Adds a copy of work, and returns it. */
const struct work *listing_keep(
    struct listing *listing, const struct work *work);
void listing_free(struct listing *listing);

/* The work with that arXiv id, or NULL. */
const struct work *listing_find(
    const struct listing *listing, struct str arxiv);

/* Whether work lists a DOI, which is in normal form. */
bool work_has_doi(const struct work *work, struct str doi);

/* How a catalog is asked one kind of question. */
struct catalog_route {
	/* Appends what follows the base URL.  NULL if it cannot be asked. */
	void (*path)(struct buf *url, struct str text);
	/* One of these reads the answer; false if it has the wrong shape. */
	bool (*read_json)(const json_t *root, struct listing *listing);
	bool (*read_text)(struct str body, struct listing *listing);
	bool miss_is_404;
	bool is_query; /* it is held to the slower pace of queries */
};

/* A service's published limits.  Times are the least between two requests. */
struct catalog_rate {
	int64_t interval; /* 0 if it shares the pace of arXiv's OAI-PMH */
	int64_t query_interval;
	unsigned most_active; /* requests in flight; 0 for no special limit */
	unsigned burst;       /* requests that may go ahead of the pace */
};

/* One service. */
struct catalog {
	const char *name;  /* its flag, without the dashes */
	const char *label; /* in messages */
	const char *default_url;
	/* Catalogs that one release adds share a number, the next one up. */
	unsigned generation;
	const char *key_header, *key_variable; /* NULL if it takes no key */
	/* The second applies with --mailto; if it is zero, that is not sent. */
	struct catalog_rate rate, mailto_rate;
	bool mailto_in_url; /* as well as in the User-Agent */
	bool errors_are_html;

	/* It often refuses users who have no key, so it is asked last. */
	bool throttled;
	/* It registers DOIs, so it has their publishers' own metadata. */
	bool is_agency;
	/* It has arXiv's own metadata, and lists every paper with a title. */
	bool speaks_for_arxiv;
	bool knows_retractions;

	struct catalog_route routes[QUESTION_COUNT];
	/* QUESTION_DOI for several, which are separated by spaces. */
	struct catalog_route batch;
};

extern const struct catalog *const catalogs[CATALOG_COUNT];

/* The catalog of that name, as a work gives it, and what messages call it. */
const struct catalog *catalog_find(const char *name);
const char *catalog_label(const char *name);

/* Asks the catalogs for one run, and remembers their answers in the index. */
struct inquirer;

/*
 * Keeps its arguments.  arxiv is the policy of OAI-PMH.  An answer older than
 * max_age is sought again: 0 for a refresh, negative for the usual rule.
 */
struct inquirer *inquirer_new(const struct catalog_options *options,
    struct index *index, struct net *net, const struct policy *arxiv,
    int64_t max_age);

/* Call it after net_free. */
void inquirer_free(struct inquirer *inquirer);

/* Whether a catalog that takes such a question is on; or one of arXiv's. */
bool inquirer_can_ask(
    const struct inquirer *inquirer, enum question question, bool for_arxiv);

/* The last failure of the index, which stops nothing; or NULL. */
const struct error *inquirer_index_error(const struct inquirer *inquirer);

/*
 * Asks a catalog about a well-known paper, once.  Whether or not that works,
 * outcome's text says what happened.
 */
enum status inquirer_try(
    struct inquirer *inquirer, enum catalog_id id, struct error *outcome);

/* How far to go for an answer.  Each includes those before it. */
enum effort {
	EFFORT_RECALL,    /* use what is remembered, however old */
	EFFORT_RELIABLE,  /* give a reliable catalog one try, and little time */
	EFFORT_THROTTLED, /* the same for a throttled one */
	EFFORT_RETRY      /* wait for one that failed, and try it again */
};

/* What one catalog has said to one question. */
struct answer {
	struct answer *next;
	enum catalog_id id;
	enum question question;
	struct buf text; /* a DOI in normal form, a title, or a reference */

	struct listing listing; /* empty for a miss */
	int64_t time;           /* when it was given; 0 if there is none */
	char *failure;          /* of the last request, or NULL */
	unsigned requests;      /* made for it in this inquiry */
	unsigned tries;         /* that those spent */
	bool transient;         /* so that another request may work */
	bool has_paper; /* it is remembered as being about some arXiv paper */
};

/* The questions asked about one reference.  Set inquirer; zero the rest. */
struct inquiry {
	struct inquirer *inquirer;
	struct answer *answers; /* in order of asking */
};

void inquiry_free(struct inquiry *inquiry);

/*
 * Returns a catalog's answer, or NULL if none can be had with that effort or
 * text is empty.  It may wait, and may be called again at no cost.  An answer
 * that is remembered from the last day is not asked for again; an older one is
 * returned if the catalog is off, or has failed and effort is EFFORT_RETRY.
 * Its works last until the same question is asked with more effort.
 */
const struct answer *inquiry_ask(struct inquiry *inquiry, enum catalog_id id,
    enum question question, struct str text, enum effort effort);

/*
 * Remembers that the DOI's descriptions served to accept or refuse a paper.  A
 * mirror publishes only what concerns a paper, and its clients need these.
 */
void inquiry_attach(struct inquiry *inquiry, struct str doi, struct str arxiv);

/*
 * Whether a catalog that failed is no loss in the search for an arXiv paper.
 * That is so of a throttled one once a reliable one has spoken for arXiv, and
 * of any once that has searched arXiv's titles.
 */
bool inquiry_can_spare(const struct inquiry *inquiry, enum catalog_id id);

#endif
