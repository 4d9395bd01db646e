/*
 * Fills the index from arXiv's OAI-PMH list, resuming where an earlier run
 * stopped.
 */

#ifndef PITH_INDEX_HARVEST_H
#define PITH_INDEX_HARVEST_H

#include "index/index.h"
#include "net/net.h"

struct harvest {
	const char *url; /* of the OAI-PMH endpoint */
	const struct policy *policy;
	const char *set;  /* NULL for all of arXiv */
	const char *from; /* YYYY-MM-DD; NULL to go on from the last harvest */
	uint64_t skipped; /* records that could not be used */
};

/*
 * Each page is durable before the next is asked for.  Fails with STATUS_INVALID
 * if arXiv refuses the set or the date.
 */
enum status harvest_run(struct harvest *harvest,
    const struct net_options *options, struct index *index,
    struct index_load *load, struct error *err);

#endif
