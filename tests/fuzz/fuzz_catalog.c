/* The catalogs' answers give only sound works, and questions stay text. */

#include "catalog/private.h"
#include "fuzz.h"

static size_t
byte_count(struct str s, char c)
{
	size_t count = 0;

	for (size_t i = 0; i < s.len; i++)
		count += s.ptr[i] == c;
	return count;
}

static void
work_check(const struct work *work)
{
	/* Tabs separate these parts of a stored work. */
	const struct str parts[] = { work->authors, work->dois, work->editors,
		work->container, work->volume, work->issue, work->pages,
		work->publisher };
	struct alias alias;
	struct error err;

	for (size_t i = 0; i < COUNT(parts); i++)
		REQUIRE(byte_count(parts[i], '\t') == 0);
	if (work->arxiv.len == 0)
		return;
	REQUIRE(alias_parse(work->arxiv, &alias, &err) == STATUS_OK);
	REQUIRE(alias.kind == ALIAS_ARXIV && alias.version == 0);
	REQUIRE(str_eq(alias_value(&alias), work->arxiv));
}

static void
answer_check(const struct catalog *catalog, const struct catalog_route *route,
    struct str input)
{
	const struct endpoint endpoint = { .catalog = catalog };
	struct transfer transfer = { .outcome = TRANSFER_BODY };
	struct listing listing = { 0 };
	struct error err;

	buf_add(&transfer.body, input);
	endpoint_read(&endpoint, route, &transfer, &listing, &err);
	for (size_t i = 0; i < listing.count; i++)
		work_check(listing.works[i]);
	listing_free(&listing);
	transfer_free(&transfer);
}

/* Whatever is asked, the URL has the parameters that it has for a plain word.
 */
static void
path_check(const struct catalog_route *route, struct str input)
{
	struct buf url = { 0 }, plain = { 0 };

	route->path(&url, input);
	route->path(&plain, STR("word"));
	REQUIRE(strlen(buf_cstr(&url)) == url.len);
	REQUIRE(strpbrk(url.ptr, " #\r\n") == NULL &&
	    strstr(url.ptr, "/../") == NULL);
	for (const char *c = "?&="; *c != '\0'; c++)
		REQUIRE(byte_count(buf_str(&url), *c) ==
		    byte_count(buf_str(&plain), *c));
	buf_free(&url);
	buf_free(&plain);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < CATALOG_COUNT; i++)
		for (enum question q = 0; q <= QUESTION_COUNT; q++) {
			const struct catalog_route *route = q < QUESTION_COUNT
			    ? &catalogs[i]->routes[q]
			    : &catalogs[i]->batch;

			if (route->path == NULL)
				continue;
			answer_check(catalogs[i], route, str_make(data, size));
			path_check(route, str_make(data, size));
		}
	return 0;
}
