/* Crossref. */

#include "catalog/private.h"

const struct catalog crossref = {
	.name = "crossref",
	.label = "Crossref",
	.default_url = "https://api.crossref.org",
	.generation = 1,
};
