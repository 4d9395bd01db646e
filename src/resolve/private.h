/* What the files of the engine share.  resolver.c opens with how it works. */

#ifndef PITH_RESOLVE_PRIVATE_H
#define PITH_RESOLVE_PRIVATE_H

#include "base/str.h"
#include "cache/queue.h"
#include "index/harvest.h"
#include "resolve/request.h"

/* A queue of requests that wait for a task, with a limit on those tasks. */
struct lane {
	struct request *first, *last;
	unsigned running, limit;
};

/* What this run knows of arXiv's recent changes; see freshness.c. */
struct news {
	struct coverage coverage; /* of the index */
	bool coverage_is_read;
	int64_t reading_since; /* where the list being read starts; else 0 */
	int64_t progressed;    /* when it last grew; monotonic */
	int64_t failed_at;     /* when a list was last left unfinished */
	struct waiters list_awaited;
	/* The last whole list: its span by arXiv's clock, and when we asked. */
	int64_t since, until, asked;
	struct strmap changed; /* the ids in it of cached papers */
	unsigned rechecks;     /* see arxiv_is_due */
};

struct resolver {
	struct resolver_options options;
	struct store *store;
	struct sources *sources;
	struct net *net;
	struct import_queue *queue;
	struct identifier *identifier; /* NULL until it is needed */
	struct news news;
	int64_t round; /* when the present round of input began */
	/* The cache's last serial before our first fetch; else UINT64_MAX. */
	uint64_t serial_before;
	struct error full; /* why the cache took no more in this round, or ok */

	struct request **window; /* a ring of LIMIT_WINDOW, in input order */
	size_t first, count;
	struct request *spares;
	struct pool *reader;      /* makes the look-ups of a long list */
	struct look_ups *filling; /* its next batch, or NULL */
	struct lane fetching, identifying;
	unsigned starting; /* tasks of the fetching lane that have yet to run */

	/* A fetch holds a slot until it has a record to commit, or gives up. */
	unsigned slots, slots_taken;
	struct waiters slot_awaited;
	unsigned at_arxiv;    /* tasks that wait for arXiv */
	unsigned verifying;   /* tasks that wait for a verifier */
	unsigned committing;  /* tasks that wait for a commit */
	struct strmap claims; /* from a paper's name to its struct claim */
};

/* Whether a fetch may begin.  Those that are being verified do not count. */
bool slot_is_free(const struct resolver *r);

/* request.c */

/* Looks its alias up in the cache and the index.  Any thread may call it. */
void request_look_up(struct request *request);

/* Completes the result from that look-up.  False if a task is needed. */
bool request_try_cache(struct request *request);

/* Whether the reference has first to be matched with an arXiv id. */
bool request_needs_identifying(const struct request *request);

/* Answers it in a task. */
void request_resolve(struct request *request);

/* freshness.c */

/* What the sources must be asked for. */
enum need {
	NEED_NOTHING,
	NEED_RECORD,  /* the cache has none */
	NEED_REFRESH, /* the cached answer is too old */
	NEED_LATEST,  /* there is, or may be, a later version */
	NEED_BUNDLE   /* only the lone record is cached */
};

/* Who can say which version of a paper is the latest. */
enum witness {
	WITNESS_REGISTRY, /* by a route from the alias */
	WITNESS_PAGE,     /* the registry's page for the paper */
	WITNESS_MIRROR,
	WITNESS_ARXIV /* asked now, or earlier, as kept in the index */
};

/* What a fetch has heard of that question. */
struct evidence {
	int64_t at;       /* the latest time for which any witness speaks */
	unsigned heard;   /* a bit for each witness that has spoken */
	bool conclusive;  /* one of them need not be seconded */
	unsigned failed;  /* a bit for each that could not be asked */
	unsigned unseen;  /* a bit for each candidate that could not be had */
	struct error why; /* the last of those failures */
};

struct fetch;

/* The request's result must hold a look-up of alias.  flags are get_flags. */
enum need need_of(
    const struct request *request, const struct alias *alias, unsigned flags);

/* Whether an answer that is not marked stale is too old after its fetch. */
bool answer_exceeds_max_age(
    const struct request *request, const struct alias *alias);

/* When this copy was signed, or as near as it tells. */
int64_t record_signed_at(const struct record *record);

/* The time of a record from source, which was signed at signed_at. */
int64_t source_time(
    const struct resolver *r, const struct source *source, int64_t signed_at);

/* When the fetch's entry of the index was current; 0 if it has none. */
int64_t fetch_index_time(struct fetch *f);

/* Whether the index's number is to be tried before anyone is asked for one. */
bool index_comes_first(struct fetch *f);

/* Whether evidence of that time is recent enough to end a fetch. */
bool time_is_current(const struct fetch *f, int64_t at);

/* Whether arXiv could say something new about the fetch's paper. */
bool arxiv_is_due(struct fetch *f);

/*
 * The time from which arXiv's list of changes must start, to spare a queued
 * request its own question to arXiv or the registry.  0 if no list would.
 */
int64_t list_start_for(struct request *request, const struct alias *alias);

/* Reads that list if it is cheaper than asking about each paper. */
void changes_consult(struct fetch *f);
void news_free(struct news *news);

/* A witness has named the latest version as of that time. */
void evidence_add(struct fetch *f, enum witness witness, int64_t at);

/* Whether a failure may have hidden a version later than the one found. */
bool evidence_is_doubtful(const struct fetch *f);

