/* What every fuzz target includes. */

#ifndef PITH_TESTS_FUZZ_FUZZ_H
#define PITH_TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdlib.h>

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An invariant: libFuzzer keeps the input that breaks it. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static inline bool
is_utf8(struct str s)
{
	while (s.len > 0)
		if (text_next(&s) < 0)
			return false;
	return true;
}

#endif
