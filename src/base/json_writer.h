/* Now part of base/json.h. */

#include "base/json.h"