/* Sets the times to store with the record that the fetch has found. */
void evidence_stamp(
    struct fetch *f, const struct record *record, struct freshness *freshness);

/* fetch.c and download.c */

#define MAX_CANDIDATES 16
#define NO_CANDIDATE MAX_CANDIDATES

/* A source, and how this fetch has fared with it. */
struct attempt {
	struct source *source;
	struct source hinted; /* what source points to, for a hinted host */
	bool failed;          /* some request to it has */
	bool has_answered;    /* it has given a bundle for the alias */
	int64_t signed_at;    /* the date of the last record that it gave */
	unsigned missed;      /* a bit for each route */
	unsigned deferred;    /* the same for those that it seems to lack */
	/*
	 * A bit for each candidate whose bundle it failed to deliver.  Its lone
	 * record is then not accepted, or breaking a bundle would downgrade it.
	 */
	unsigned no_downgrade;
	/* The tries spent on each request so far, or UINT8_MAX. */
	uint8_t tries[ROUTE_COUNT][MAX_CANDIDATES + 1];
};

/* One request: a route of a source, for a candidate or else for the alias. */
struct step {
	struct attempt *attempt;
	const struct route *route;
	size_t candidate;
};

/* A number that may be the one sought. */
struct candidate {
	struct step named_by; /* its route is NULL for a number known here */
	char number[NUMBER_SIZE];
	/* It was given for the alias, so another paper's record is a fault. */
	bool asserted;
	bool settled; /* its bundle has been seen */
	bool bound; /* its record is the paper's, and of no outdated version */
};

/* A verified record that binds, not yet committed. */
struct download {
	struct import_job job;
	const struct record *record; /* NULL if there is none */
	struct buf url, etag;
	struct attempt *attempt; /* that gave it */
	size_t candidate;
};

/* How a fetch went.  The answer itself is whatever the cache then has. */
struct outcome {
	bool answered;  /* a record was stored or confirmed */
	bool stale;     /* it was, but a later version may have been missed */
	bool cut_short; /* being brief, it left something unasked */
	struct error error; /* why it is unanswered, or stale */
};

/* One search of the sources for one alias.  It lives on its task's stack. */
struct fetch {
	/* The question.  Set these, and zero the rest. */
	struct resolver *resolver;
	struct request *request;
	const struct alias *alias;
	enum need need;
	bool briefly;

	struct lookup *lookup; /* the request's */
	bool afresh;           /* rely on nothing that was known before */
	bool impatient; /* it is brief, and no refresh: it waits for no host */
	bool wants_latest;
	enum alias_kind kind; /* of the name that follows */
	struct buf name;      /* the alias, as paths spell it */
	struct buf id;        /* the arXiv id, once it is known */

	struct attempt *attempts,
	    *end; /* the sources, in the order of asking */
	struct buf learned_hosts;
	bool registry_down;
	int64_t last_list; /* news.asked, when lookup read the index */
	bool second_pass;
	bool postponed; /* a source that failed was left for the second pass */
	bool deferred;  /* so was a route that its host seems to lack */
	struct candidate candidates[MAX_CANDIDATES];
	size_t candidate_count;

	struct transfer transfer;
	struct import_job job;
	struct waiters job_awaited;
	bool job_is_running;

	struct download best;
	struct download lone; /* for use if no bundle turns up */
	struct evidence evidence;
	/* The worst so far; STATUS_NOT_CACHED if nobody was asked. */
	struct error failure;
	unsigned page_version; /* in the heading of the registry's page, or 0 */
	bool arxiv_asked;
	bool arxiv_lacks;      /* arXiv says that there is no such paper */
	unsigned seen_version; /* another than the one asked for */
};

/* Asks the sources, and returns the best record, or NULL. */
const struct record *fetch_seek(struct fetch *f);

/* Lists the sources that this fetch may ask. */
void attempts_list(struct fetch *f);

/* These return its position, or NO_CANDIDATE if there is no room. */
size_t candidate_add(struct fetch *f, const char *number, bool is_own);
size_t candidate_add_digest(struct fetch *f, const struct digest *digest);

/* Draws the consequences of a request that is not going to be made again. */
void step_fail(struct fetch *f, struct step step, const struct error *why);

/*
 * Makes a request, unless it has been made or is left for the second pass.
 * Returns whether there is an answer to use.
 */
bool step_ask(struct fetch *f, struct step step, struct str name,
    struct route_answer *answer);

/*
 * Verifies and binds the document that has come.  Returns the candidate that it
 * is the record of, or merely names; otherwise NO_CANDIDATE.
 */
size_t document_use(struct fetch *f, struct step step);

/* Whether there is a lone record, whose source has withheld no bundle. */
bool lone_is_usable(const struct fetch *f);

/* Asks every source for a candidate's bundle, or else for its lone record. */
void candidate_fetch(struct fetch *f, size_t candidate, bool lone);

/* Stores the best record.  Sets outcome, and the result's origin and change. */
void fetch_commit(struct fetch *f, struct outcome *outcome);
void fetch_free(struct fetch *f);

/* Asks arXiv about id, and keeps the answer in the index and in lookup. */
enum status arxiv_ask(struct resolver *r, struct str id, struct lookup *lookup,
    struct transfer *transfer, struct error *err);

/* Says why a fetch found nothing. */
void fetch_explain(const struct fetch *f, struct error *err);

#endif
