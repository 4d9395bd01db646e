/* DataCite. */

#include "catalog/private.h"

const struct catalog datacite = {
	.name = "datacite",
	.label = "DataCite",
	.default_url = "https://api.datacite.org",
	.generation = 1,
};
