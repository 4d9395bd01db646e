/* Now part of base/error.h. */

#include "base/error.h"
