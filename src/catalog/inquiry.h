/*
 * Putting one question to one catalog, as seldom as possible: answers are kept
 * in the index, and those who ask the same thing at once share a request.
 * Failures are never kept.
 */

#ifndef PITH_CATALOG_INQUIRY_H
#define PITH_CATALOG_INQUIRY_H

#include "base/strmap.h"
#include "catalog/catalog.h"
#include "index/index.h"

/* What all inquiries share.  Set index, net and endpoints; zero the rest. */
struct inquirer {
	struct index *index;
	struct net *net;
	struct endpoint endpoints[CATALOG_COUNT];
	struct error index_error; /* its last failure, which stops nothing */

	struct request *requests; /* under way */
	struct strmap by_key;
};

/* Call it after net_free. */
void inquirer_free(struct inquirer *inquirer);

/* Zero it first. */
struct inquiry {
	enum catalog_id catalog;
	enum question question;
	struct str text; /* borrowed; a title is in plain Unicode */

	struct listing listing;
	int64_t time; /* when the catalog gave listing; 0 if it has not */

	unsigned requests; /* made for it so far */
	unsigned tries;    /* that the first of them spent */
	char *failure;     /* of the last one, or NULL */
	bool transient;    /* so that another may soon work */

	void (*wake)(void *owner);
	void *owner;
	struct inquiry *next;
};

/* Fills in the listing that was kept, if there is one. */
void inquiry_recall(struct inquirer *inquirer, struct inquiry *inquiry);

/*
 * Asks the catalog, and later calls wake from net_wait.  The first request gets
 * one try, waits for no pause and, if a later catalog is on, has a short wait;
 * a second is patient.  A failure leaves the listing as it was.
 */
void inquiry_start(struct inquirer *inquirer, struct inquiry *inquiry);

/* Leaves it zeroed. */
void inquiry_free(struct inquiry *inquiry);

#endif
