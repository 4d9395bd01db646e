/* The former interface, kept until its callers use match/judge.h. */

#include "match/ranking.h"
