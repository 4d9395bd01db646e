/* Now part of base/str.h. */

#include "base/str.h"
