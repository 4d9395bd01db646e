/* Now part of arxiv/arxiv.h. */

#include "arxiv/arxiv.h"
