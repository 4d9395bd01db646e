/*
 * The catalogs: outside services that know which arXiv paper a DOI or a title
 * names.  Nothing that they say is signed, so it is only ever a candidate.
 */

#ifndef PITH_CATALOG_CATALOG_H
#define PITH_CATALOG_CATALOG_H

#include "base/limits.h"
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
	union {
		const char *urls[CATALOG_COUNT];
		struct {
			const char *crossref, *datacite, *openalex;
			const char *semantic_scholar, *arxiv_search;
		};
	};
	const char *keys[CATALOG_COUNT]; /* any may be NULL */
	const char *mailto;              /* the user's address, or NULL */
	bool off, offline;
	/* Have every DOI described, even one whose paper is known. */
	bool describe;
	/* Ask OpenAlex, which alone knows of them, despite another's link. */
	bool retractions;
};

enum question {
	QUESTION_DOI,
	QUESTION_TITLE,
	QUESTION_COUNT
};

/* A paper as a catalog describes it.  Any string may be empty. */
struct listed {
	char *arxiv; /* a valid id, with no version */
	char *title;
	char *authors; /* separated by " and " */
	char *dois;    /* that arXiv itself lists, as in struct paper */
};

/* What a catalog answered; no works is a miss.  Zero it first. */
struct listing {
	struct listed works[LIMIT_WORKS];
	size_t count;
	bool retracted;
};

/*
 * arxiv is any spelling of an id, and is dropped if it is none.  A work that
 * says nothing, repeats an id or does not fit is left out.
 */
void listing_add(struct listing *listing, struct str arxiv, struct str title,
    struct str authors, struct str dois);
void listing_free(struct listing *listing);

/* One service.  Each is defined in a file of its own. */
struct catalog {
	const char *name;  /* its flag, without the dashes */
	const char *label; /* in messages */
	const char *default_url;
	/* Catalogs that one release adds share a number, the next one up. */
	unsigned generation;
	int64_t interval; /* between requests; 0 if it shares arXiv's pace */
	const char *key_header, *key_variable; /* NULL if it takes no key */
	bool miss_is_404;
	struct {
		/*
		 * Appends what follows the base URL.  NULL if it cannot be
		 * asked.
		 */
		void (*path)(struct buf *url, struct str text);
		enum status (*read)(struct str body, struct listing *listing,
		    struct error *err);
	} questions[QUESTION_COUNT];
};

extern const struct catalog *const catalogs[CATALOG_COUNT];

/* A catalog as this run is set up to ask it. */
struct endpoint {
	const struct catalog *catalog;
	const char *url; /* NULL if it is off */
	char *secret;    /* the header with its key, or NULL */
	struct policy policy;
};

/* arxiv is the policy of OAI-PMH.  The endpoint must outlive the net. */
void endpoint_init(struct endpoint *endpoint, enum catalog_id id,
    const struct catalog_options *options, const struct policy *arxiv);
void endpoint_free(struct endpoint *endpoint);

static inline bool
endpoint_takes(const struct endpoint *endpoint, enum question question)
{
	return endpoint->url != NULL &&
	    endpoint->catalog->questions[question].path != NULL;
}

/* Sets transfer up to ask about text: a DOI, or a title in plain Unicode. */
void endpoint_request(const struct endpoint *endpoint, enum question question,
    struct str text, struct transfer *transfer);

/* Reads a finished transfer.  All but an answer or a miss is STATUS_NETWORK. */
enum status endpoint_read(const struct endpoint *endpoint,
    enum question question, const struct transfer *transfer,
    struct listing *listing, struct error *err);

/* How one catalog did when doctor tried it. */
struct catalog_trial {
	const char *name; /* its flag, without the dashes */
	const char *url;  /* NULL if it is off, and so was not tried */
	struct error error;
	int64_t elapsed;
};

/*
 * Asks catalog number which about a well-known paper, and keeps nothing.  arxiv
 * is the policy of OAI-PMH.  False if a stop was requested; then free the net.
 */
bool catalog_try(const struct catalog_options *options, unsigned which,
    struct net *net, const struct policy *arxiv, struct catalog_trial *trial);

#endif
