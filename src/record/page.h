/* Now part of record/site.h. */

#include "record/site.h"
