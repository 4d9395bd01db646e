/* Now part of alias/alias.h. */

#include "alias/alias.h"
