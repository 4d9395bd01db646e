/* Now part of record/verify.h. */

#include "record/verify.h"
