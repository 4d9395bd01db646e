/* The catalogs' answers give only sound works, and questions stay text. */

#include "alias/alias.h"
#include "catalog/catalog.h"
#include "fuzz.h"

static void
listing_check(const struct listing *listing)
{
	struct alias alias;
	struct error err;

	REQUIRE(listing->count <= LIMIT_WORKS);
	for (const struct listed *work = listing->works;
	     work < listing->works + listing->count; work++) {
		/* Tabs separate the parts of a stored work. */
		REQUIRE(strpbrk(work->authors, "\t\n") == NULL);
		if (work->arxiv[0] == '\0')
			continue;
		REQUIRE(alias_parse(str_from(work->arxiv), &alias, &err) ==
		    STATUS_OK);
		REQUIRE(alias.kind == ALIAS_ARXIV && alias.version == 0);
		REQUIRE(strcmp(alias.value, work->arxiv) == 0);
	}
}

static void
question_check(
    const struct catalog *catalog, enum question question, struct str input)
{
	struct listing listing = { 0 };
	struct buf url = { 0 };
	struct error err;

	if (catalog->questions[question].read(input, &listing, &err) ==
	    STATUS_OK)
		listing_check(&listing);
	listing_free(&listing);

	catalog->questions[question].path(&url, input);
	REQUIRE(strlen(buf_cstr(&url)) == url.len);
	REQUIRE(strpbrk(url.ptr, " #\r\n") == NULL &&
	    strstr(url.ptr, "/../") == NULL);
	REQUIRE(strchr(url.ptr, '?') == strrchr(url.ptr, '?'));
	REQUIRE(strchr(url.ptr, '&') == strrchr(url.ptr, '&'));
	buf_free(&url);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < CATALOG_COUNT; i++)
		for (enum question q = 0; q < QUESTION_COUNT; q++)
			if (catalogs[i]->questions[q].read != NULL)
				question_check(
				    catalogs[i], q, str_make(data, size));
	return 0;
}
