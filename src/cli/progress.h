/* Now part of cli/output.h. */

#include "cli/output.h"
