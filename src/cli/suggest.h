/* Now part of cli/options.h. */

#include "cli/options.h"
