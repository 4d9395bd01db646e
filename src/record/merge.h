/* Now part of record/bundle.h. */

#include "record/bundle.h"
